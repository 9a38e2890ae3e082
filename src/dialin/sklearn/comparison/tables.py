"""The numbers of a comparison, which its words and charts are made from."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from dialin.core.trial import State, Trial
from dialin.sklearn.folds import Fold
from dialin.sklearn.statistics import Noise

_MEASURES = ["inner_score", "seconds", "cpu_seconds", "trials", "fits"]
_PAIR = ["first", "second", "difference", "low", "high", "p_value", "is_clear"]


class Tables:
    """`trials` has each method's search on each of the outer `folds`. `Comparison` shows the rest.

    `records` has, for each row of `searches`, the trial count, time and score of each new best.
    """

    def __init__(
        self,
        trials: Mapping[str, Sequence[Trial | None]],
        folds: list[Fold],
        metric: str,
        confidence: float,
    ) -> None:
        self.folds, self.metric, self.confidence = folds, metric, confidence
        rows = [
            {"method": name, "fold": fold, **_row(trial)}
            for name, by_fold in trials.items()
            for fold, trial in enumerate(by_fold)
        ]
        columns = ["method", "fold", "score", *_MEASURES, "params", "error", "records"]
        self.searches = pd.DataFrame(rows, columns=columns)
        self.records = self.searches.pop("records")
        self.scores = self.searches.pivot(index="fold", columns="method", values="score")
        self.scores = self.scores[list(trials)]
        noise = Noise(folds, confidence)
        means = self.scores.mean(skipna=False).sort_values(ascending=False, kind="stable")
        self.differences = self._pairs(list(means.dropna().index), noise)
        self.table = self._table(list(means.index), noise)

    def _pairs(self, ranked: list[str], noise: Noise) -> pd.DataFrame:
        pairs, rows = list(combinations(ranked, 2)), []
        for pair in pairs:
            first, second = (self.scores[name].to_numpy() for name in pair)
            interval, p_value = noise.difference(first, second, len(pairs))
            rows.append([*pair, *interval, p_value, p_value < 1 - self.confidence])
        return pd.DataFrame(rows, columns=_PAIR).astype({"is_clear": bool})

    def _table(self, ranked: list[str], noise: Noise) -> pd.DataFrame:
        intervals = [noise.interval(self.scores[name].to_numpy()) for name in ranked]
        table = pd.DataFrame(intervals, pd.Index(ranked, name="method"))
        gaps = self.differences[self.differences["first"] == ranked[0]].set_index("second")
        names = {"difference": "behind", "low": "behind_low", "high": "behind_high"}
        gaps = gaps[[*names, "p_value"]].rename(columns=names).astype(float)
        if self.scores[ranked[0]].notna().all():
            gaps.loc[ranked[0]] = [0.0, 0.0, 0.0, np.nan]
        measures = self.searches.groupby("method")[_MEASURES].mean()
        return table.rename(columns={"mean": "score"}).join(gaps).join(measures)

    @property
    def contenders(self) -> list[str]:
        """The methods that no other clearly beats, from the highest mean down."""
        beaten = set(self.differences["second"][self.differences["is_clear"]])
        return [name for name in self.table["score"].dropna().index if name not in beaten]


def _row(trial: Trial | None) -> dict[str, Any]:
    if trial is None or trial.state is not State.COMPLETE:
        error = trial and trial.error
        return {"score": np.nan, "error": error or "Another process has yet to finish it."}
    return {"score": trial.value, **trial.notes}
