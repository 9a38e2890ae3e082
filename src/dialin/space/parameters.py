"""Parameters in their columns, parents first, each with the conditions that make it active."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, reduce
from graphlib import CycleError, TopologicalSorter
from operator import and_
from typing import Any

import numpy as np

from dialin.arrays import Bools, Floats
from dialin.errors import SpaceError, did_you_mean, worded
from dialin.space.dimensions import Categorical, Dimension, Discrete, Interval, Quantized
from dialin.space.distributions import Empirical
from dialin.space.labels import Label, Vocabulary
from dialin.space.parse import (
    listed_values,
    parse_bounds,
    parse_default,
    parse_dimension,
    parse_range,
)
from dialin.space.specs import NO_DEFAULT, Choice, Float, Int, When, split_default, worded_range

MAX_CONDITION_VALUES = 100_000
_SLACK = 1e-14  # encoding and snapping may differ in the last bits

Wanted = list[Label] | Interval | Quantized


@dataclass(frozen=True)
class Condition:
    """Holds where a column lies between an odd and the next even entry of `edges`."""

    column: int
    edges: tuple[float, ...]

    def holds(self, points: Floats) -> Bools:
        # NaN sorts last, so the children of an inactive parent are inactive too.
        return (self._edges.searchsorted(points[:, self.column]) & 1).astype(bool)

    @cached_property
    def _edges(self) -> Floats:
        return np.array(self.edges)

    @classmethod
    def between(cls, column: int, lows: Floats, highs: Floats) -> "Condition":
        edges = np.column_stack([np.unique(lows) - _SLACK, np.unique(highs) + _SLACK])
        return cls(column, tuple(edges.ravel().tolist()))


@dataclass(frozen=True)
class Parameter:
    """`when` has each parent's name and its wanted labels or range; `conditions` are made of it."""

    name: str
    dimension: Dimension
    columns: slice
    conditions: tuple[Condition, ...] = ()
    when: tuple[tuple[str, Wanted], ...] = ()
    default: Label = NO_DEFAULT

    @property
    def has_default(self) -> bool:
        return self.default is not NO_DEFAULT

    def is_active(self, points: Floats) -> Bools:
        if not self.conditions:
            return np.ones(len(points), dtype=bool)
        return reduce(and_, [condition.holds(points) for condition in self.conditions])

    def active_rows(self, points: Floats) -> Sequence[int]:
        if not self.conditions:
            return range(len(points))
        return np.flatnonzero(self.is_active(points)).tolist()


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Say which parameter an error is about."""
    try:
        yield
    except SpaceError as error:
        ending = "" if str(error).endswith((".", "?")) else "."
        error.args = (f"Parameter {name!r}: {error}{ending}",)
        raise


def parse_parameters(
    specs: Mapping[str, Any],
    vocabularies: Mapping[str, Vocabulary],
    first_column: int,
    shared: tuple[Condition, ...],
) -> list[Parameter]:
    """One dict of a space. `shared` selects it among the alternatives."""
    unwrapped = {name: _unwrap(name, spec, specs) for name, spec in specs.items()}
    parents = {name: [parent for parent, _ in wanted] for name, (_, wanted) in unwrapped.items()}
    try:
        order = list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        cycle = " -> ".join(map(repr, error.args[1]))
        raise SpaceError(f"Parameters depend on each other in a circle: {cycle}.") from None
    parameters: dict[str, Parameter] = {}
    for name in order:
        spec, wanted = unwrapped[name]
        with naming(name):
            spec, default = split_default(spec)
            dimension = parse_dimension(spec, vocabularies[name])
            if default is not NO_DEFAULT:
                default = parse_default(default, dimension, vocabularies[name])
            when = tuple((p, _wanted(parameters[p], vocabularies[p], v)) for p, v in wanted)
            own = [_condition(parameters[parent], values) for parent, values in when]
        columns = slice(first_column, first_column + dimension.width)
        parameters[name] = Parameter(name, dimension, columns, (*shared, *own), when, default)
        first_column = columns.stop
    return list(parameters.values())


def _unwrap(name: str, spec: Any, names: Mapping[str, Any]) -> tuple[Any, list[tuple[str, Any]]]:
    wanted: list[tuple[str, Any]] = []
    with naming(name):
        while isinstance(spec, When):
            if not isinstance(spec.conditions, Mapping):
                raise SpaceError('When takes a dict first: When({"parent": [values]}, parameter)')
            wanted += spec.conditions.items()
            spec = spec.parameter
        for parent, _ in wanted:
            if parent not in names:
                hint = did_you_mean(parent, [other for other in names if other != name])
                raise SpaceError(f"its parent {parent!r} is not in the space. {hint}")
    return spec, wanted


def _wanted(parent: Parameter, vocabulary: Vocabulary, values: Any) -> Wanted:
    dimension = parent.dimension
    if dimension.width > 1:
        raise SpaceError(f"its parent {parent.name!r} is a vector, which cannot be a parent")
    if isinstance(values, range | Int | Float):
        wanted = parse_range(values) if isinstance(values, range) else parse_bounds(values)
        wanted.text = repr(values)
        return wanted
    if not isinstance(dimension, Discrete):
        example = worded(
            "When({parent: dialin.Float(low, high)}, ...)",
            "when = { parent = { low = ..., high = ... } }",
        )
        raise SpaceError(
            f"its parent {parent.name!r} is continuous and will never be exactly {values!r}."
            f" Give a range: {example}"
        )
    if isinstance(values, Choice):
        values = iter(values.options)
    is_one_choice = not isinstance(values, Iterator) and dimension.contains(
        vocabulary.label_of(values)
    )
    listed = None if is_one_choice else listed_values(values)
    labels = [vocabulary.label_of(value) for value in ([values] if listed is None else listed)]
    return [_value_of_parent(parent, label) for label in labels]


def _condition(parent: Parameter, wanted: Wanted) -> Condition:
    dimension = parent.dimension
    lows, highs = (wanted, wanted) if isinstance(wanted, list) else _spans(dimension, wanted)
    if not lows:
        shown = wanted if isinstance(wanted, list) else worded_range(wanted.text)
        own = worded_range(dimension.text)
        raise SpaceError(f"its parent {parent.name!r} is {own}, and never in {shown}")
    return Condition.between(parent.columns.start, dimension.encode(lows), dimension.encode(highs))


def _value_of_parent(parent: Parameter, label: Label) -> Label:
    try:
        label = parent.dimension.accept(label)
    except SpaceError as error:
        raise SpaceError(f"in its condition on {parent.name!r}, {error}") from None
    if not parent.dimension.contains(label):
        own = worded_range(parent.dimension.text)
        raise SpaceError(f"its parent {parent.name!r} is {own}, never {label!r}")
    return label


def _spans(parent: Dimension, wanted: Interval | Quantized) -> tuple[list[Any], list[Any]]:
    """The lowest and highest value of each stretch of the parent that lies in `wanted`."""
    if isinstance(parent, Empirical) and parent.is_ordered and isinstance(wanted, Interval):
        return [wanted.low], [wanted.high]  # it has values between those that it lists
    if isinstance(parent, Categorical):
        matches = [label for label in parent.labels if wanted.contains(label)]
        return matches, matches
    if (
        isinstance(wanted, Quantized)
        and isinstance(parent, Quantized)
        and _skips_values(wanted, parent)
    ):
        if wanted.levels > MAX_CONDITION_VALUES:
            raise SpaceError(f"a condition with a step may hold {MAX_CONDITION_VALUES:,} values")
        steps = wanted.decode(wanted.centre(np.arange(float(wanted.levels))[:, None]))
        matches = [step for step in steps if parent.contains(step)]
        return matches, matches
    low, high = wanted.bounds
    first, last = parent.bounds or (low, high)
    low, high = max(low, first), min(high, last)
    return ([low], [high]) if low <= high else ([], [])


def _skips_values(wanted: Quantized, parent: Quantized) -> bool:
    return not (wanted.is_whole and wanted.step == 1 and parent.is_whole)
