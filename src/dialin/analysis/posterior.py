"""A model of the true losses behind noisy results, most exact among the good ones."""

import numpy as np

from dialin.arrays import Floats
from dialin.core.history import History
from dialin.core.observations import Observations
from dialin.surrogates import gp
from dialin.surrogates.features import Features
from dialin.surrogates.threads import single_threaded

_MIN_POINTS, _MAX_POINTS = 8, 256


class Belief:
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
        self.features = Features(history.space, self.points)
        prior = gp.Prior.over(
            self.features, length=(0.5, 1), trend=(0.1, 1), variance=(1, 1), noise=(0.05, 3)
        )
        with single_threaded():
            self.theta = gp.fit(self.features, self.points, self.y, prior, prior.mean, 50)
            self.model = gp.GaussianProcess(self.features, self.points, self.y, self.theta, True)

    def as_losses(self, y: Floats) -> Floats:
        scaled = y * self._spread + self._centre
        scaled = np.minimum(scaled, 1) + np.expm1(np.clip(scaled - 1, 0, 700))
        return np.asarray(self._least + self._unit * scaled)


def belief_of(history: History) -> Belief | None:
    """`None` with several goals, or unless there are enough results, and they vary."""
    if len(history.goals) > 1 or history.best is None or not history.space.is_free.any():
        return None
    n_events, belief = history.cache.get("belief", (None, None))
    if n_events != history.n_events:
        seen = Observations.of(history)
        is_varied = len(seen.scored) >= _MIN_POINTS and np.ptp(seen.measured[seen.scored, 0]) > 0
        belief = Belief(history, seen) if is_varied else None
        history.cache["belief"] = history.n_events, belief
    return belief if isinstance(belief, Belief) else None
