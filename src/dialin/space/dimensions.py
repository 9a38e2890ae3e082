"""How one parameter's values map to and from positions in [0, 1]."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from dialin.arrays import Floats
from dialin.errors import SpaceError, did_you_mean, is_number
from dialin.space.labels import Label

TAIL = 1e-4  # the probability left out at each end of a distribution
STEP_TOLERANCE = 1e-9  # of a step: numbers this near differ only by rounding
_CLEAN_DIGITS = 13  # significant digits to keep, of a float's 16, so that 0.1 + 0.2 is 0.3
_LARGEST = sys.float_info.max  # unlike `math.isfinite`, comparing with it never overflows


class Dimension(ABC):
    """Positions are arrays of shape (points, width)."""

    width = 1
    levels = 0  # positions per column; 0 when continuous
    is_ordered = True
    has_even_cells = False  # lets the space round many columns in one operation
    has_uniform_prior = True  # over positions, so that `from_uniform` changes nothing
    log = False
    text = ""  # as the user wrote it

    @property
    def bounds(self) -> tuple[Any, Any] | None:
        """The ends of a range that a user could widen."""
        return None

    def snap(self, positions: Floats) -> Floats:
        """Move each position to the one that its value encodes to."""
        return positions

    def from_uniform(self, uniform: Floats) -> Floats:
        """Positions that follow the prior, for uniform numbers."""
        return uniform

    def to_uniform(self, positions: Floats) -> Floats:
        """The inverse of `from_uniform`."""
        return positions

    def quantiles(self, uniform: Floats) -> list[Label]:
        """The prior's exact values for uniform numbers."""
        return self.decode(uniform)

    @abstractmethod
    def decode(self, positions: Floats) -> list[Label]: ...

    @abstractmethod
    def encode(self, labels: Sequence[Label]) -> Floats:
        """Numbers beyond the bounds fall outside [0, 1]; what has no place at all is NaN."""

    @abstractmethod
    def contains(self, label: Label) -> bool: ...

    def accept(self, label: Label) -> Label:
        """A user's value as this dimension would give it, such as 1.0 for 1."""
        if not is_finite_number(label):
            raise SpaceError(f"{label!r} is not a finite number.")
        return float(label)


def is_finite_number(value: Any) -> bool:
    if type(value) is float:
        return math.isfinite(value)
    return is_number(value) and bool(abs(value) <= _LARGEST)


def column(positions: Sequence[float]) -> Floats:
    return np.array(positions, dtype=float)[:, None]


def _clean_digits(magnitude: float) -> int:
    """The decimal places that drop rounding error from numbers of this size."""
    return _CLEAN_DIGITS - math.floor(math.log10(magnitude))


class Interval(Dimension):
    """Real numbers between two bounds, uniform or log-uniform.

    A position stands for `origin + position * span`, which on a log scale is the value's logarithm.
    """

    def __init__(self, low: float, high: float, log: bool) -> None:
        self.low, self.high, self.log = float(low), float(high), log
        self.origin = self._scaled(self.low)
        self.span = self._scaled(self.high) - self.origin

    @cached_property
    def _digits(self) -> int:
        return _clean_digits(self.span)

    def _scaled(self, value: float) -> float:
        return math.log(value) if self.log else value

    def _unscaled(self, scaled: float) -> float:
        if self.log:
            return float(f"{math.exp(scaled):.{_CLEAN_DIGITS}g}")
        return round(scaled, self._digits)

    @property
    def bounds(self) -> tuple[float, float]:
        return self.low, self.high

    def decode(self, positions: Floats) -> list[Label]:
        return [self._value(position) for position in positions[:, 0].tolist()]

    def _value(self, position: float) -> float:
        if position <= 0 or position >= 1:
            return self.low if position <= 0 else self.high
        value = self._unscaled(self.origin + position * self.span)
        return min(max(value, self.low), self.high) + 0.0  # which turns -0.0 into 0.0

    def encode(self, labels: Sequence[Label]) -> Floats:
        return column([self._position(v) if is_finite_number(v) else math.nan for v in labels])

    def _position(self, value: float) -> float:
        if self.log and value <= 0:
            return math.nan
        return (self._scaled(value) - self.origin) / self.span

    def contains(self, label: Label) -> bool:
        return is_number(label) and bool(self.low <= label <= self.high)


class Discrete(Dimension):
    """`levels` values, each of which owns a cell of [0, 1] and sits at its centre."""

    has_even_cells = True

    def index(self, positions: Floats) -> Floats:
        return np.minimum(np.floor(positions * float(self.levels)), float(self.levels - 1))

    def centre(self, index: Floats) -> Floats:
        return (index + 0.5) / float(self.levels)

    def snap(self, positions: Floats) -> Floats:
        return self.centre(self.index(positions))

    def _indices(self, positions: Floats) -> list[int]:
        if self.has_even_cells:  # plain Python is quicker for the usual single point
            scaled = [position * self.levels for position in positions[:, 0].tolist()]
        else:
            scaled = self.index(positions)[:, 0].tolist()
        return [min(int(index), self.levels - 1) for index in scaled]


