import math
from statistics import median

from dialin.core.learning_curves import Curves
from dialin.errors import check_count, suggests_keywords
from dialin.pruners.comparing import Comparing


class Median(Comparing):
    """Stops a trial that reports worse than the median complete trial did at that step.

    It waits for `n_initial` complete trials, and gives each trial `min_steps` steps.
    """

    @suggests_keywords
    def __init__(self, n_initial: int = 5, min_steps: int = 3) -> None:
        check_count("n_initial", n_initial or 0)
        check_count("min_steps", min_steps or 0)
        self.n_initial, self.min_steps = n_initial, min_steps

    def bar(self, curves: Curves, number: int, n: int, step: float) -> float:
        if n < self.min_steps or curves.n_complete < self.n_initial:
            return math.inf
        return median(curves.line(trial).at(step) for trial in curves.complete)
