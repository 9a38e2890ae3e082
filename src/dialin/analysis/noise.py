"""Whether the best value observed owes much to luck."""

from dataclasses import dataclass

import numpy as np

from dialin.arrays import Floats
from dialin.history import History
from dialin.models import gp
from dialin.models.features import Features
from dialin.models.observations import Observations
from dialin.models.threads import single_threaded
from dialin.models.warp import Warp
from dialin.space.labels import point_key
from dialin.trial import Trial

_MIN_TRIALS, _MAX_POINTS = 20, 256
_LEAST_NOISE = 0.08  # of the standard deviation of all results


@dataclass(frozen=True)
class Luck:
    """What the best trial's settings should give if run again, and how far one run strays.

    `expected` leaves out the best trial's own result, which was chosen for being lucky.
    """

    expected: float
    scatter: float


def luck_of_best(history: History) -> Luck | None:
    """`None` unless repeats, or else a model of near points, show noise that matters."""
    best = history.best
    if best is None:
        return None
    if others := _repeats(history, best):
        values = [*best.values[:1], *others]
        is_steady = min(values) == max(values)
        return None if is_steady else Luck(float(np.mean(others)), float(np.std(values, ddof=1)))
    return _modelled_luck(history, best.number)


def _repeats(history: History, best: Trial) -> list[float]:
    key = point_key(history.labels[best.number])
    return [
        trial.values[0]
        for trial, labels in zip(history.trials, history.labels, strict=True)
        if trial is not best and history.loss(trial) < np.inf and point_key(labels) == key
    ]


def _modelled_luck(history: History, best: int) -> Luck | None:
    if not history.space.is_free.any():
        return None
    seen = Observations.of(history)
    if len(seen.scored) < _MIN_TRIALS or seen.is_flat or best not in seen.scored:
        return None
    numbers = np.union1d(seen.thinned(seen.scored, _MAX_POINTS), [best])
    losses, points = seen.losses[numbers], seen.points[numbers]
    # The search's own warp makes a spike of the optimum, which would pass for noise.
    warp = Warp.fit(losses, quantile=0.9)
    y, features = warp(losses), Features(history.space, points)
    prior = gp.Prior.over(features, length=(0.5, 1), variance=(1, 1), noise=(0.02, 3))
    with single_threaded():
        theta = gp.fit(features, points, y, prior, prior.mean, 50)
        model = gp.GaussianProcess(features, points, y, theta, fit_mean=True)
    noise, mean = np.sqrt(model.noise), model.left_out[numbers == best][0]
    # The model takes a step for noise too, but only noise sets most close neighbours apart.
    roughness = _gap_between_neighbours(features(points) / np.exp(theta[features.groups]), y)
    if min(noise, roughness) < _LEAST_NOISE or mean <= y.min():
        return None
    expected, high = warp.undo(np.array([mean, mean + noise]))
    return Luck(float(expected) * history.signs[0], float(high - expected))


def _gap_between_neighbours(x: Floats, y: Floats) -> float:
    """The median difference in `y` across the closer half of all nearest-neighbour pairs."""
    from scipy.spatial.distance import cdist

    distances = cdist(x, x)
    np.fill_diagonal(distances, np.inf)
    closest = np.argsort(distances.min(axis=1))[: len(y) // 2]
    return float(np.median(np.abs(y - y[distances.argmin(axis=1)])[closest]))
