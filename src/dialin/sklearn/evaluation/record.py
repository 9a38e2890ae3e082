"""What a candidate scored on each fold, as kept in its trial's notes."""

import math
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, fields
from typing import Any, Self

from dialin.core.trial import Trial
from dialin.sklearn.evaluation.scoring import SINGLE, Scores

Notes = dict[str, Any]


@dataclass
class FoldRecord:
    """Lists have an entry per fold that ran. A plain number stands for every metric.

    `is_fatal` marks a failure that must end the search, such as a misspelt parameter.
    `seed` gave their seeds to the estimators that had none.
    """

    test_scores: list[float | Scores] = field(default_factory=list)
    train_scores: list[float | Scores] = field(default_factory=list)
    fit_times: list[float] = field(default_factory=list)
    score_times: list[float] = field(default_factory=list)
    fit_errors: list[str] = field(default_factory=list)
    score_errors: list[str] = field(default_factory=list)
    is_fatal: bool = False
    seed: int | None = None

    @classmethod
    def of(cls, trial: Trial) -> Self:
        return cls.from_notes(trial.notes)

    @classmethod
    def from_notes(cls, notes: Notes) -> Self:
        record = cls(**{f.name: copy(notes[f.name]) for f in fields(cls) if f.name in notes})
        record.test_scores = list(map(_read, record.test_scores))
        record.train_scores = list(map(_read, record.train_scores))
        return record

    def as_notes(self) -> Notes:
        notes = vars(self) | {
            "test_scores": list(map(_written, self.test_scores)),
            "train_scores": list(map(_written, self.train_scores)),
        }
        return {name: value for name, value in notes.items() if value}

    def extend(self, later: Self) -> None:
        for name, value in vars(later).items():
            setattr(self, name, getattr(self, name) + value if isinstance(value, list) else value)

    @property
    def names(self) -> list[str]:
        """The metrics, if the scorer names them."""
        return next((list(s) for s in self.test_scores if isinstance(s, Mapping)), [])

    def means(self, n_folds: int) -> Scores:
        """Over the first `n_folds`."""
        return {
            name: sum(by_fold(self.test_scores[:n_folds], name)) / n_folds
            for name in self.names or [SINGLE]
        }


def by_fold(scores: list[float | Scores], name: str) -> list[float]:
    return [score[name] if isinstance(score, Mapping) else score for score in scores]


def _written(score: float | Scores) -> Any:
    """JSON has no NaN or infinity, so they go as text."""
    if isinstance(score, Mapping):
        return {name: _written(value) for name, value in score.items()}
    return score if math.isfinite(score) else str(score)


def _read(score: Any) -> Any:
    return {k: float(v) for k, v in score.items()} if isinstance(score, dict) else float(score)
