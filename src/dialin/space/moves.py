"""Ways to reach new points: from known ones, at the extremes, or by listing them all."""

from collections.abc import Iterator

import numpy as np

from dialin.arrays import Floats
from dialin.space.space import Space

_CHUNK = 4096


class Mutations:
    """A stock of `n` random changes, drawn at once because small NumPy calls are mostly overhead.

    Each changes one, two or most of a point's active parameters. Numbers take a step whose size
    is about log-uniform between `steps`, and choices are drawn again. The share `leaps` of the
    changes go so far that most end on a bound.
    """

    def __init__(
        self,
        space: Space,
        n: int,
        rng: np.random.Generator,
        steps: tuple[float, float] = (0.02, 0.4),
        leaps: float = 0,
    ) -> None:
        self._space, self._used = space, 0
        self._fresh, self._order = rng.random((2, n, space.n_columns))
        self._order[:, ~space.is_free] = 2
        self._shares = np.resize([0, 1 / space.n_columns, 0.7], (n, 1))
        sizes = steps[0] * (steps[1] / steps[0]) ** rng.random((n, 1))
        self._steps = (self._fresh - 0.5) * (4 * sizes)
        if leaps:
            self._steps[rng.random(n) < leaps] *= 20
        if space.levels.any():
            # Half a cell more, or a small step would round back to where it began.
            half_cells = 0.5 / np.where(space.levels, space.levels, np.inf)
            self._steps += np.copysign(half_cells, self._steps)
        self._is_choice = None if space.is_ordered.all() else ~space.is_ordered

    def apply(self, parents: Floats, n: int) -> Floats:
        """The next `n` changes, shared out among `parents`."""
        rows, index = slice(self._used, self._used + n), np.arange(n)
        self._used += n
        points = parents.take(index // 3, axis=0, mode="wrap")
        inactive = np.isnan(points)
        order = self._order[rows] + inactive
        changed = order < self._shares[rows]
        changed[index, order.argmin(axis=1)] = True
        points += self._steps[rows] * changed
        redrawn = inactive if self._is_choice is None else inactive | (changed & self._is_choice)
        np.putmask(points, redrawn, self._fresh[rows])
        return self._space.snap(points.clip(0, 1, out=points))


def walk(space: Space, anchors: Floats, n: int, rng: np.random.Generator) -> Floats:
    """Points that are likely to meet a constraint that `anchors` meet, however tight it is."""
    third, rows = n // 3, np.arange(n // 3)
    first, second, base = anchors[rng.integers(len(anchors), size=(3, third))]
    # Moves along the anchors' own differences keep to any linear equality that they share.
    along = base + np.nan_to_num(first - second) * rng.uniform(-1, 1, (third, 1))
    # Moving an amount from one parameter to another keeps a sum.
    traded, amount = base.copy(), 10 ** rng.uniform(-3, -0.3, third)
    giver, taker = rng.integers(space.n_columns, size=(2, third))
    traded[rows, giver] -= amount
    traded[rows, taker] += amount
    moved = np.vstack([along, traded])
    moved = space.snap(np.clip(np.where(np.isnan(moved), rng.random(moved.shape), moved), 0, 1))
    mutated = Mutations(space, third, rng, (1e-6, 0.3)).apply(base, third)
    return rng.permutation(np.vstack([moved, mutated]))


def extremes(space: Space, n: int, rng: np.random.Generator) -> Floats:
    """Corners, points on the diagonal and ordered points: where tight constraints tend to hold."""
    ones = np.ones(space.n_columns)
    diagonal = np.outer([0, 1, 0.5, *rng.random(n // 8)], ones)
    rising = np.sort(rng.random((n // 8, space.n_columns)), axis=1)
    ramp = (np.arange(space.n_columns) + 0.5) / space.n_columns
    corners = rng.random((n, space.n_columns)) < rng.random((n, 1))
    return space.snap(np.vstack([diagonal, ramp, 1 - ramp, rising, 1 - rising, corners]))


def every_point(space: Space) -> Iterator[Floats]:
    """Each point of a space without continuous columns, once, in chunks of bounded size."""
    owners = [p for p in space.layout for _ in range(p.dimension.width)]
    stack = [(np.full((1, space.n_columns), np.nan), 0, 0)]
    while stack:
        points, column, level = stack.pop()
        if column == space.n_columns:
            yield points
            continue
        active = owners[column].is_active(points)
        grown = points[active]
        stop = level + max(1, _CHUNK // max(1, len(grown)))
        if len(grown) and stop < space.levels[column]:
            stack.append((grown, column, stop))
        positions = space.level_positions(column, level, stop)
        expanded = np.repeat(grown, len(positions), axis=0)
        expanded[:, column] = np.tile(positions, len(grown))
        stack.append((np.vstack([points[~active], expanded]), column + 1, 0))
