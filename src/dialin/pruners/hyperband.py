import math

from dialin.core.learning_curves import Curves
from dialin.core.reports import is_asked
from dialin.core.trial import State, Trial
from dialin.errors import check_count, suggests_keywords
from dialin.pruners.comparing import Comparing

_MAX_RIVALS = 200  # the latest, which bounds the cost in a long study


class Hyperband(Comparing):
    """Asynchronous successive halving (Li and others, 2020), in its stopping form.

    The rungs are at `min_steps` steps, `factor` times as many, and so on. At each, a trial goes on
    if it is in the best `1 / factor` of those that came as far. As a hedge for slow starters, one
    trial in `factor` skips the first rung, one in `factor` of those the second, and so on.
    """

    @suggests_keywords
    def __init__(self, min_steps: int = 3, factor: int = 3) -> None:
        check_count("min_steps", min_steps or 0)
        check_count("factor", factor or 0, least=2)
        self.min_steps, self.factor = min_steps, factor

    def bar(self, curves: Curves, number: int, n: int, step: float) -> float:
        if not self._is_rung(number, n):
            return math.inf
        history = curves.history
        lines = (
            curves.line(trial)
            for trial in history.trials[-_MAX_RIVALS:]
            if trial.number != number and trial.n_reports and _is_rival(curves, trial)
        )
        rivals = sorted(line.at(step) for line in lines if line.steps[-1] >= step)
        n_places = (len(rivals) + 1) // self.factor
        return rivals[n_places - 1] if n_places else math.inf

    def _is_rung(self, number: int, n: int) -> bool:
        rung, turn = self.min_steps, number + 1
        while turn % self.factor == 0:
            rung, turn = rung * self.factor, turn // self.factor
        while rung * self.factor <= n:
            rung *= self.factor
        # A long trial is not asked at every step.
        return rung <= n and not any(is_asked(m, self.spacing) for m in range(rung, n))


def _is_rival(curves: Curves, trial: Trial) -> bool:
    """A trial that cannot be named best must not crowd out one that can."""
    history = curves.history
    if trial.number in history.outside or trial.state is State.FAILED:
        return False
    return trial.state is not State.COMPLETE or history.is_eligible(trial)
