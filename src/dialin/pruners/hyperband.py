"""Hyperband, as asynchronous successive halving (ASHA)."""

import math

from dialin.core.learning_curves import StudyCurves
from dialin.core.reports import is_asked
from dialin.core.trial import State, Trial
from dialin.errors import check_count, suggests_keywords
from dialin.pruners.curve_pruner import CurvePruner

_MAX_COMPETITORS = 200  # the latest, which bounds the cost in a long study


class Hyperband(CurvePruner):
    """Asynchronous successive halving (Li and others, 2020), in its stopping form.

    At each rung, a trial goes on if it is among the best of those that came as far. As a hedge for
    slow starters, one trial in `factor` skips the first rung, one in `factor` of those the second,
    and so on, which makes Hyperband's brackets.

    Example:
        dialin.minimize(objective, space, 200, pruner=Hyperband(min_steps=5, factor=4))

    Args:
        min_steps: How many reports a trial makes before the first rung.
        factor: The reduction factor. Each rung is this many times later than the last, and one
            trial in this many passes it.
    """

    @suggests_keywords
    def __init__(self, min_steps: int = 3, factor: int = 3) -> None:
        check_count("min_steps", min_steps or 0)
        check_count("factor", factor or 0, least=2)
        self.min_steps, self.factor = min_steps, factor

    def bar(self, curves: StudyCurves, number: int, n: int, step: float) -> float:
        if not self._is_rung(number, n):
            return math.inf
        history = curves.history
        others = (
            curves.curve(trial)
            for trial in history.trials[-_MAX_COMPETITORS:]
            if trial.number != number and trial.n_reports and _competes(curves, trial)
        )
        competitors = sorted(curve.at(step) for curve in others if curve.steps[-1] >= step)
        n_places = (len(competitors) + 1) // self.factor
        return competitors[n_places - 1] if n_places else math.inf

    def _is_rung(self, number: int, n: int) -> bool:
        rung, turn = self.min_steps, number + 1
        while turn % self.factor == 0:
            rung, turn = rung * self.factor, turn // self.factor
        while rung * self.factor <= n:
            rung *= self.factor
        # A long trial is not asked at every step.
        return rung <= n and not any(is_asked(m, self.spacing) for m in range(rung, n))


def _competes(curves: StudyCurves, trial: Trial) -> bool:
    """A trial that cannot be named best must not crowd out one that can."""
    history = curves.history
    if trial.number in history.outside or trial.state is State.FAILED:
        return False
    return trial.state is not State.COMPLETE or history.is_eligible(trial)
