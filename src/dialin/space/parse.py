"""From what a user wrote for one parameter to its dimension."""

import inspect
import math
import reprlib
from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from itertools import islice
from typing import Any

import numpy as np

from dialin.errors import SpaceError, is_number, worded
from dialin.space.dimensions import (
    STEP_TOLERANCE,
    Categorical,
    Dimension,
    Interval,
    Quantized,
    is_finite_number,
)
from dialin.space.distributions import distribution_dimension, is_distribution
from dialin.space.labels import Label, Vocabulary, plain
from dialin.space.nested import refuse_nested
from dialin.space.specs import Choice, Float, Int, worded_range

MAX_CHOICES = 1_000_000
_COLLECTIONS = (Sequence, Set, ValuesView, Iterator)
_PRIORS = ("uniform", "log-uniform", "loguniform", "log_uniform", "log", "linear")
_brief = reprlib.Repr()
_brief.maxlist, _brief.maxstring = 12, 80


def parse_dimension(spec: Any, vocabulary: Vocabulary) -> Dimension:
    if isinstance(spec, Dimension):
        return spec
    if isinstance(spec, Float | Int):
        dimension = parse_bounds(spec)
    elif isinstance(spec, range):
        dimension = parse_range(spec)
    elif inspect.isclass(spec) and hasattr(spec, "icdf"):
        raise SpaceError(f"{spec.__name__} is a class. Call it, as in scipy.stats.Normal()")
    elif is_distribution(spec):
        return distribution_dimension(spec, vocabulary)
    else:
        return _parse_listed(spec, vocabulary)
    dimension.text = repr(spec)
    return dimension


def parse_default(default: Any, dimension: Dimension, vocabulary: Vocabulary) -> Label:
    """The label of a default, which must be one of the dimension's values."""
    is_listed = isinstance(dimension, Categorical)
    label = vocabulary.label_of(default) if is_listed else plain(default)
    try:
        label = dimension.accept(label)
    except SpaceError as error:
        raise SpaceError(f"its default {str(error).strip()}") from None
    if dimension.contains(label):
        return label
    if is_listed:
        raise SpaceError(f"its default {label!r} is not one of its choices, {dimension.text}")
    shown = worded_range(dimension.text)
    if isinstance(dimension, Quantized) and dimension.bounds[0] < label < dimension.bounds[1]:
        raise SpaceError(
            f"its default {label!r} lies between the steps of {shown}."
            f" The nearest is {dimension.nearest(label)!r}"
        )
    raise SpaceError(f"its default {label!r} lies outside {shown}. Change it, or widen the range")


def parse_range(values: range) -> Quantized:
    if not values:
        raise SpaceError(
            f"{values!r} is empty. A range leaves its stop out: range(3, 10) is 3 to 9"
        )
    first, last = sorted((values[0], values[-1]))
    _check_width(repr(values), first, last, abs(values.step))
    return Quantized(first, abs(values.step), (last - first) // abs(values.step) + 1)


def _check_width(shown: str, low: float, high: float, step: float | None) -> None:
    if not (is_finite_number(high - low) and is_finite_number((high - low) / (step or 1))):
        raise SpaceError(f"{shown} is too wide to compute with. Narrow it, or use a larger step")


def parse_bounds(spec: Float | Int) -> Interval | Quantized:
    low, high, step = plain(spec.low), plain(spec.high), plain(spec.step)
    shown = worded_range(repr(spec))
    if not (is_finite_number(low) and is_finite_number(high)):
        raise SpaceError(f"{shown} needs two finite numbers as its bounds")
    if low > high:
        raise SpaceError(f"{shown} has its low bound above its high one. Swap them")
    if spec.log and low <= 0:
        example = "1" if isinstance(spec, Int) else "1e-6"
        raise SpaceError(f"{shown} is a log range, so it must start above 0, at {example} say")
    if step is not None and not (is_finite_number(step) and step > 0):
        raise SpaceError(f"{shown} needs a step above 0")
    if step is not None and 0 < high - low < step * (1 - STEP_TOLERANCE):
        raise SpaceError(f"{shown} has a step wider than its range. Use a smaller step")
    _check_width(shown, low, high, step)
    if isinstance(spec, Int):
        step = step or 1
        if low % 1 or high % 1 or step % 1:
            fix = worded("Use dialin.Float for fractions", "Write its bounds with a decimal point")
            raise SpaceError(f"{shown} needs whole numbers. {fix}")
        return Quantized(int(low), int(step), (int(high) - int(low)) // int(step) + 1, spec.log)
    if step is None and (math.log(low) < math.log(high) if spec.log else low < high):
        return Interval(low, high, spec.log)
    step = float(step or abs(low) or 1)
    return Quantized(
        float(low), step, math.floor((high - low) / step + STEP_TOLERANCE) + 1, spec.log
    )


def listed_values(spec: Any) -> list[Any] | None:
    """The values in a collection, or `None` if `spec` is a single value."""
    if isinstance(spec, tuple):
        _refuse_bounds(spec)
    if isinstance(spec, np.ndarray) or type(spec).__name__ in ("Series", "Index", "RangeIndex"):
        return list(spec.tolist()) if spec.ndim else [spec.item()]
    if isinstance(spec, str | bytes) or not isinstance(spec, _COLLECTIONS):
        return None
    values = list(islice(spec, MAX_CHOICES + 1))
    if len(values) > MAX_CHOICES:
        raise SpaceError(f"it lists more than {MAX_CHOICES:,} values. Use a range, Int or Float")
    # A set's own order changes between runs, and a seed would then not reproduce a search.
    return sorted(values, key=repr) if isinstance(spec, set | frozenset) else values


def _refuse_bounds(spec: tuple[Any, ...]) -> None:
    has_prior = len(spec) in (3, 4) and isinstance(spec[2], str) and spec[2].lower() in _PRIORS
    if (len(spec) == 2 or has_prior) and is_number(spec[0]) and is_number(spec[1]):
        kind = Int if all(isinstance(plain(end), int) for end in spec[:2]) else Float
        bounds = kind(*sorted(spec[:2]), log=has_prior and "log" in spec[2].lower())
        raise SpaceError(
            f"the tuple {spec!r} could be bounds or choices. Write dialin.{bounds!r} for the"
            f" range, or {list(spec)!r} for exactly these values"
        )


def _parse_listed(spec: Any, vocabulary: Vocabulary) -> Dimension:
    options = spec.options if isinstance(spec, Choice) else spec
    if isinstance(spec, Choice) and isinstance(options, Mapping):
        values = list(options.values())
        labels = [vocabulary.add_as(label, value) for label, value in options.items()]
    else:
        is_explicit = isinstance(spec, Choice) and isinstance(options, tuple | range)
        listed = listed_values(iter(options) if is_explicit else options)
        if listed is None and isinstance(spec, Choice):
            raise SpaceError(f"{spec!r} needs a list of options, or a dict of them by label")
        values = [spec] if listed is None else listed
        labels = [vocabulary.add(value) for value in values]
    refuse_nested(values)
    if not labels:
        raise SpaceError("it has no values. List at least one, or leave the parameter out")
    distinct: list[Label] = list({repr(label): label for label in labels}.values())
    is_ordered = not isinstance(spec, Choice) and all(is_number(v) and v == v for v in distinct)
    dimension = Categorical(sorted(distinct) if is_ordered else distinct, is_ordered)
    dimension.text = _brief.repr(dimension.labels)
    return dimension
