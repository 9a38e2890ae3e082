"""The feasibility model: where trials are likely to fail, learnt apart from the losses."""

import numpy as np

from dialin.arrays import Floats
from dialin.space.space import Space
from dialin.surrogates.features import Features
from dialin.surrogates.gp_fitting import LogNormal, Prior, SavedFit, update_gp

MAX_POINTS = 64  # of the successes, and again of the failures, that callers should give
_PRIOR = Prior(
    length=LogNormal(0.5, 1.5),
    trend=LogNormal(0.02, 1),
    variance=LogNormal(0.2, 1.5),
    noise=LogNormal(0.05, 1.5),
)
_MARGIN = 0.35  # the probability of failure that is accepted above that of the successes
_MARGIN_DECAY = 0.3  # what each recent failure multiplies the strict margin by
_MAX_THRESHOLD = 0.85  # a near certain failure is never accepted


class FeasibilityModel:
    """Gaussian-process regression on "failed or not", with two thresholds on its prediction.

    If it cannot predict the failures they are chance, and the lenient threshold applies. If it
    can, each recent failure lowers the strict threshold, so that an optimum at the edge of a
    failing region is approached from the safe side.

    Args:
        space: The search space.
        successes: (n, columns) points that gave a result.
        failures: (m, columns) points that did not.
        n_recent_failures: How many of the latest trials failed.
        n_results: How many trials the two arrays were chosen from.
        earlier: The `fit` of an earlier model, to go on from.
    """

    def __init__(
        self,
        space: Space,
        successes: Floats,
        failures: Floats,
        n_recent_failures: int,
        n_results: int,
        earlier: SavedFit | None = None,
    ) -> None:
        points = np.concatenate([successes, failures])
        self._failure_rate = len(failures) / len(points)
        y = np.repeat([0, 1], [len(successes), len(failures)]) - self._failure_rate
        features = Features(space, points)
        self._model, self.fit = update_gp(features, points, y, _PRIOR, earlier, n_results)
        self.is_predictable = np.mean((y - self._model.left_out) ** 2) < y.var()

        probability, deviation = self._failure_probability(successes)
        strict_margin = _MARGIN * _MARGIN_DECAY**n_recent_failures
        self._lenient_threshold = min(np.median(probability) + _MARGIN, _MAX_THRESHOLD)
        self._strict_threshold = (probability + deviation).min() + strict_margin

    def _failure_probability(self, points: Floats) -> tuple[Floats, Floats]:
        mean, deviation = self._model.predict(points)
        return mean + self._failure_rate, deviation

    def violation(self, points: Floats, is_strict: bool) -> Floats:
        """How far each point is above the threshold: 0 if it is predicted to be feasible."""
        probability, deviation = self._failure_probability(points)
        if is_strict:
            excess = probability + deviation - self._strict_threshold
        else:
            excess = probability - self._lenient_threshold
        return np.asarray(np.maximum(excess, 0))
