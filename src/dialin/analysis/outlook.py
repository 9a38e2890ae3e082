"""How much more a search can be expected to gain."""

import numpy as np

from dialin.analysis.belief import belief_of
from dialin.history import History
from dialin.models.threads import single_threaded
from dialin.space.moves import Mutations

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
    tried = seen.points[seen.best(8)]
    near = Mutations(space, _N_CANDIDATES, rng, (0.005, 0.4)).apply(tried, _N_CANDIDATES)
    candidates = np.concatenate([near, space.sample(_N_CANDIDATES, rng)])
    with single_threaded():
        mean, deviation = model.predict(candidates)
        promising = candidates[np.argsort(mean - 3 * deviation)[:_N_PROMISING]]
        points = np.concatenate([tried, promising])
        covariance = model.covariance(points) + 1e-9 * np.eye(len(points))
        draws = rng.multivariate_normal(model.mean(points), covariance, _N_DRAWS, method="cholesky")
    losses = belief.as_losses(draws)
    return float(np.mean(losses[:, : len(tried)].min(axis=1) - losses.min(axis=1)))
