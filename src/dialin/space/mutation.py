"""New points near known ones: mutation, and a random walk that keeps to constraints."""

import numpy as np

from dialin.arrays import Floats
from dialin.space.space import Space

_MOST = 0.7  # the share of the parameters that a broad mutation changes
_LEAP = 20  # times a step, which takes all but the smallest past a bound
_WALK_STEPS = (1e-6, 0.3)  # from small enough for a thin feasible region, to a third of a range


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
        self._order[:, ~space.is_free] = 2  # after every random key, so constants never change
        self._shares = np.resize([0, 1 / space.n_columns, _MOST], (n, 1))
        sizes = steps[0] * (steps[1] / steps[0]) ** rng.random((n, 1))
        self._steps = (self._fresh - 0.5) * (4 * sizes)
        if leaps:
            self._steps[rng.random(n) < leaps] *= _LEAP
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
    # Differential evolution's move keeps to any linear equality that the anchors share.
    along = base + np.nan_to_num(first - second) * rng.uniform(-1, 1, (third, 1))
    # Moving an amount from one parameter to another keeps a sum.
    traded, amount = base.copy(), 10 ** rng.uniform(-3, -0.3, third)
    source, target = rng.integers(space.n_columns, size=(2, third))
    traded[rows, source] -= amount
    traded[rows, target] += amount
    moved = np.vstack([along, traded])
    moved = space.snap(np.clip(np.where(np.isnan(moved), rng.random(moved.shape), moved), 0, 1))
    mutated = Mutations(space, third, rng, _WALK_STEPS).apply(base, third)
    return rng.permutation(np.vstack([moved, mutated]))
