"""How noisy the results are, and so how much the best one overstates its settings."""

import statistics
from dataclasses import dataclass

import numpy as np

from dialin.analysis.posterior import posterior_of
from dialin.analysis.recommendation import results_at
from dialin.arrays import Floats
from dialin.core.history import History

_MIN_TRIALS = 20  # fewer cannot tell noise from a rough function
_LEAST_NOISE = 0.08  # of the standard deviation of all results


@dataclass(frozen=True)
class NoiseEstimate:
    """What the best trial's settings should give if run again, and how far one run strays.

    `expected` leaves out the best trial's own result, which was chosen for being lucky.
    """

    expected: float
    scatter: float


def noise_at_best(history: History) -> NoiseEstimate | None:
    """`None` unless repeats, or else a model of near points, show noise that matters."""
    best = history.best
    if best is None:
        return None
    values = results_at(history, history.labels[best.number])
    if len(values) == 1:
        return _modelled_noise(history, best.number)
    scatter = statistics.stdev(values)  # exact, so it neither overflows nor rounds away from 0
    values.remove(best.values[0])
    return NoiseEstimate(statistics.mean(values), scatter) if scatter else None


def _modelled_noise(history: History, best: int) -> NoiseEstimate | None:
    posterior = posterior_of(history) if len(history.ended) >= _MIN_TRIALS else None
    if posterior is None or len(posterior.numbers) < _MIN_TRIALS or best not in posterior.numbers:
        return None
    model, features, y = posterior.model, posterior.model.features, posterior.y
    noise, mean = np.sqrt(model.noise), model.left_out[posterior.numbers == best][0]
    # The model takes a step for noise too, but only noise sets most close neighbours apart.
    scaled = features(posterior.points) / np.exp(model.theta[features.groups])
    if min(noise, _gap_between_neighbours(scaled, y)) < _LEAST_NOISE or mean <= y.min():
        return None
    expected, high = posterior.as_losses(np.array([mean, mean + noise]))
    return NoiseEstimate(float(expected) * history.signs[0], float(high - expected))


def _gap_between_neighbours(x: Floats, y: Floats) -> float:
    """The median difference in `y` across the closer half of all nearest-neighbour pairs."""
    from scipy.spatial.distance import cdist

    distances = cdist(x, x)
    np.fill_diagonal(distances, np.inf)
    closest = np.argsort(distances.min(axis=1))[: len(y) // 2]
    return float(np.median(np.abs(y - y[distances.argmin(axis=1)])[closest]))
