"""Acquisition functions of a surrogate's mean and standard deviation. Higher is better."""

import math
from collections.abc import Callable

import numpy as np
import scipy

from dialin.arrays import Floats

_UCB_WIDTH = 3.3  # of the confidence bound, in standard deviations
INFLATION = 2.0  # what "bold" multiplies the deviation by, to explore more
_MARGIN = 0.05  # the least improvement that "pi" counts, on the scale of the warped losses


def log_expected_improvement(mean: Floats, deviation: Floats, best: float) -> Floats:
    """Stays finite and ordered far from `best`, where the improvement itself underflows."""
    z = (best - mean) / deviation
    tail = np.minimum(np.abs(z), 1e6)
    # h(z) = pdf(z) + z cdf(z) obeys h(z) = h(-z) + z, so only its lower tail is computed.
    ratio = 1 - tail * math.sqrt(math.pi / 2) * scipy.special.erfcx(tail / math.sqrt(2))
    log_h = np.log(np.maximum(ratio, 1e-13)) - z * z / 2 - math.log(2 * math.pi) / 2
    is_upper = z > 0
    log_h[is_upper] = np.log(np.exp(log_h[is_upper]) + z[is_upper])
    return np.asarray(log_h + np.log(deviation))


def log_probability_of_improvement(mean: Floats, deviation: Floats, best: float) -> Floats:
    """Of beating `best` by a small margin. Without one, the least step always looks best."""
    return np.asarray(scipy.special.log_ndtr((best - _MARGIN - mean) / deviation))


# Each takes the mean, the deviation and the best loss so far.
BY_NAME: dict[str, Callable[[Floats, Floats, float], Floats]] = {
    "ei": log_expected_improvement,
    "ucb": lambda mean, deviation, best: _UCB_WIDTH * deviation - mean,
    "bold": lambda mean, deviation, best: log_expected_improvement(
        mean, INFLATION * deviation, best
    ),
    "pi": log_probability_of_improvement,
    "mean": lambda mean, deviation, best: -mean,
}