class Quantized(Discrete):
    """Evenly spaced numbers: `start + k * step` for `k` below `levels`, whole if both are."""

    def __init__(self, start: float, step: float, levels: int, log: bool = False) -> None:
        self.start, self.step, self.levels, self.log = start, step, levels, log
        self.has_even_cells = not log
        self.is_whole = isinstance(start, int) and isinstance(step, int)
        last = start + (levels - 1) * step
        # Far from zero, cleaning must still leave the steps apart.
        self._digits = max(
            _clean_digits(max(abs(start), abs(last), step)), _clean_digits(step) - 10
        )
        if log:
            self._scale = Interval(max(start - step / 2, start / 2), last + step / 2, log)

    @property
    def bounds(self) -> tuple[float, float]:
        return self._value(0), self._value(self.levels - 1)

    def _value(self, index: int) -> float:
        value = self.start + index * self.step
        return value if self.is_whole else round(value, self._digits) + 0.0

    def index(self, positions: Floats) -> Floats:
        if not self.log:
            return super().index(positions)
        values = np.exp(self._scale.origin + positions * self._scale.span)
        nearest = np.rint((values - self.start) / self.step)
        return np.minimum(np.maximum(nearest, 0), float(self.levels - 1))

    def centre(self, index: Floats) -> Floats:
        if not self.log:
            return super().centre(index)
        return (np.log(self.start + index * self.step) - self._scale.origin) / self._scale.span

    def decode(self, positions: Floats) -> list[Label]:
        return [self._value(index) for index in self._indices(positions)]

    def encode(self, labels: Sequence[Label]) -> Floats:
        if self.log:
            return self._scale.encode(labels)
        steps = [(v - self.start) / self.step if is_finite_number(v) else math.nan for v in labels]
        return self.centre(column(steps))

    def nearest(self, number: float) -> float:
        # Floor division keeps whole numbers exact beyond a float's 53 bits.
        return self._value(int((2 * (number - self.start) + self.step) // (2 * self.step)))

    def contains(self, label: Label) -> bool:
        low, high = self.bounds
        return is_number(label) and low <= label <= high and self.nearest(label) == label

    def accept(self, label: Label) -> Label:
        number = super().accept(label)
        nearest = self.nearest(label)
        if abs(nearest - label) <= STEP_TOLERANCE * self.step:
            return nearest
        return label if self.is_whole else number


class Categorical(Discrete):
    """Listed values, equally likely unless `weights` are given. Ordered ones are sorted numbers."""

    def __init__(
        self, labels: Sequence[Label], ordered: bool, weights: Floats | None = None
    ) -> None:
        self.labels, self.levels, self.is_ordered = labels, len(labels), ordered
        self._index_of = {repr(label): index for index, label in enumerate(labels)}
        self.has_even_cells = weights is None
        shares = np.ones(self.levels) if weights is None else weights
        self._edges: Floats = np.cumsum(shares) / shares.sum()
        self._centres: Floats = self._edges - shares / shares.sum() / 2

    @property
    def bounds(self) -> tuple[Any, Any] | None:
        is_range = self.is_ordered and self.has_even_cells
        return (self.labels[0], self.labels[-1]) if is_range else None

    def index(self, positions: Floats) -> Floats:
        return np.searchsorted(self._edges[:-1], positions, side="right").astype(float)

    def centre(self, index: Floats) -> Floats:
        if self.has_even_cells:
            return super().centre(index)
        return self._centres[index.astype(np.int64)]

    def decode(self, positions: Floats) -> list[Label]:
        return [self.labels[index] for index in self._indices(positions)]

    def encode(self, labels: Sequence[Label]) -> Floats:
        return column([self._position(label) for label in labels])

    def _position(self, label: Label) -> float:
        index = self._index_of.get(repr(label))
        if index is not None:
            return (index + 0.5) / self.levels if self.has_even_cells else self._centres[index]
        if not (self.is_ordered and self.levels > 1 and is_finite_number(label)):
            return math.nan
        return float(np.interp(label, self.labels, self._centres, left=0.0, right=1.0))

    def contains(self, label: Label) -> bool:
        return repr(label) in self._index_of

    def accept(self, label: Label) -> Label:
        if self.contains(label):
            return label
        for known in self.labels:
            if is_number(known) and is_number(label) and math.isclose(known, label, rel_tol=1e-12):
                return known
        if self.is_ordered and is_finite_number(label):
            return label
        raise SpaceError(f"{label!r} is not one of its choices. {did_you_mean(label, self.labels)}")


class Gridded(Discrete):
    """A continuous dimension cut down to evenly spaced quantiles of its prior, with both ends."""

    has_even_cells = False

    def __init__(self, whole: Dimension, levels: int) -> None:
        self._whole, self.levels, self.width = whole, levels, whole.width
        self.has_uniform_prior = whole.has_uniform_prior

    def from_uniform(self, uniform: Floats) -> Floats:
        return self._whole.from_uniform(uniform)

    def index(self, positions: Floats) -> Floats:
        return super().index(self._whole.to_uniform(positions))

    def centre(self, index: Floats) -> Floats:
        return self._whole.from_uniform(index / (self.levels - 1))

    def decode(self, positions: Floats) -> list[Label]:
        return self._whole.quantiles(self.index(positions) / (self.levels - 1))

    def encode(self, labels: Sequence[Label]) -> Floats:
        return self._whole.encode(labels)

    def contains(self, label: Label) -> bool:
        return self._whole.contains(label)
