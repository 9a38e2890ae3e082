"""Ways to reach new points: from known ones, at the extremes, or by listing them all."""

from collections.abc import Iterator

import numpy as np

from dialin.arrays import Floats
from dialin.space.space import Space

_CHUNK = 4096


def mutate(
    space: Space,
    parents: Floats,
    n: int,
    rng: np.random.Generator,
    steps: tuple[float, float] = (0.02, 0.3),
) -> Floats:
    """`n` neighbours of `parents`, each with one, two or most of its active parameters changed.

    Numbers take Gaussian steps, whose size is log-uniform between `steps`; choices are redrawn.
    """
    pick, breadth, size = rng.random((3, n))
    points = parents[(pick * len(parents)).astype(int)]
    fresh, order = rng.random((2, n, space.n_columns))
    inactive = np.isnan(points)
    order += inactive | ~space.is_free
    share = np.where(breadth < 1 / 3, 0, np.where(breadth < 2 / 3, 1 / space.n_columns, 0.7))
    changed = order < share[:, None]
    changed[np.arange(n), order.argmin(axis=1)] = True
    step = rng.standard_normal(points.shape) * (steps[0] * (steps[1] / steps[0]) ** size)[:, None]
    # Half a cell more, or small steps on a coarse column would round back to where they began.
    step += np.copysign(0.5 / np.where(space.levels, space.levels, np.inf), step)
    points += step * changed
    np.copyto(points, fresh, where=inactive | (changed & ~space.is_ordered))
    return space.snap(np.clip(points, 0, 1, out=points))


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
    return rng.permutation(np.vstack([moved, mutate(space, anchors, third, rng, (1e-6, 0.3))]))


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
