"""Uncertainty from distance and local penalisation, for surrogates that lack a kernel."""

from collections.abc import Callable

import numpy as np

from dialin.arrays import Floats
from dialin.surrogates.features import Features

Predict = Callable[[Floats], tuple[Floats, Floats]]

_LEAST_DEVIATION = 1e-6  # acquisitions divide by it
# Distances are per root of the dimension.
_RADII = (0.03, 0.25)  # the least and the most that a pending point penalises
_FULL_DEVIATION_AT = 0.3  # from the nearest result: nearer, the model's own deviation is shrunk
_DEVIATION_PER_DISTANCE = 1.5  # added to it, in standard deviations of the warped losses


def with_distance_uncertainty(predict: Predict, x: Floats, dimensions: int) -> Predict:
    """`predict`, with a deviation that vanishes at the rows of `x` and grows away from them.

    Trees agree wherever they have no data to split, and disagree most between near trials. Left
    to themselves they never explore.
    """

    def adjusted(rows: Floats) -> tuple[Floats, Floats]:
        mean, deviation = predict(rows)
        distances = np.sqrt(_squared_distances(rows, x).min(axis=1) / dimensions)
        shrinkage = np.sqrt(np.minimum(distances / _FULL_DEVIATION_AT, 1))
        return mean, deviation * shrinkage + _DEVIATION_PER_DISTANCE * distances

    return adjusted


class LocalPenalisation:
    """A model of features, with a worse mean and a smaller deviation around each pending point.

    This is local penalisation (González and others, 2016). A pending point's radius is its
    distance from the nearest result, so batches are wide while exploring and tight
    while refining.
    """

    def __init__(
        self, predict: Predict, features: Features, points: Floats, pending: Floats
    ) -> None:
        self._predict, self._features, self._pending = predict, features, features(pending)
        gaps = _squared_distances(self._pending, features(points)).min(axis=1)
        self._squared_radii = gaps.clip(*np.square(_RADII) * features.n_groups)

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        x = self._features(points)
        mean, deviation = self._predict(x)
        if len(self._pending):
            scaled = _squared_distances(x, self._pending) / self._squared_radii
            penaliser = np.prod(-np.expm1(-scaled), axis=1)
            # Warped losses are standardised: at a pending point, expect no better than average.
            mean, deviation = np.maximum(mean, penaliser * mean), penaliser * deviation
        return mean, np.maximum(deviation, _LEAST_DEVIATION)


def _squared_distances(rows: Floats, others: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(rows, others, "sqeuclidean"))
