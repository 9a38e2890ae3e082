"""Whether the best value observed owes much to luck."""

from dataclasses import dataclass

import numpy as np

from dialin.history import History
from dialin.models.features import Features
from dialin.models.observations import Observations
from dialin.models.threads import single_threaded
from dialin.models.warp import Warp
from dialin.space.labels import point_key

_MIN_TRIALS, _MAX_POINTS = 12, 256


@dataclass(frozen=True)
class Luck:
    """What the best trial's settings should give if run again, and how far one run strays."""

    expected: float
    scatter: float


def luck_of_best(history: History) -> Luck | None:
    """`None` unless repeats, or else a model of near points, show noise that matters."""
    best = history.best
    if best is None:
        return None
    key = point_key(history.labels[best.number])
    if history.visits[key] > 1:
        again = [
            trial.values[0]
            for trial, labels in zip(history.trials, history.labels, strict=True)
            if history.loss(trial) < np.inf and point_key(labels) == key
        ]
        if len(again) > 1:
            is_steady = min(again) == max(again)
            return None if is_steady else Luck(float(np.mean(again)), float(np.std(again, ddof=1)))
    return _modelled_luck(history, best.number) if history.space else None


def _modelled_luck(history: History, best: int) -> Luck | None:
    from dialin.models import gp

    seen = Observations.of(history)
    if len(seen.scored) < _MIN_TRIALS or seen.is_flat or best not in seen.scored:
        return None
    assert history.space is not None
    numbers = np.union1d(seen.thinned(seen.scored, _MAX_POINTS), [best])
    losses, points = seen.losses[numbers], seen.points[numbers]
    # The search's own warp stretches the luckiest draws, so use a much gentler one.
    warp = Warp.fit(losses, quantile=0.75)
    y, features = warp(losses), Features(history.space, points)
    prior = gp.Prior.for_groups(features.n_groups, noise=(-4.0, 3.0))
    with single_threaded():
        theta = gp.fit(features, points, y, prior, prior.mean, iterations=50)
        model = gp.GaussianProcess(features, points, y, theta, fit_mean=True)
        quiet = np.append(theta[:-1], prior.mean[-1] - 3 * prior.spread[-1])
        flat = gp.Prior(prior.mean, np.append(prior.spread[:-1], 1e6))
        pinned = gp.Prior(np.append(prior.mean[:-1], quiet[-1]), np.append(prior.spread[:-1], 1e-3))
        quiet = gp.fit(features, points, y, pinned, quiet, iterations=50)
        with_noise, without = (
            gp.negative_log_posterior(t, features, features(points), y, flat)[0]
            for t in (theta, quiet)
        )
    if without - with_noise < 2:  # the log of the odds that there is noise
        return None
    fitted = model.fitted[numbers == best][0]
    expected, high = warp.undo(np.array([fitted, fitted + np.sqrt(model.noise)]))
    return Luck(float(expected) * history.signs[0], float(high - expected))
