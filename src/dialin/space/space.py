"""A parsed search space: points as rows of one matrix, and back."""

import copy
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dialin.arrays import Bools, Floats
from dialin.errors import SpaceError
from dialin.space.dimensions import Categorical, Discrete, Gridded
from dialin.space.labels import Labels, Vocabulary
from dialin.space.parameters import Condition, Parameter, parse_parameters
from dialin.space.params import Params, detached

MAX_COLUMNS = 5_000

SpaceSpec = Mapping[str, Any] | Sequence[Mapping[str, Any]]
Constraint = Callable[[Params], Any]


class Space:
    """Each column of a point lies in [0, 1], or is NaN where its parameter is inactive.

    With several alternatives, column 0 says which one a point is in. Per column, `levels` counts
    the values (0 if continuous), `is_ordered` is false for unordered choices, and `is_free` is
    false for constants. `defaults` has the position of each default, active or not, and NaN where
    there is none. `with_defaults` lists the alternatives that have any; if that is just one of
    several, it is the default of column 0. `prior_modes` is `defaults`, with the median of each
    unbounded distribution too: where the user expects the optimum.
    """

    def __init__(self, spec: SpaceSpec, constraint: Constraint | None = None) -> None:
        dicts = _alternatives(spec)
        if constraint is not None and not callable(constraint):
            raise TypeError(f"constraint must be a function of the params, not {constraint!r}.")
        self.constraint = constraint
        self.vocabularies: dict[str, Vocabulary] = defaultdict(Vocabulary)
        self.names = list(dict.fromkeys(name for specs in dicts for name in specs))
        self.order = {name: position for position, name in enumerate(self.names)}
        self.selector = Categorical(range(len(dicts)), ordered=False)
        self._selectors: list[Parameter] = []
        if len(dicts) > 1:
            self._selectors.append(Parameter("", self.selector, slice(0, 1)))
        self.alternatives: list[list[Parameter]] = []
        column = len(self._selectors)
        for index, specs in enumerate(dicts):
            shared: tuple[Condition, ...] = ()
            if self._selectors:
                position = self.selector.encode([index])
                shared = (Condition.between(0, position, position),)
            self.alternatives.append(parse_parameters(specs, self.vocabularies, column, shared))
            column += sum(parameter.dimension.width for parameter in self.alternatives[-1])
        self._lay_out()
        self.with_defaults = [
            index
            for index, group in enumerate(self.alternatives)
            if any(parameter.has_default for parameter in group)
        ]
        self.defaults = self._default_positions()
        self.prior_modes = self.defaults.copy()
        for parameter in self.parameters:
            if not parameter.dimension.has_uniform_prior:
                self.prior_modes[parameter.columns] = 0.5

    def _default_positions(self) -> Floats:
        positions = np.full(self.n_columns, np.nan)
        for parameter in self.parameters:
            if parameter.has_default:
                positions[parameter.columns] = parameter.dimension.encode([parameter.default])[0]
        if self._selectors and len(self.with_defaults) == 1:
            positions[:1] = self.selector.encode(self.with_defaults)[0]
        return positions.clip(0, 1)

    def _lay_out(self) -> None:
        self.parameters = [parameter for group in self.alternatives for parameter in group]
        self.layout = self._selectors + self.parameters
        dimensions = [p.dimension for p in self.layout for _ in range(p.dimension.width)]
        self.n_columns = len(dimensions)
        self.levels = np.array([float(dimension.levels) for dimension in dimensions])
        self.is_ordered = np.array([dimension.is_ordered for dimension in dimensions])
        self.is_free: Bools = self.levels != 1
        self.is_conditional = any(parameter.conditions for parameter in self.parameters)
        self._even = np.flatnonzero([dimension.has_even_cells for dimension in dimensions])
        self._uneven = [
            p for p in self.layout if p.dimension.levels and not p.dimension.has_even_cells
        ]
        self._peaked = [p for p in self.parameters if not p.dimension.has_uniform_prior]
        self._by_conditions: dict[tuple[Condition, ...], list[Parameter]] = defaultdict(list)
        for parameter in self.parameters:
            if parameter.conditions:
                self._by_conditions[parameter.conditions].append(parameter)
        self._objects = {name: v for name, v in self.vocabularies.items() if v.has_objects}
        required = [{p.name for p in group if len(p.conditions) < 2} for group in self.alternatives]
        known = [{p.name for p in group} for group in self.alternatives]
        self.may_overlap = any(
            required[i] <= known[j] and required[j] <= known[i]
            for i in range(len(known))
            for j in range(i)
        )

    def on_grid(self, levels: int) -> "Space":
        """This space with each continuous column cut down to `levels` evenly spaced quantiles."""
        grid = copy.copy(self)
        grid.alternatives = [
            [
                p if p.dimension.levels else replace(p, dimension=Gridded(p.dimension, levels))
                for p in group
            ]
            for group in self.alternatives
        ]
        grid._lay_out()
        return grid

    def describe(self) -> list[dict[str, str]]:
        return [{p.name: p.dimension.text for p in group} for group in self.alternatives]

    def snap(self, positions: Floats) -> Floats:
        """Points for any positions in the unit cube: rounded, and NaN where inactive."""
        points = positions.copy()
        if len(self._even):
            levels = self.levels[self._even]
            cells = np.minimum(np.floor(points[:, self._even] * levels), levels - 1)
            points[:, self._even] = (cells + 0.5) / levels
        for parameter in self._uneven:
            points[:, parameter.columns] = parameter.dimension.snap(points[:, parameter.columns])
        for group in self._by_conditions.values():
            inactive = ~group[0].is_active(points)
            for parameter in group:
                points[inactive, parameter.columns] = np.nan
        return points

    def from_uniform(self, uniform: Floats) -> Floats:
        """Positions, not yet snapped, that follow each parameter's distribution.

        `uniform` is (points, columns) of uniform numbers, whether random or quasi-random.
        """
        if not self._peaked:
            return uniform
        positions = uniform.copy()
        for parameter in self._peaked:
            columns = parameter.columns
            positions[:, columns] = parameter.dimension.from_uniform(uniform[:, columns])
        return positions

    def sample(self, n: int, rng: np.random.Generator) -> Floats:
        """Random points, whether or not they meet the constraint."""
        return self.snap(self.from_uniform(rng.random((n, self.n_columns))))

    def decode(self, points: Floats) -> list[Labels]:
        decoded: list[Labels] = [{} for _ in points]
        for parameter in self.parameters:
            positions, targets = points[:, parameter.columns], decoded
            if parameter.conditions:
                active = np.flatnonzero(~np.isnan(positions[:, 0]))
                positions, targets = positions[active], [decoded[row] for row in active]
            if targets:
                column = parameter.dimension.decode(positions)
                for labels, label in zip(targets, column, strict=True):
                    labels[parameter.name] = label
        if self.is_conditional:  # columns put parents first; users expect their own order
            return [{name: row[name] for name in self.names if name in row} for row in decoded]
        return decoded

    def encode(self, batch: Sequence[Labels]) -> tuple[Floats, Bools]:
        """Points for labels, and whether each lies in the space, leaving the constraint aside.

        A point outside goes in the alternative that suits it best, with NaN for what has no place.
        """
        points, misfits = self.encode_in(0, batch)
        for alternative in range(1, len(self.alternatives)):
            rows = np.flatnonzero(misfits)
            if len(rows):
                other, other_misfits = self.encode_in(
                    alternative, [batch[r] for r in rows.tolist()]
                )
                closer = other_misfits < misfits[rows]
                points[rows[closer]], misfits[rows[closer]] = other[closer], other_misfits[closer]
        return points, misfits == 0

    def place(self, batch: Sequence[Labels]) -> Floats:
        """The points of `encode`, which are quicker to have without its check of what fits."""
        return self.encode(batch)[0] if self._selectors else self._place_in(0, batch)

    def encode_in(self, alternative: int, batch: Sequence[Labels]) -> tuple[Floats, Floats]:
        """Points in one alternative, and how many of each one's parameters do not fit there."""
        points, misfits = self._place_in(alternative, batch), [len(labels) for labels in batch]
        for parameter in self.alternatives[alternative]:
            name, contains = parameter.name, parameter.dimension.contains
            for row in parameter.active_rows(points):
                if name not in batch[row]:
                    misfits[row] += 1
                elif contains(batch[row][name]):
                    misfits[row] -= 1
        return points, np.array(misfits, dtype=float)

    def _place_in(self, alternative: int, batch: Sequence[Labels]) -> Floats:
        points = np.full((len(batch), self.n_columns), np.nan)
        if self._selectors:
            points[:, :1] = self.selector.encode([alternative])
        for parameter in self.alternatives[alternative]:
            name = parameter.name
            if rows := [row for row in parameter.active_rows(points) if name in batch[row]]:
                labels = [batch[row][name] for row in rows]
                where = slice(None) if len(rows) == len(batch) else rows
                points[where, parameter.columns] = parameter.dimension.encode(labels)
        return points

    def values(self, labels: Labels) -> Params:
        """The values that labels stand for. Copy them before handing them to a user's code."""
        if not self._objects:
            return labels
        objects = self._objects
        return {n: objects[n].value_of(v) if n in objects else v for n, v in labels.items()}

    def is_feasible(self, labels: Labels) -> bool:
        if self.constraint is None:
            return True
        try:
            return bool(self.constraint(detached(self.values(labels))))
        except Exception as error:
            note = f"The constraint raised this for {labels}."
            if self.is_conditional:
                note += " Inactive parameters are absent."
            error.add_note(note)
            raise

    def fits(self, labels: Labels) -> bool:
        """Whether a point lies in the space, leaving the constraint aside."""
        if self.is_conditional:
            return bool(self.encode([labels])[1][0])
        # Every start is checked, and without conditions that needs no encoding.
        return len(labels) == len(self.parameters) and all(
            p.name in labels and p.dimension.contains(labels[p.name]) for p in self.parameters
        )

    def contains(self, labels: Labels) -> bool:
        """Whether a point lies in the space and meets the constraint."""
        return self.fits(labels) and self.is_feasible(labels)

    def level_positions(self, column: int, start: int, stop: int) -> Floats:
        """The positions of a discrete column's values from `start` up to `stop`."""
        dimension = next(p.dimension for p in self.layout if p.columns.stop > column)
        assert isinstance(dimension, Discrete)
        return dimension.centre(np.arange(float(start), float(min(stop, dimension.levels))))

    def check_storable(self) -> None:
        """Refuse choices whose labels could stand for other values in another run."""
        for name, vocabulary in self.vocabularies.items():
            if not vocabulary.is_stable:
                raise SpaceError(
                    f"Parameter {name!r}: its choices have no names that tell them apart in"
                    " another run, so they cannot be stored. Label them:"
                    ' dialin.Choice({"first": ..., "second": ...}).'
                )


def _alternatives(spec: Any) -> list[Mapping[str, Any]]:
    dicts = list(spec) if isinstance(spec, list | tuple) else [spec]
    if not all(isinstance(specs, Mapping) for specs in dicts):
        raise SpaceError(
            'A space is a dict such as {"depth": range(3, 10)}, or a list of such dicts,'
            f" not {type(spec).__name__} {str(spec)[:80]}."
        )
    if not any(dicts):
        raise SpaceError("The space is empty. Give it at least one parameter.")
    if sum(map(len, dicts)) + len(dicts) > MAX_COLUMNS:
        raise SpaceError(f"A space may have up to {MAX_COLUMNS:,} parameters and alternatives.")
    for specs in dicts:
        for name in specs:
            if not isinstance(name, str):
                raise SpaceError(f"Parameter names must be text, not {name!r}.")
    return dicts
