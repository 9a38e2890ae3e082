"""Intervals and paired tests for scores from folds whose training sets overlap."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from dialin.arrays import Floats
from dialin.sklearn.folds import Fold

_ROUNDING = 1e-12  # of a score's size


class ConfidenceInterval(NamedTuple):
    mean: float
    low: float
    high: float


class Noise:
    """Nadeau and Bengio's (2003) corrected resampled t.

    Folds share most of their training rows, so their scores vary less than those of new data sets
    would. The variance of a mean over n folds is taken as s² (1/n + test rows / training rows).
    """

    def __init__(self, folds: Sequence[Fold], confidence: float) -> None:
        n_test, n_train = (sum(len(fold[part]) for fold in folds) for part in (1, 0))
        self._factor = math.sqrt(1 / len(folds) + n_test / n_train)
        self._row_share = len(folds) / n_test
        self._degrees, self._alpha = len(folds) - 1, 1 - confidence

    def interval(self, scores: Floats) -> ConfidenceInterval:
        return self._interval(float(scores.mean()), float(scores.std(ddof=1)), n_pairs=1)

    def difference(
        self, first: Floats, second: Floats, n_pairs: int
    ) -> tuple[ConfidenceInterval, float]:
        """`first` less `second`, and the p-value of there being no difference.

        Both allow for `n_pairs` comparisons by Bonferroni's rule, which holds however the pairs
        depend on each other, and under which an interval excludes zero just when its test says so.
        """
        size, gaps = float(np.abs([first, second]).max()), first - second
        if np.abs(gaps).max() <= _ROUNDING * size:
            return ConfidenceInterval(0.0, 0.0, 0.0), 1.0
        mean, spread = float(gaps.mean()), float(gaps.std(ddof=1))
        if spread <= _ROUNDING * size:
            # Scores such as accuracy move in steps of one row, so folds can agree by chance.
            spread = size * self._row_share / 2
        p_value = 2 * stats.t.sf(abs(mean) / (spread * self._factor), self._degrees)
        return self._interval(mean, spread, n_pairs), float(np.minimum(p_value * n_pairs, 1))

    def _interval(self, mean: float, spread: float, n_pairs: int) -> ConfidenceInterval:
        quantile = float(stats.t.isf(self._alpha / 2 / n_pairs, self._degrees))
        margin = quantile * spread * self._factor
        return ConfidenceInterval(mean, mean - margin, mean + margin)
