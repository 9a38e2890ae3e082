"""Where trials are likely to fail, learnt apart from how good the successes are."""

import numpy as np

from dialin.arrays import Floats
from dialin.core.observations import Observations
from dialin.space.space import Space
from dialin.surrogates import gp
from dialin.surrogates.features import Features

_MAX_POINTS = 64  # of the successes, and again of the failures
_RECENT = 15
_ALLOWANCE, _CAUTION = 0.35, 0.3
_NEAR_CERTAIN = 0.85


class Risk:
    """A Gaussian process on "failed or not", used as a fence.

    If it cannot predict the failures they are chance, and the fence is loose. If it can, each
    recent failure draws the fence in, so that a best point at the edge of a failing region is
    approached from the safe side. `fit` is `None` unless the hyperparameters changed.
    """

    def __init__(self, space: Space, seen: Observations, earlier: gp.Fit | None) -> None:
        successes, failures = (seen.thinned(n, _MAX_POINTS) for n in (seen.scored, seen.bad))
        points = seen.points[np.concatenate([successes, failures])]
        self._share = len(failures) / len(points)
        y = np.repeat([0, 1], [len(successes), len(failures)]) - self._share
        recent = np.sort(np.concatenate([seen.scored[-_RECENT:], seen.bad[-_RECENT:]]))[-_RECENT:]
        self.n_recent_failures = int((seen.bad[-_RECENT:] >= recent[0]).sum())

        features = Features(space, points)
        prior = gp.Prior.over(
            features, length=(0.5, 1.5), trend=(0.02, 1), variance=(0.2, 1.5), noise=(0.05, 1.5)
        )
        n_results = len(seen.scored) + len(seen.bad)
        has_just_failed = recent[-1] == seen.bad[-1] and earlier and earlier.updated_at < n_results
        if has_just_failed and len(seen.bad) <= _RECENT:
            earlier = None  # each of the first few failures can change the whole picture
        self.fit = gp.refit(earlier, n_results, features, points, y, prior)
        fit = self.fit or earlier
        assert fit is not None
        self._model = gp.GaussianProcess(features, points, y, np.array(fit.theta))
        self.is_predictable = np.mean((y - self._model.left_out) ** 2) < y.var()

        chance, doubt = self._chance(points[: len(successes)])
        self._loose_limit = min(np.median(chance) + _ALLOWANCE, _NEAR_CERTAIN)
        self._tight_limit = (chance + doubt).min() + _ALLOWANCE * _CAUTION**self.n_recent_failures

    def _chance(self, points: Floats) -> tuple[Floats, Floats]:
        mean, deviation = self._model.predict(points)
        return mean + self._share, deviation

    def excess(self, points: Floats, is_tight: bool) -> Floats:
        """How far beyond the fence each point lies: 0 inside it."""
        chance, doubt = self._chance(points)
        beyond = chance + doubt - self._tight_limit if is_tight else chance - self._loose_limit
        return np.maximum(beyond, 0)
