"""Which point each dict stands for, when an objective returns `(params, values)`."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from dialin.arrays import Bools, Floats
from dialin.errors import ResultError
from dialin.space.dimensions import is_finite_number
from dialin.space.labels import Description
from dialin.space.params import Params

_SINGLE_PRECISION = 1e-6  # the most that a cast to 32 bits moves a number, relative to its size
_OTHER_TYPE = 1e-9  # a gap that only breaks ties: `True` and `1` are equal, but two choices


class UntraceableError(Exception):
    """The dicts were altered so far that the points that they stand for cannot be told apart."""


def positions_of(returned: list[Any], handed: list[Params], points: list[Params]) -> list[int]:
    """Each returned dict's position in the batch. `handed` are the objective's copies of `points`.

    A copy is known by the parameters that are as they were, or only rounded, throughout the batch.
    Its place in the list is no evidence, since results may come in any order.
    """
    by_identity = {id(params): position for position, params in enumerate(handed)}
    known = [by_identity[id(params)] for params in returned if id(params) in by_identity]
    are_dicts = all(isinstance(params, Mapping) for params in returned)
    if not are_dicts or len(returned) > len(handed) or len(set(known)) < len(known):
        raise ResultError(
            "The objective returned (params, values) with params that are not among the points it"
            " was given, or are there twice. Return at most one dict for each point of the batch."
        )
    copies = [params for params in returned if id(params) not in by_identity]
    free = sorted(set(range(len(handed))) - set(known))
    sources = _sources(copies, [handed[i] for i in free], [points[i] for i in free])
    traced = (free[source] for source in sources)
    return [by_identity[id(p)] if id(p) in by_identity else next(traced) for p in returned]


def _sources(copies: list[Params], handed: list[Params], points: list[Params]) -> list[int]:
    if not copies:
        return []
    from scipy.optimize import linear_sum_assignment

    costs = np.zeros((len(copies), len(points)))
    has_lost_name = False
    for name in {name for params in points for name in params}:
        # The objective may have made its copy before or after it changed the dict that it got.
        gaps = np.minimum(_gaps(name, copies, points), _gaps(name, copies, handed))
        if np.isfinite(gaps).any(axis=1).all():
            costs += gaps**2
        else:
            has_lost_name = True
    # Points that agree in all else may differ in the parameter that cannot be followed.
    if has_lost_name and np.isfinite(costs).sum(axis=1).max() > 1:
        raise UntraceableError
    try:
        return list(linear_sum_assignment(costs)[1].tolist())
    except ValueError:  # no pairing has a finite cost
        raise UntraceableError from None


def _gaps(name: str, copies: list[Params], points: list[Params]) -> Floats:
    """(copies, points): 0 for the same value, below 1 if cast or rounded, and else infinite."""
    ours, theirs = _labels(name, copies), _labels(name, points)
    rounded, exact = _numbers(ours), _numbers(theirs)
    last_digit = min(map(_last_digit, rounded[~np.isnan(rounded)].tolist()), default=1.0)
    gaps = abs(rounded[:, None] - exact) / np.maximum(last_digit, _SINGLE_PRECISION * abs(exact))
    gaps = np.where(gaps < 1, gaps, np.inf)
    gaps[_is_alike(str, ours, theirs)] = 0
    return np.where(_is_alike(repr, ours, theirs), 0, gaps + _OTHER_TYPE)


def _is_alike(show: Callable[[Any], str], ours: list[Any], theirs: list[Any]) -> Bools:
    return np.asarray(np.array(list(map(show, ours)))[:, None] == np.array(list(map(show, theirs))))


def _labels(name: str, batch: list[Params]) -> list[Any]:
    return [Description(params[name]).label if name in params else ... for params in batch]


def _numbers(labels: list[Any]) -> Floats:
    return np.array(
        [float(v) if isinstance(v, bool) or is_finite_number(v) else np.nan for v in labels]
    )


def _last_digit(number: float) -> float:
    """The value of its last decimal place: 0.01 for 0.25, and 1 for a whole number."""
    if number % 1 == 0:
        return 1.0
    return 10.0 ** int(Decimal(repr(number)).as_tuple().exponent)
