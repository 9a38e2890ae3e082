"""Points that are listed rather than drawn: a space's extremes, or every point of a finite one."""

from collections.abc import Iterator

import numpy as np

from dialin.arrays import Floats
from dialin.space.space import Space

_CHUNK = 4096  # points at a time, which bounds the memory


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
