"""How much more a search can be expected to gain."""

from collections.abc import Iterator
from itertools import compress, islice

import numpy as np

from dialin.analysis.posterior import posterior_of
from dialin.arrays import Floats
from dialin.core.history import History
from dialin.core.observations import Observations
from dialin.space.mutation import Mutations
from dialin.surrogates.feasibility import MAX_POINTS, FeasibilityModel
from dialin.surrogates.gp_fitting import fit_warped_gp
from dialin.surrogates.threads import single_threaded

_MIN_RESULTS, _PER_PARAMETER = 15, 3  # fewer, and a model is sure of itself too easily
_N_BEST = 8  # trials that the optimum has to beat, and near which candidates are drawn
_N_CANDIDATES = 1024  # near them, and again anywhere
_STEPS = (0.005, 0.4)  # of a range: how near
_N_PROMISING, _UCB_WIDTH = 128, 3  # candidates that are kept, by this confidence bound
_N_DRAWS = 256  # from the joint posterior at those
_MAX_LIMIT_POINTS = 128  # for the model of each limited metric


def expected_gain(history: History) -> float:
    """By how much the model expects the true optimum to beat the best point tried.

    It is infinite until there are enough results to tell.
    """
    space = history.space
    enough = _MIN_RESULTS + _PER_PARAMETER * int(space.is_free.sum())
    if len(history.ended) < enough or not (posterior := posterior_of(history)):
        return np.inf
    seen, model, rng = posterior.seen, posterior.model, np.random.default_rng(0)
    if len(seen.scored) < enough:
        return np.inf
    best = seen.best(_N_BEST)
    tried = seen.points[best[seen.is_within[best]]]
    if not len(tried):
        return np.inf
    near = Mutations(space, _N_CANDIDATES, rng, _STEPS).apply(tried, _N_CANDIDATES)
    candidates = np.concatenate([near, space.sample(_N_CANDIDATES, rng)])
    with single_threaded():
        mean, deviation = model.predict(candidates)
        promising = _feasible(history, seen, candidates[np.argsort(mean - _UCB_WIDTH * deviation)])
        points = np.vstack([tried, *islice(promising, _N_PROMISING)])
        covariance = model.covariance(points) + 1e-9 * np.eye(len(points))
        draws = rng.multivariate_normal(model.mean(points), covariance, _N_DRAWS, method="cholesky")
    losses = posterior.as_losses(draws)
    return float(np.mean(losses[:, : len(tried)].min(axis=1) - losses.min(axis=1)))


def _feasible(history: History, seen: Observations, candidates: Floats) -> Iterator[Floats]:
    """Those that meet the constraint, and are expected to run and to meet the limits."""
    space, is_kept = history.space, np.ones(len(candidates), dtype=bool)
    if len(seen.bad):
        outcomes = seen.thinned_outcomes(MAX_POINTS)
        feasibility = FeasibilityModel(space, *outcomes, seen.n_recent_failures, seen.n_results)
        is_kept &= feasibility.violation(candidates, feasibility.is_predictable) == 0
    for values, (low, high) in zip(history.arrays.limited.T, history.limits.values(), strict=True):
        measured = Observations.given(seen.points, values)
        if not measured.is_flat:
            model, warp = fit_warped_gp(space, *measured.thinned_results(_MAX_LIMIT_POINTS))
            expected = warp.undo(model.mean(candidates))
            is_kept &= (low is None or expected >= low) & (high is None or expected <= high)
    kept = candidates[is_kept]
    return compress(kept, map(space.is_feasible, space.decode(kept)))
