"""Expected hypervolume improvement, for any number of goals.

A result improves the hypervolume by the undominated volume that it dominates. So the expectation is
the integral, over that region, of the probability of dominating each of its points. It is
estimated by importance sampling.
"""

from collections.abc import Sequence

import numpy as np

from dialin.arrays import Floats

_N_SAMPLES = 96  # for each goal
_DEPTHS = (0.004, 0.7)  # beyond the front, as shares of its extent
_REFERENCE_MARGIN = 0.1  # beyond the front, as a share of its extent
_REFERENCE_QUANTILE = 0.8  # of all results, on each goal
_LOGISTIC = 1.702  # makes the logistic curve a close and far cheaper stand-in for the normal CDF


def reference_point(front: Floats, losses: Floats) -> Floats:
    """A little beyond the front's worst on each goal, and beyond most other results."""
    worst, best = front.max(axis=0), front.min(axis=0)
    typical = np.sort(losses, axis=0)[int(_REFERENCE_QUANTILE * (len(losses) - 1))]
    reference = np.maximum(worst + _REFERENCE_MARGIN * (worst - best), typical)
    return np.asarray(np.where(reference > best, reference, losses.max(axis=0)))


def undominated_samples(
    front: Floats, reference: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Samples beyond the front, most of them near it, and the volume that each stands for."""
    n_goals = front.shape[1]
    n, extent = _N_SAMPLES * n_goals, np.maximum(reference - front.min(axis=0), 1e-300)
    rays = np.abs(rng.standard_normal((n, n_goals))) + 1e-9
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    gains = (reference - front) / extent
    reach = np.minimum.reduce([gains[:, [g]] / rays[:, g] for g in range(n_goals)]).max(axis=0)
    depths = _DEPTHS[0] * (_DEPTHS[1] / _DEPTHS[0]) ** ((np.arange(n) + 0.5) / n)
    radii = np.maximum(reach, 0) + depths
    return reference - extent * rays * radii[:, None], depths * radii ** (n_goals - 1)


def log_expected_volume(
    predictions: Sequence[tuple[Floats, Floats]], samples: Sequence[Floats], volumes: Floats
) -> Floats:
    """For each goal: the candidates' means and deviations, and the samples on that same scale."""
    odds = np.ones((len(predictions[0][0]), len(volumes)))
    for (mean, deviation), levels in zip(predictions, samples, strict=True):
        shortfall = np.subtract.outer(mean, levels)
        shortfall *= (_LOGISTIC / deviation)[:, None]
        # Clipped where it is certain either way, so that the exponential cannot overflow.
        odds *= 1 + np.exp(shortfall.clip(-30, 150, out=shortfall))
    return np.asarray(np.log((1 / odds) @ volumes))
