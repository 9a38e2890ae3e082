"""What a Gaussian process knows about distance, for the models that know nothing of it."""

from collections.abc import Callable

import numpy as np

from dialin.arrays import Floats
from dialin.surrogates.features import Features

Predict = Callable[[Floats], tuple[Floats, Floats]]

_LEAST_DEVIATION = 1e-6  # acquisitions divide by it
_RADII = (0.03, 0.25)
_REACH, _DOUBT = 0.3, 1.5  # distances are per root of the dimension


def surer_nearby(predict: Predict, x: Floats, dimensions: int) -> Predict:
    """`predict`, with a deviation that vanishes at the rows of `x` and grows away from them.

    Trees agree wherever they have no data to split, and disagree most between near trials. Left
    to themselves they never explore.
    """

    def adjusted(rows: Floats) -> tuple[Floats, Floats]:
        mean, deviation = predict(rows)
        distances = np.sqrt(_squared_distances(rows, x).min(axis=1) / dimensions)
        return mean, deviation * np.sqrt(np.minimum(distances / _REACH, 1)) + _DOUBT * distances

    return adjusted


class Spaced:
    """A model of features, made less hopeful and less unsure around each pending point.

    This is local penalisation (González and others, 2016). A pending point's reach is its distance
    from the nearest result, so batches are wide while exploring and tight while refining.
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
            freedom = np.prod(-np.expm1(-scaled), axis=1)
            # Warped losses are standardised: at a pending point, expect no better than average.
            mean, deviation = np.maximum(mean, freedom * mean), freedom * deviation
        return mean, np.maximum(deviation, _LEAST_DEVIATION)


def _squared_distances(rows: Floats, others: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(rows, others, "sqeuclidean"))
