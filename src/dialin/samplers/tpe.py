"""The tree-structured Parzen estimator (Bergstra et al., 2011), multivariate and weighted."""

import math

import numpy as np

from dialin.arrays import Floats
from dialin.core.observations import Observations, least
from dialin.errors import check_count, suggests_keywords
from dialin.samplers.base import Request, StepwiseSampler
from dialin.samplers.candidates import N_SPARE, explore, observe, take_best
from dialin.space.picker import Pick
from dialin.space.space import Space
from dialin.surrogates.parzen import Parzen, spreads

_GOOD_SHARE, _MAX_GOOD = 0.1, 25  # of the results: TPE's gamma, and its cap
_MAX_REST, _MAX_BAD, _MAX_PENDING = 192, 64, 128  # bound the cost of a proposal

_SPREAD_SHARE = 0.8  # of the good trials' own spread
_PRIOR_TRIALS = 12.0  # the spread is half the prior's after this many
_FLOOR_TRIALS = 3.0  # no kernel is narrower than the range times this, over the trials so far
_CELL_SHARE = 0.35  # of an integer's step, so that its neighbours stay in reach
_CHOICES_REDRAWN, _MAX_REDRAW_CHANCE = 1.5, 0.5  # in a candidate on average; and for any one


class TPE(StepwiseSampler):
    """The tree-structured Parzen estimator, for thousands of trials that are nearly free.

    It draws candidates near the best trials, and takes the one least like the rest. Failed and
    running trials count among the rest.

    Args:
        n_initial: How many Sobol points to try first.
        n_candidates: How many candidates to draw for each trial. More is greedier.
    """

    @suggests_keywords
    def __init__(self, n_initial: int = 10, n_candidates: int = 32) -> None:
        check_count("n_initial", n_initial, least=0, required=True)
        check_count("n_candidates", n_candidates, required=True)
        self.n_initial, self.n_candidates = n_initial, n_candidates

    def choose(self, request: Request) -> Pick | None:
        seen = observe(request)
        if request.number < self.n_initial or seen.is_flat or not request.space.is_free.any():
            return explore(request, seen)
        good, rest = _densities(request, seen)

        def log_ratio(points: Floats) -> Floats:
            return good.log_density(points) - rest.log_density(points)

        batches = (good.sample(n, request.rng) for n in (self.n_candidates, N_SPARE))
        return take_best(request, seen, batches, log_ratio)


def _densities(request: Request, seen: Observations) -> tuple[Parzen, Parzen]:
    """Of the good trials, weighted by rank, and of the rest."""
    space, n = request.space, len(seen.scored)
    rows = least(seen.losses[seen.scored], min(math.ceil(_GOOD_SHARE * n), _MAX_GOOD))
    good = seen.points[seen.scored[rows]]
    weights = np.log((len(good) + 1) / np.arange(1, len(good) + 1))
    weights /= weights.sum()
    rest = np.concatenate(
        [
            seen.points[seen.thinned(np.delete(seen.scored, rows), _MAX_REST)],
            seen.points[seen.thinned(seen.bad, _MAX_BAD)],
            request.pending_points()[-_MAX_PENDING:],
        ]
    )
    widths = _widths(space, good, weights, n)
    # More points take narrower kernels (as in Scott's rule). With equal widths, the search can
    # stick to a bound.
    n_active = np.count_nonzero(space.is_free & ~np.isnan(good[0]))
    narrowing = min(len(good) / max(len(rest), 1), 1) ** (2 / (n_active + 4))
    rest_widths = np.where(space.is_ordered, narrowing * widths, widths)
    return (
        Parzen(space, good, weights, widths, prior_weight=1 / len(good)),
        Parzen(space, rest, np.ones(len(rest)), rest_widths, prior_weight=1),
    )


def _widths(space: Space, good: Floats, weights: Floats, n_scored: int) -> Floats:
    """Narrow where the good trials agree, and wide while there are few trials to go by."""
    widths = _SPREAD_SHARE * spreads(good, weights, _PRIOR_TRIALS / n_scored)
    cells = 1 / np.where(space.levels, space.levels, np.inf)
    widths = np.maximum(widths, np.maximum(_FLOOR_TRIALS / n_scored, _CELL_SHARE * cells))
    n_choices = int((space.is_free & ~space.is_ordered).sum())
    widths[~space.is_ordered] = min(_CHOICES_REDRAWN / max(n_choices, 1), _MAX_REDRAW_CHANCE)
    return widths
