"""The sampler of a race, in which a candidate near the best costs all folds and most others one."""

import math

import numpy as np

from dialin.core.folds import fold_scores
from dialin.core.history import History
from dialin.samplers.base import Proposal, Sampler
from dialin.samplers.sobol import Sobol
from dialin.space.space import Space

# Credit for the guide is counted in candidates that run to their last fold.
_INITIAL_CREDIT = 10.0
_CREDIT_PER_TRIAL = 0.05  # so that the guide is never shut out for good
_CREDIT_AFTER_GAIN = 5.0
_MIN_GAIN = 0.1  # of the standard error of a mean over the folds
_SOBOL_HINT = "scout"  # as stored in files: marks a trial that the guide did not propose


class RacingSampler(Sampler):
    """Follows `guide` while that brings gains, and otherwise mostly spreads points over the space.

    A model that has found its peak proposes near copies of the best, which are dear and gain less
    than the folds can measure. A Sobol point is cheap, and may find a peak that the model missed.

    Args:
        guide: The sampler that learns from results.
        n_folds: How many folds a trial reports if it is not pruned.
    """

    def __init__(self, guide: Sampler, n_folds: int) -> None:
        self.guide, self.n_folds = guide, n_folds

    def check(self, space: Space) -> None:
        self.guide.check(space)

    def propose(
        self, space: Space, history: History, n: int, rng: np.random.Generator
    ) -> list[Proposal]:
        if self._credit(history) > 0:
            return self.guide.propose(space, history, n, rng)
        proposals = Sobol().propose(space, history, n, rng)
        return [Proposal(each.labels, each.hints | {_SOBOL_HINT: True}) for each in proposals]

    def _credit(self, history: History) -> float:
        credit, best = _INITIAL_CREDIT, math.inf
        for number in history.ended:
            trial = history.trials[number]
            credit += _CREDIT_PER_TRIAL
            if trial.n_reports > 1 and _SOBOL_HINT not in history.hints.get(number, ()):
                credit -= (trial.n_reports - 1) / (self.n_folds - 1)
            if trial.n_reports > 1 and (loss := history.loss(trial)) < best:
                error = fold_scores(trial.reports).std(ddof=1) / math.sqrt(self.n_folds)
                if best - loss > _MIN_GAIN * error:
                    credit = max(credit, _CREDIT_AFTER_GAIN)
                best = loss
        return credit
