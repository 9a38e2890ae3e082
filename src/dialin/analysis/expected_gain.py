"""How much more a search can be expected to gain."""

from collections.abc import Iterator
from itertools import compress, islice

import numpy as np

from dialin.analysis.posterior import belief_of
from dialin.arrays import Floats
from dialin.core.history import History
from dialin.core.observations import Observations
from dialin.space.mutation import Mutations
from dialin.surrogates.feasibility import Risk
from dialin.surrogates.threads import single_threaded
from dialin.surrogates.transfer import model_of

_MIN_RESULTS, _PER_PARAMETER = 15, 3  # fewer, and a model is sure of itself too easily
_N_CANDIDATES, _N_PROMISING, _N_DRAWS = 1024, 128, 256


def expected_gain(history: History) -> float:
    """By how much the model expects the true optimum to beat the best point tried.

    It is infinite until there are enough results to tell.
    """
    space = history.space
    enough = _MIN_RESULTS + _PER_PARAMETER * int(space.is_free.sum())
    if len(history.ended) < enough or not (belief := belief_of(history)):
        return np.inf
    seen, model, rng = belief.seen, belief.model, np.random.default_rng(0)
    if len(seen.scored) < enough:
        return np.inf
    leaders = seen.best(8)
    tried = seen.points[leaders[seen.is_within[leaders]]]
    if not len(tried):
        return np.inf
    near = Mutations(space, _N_CANDIDATES, rng, (0.005, 0.4)).apply(tried, _N_CANDIDATES)
    candidates = np.concatenate([near, space.sample(_N_CANDIDATES, rng)])
    with single_threaded():
        mean, deviation = model.predict(candidates)
        promising = _within_reach(history, seen, candidates[np.argsort(mean - 3 * deviation)])
        points = np.vstack([tried, *islice(promising, _N_PROMISING)])
        covariance = model.covariance(points) + 1e-9 * np.eye(len(points))
        draws = rng.multivariate_normal(model.mean(points), covariance, _N_DRAWS, method="cholesky")
    losses = belief.as_losses(draws)
    return float(np.mean(losses[:, : len(tried)].min(axis=1) - losses.min(axis=1)))


def _within_reach(history: History, seen: Observations, candidates: Floats) -> Iterator[Floats]:
    """Those that meet the constraint, and are expected to run and to meet the limits."""
    space, is_kept = history.space, np.ones(len(candidates), dtype=bool)
    if len(seen.bad):
        risk = Risk(space, seen, None)
        is_kept &= risk.excess(candidates, risk.is_predictable) == 0
    for values, (low, high) in zip(history.arrays.limited.T, history.limits.values(), strict=True):
        measured = Observations.given(seen.points, values)
        if not measured.is_flat:
            model, warp = model_of(space, measured)
            expected = warp.undo(model.mean(candidates))
            is_kept &= (low is None or expected >= low) & (high is None or expected <= high)
    kept = candidates[is_kept]
    return compress(kept, map(space.is_feasible, space.decode(kept)))
