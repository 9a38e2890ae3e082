"""What the built-in pruners share: they compare a trial's line of reports with other trials'."""

import math
from abc import abstractmethod

from dialin.core.curve_forecast import Line
from dialin.core.history import History
from dialin.core.learning_curves import Curves
from dialin.core.reports import Stop, is_asked
from dialin.core.trial import Trial
from dialin.pruners.base import Pruner


class Comparing(Pruner):
    spacing = 0.05

    @abstractmethod
    def bar(self, curves: Curves, number: int, n: int, step: float) -> float:
        """The worst loss with which a trial goes on after its `n`th step. Infinite for any."""

    def ceiling(self, curves: Curves, step: float) -> float:
        """The worst finite loss that the pruner can judge."""
        return math.inf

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
        line = curves.line(trial)
        # At the last step, stopping saves nothing and costs a result.
        if line.steps[-1] >= curves.horizon_of(trial) or not curves.is_aligned(line):
            return False
        return self.is_behind(curves, trial, line)

    def stops_without_channel(self, history: History, number: int) -> list[Stop]:
        curves = Curves.of(history)
        if curves.leader is None or len(history.goals) > 1:
            return []
        if curves.is_flipped or not curves.is_counted:
            return []
        length = min(
            len(curves.line(curves.leader).steps), curves.horizon_of(history.trials[number])
        )
        asked = (n for n in range(1, math.ceil(length)) if is_asked(n, self.spacing))
        bars = {n: self.bar(curves, number, n, n) for n in asked}
        return [(n, bar, self.ceiling(curves, n)) for n, bar in bars.items() if math.isfinite(bar)]
