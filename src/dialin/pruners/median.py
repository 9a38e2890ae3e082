"""The median stopping rule (Golovin and others, 2017)."""

import math
from statistics import median

from dialin.core.learning_curves import StudyCurves
from dialin.errors import check_count, suggests_keywords
from dialin.pruners.curve_pruner import CurvePruner


class Median(CurvePruner):
    """Stops a trial that reports worse than the median complete trial did at the same step.

    Example:
        def objective(params):
            for epoch in range(100):
                loss = train_one_epoch(params)
                dialin.report(loss, epoch)  # ends the trial here if it is pruned
            return loss

        dialin.minimize(objective, space, 50, pruner=Median(n_initial=10))

    Args:
        n_initial: How many trials must be complete before any is stopped.
        min_steps: How many reports a trial makes before it may be stopped.
    """

    @suggests_keywords
    def __init__(self, n_initial: int = 5, min_steps: int = 3) -> None:
        check_count("n_initial", n_initial or 0)
        check_count("min_steps", min_steps or 0)
        self.n_initial, self.min_steps = n_initial, min_steps

    def bar(self, curves: StudyCurves, number: int, n: int, step: float) -> float:
        if n < self.min_steps or curves.n_complete < self.n_initial:
            return math.inf
        return median(curves.curve(trial).at(step) for trial in curves.complete)
