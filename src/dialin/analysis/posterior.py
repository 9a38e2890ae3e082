"""A model of the true losses behind noisy results, most exact among the good ones."""

import numpy as np

from dialin.arrays import Floats
from dialin.core.history import History
from dialin.core.observations import Observations
from dialin.surrogates.features import Features
from dialin.surrogates.gp_fitting import LogNormal, Prior, fit_gp
from dialin.surrogates.threads import single_threaded

_MIN_POINTS = 8  # fewer cannot tell noise from signal
_MAX_POINTS = 256  # bounds the cost of the fit
_PRIOR = Prior(
    length=LogNormal(0.5, 1),
    trend=LogNormal(0.1, 1),
    variance=LogNormal(1, 1),
    noise=LogNormal(0.05, 3),  # anything from none to most of the variation
    iterations=50,
)


class Posterior:
    """`model` is fitted to `y`, the scaled losses of the trials in `numbers`.

    The sampler's warp would make a spike of the luckiest draw. Here the better half keeps its
    scale, so that noise averages out, and only the worse half is compressed.
    """

    def __init__(self, history: History, seen: Observations) -> None:
        self.seen = seen
        self.numbers = np.union1d(seen.thinned(seen.scored, _MAX_POINTS), seen.best(1))
        self.points, losses = seen.points[self.numbers], seen.measured[self.numbers, 0]
        gaps = losses - losses.min()
        self._least, self._unit = losses.min(), np.median(gaps) or gaps[gaps > 0].min()
        scaled = gaps / self._unit
        scaled = np.minimum(scaled, 1) + np.log(np.maximum(scaled, 1))
        self._centre, self._spread = scaled.mean(), scaled.std()
        self.y = (scaled - self._centre) / self._spread
        with single_threaded():
            self.model = fit_gp(Features(history.space, self.points), self.points, self.y, _PRIOR)

    def as_losses(self, y: Floats) -> Floats:
        scaled = y * self._spread + self._centre
        scaled = np.minimum(scaled, 1) + np.expm1(np.clip(scaled - 1, 0, 700))
        return np.asarray(self._least + self._unit * scaled)


def posterior_of(history: History) -> Posterior | None:
    """`None` with several goals, or unless there are enough results, and they vary."""
    if len(history.goals) > 1 or history.best is None or not history.space.is_free.any():
        return None
    n_events, posterior = history.cache.get("posterior", (None, None))
    if n_events != history.n_events:
        seen = Observations.of(history)
        is_varied = len(seen.scored) >= _MIN_POINTS and np.ptp(seen.measured[seen.scored, 0]) > 0
        posterior = Posterior(history, seen) if is_varied else None
        history.cache["posterior"] = history.n_events, posterior
    return posterior if isinstance(posterior, Posterior) else None
