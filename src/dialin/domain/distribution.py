"""Mango's `loguniform`, which reads its arguments unlike SciPy's."""

import warnings
from typing import Any

from dialin.errors import SpaceError, is_number

_MAX_EXPONENT = 300  # floats end near 10 ** 308
# Nobody starts a range at 10 ** 0.01 or ends one at 10 ** 100, but as bounds both are common.
_LEAST_USUAL_START, _MOST_USUAL_WIDTH = 0.25, 30


def loguniform(a: float, b: float) -> Any:
    """Log-uniform from `10 ** a` to `10 ** (a + b)`: `b` decades, starting at the exponent `a`.

    For a range given by its bounds, use `dialin.Float(low, high, log=True)`.

    Args:
        a: The exponent of the lower bound.
        b: The width of the range, in decades.
    """
    from scipy import stats

    call = f"Mango's loguniform({a!r}, {b!r})"
    if not (is_number(a) and is_number(b) and b > 0):
        raise SpaceError(
            f"{call} needs an exponent and a positive number of decades:"
            " loguniform(-4, 3) is 0.0001 to 0.1."
        )
    meaning = f"{call} runs from 10**{a:g} to 10**{a + b:g}"
    fix = ""
    if 0 < a < b:  # they could be meant as bounds
        fix = f" For {a:g} to {b:g}, write dialin.Float({a:g}, {b:g}, log=True)."
    if not -_MAX_EXPONENT <= a < a + b <= _MAX_EXPONENT:
        raise SpaceError(f"{meaning}, which floats cannot hold.{fix}")
    if fix and (a < _LEAST_USUAL_START or b > _MOST_USUAL_WIDTH):
        warnings.warn(f"{meaning}, unlike SciPy's.{fix}", stacklevel=2)
    return stats.loguniform(10.0**a, 10.0 ** (a + b))
