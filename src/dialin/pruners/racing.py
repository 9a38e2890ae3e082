"""Racing over folds: drop a trial once its paired scores show that it will not win."""

import numpy as np
import scipy

from dialin.errors import is_number, suggests_keywords
from dialin.history import History
from dialin.pruners.base import Pruner
from dialin.trial import Trial

_N_LEADERS = 8


class Racing(Pruner):
    """For an objective that is a mean over the same folds, and reports its running mean after each.

    `risk` is the chance, at each fold, of dropping a trial that would have just tied with the best.
    """

    @suggests_keywords
    def __init__(self, risk: float = 0.02) -> None:
        if not (is_number(risk) and 0 < risk <= 0.5):
            raise ValueError(f"risk must be a chance above 0 and up to 0.5, not {risk!r}.")
        self.risk = risk

    def should_stop(self, trial: Trial, history: History) -> bool:
        return False

    def bars(self, history: History) -> dict[float, float]:
        finished = [t for t in history.trials if history.is_eligible(t) and len(t.reports) > 1]
        leaders = sorted(finished, key=history.loss)[:_N_LEADERS]
        if len(leaders) < 2:
            return {}
        means = np.array([[value for _, value in t.reports] for t in leaders]) * history.signs[0]
        n, n_folds = means.shape
        steps = np.arange(1, n_folds + 1)
        losses = np.diff(means * steps, prepend=0)
        centred = losses - means[:, -1:]
        effects = centred.mean(axis=0)
        df = (n - 1) * (n_folds - 1)
        noise = np.sqrt(np.square(centred - effects).sum() / df)
        margin = -scipy.special.stdtrit(df, self.risk) * noise * np.sqrt(1 + 1 / n)
        bars = means[0, -1] + effects.cumsum() / steps + margin * np.sqrt(1 / steps - 1 / n_folds)
        return {int(s): float(b) * history.signs[0] for s, b in zip(steps[:-1], bars[:-1])}
