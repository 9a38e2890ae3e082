"""The tree-structured Parzen estimator (Bergstra et al., 2011), multivariate and weighted."""

import math

import numpy as np

from dialin.arrays import Floats
from dialin.errors import check_count, suggests_keywords
from dialin.models.observations import Observations, least
from dialin.models.parzen import Parzen, spreads
from dialin.samplers.base import Request, StepwiseSampler
from dialin.samplers.candidates import take_best
from dialin.samplers.sobol import next_sobol
from dialin.space.picker import Pick

_MAX_REST, _MAX_BAD, _MAX_PENDING = 192, 64, 128
P = dict(share=0.15, cap=25, power=1.0, k=0.8, floor=1.0, pw=0.03, cat=1.5, gk=1.0, prior=1.0, cell=0.35, n=32, init=10, catmax=0.5)


class TPE(StepwiseSampler):
    """Draws `n_candidates` points near the best trials, and takes the one least like the rest.

    The first `n_initial` trials are Sobol points. Failed and running trials count among the rest.
    """

    @suggests_keywords
    def __init__(self, n_initial: int = 10, n_candidates: int = 32) -> None:
        check_count("n_initial", n_initial, least=0)
        check_count("n_candidates", n_candidates)
        self.n_initial, self.n_candidates = P["init"], P["n"]

    def choose(self, request: Request) -> Pick | None:
        seen = Observations.of(request.history)
        if request.number < self.n_initial or seen.is_flat or not request.space.is_free.any():
            return next_sobol(request, centre_first=True)
        good, rest = _densities(request, seen)
        batches = (good.sample(n, request.rng) for n in (self.n_candidates, 128))
        return take_best(request, seen, batches, lambda x: good.log_density(x) - rest.log_density(x))


def _densities(request: Request, seen: Observations) -> tuple[Parzen, Parzen]:
    space, n = request.space, len(seen.scored)
    rows = least(seen.losses[seen.scored], min(math.ceil(P["share"] * n), P["cap"]))
    best = seen.points[seen.scored[rows]]
    weights = np.log((len(best) + 1) / np.arange(1, len(best) + 1)) ** P["power"]
    weights /= weights.sum()
    rest = np.concatenate(
        [
            seen.points[seen.thinned(np.delete(seen.scored, rows), _MAX_REST)],
            seen.points[seen.thinned(seen.bad, _MAX_BAD)],
            request.pending_points()[-_MAX_PENDING:],
        ]
    )
    widths = np.maximum(P["k"] * spreads(best, weights, P["pw"] * 30 / n), P["floor"] / n)
    widths = np.maximum(widths, P["cell"] / np.where(space.levels, space.levels, np.inf))
    n_choices = (space.is_free & ~space.is_ordered).sum()
    widths[~space.is_ordered] = min(P["catmax"], P["cat"] / max(n_choices, 1))
    return (
        Parzen(space, best, weights, widths, P["prior"] / len(best)),
        Parzen(space, rest, np.ones(len(rest)), np.where(space.is_ordered, widths * P["gk"], widths), 1),
    )
