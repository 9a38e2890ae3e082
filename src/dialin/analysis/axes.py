"""Where a parameter's values and a goal's results lie on an axis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dialin.analysis.text import shown
from dialin.arrays import Floats, on_scale
from dialin.core.history import History
from dialin.space.dimensions import Categorical, is_finite_number
from dialin.space.labels import Label, Labels
from dialin.space.space import Space

ALTERNATIVE = "(alternative)"  # stands for the choice of a dict, if no parameter names it
_MAX_UNTRIED = 20  # choices: of a longer list, only those that were tried get a place
_GEOMETRIC_RATIO = 16  # the largest of a list over the smallest, from which logs may suit it
_USUAL_QUANTILE, _N_EARLY = 0.9, 10  # a usual result is that quantile, or the early trials' median
_LOG_RATIO = 100  # a usual result over the best, from which the axis is logarithmic
_OUTLIER = 10  # times the span from the best to a usual result, beyond the latter
_GAP = 0.08  # of the axis, before what is off the scale


def columns_by_name(space: Space) -> dict[str, list[int]]:
    """The columns that decide each parameter. Constants have none, and are left out."""
    columns: dict[str, list[int]] = {}
    if len(space.alternatives) > 1 and main_alternative(space) is None:
        columns[_selecting_name(space)] = [0]
    for parameter in space.parameters:
        if parameter.dimension.levels != 1:
            span = parameter.columns
            columns.setdefault(parameter.name, []).extend(range(span.start, span.stop))
    return columns


def main_alternative(space: Space) -> int | None:
    """The only one that varies, if the rest are nameless single points such as a baseline.

    They are no part of a parameter's range, so they take no share of the importance.
    """
    varying = [
        index
        for index, group in enumerate(space.alternatives)
        if any(parameter.dimension.levels != 1 for parameter in group)
    ]
    has_baselines = len(varying) == 1 < len(space.alternatives)
    return varying[0] if has_baselines and _selecting_name(space) == ALTERNATIVE else None


def _selecting_name(space: Space) -> str:
    """The parameter whose values tell the alternatives apart, as "model" or "kernel" would."""
    for name in space.names:
        dimensions = [p.dimension for p in space.parameters if p.name == name]
        options = [d for d in dimensions if isinstance(d, Categorical)]
        labels = [repr(label) for dimension in options for label in dimension.labels]
        if len(options) == len(space.alternatives) and len(set(labels)) == len(labels):
            return name
    return ALTERNATIVE


def as_text(label: Label, width: int = 60) -> str:
    """Like `shown`, but without quotes around plain words, which `None` and "None" would need."""
    is_plain = isinstance(label, str) and label.isprintable() and 0 < len(label) <= width
    if is_plain and label not in ("None", "True", "False") and label[0] not in "+-.0123456789([{ ":
        return str(label)
    return shown(label, width)


@dataclass(frozen=True)
class Axis:
    """A parameter's axis. Choices stand at 0, 1, 2 and so on, by their `repr`."""

    name: str
    is_log: bool = False
    choices: dict[str, Label] | None = None

    @classmethod
    def of(cls, history: History, name: str) -> "Axis":
        dimensions = [p.dimension for p in history.space.parameters if p.name == name]
        listed = [v for d in dimensions if isinstance(d, Categorical) for v in d.labels]
        # A range stays one though another alternative fixes the parameter at, say, None.
        ranged = [d for d in dimensions if d.levels != 1] or dimensions
        values = [v for d in ranged if isinstance(d, Categorical) for v in d.labels]
        if all(d.is_ordered or d.levels == 1 for d in ranged) and all(
            map(is_finite_number, values)
        ):
            numbers = list(filter(is_finite_number, listed))
            return cls(name, any(d.log for d in ranged) or _is_geometric(numbers))
        tried = [labels[name] for labels in history.labels if name in labels]
        known = listed + tried if len(listed) <= _MAX_UNTRIED else tried
        return cls(name, choices={repr(label): label for label in known})

    def place(self, batch: Sequence[Labels]) -> Floats:
        """NaN where the parameter is inactive, or its value has no place."""
        if self.choices is not None:
            places = {key: place for place, key in enumerate(self.choices)}
            keys = [repr(labels[self.name]) if self.name in labels else "" for labels in batch]
            return np.array([places.get(key, math.nan) for key in keys], dtype=float)
        values = [labels.get(self.name) for labels in batch]
        numbers = np.array([v if is_finite_number(v) else math.nan for v in values], dtype=float)
        return np.where(numbers > 0, numbers, np.nan) if self.is_log else numbers


def _is_geometric(numbers: list[float]) -> bool:
    """Whether a list such as [0.01, 0.1, 1, 10] reads better on a log scale."""
    if len(numbers) < 3 or min(numbers) <= 0:
        return False
    low, middle, high = min(numbers), sorted(numbers)[(len(numbers) - 1) // 2], max(numbers)
    return high / _GEOMETRIC_RATIO >= low and middle - low < (high - low) / 4


@dataclass(frozen=True)
class Scale:
    """The stretch of results worth drawing. The rest, such as 1e30, are drawn at its edge."""

    low: float
    high: float
    is_log: bool

    @classmethod
    def of(cls, values: Floats, sign: int) -> "Scale":
        losses = values * sign
        losses = losses[on_scale(losses)]
        if not len(losses):
            return cls(0.0, 1.0, False)
        least, usual, most = np.quantile(losses, [0, _USUAL_QUANTILE, 1], method="lower")
        usual = max(usual, np.median(losses[:_N_EARLY]))  # later trials crowd around the best
        is_log = bool(sign > 0 and least > 0 and usual / _LOG_RATIO > least)
        if least < usual and not is_log:
            most = losses[losses <= usual + _OUTLIER * (usual - least)].max()
        # Leave a gap, so that what is off the scale stands apart from the worst on it.
        if not (values * sign > most).any():
            edge = most
        elif is_log:
            edge = 2 * most
        else:
            edge = most + _GAP * ((most - least) or abs(most) or 1)
        low, high = sorted([float(least * sign), float(edge * sign)])
        return cls(low, high, is_log)

    def clip(self, values: Floats) -> Floats:
        return np.clip(values, self.low, self.high)
