"""Choosing, from all that a booster evaluates in a round, the one score to report."""

from collections.abc import Mapping
from typing import NamedTuple

from dialin.core.current_trial import current_trial, report
from dialin.core.reports import ReportError
from dialin.core.trial import SIGNS
from dialin.errors import check_option, did_you_mean, suggests_keywords

_TRAINING_SETS = ("train", "training")


class MetricValue(NamedTuple):
    value: float
    direction: str | None


class BoostingCallback:
    """`metric` and `dataset` name what to report. `direction` overrides the metric's own."""

    @suggests_keywords
    def __init__(
        self, metric: str | None = None, dataset: str | None = None, direction: str | None = None
    ) -> None:
        if direction is not None:
            check_option("direction", direction, SIGNS)
        self.metric, self.dataset, self.direction = metric, dataset, direction

    def _report(self, scores: Mapping[str, Mapping[str, MetricValue]], n_rounds: int) -> None:
        """`scores` is by data set and then by metric, with the default metric first."""
        if not scores and current_trial() is None:
            return
        if not scores:
            raise ReportError(
                f"{type(self).__name__} has nothing to report. Give the booster a validation set"
                " and a metric."
            )
        held_out = [name for name in scores if name not in _TRAINING_SETS] or list(scores)
        dataset = self.dataset or held_out[-1]
        self._check("data set", dataset, scores)
        metric = self.metric or next(iter(scores[dataset]))
        self._check("metric", metric, scores[dataset])
        value, direction = scores[dataset][metric]
        report(value, n_rounds, direction=self.direction or direction)

    def _check(self, kind: str, name: str, known: Mapping[str, object]) -> None:
        if name not in known:
            raise ReportError(
                f"{type(self).__name__} finds no {kind} {name!r}. {did_you_mean(name, known)}"
            )
