"""What the built-in pruners share: they compare a trial's learning curve with other trials'."""

import math
from abc import abstractmethod

from dialin.core.history import History
from dialin.core.learning_curves import StudyCurves
from dialin.core.loss_curve import LossCurve
from dialin.core.reports import Stop, is_asked
from dialin.core.trial import Trial
from dialin.pruners.base import Pruner


class CurvePruner(Pruner):
    """A subclass gives the threshold (`bar`) at each step, and so works on every executor."""

    spacing = 0.05  # so that a long trial is judged a logarithmic number of times

    @abstractmethod
    def bar(self, curves: StudyCurves, number: int, n: int, step: float) -> float:
        """The worst loss with which a trial goes on after its `n`th step. Infinite for any."""

    def ceiling(self, curves: StudyCurves, step: float) -> float:
        """The worst finite loss that the pruner can judge."""
        return math.inf

    def is_behind(self, curves: StudyCurves, trial: Trial, curve: LossCurve) -> bool:
        return curve.losses[-1] > self.bar(curves, trial.number, len(curve.steps), curve.steps[-1])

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
        curves = StudyCurves.of(history)
        curve = curves.curve(trial)
        # At the last step, stopping saves nothing and costs a result.
        if curve.steps[-1] >= curves.horizon_of(trial) or not curves.is_aligned(curve):
            return False
        return self.is_behind(curves, trial, curve)

    def stops_without_channel(self, history: History, number: int) -> list[Stop]:
        curves = StudyCurves.of(history)
        if curves.incumbent is None or len(history.goals) > 1:
            return []
        if curves.is_flipped or not curves.is_counted:
            return []
        length = min(
            len(curves.curve(curves.incumbent).steps), curves.horizon_of(history.trials[number])
        )
        asked = (n for n in range(1, math.ceil(length)) if is_asked(n, self.spacing))
        bars = {n: self.bar(curves, number, n, n) for n in asked}
        return [(n, bar, self.ceiling(curves, n)) for n, bar in bars.items() if math.isfinite(bar)]
