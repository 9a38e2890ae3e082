"""A study's objectives (goals) and outcome constraints (limits on other metrics)."""

import math
import sys
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Literal

from dialin.errors import did_you_mean, worded

MAX_GOALS = 4
UNNAMED = "value"  # the metric of a study whose direction names none

_LEAST_PENALTY = 1e30  # objectives return such values to say that a trial went wrong
_LARGEST_FLOATS = (3.4028234663852886e38, sys.float_info.max)  # of 32 and 64 bits

Direction = Literal["minimize", "maximize"]
Goals = dict[str, Direction]
Limits = dict[str, tuple[float | None, float | None]]


def read_goals(direction: str | Mapping[str, str]) -> Goals:
    if isinstance(direction, list | tuple):
        raise TypeError(
            'Several directions need names, as in direction={"error": "minimize", "speed":'
            ' "maximize"}. The objective then returns a dict with those keys.'
        )
    named = direction if isinstance(direction, Mapping) else {UNNAMED: direction}
    if not 1 <= len(named) <= MAX_GOALS:
        rule = worded("direction must name", "A study needs")
        message = f"{rule} 1 to {MAX_GOALS} metrics to optimise, not {len(named)}."
        if named:
            message += f" Bound the others with {worded('limits=', '--limit')}."
        raise ValueError(message)
    goals: Goals = {}
    for metric, way in named.items():
        if way not in ("minimize", "maximize"):
            hint = did_you_mean(way, ["minimize", "maximize"])
            raise ValueError(f"{way!r} is not a direction. {hint}")
        goals[str(metric)] = "minimize" if way == "minimize" else "maximize"
    return goals


def direction_of(goals: Goals) -> str | Goals:
    """Goals as a user writes them."""
    return goals[UNNAMED] if list(goals) == [UNNAMED] else dict(goals)


def as_losses(values: Sequence[float], signs: Sequence[int]) -> tuple[float, ...]:
    """Values turned so that less is better. An infinity or a penalty value never wins."""
    losses = (value * sign for value, sign in zip(values, signs, strict=True))
    return tuple(math.inf if _is_penalty(-loss) else loss for loss in losses)


def _is_penalty(size: float) -> bool:
    """Whether a number is huge and round, as 1e30 is: no measurement comes out like that."""
    if size < _LEAST_PENALTY:
        return False
    # The tolerance allows for a penalty that passed through a 32-bit float.
    return size in _LARGEST_FLOATS or math.isclose(size, float(f"{size:.0e}"), rel_tol=1e-7)


def read_limits(limits: Mapping[str, Any] | None) -> Limits:
    if not isinstance(limits, Mapping | None):
        raise TypeError(f'limits must be a dict like {{"memory": (None, 500)}}, not {limits!r}.')
    return {str(metric): _bounds(metric, pair) for metric, pair in (limits or {}).items()}


def _bounds(metric: str, pair: Any) -> tuple[float | None, float | None]:
    is_pair = isinstance(pair, tuple | list) and len(pair) == 2
    if not (is_pair and all(isinstance(end, Real | None) and end == end for end in pair)):
        raise ValueError(
            f"The limit on {metric!r} must be a pair (lowest, highest), with None for an open end,"
            f" as in (None, 500). It is {pair!r}."
        )
    low = None if pair[0] in (None, -math.inf) else float(pair[0])
    high = None if pair[1] in (None, math.inf) else float(pair[1])
    if low == math.inf or high == -math.inf:
        raise ValueError(f"No number meets the limit on {metric!r}: {pair!r} is (lowest, highest).")
    if low is None and high is None:
        raise ValueError(f"The limit on {metric!r} bounds nothing: {pair!r}.")
    if low is not None and high is not None and low > high:
        raise ValueError(f"The limit on {metric!r} has its lowest above its highest: {pair!r}.")
    return low, high


def excess(metrics: Mapping[str, float], limits: Limits) -> float:
    """How far the metrics break the limits, each as a share of its bound: 0 if all are met."""
    total = 0.0
    for metric, (low, high) in limits.items():
        value = metrics.get(metric, math.nan)
        if math.isnan(value):
            return math.inf
        if low is not None and value < low:
            total += (low - value) / (abs(low) or 1)
        if high is not None and value > high:
            total += (value - high) / (abs(high) or 1)
    return total


def shown_limits(limits: Limits) -> str:
    def shown(metric: str, low: float | None, high: float | None) -> str:
        if low is None or high is None:
            return metric + (f" >= {low:g}" if low is not None else f" <= {high:g}")
        return f"{low:g} <= {metric} <= {high:g}"

    return ", ".join(shown(metric, *ends) for metric, ends in limits.items())
