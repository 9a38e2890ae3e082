"""What the built-in pruners share: they compare a trial's line of reports with other trials'."""

import math
from abc import abstractmethod

from dialin.history import History
from dialin.models.curves import Curves
from dialin.models.lines import Line
from dialin.pruners.base import Pruner
from dialin.reports import is_asked
from dialin.trial import Trial


class Comparing(Pruner):
    spacing = 0.05

    @abstractmethod
    def bar(self, curves: Curves, number: int, n: int, step: float) -> float:
        """The worst loss with which a trial goes on after its `n`th step. Infinite for any."""

    def is_behind(self, curves: Curves, trial: Trial, line: Line) -> bool:
        return line.losses[-1] > self.bar(curves, trial.number, len(line.steps), line.steps[-1])

    def check(self, history: History) -> None:
        if len(history.goals) > 1:
            raise ValueError(
                f"The {type(self).__name__} pruner takes one goal, not {len(history.goals)}:"
                " a trial that trails on one may lead on another. Drop pruner=, and raise"
                " dialin.Pruned in the objective to give up on a trial."
            )

    def should_stop(self, trial: Trial, history: History) -> bool:
        if not trial._curve or trial._curve.has_restarted or len(history.goals) > 1:
            return False
        curves = Curves.of(history)
        # At the last step, stopping saves nothing and costs a result.
        if trial._curve.steps[trial.n_reports - 1] >= curves.horizon:
            return False
        return self.is_behind(curves, trial, curves.line(trial))

    def bars_without_channel(self, history: History, number: int) -> dict[float, float]:
        """At the steps of the best trial so far."""
        curves = Curves.of(history)
        if curves.leader is None or curves.is_flipped or len(history.goals) > 1:
            return {}
        bars = {
            step: self.bar(curves, number, n, step)
            for n, step in enumerate(curves.line(curves.leader).steps[:-1], 1)
            if is_asked(n, self.spacing)
        }
        return {step: bar * history.signs[0] for step, bar in bars.items() if math.isfinite(bar)}
