"""A search's metrics: which one it optimises, and how a fitted model is measured by them."""

import inspect
import traceback
import warnings
from collections.abc import Collection, Mapping
from functools import partial
from numbers import Real
from typing import Any

from sklearn.metrics import check_scoring, get_scorer

SINGLE = "score"  # scikit-learn's name for the only metric
Scores = dict[str, float]


class Scoring:
    """`goal` is the metric to optimise. A callable may return several, so it may yet lack it."""

    def __init__(self, estimator: Any, scoring: Any, refit: Any, error_score: Any) -> None:
        if not (isinstance(error_score, Real) or error_score == "raise"):
            raise ValueError(f"error_score must be 'raise' or a number, not {error_score!r}.")
        self.raises = error_score == "raise"
        self.error_score = float("nan" if self.raises else error_score)
        self._scorer = check_scoring(estimator, scoring, raise_exc=self.raises)
        self.public: Any = self._scorer  # as `scorer_` shows it
        self.names, self.goal = [SINGLE], SINGLE
        if isinstance(scoring, list | tuple | set | dict):
            given = scoring if isinstance(scoring, dict) else {name: name for name in scoring}
            self.names = sorted(given) if isinstance(scoring, set) else list(given)
            self.public = {name: check_scoring(estimator, given[name]) for name in self.names}
            check_refit(refit, self.names)
            self.goal = refit if isinstance(refit, str) else self.names[0]
        elif callable(scoring) and isinstance(refit, str):
            self.goal = refit
        each = self.public.values() if self.is_several else [self.public]
        self.is_standard = all(map(_is_standard, each))

    @property
    def is_several(self) -> bool:
        return isinstance(self.public, dict)

    def offer_weights(self) -> None:
        """Without metadata routing, `sample_weight` goes to those scorers that take it."""
        self._scorer = self._weighted_each if self.is_several else partial(_weighted, self.public)

    def _weighted_each(self, *arguments: Any, sample_weight: Any) -> dict[str, Any]:
        scores = {}
        for name, scorer in self.public.items():
            try:
                scores[name] = _weighted(scorer, *arguments, sample_weight=sample_weight)
            except Exception:
                if self.raises:
                    raise
                scores[name] = traceback.format_exc()
        return scores

    def measure(
        self, model: Any, arguments: tuple[Any, ...], params: Mapping[str, Any]
    ) -> tuple[float | Scores, list[str]]:
        """The score or scores, and the traceback of each scorer that failed."""
        try:
            returned = self._scorer(model, *arguments, **params)
        except Exception:
            if self.raises:
                raise
            return self.error_score, [traceback.format_exc()]
        if not isinstance(returned, Mapping):
            return _number(returned), []
        # Where one of several scorers fails, scikit-learn puts the traceback in place of its score.
        errors = {k: v for k, v in returned.items() if self.is_several and isinstance(v, str)}
        scores = {k: self.error_score if k in errors else _number(v) for k, v in returned.items()}
        return scores, list(errors.values())


def _is_standard(scorer: Any) -> bool:
    """Unlike a user's function, these ask nothing of a model but its predictions or its score."""
    return type(scorer).__module__ == type(get_scorer("r2")).__module__


def _weighted(scorer: Any, *arguments: Any, sample_weight: Any) -> Any:
    if _is_standard(scorer) or "sample_weight" in inspect.signature(scorer).parameters:
        try:
            return scorer(*arguments, sample_weight=sample_weight)
        except TypeError as error:  # a standard scorer does not show its metric's signature
            if "unexpected keyword argument 'sample_weight'" not in str(error):
                raise
    warnings.warn(
        f"The scoring {scorer} does not support sample_weight, so candidates are fitted with"
        " weights but scored without them.",
        stacklevel=3,
    )
    return scorer(*arguments)


def check_refit(refit: Any, names: Collection[str]) -> None:
    if not (refit is False or callable(refit) or (isinstance(refit, str) and refit in names)):
        raise ValueError(
            f"For multi-metric scoring, the parameter refit must name the metric to optimise"
            f" ({', '.join(map(repr, names))}), or be a callable or False, not {refit!r}."
        )


def _number(score: Any) -> float:
    value = score.item() if hasattr(score, "item") and getattr(score, "size", 1) == 1 else score
    if not isinstance(value, Real):
        raise ValueError(f"scoring must return a number or a dict of numbers, not {score!r}.")
    return float(value)
