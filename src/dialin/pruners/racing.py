"""Racing over folds: drop a trial once its paired scores show that it will not win."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import scipy

from dialin.core.folds import fold_scores
from dialin.core.history import History
from dialin.core.trial import Trial
from dialin.errors import is_number, suggests_keywords
from dialin.pruners.base import Pruner

_N_RUNNERS_UP = 3  # whose differences from the incumbent measure the noise
# The runners-up may be near copies of the incumbent, while a new trial is another kind of model.
_LEAST_NOISE = 0.25  # of the spread of the incumbent's own folds


class Racing(Pruner):
    """For an objective that is a mean over the same folds, and reports its running mean after each.

    Example:
        dialin.SearchCV(estimator, space, pruner=Racing(risk=0.001))

    Args:
        risk: The chance, at each fold, of dropping a trial that would have just tied with the
            best. It is above 0 and at most 0.5. Lower drops later.
    """

    @suggests_keywords
    def __init__(self, risk: float = 0.025) -> None:
        if not (is_number(risk) and 0 < risk <= 0.5):
            raise ValueError(f"risk must be a chance above 0 and up to 0.5, not {risk!r}.")
        self.risk = risk

    def __repr__(self) -> str:
        return f"Racing(risk={self.risk})"

    def check(self, history: History) -> None:
        if len(history.goals) > 1:
            raise ValueError(f"Racing takes one goal, not {len(history.goals)}.")

    def should_stop(self, trial: Trial, history: History) -> bool:
        step, value = trial.reports[-1]
        bar = self.bars(history).get(step)
        return bar is not None and not value * history.signs[0] <= bar * history.signs[0]

    def bars(self, history: History) -> dict[float, float]:
        """The thresholds of a paired t-test against the best trial.

        If a trial's differences from it sum to zero over all K folds, their mean over the first k
        has the variance (1/k - 1/K) times that of one. The bars are its t quantile.

        Args:
            history: The study's trials so far.
        """
        ranked = _best_first(history)
        if (incumbent := next(ranked, None)) is None:
            return {}
        scores, n_folds = fold_scores(incumbent.reports), incumbent.n_reports
        runners_up = (trial for trial in ranked if trial.n_reports == n_folds)
        gaps = (fold_scores(other.reports) - scores for other in runners_up)
        # One that scores just as the incumbent does is the same model, and shows nothing of noise.
        rounding = 1e-12 * np.abs(scores).max()
        centred = (gap - gap.mean() for gap in gaps if gap.std() > rounding)
        if not len(differences := np.array(list(islice(centred, _N_RUNNERS_UP)))):
            return {}
        k = np.arange(1, n_folds + 1)
        noise = max(
            np.sqrt(differences.var(axis=1, ddof=1).mean()), _LEAST_NOISE * scores.std(ddof=1)
        )
        # Some folds are noisier than the rest, as the short first one of a time series is.
        observed = np.sqrt(np.square(differences.cumsum(axis=1) / k).mean(axis=0))
        deviations = np.maximum(noise * np.sqrt(1 / k - 1 / n_folds), observed)
        margins = -scipy.special.stdtrit(len(differences) * (n_folds - 1), self.risk) * deviations
        return {
            step: mean + history.signs[0] * margin
            for (step, mean), margin in zip(incumbent.reports[:-1], margins, strict=False)
        }


def _best_first(history: History) -> Iterator[Trial]:
    losses = np.where(history.inside & (history.excess == 0), history.losses[:, 0], np.inf)
    numbers = np.argsort(losses, kind="stable")[: np.isfinite(losses).sum()]
    return (trial for n in numbers if (trial := history.trials[n]).n_reports > 1)
