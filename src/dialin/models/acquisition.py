"""How much a point is worth trying, from a model's mean and deviation there. Higher is better."""

import math

import numpy as np
import scipy

from dialin.arrays import Floats


def log_expected_improvement(mean: Floats, deviation: Floats, best: float) -> Floats:
    """Stays finite and ordered far from `best`, where the improvement itself underflows."""
    z = (best - mean) / deviation
    tail = np.minimum(np.abs(z), 1e6)
    # h(z) = pdf(z) + z cdf(z) obeys h(z) = h(-z) + z, so only its lower tail is computed.
    ratio = 1 - tail * math.sqrt(math.pi / 2) * scipy.special.erfcx(tail / math.sqrt(2))
    log_h = np.log(np.maximum(ratio, 1e-13)) - z * z / 2 - math.log(2 * math.pi) / 2
    hopeful = z > 0
    log_h[hopeful] = np.log(np.exp(log_h[hopeful]) + z[hopeful])
    return np.asarray(log_h + np.log(deviation))


def confidence_bound(mean: Floats, deviation: Floats, width: float) -> Floats:
    return width * deviation - mean
