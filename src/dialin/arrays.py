"""Names for the array types in signatures, and which entries of an array are real numbers."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_OFF_SCALE = 1e6  # a jump by this factor between sorted losses marks a penalty value
_HUGE = 1e300  # sums of anything larger may overflow


def on_scale(losses: Floats) -> Bools:
    """Which losses are on the same scale as the good ones.

    The others are NaN, infinities and penalty values such as 1e30, which do not say how bad.
    """
    is_finite = np.abs(losses) < _HUGE
    ordered = np.sort(losses[is_finite])
    if not len(ordered) or (ordered[-1] - ordered[0]) / _OFF_SCALE <= abs(ordered[0]):
        return is_finite
    gaps = ordered - ordered[0]
    reach = np.maximum(gaps[:-1], abs(ordered[0]))
    # A few tiny losses under many ordinary ones are a success, so demand far more of that jump.
    is_minority = np.arange(1, len(ordered)) < len(ordered) / 2
    limit = np.where(is_minority, _OFF_SCALE**3, _OFF_SCALE)
    jumps = np.flatnonzero((reach > 0) & (gaps[1:] / limit > reach))
    return is_finite & (losses <= ordered[jumps[0]]) if len(jumps) else is_finite
