"""Rejection sampling of the points that may run: feasible, and not tried before."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from dialin.arrays import Floats
from dialin.errors import SpaceError
from dialin.space.enumeration import every_point, extremes
from dialin.space.labels import Labels, point_key
from dialin.space.mutation import walk
from dialin.space.space import Space

MAX_DRAWS = 200_000
_MAX_CELLS = 2_000_000  # draws times columns, so that wide spaces give up as quickly
MIN_GAP = 1.001e-3  # of a range: over a thousandth, however the values are rounded
_SAME = 1e-12  # two positions of one unordered choice may differ in the last bits
_MAX_NEIGHBOURS = 256  # the latest pending points, which then never crowd a whole range
_MAX_CROWDED = 200  # draws in a row, which show that the space has no more room
# The sizes below trade time for reach. Changing one changes which points a seed gives.
_FIRST_DRAWS = (1, 31, 480)  # the first nearly always serves, so the batches start small
_BATCH = 1024  # candidates drawn or decoded at a time
_N_EXTREMES = 256
_N_PER_ALTERNATIVE = 256  # half inside the alternative's ranges, and half at their corners
_WALK_ROUNDS = 4
_WALK_CANDIDATES = 192  # in each round
_WALK_ANCHORS = 64  # the latest, which a round's candidates should get away from
_WALK_NEW_ANCHORS = 8  # the farthest feasible candidates of each round


def draw_budget(space: Space) -> int:
    """How many draws it takes to give up the search for a point that may run."""
    return min(MAX_DRAWS, _MAX_CELLS // space.n_columns)


class Pick(NamedTuple):
    """A candidate that may run."""

    row: int  # among the candidates
    point: Floats
    labels: Labels


class Picker:
    """Hands out the points of one request, and remembers them so that a batch has no repeats.

    `visits` counts earlier trials by `point_key`. `anchors` returns points known to be feasible.
    If the `pending` points are given, it keeps clear of them and of its own while there is room.
    """

    def __init__(
        self,
        space: Space,
        visits: Mapping[str, int],
        anchors: Callable[[], Floats],
        rng: np.random.Generator,
        max_visits: float = 1,
        pending: Floats | None = None,
    ) -> None:
        self.space, self.rng, self.max_visits = space, rng, max_visits
        self._visits, self._anchors, self._pending = visits, anchors, pending
        self._own_visits: Counter[str] = Counter()
        self._has_seen_feasible = False
        self.taken = np.empty((0, space.n_columns))

    def allowed(self, candidates: Floats, first_chunk: int = 1) -> Iterator[Pick]:
        """The candidates that may run, in order. Only as many are decoded as are asked for."""
        start, size = 0, first_chunk
        while start < len(candidates):
            chunk = candidates[start : start + size]
            decoded = self.space.decode(chunk)
            # Where alternatives overlap, a point belongs to the first that holds it.
            homes = self.space.encode(decoded)[0] if self.space.may_overlap else None
            for row, labels in enumerate(decoded):
                if homes is not None and homes[row, 0] != chunk[row, 0]:
                    continue
                if self.space.is_feasible(labels):
                    self._has_seen_feasible = True
                    key = point_key(labels)
                    if self._visits.get(key, 0) + self._own_visits[key] < self.max_visits:
                        yield Pick(start + row, chunk[row], labels)
            start, size = start + size, min(4 * size, _BATCH)

    def is_crowded(self, point: Floats) -> bool:
        """Whether it is all but the same experiment as a pending point, or one taken already."""
        if self._pending is None or not (len(self._pending) or len(self.taken)):
            return False
        others = np.concatenate([self._pending[-_MAX_NEIGHBOURS:], self.taken[-_MAX_NEIGHBOURS:]])
        others = others[-_MAX_NEIGHBOURS:]
        is_near = np.abs(others - point) <= np.where(self.space.is_ordered, MIN_GAP, _SAME)
        return bool((is_near | (np.isnan(others) & np.isnan(point))).all(axis=1).any())

    def take(self, candidates: Floats) -> Pick | None:
        """The first candidate that may run and is not crowded."""
        for pick in self.allowed(candidates):
            if not self.is_crowded(pick.point):
                return self._claim(pick)
        return None

    def _claim(self, pick: Pick) -> Pick:
        self._own_visits[point_key(pick.labels)] += 1
        self.taken = np.vstack([self.taken, pick.point])
        return pick

    def take_from_alternative(self, alternative: int) -> Pick | None:
        positions = self.rng.random((_N_PER_ALTERNATIVE, self.space.n_columns))
        half = _N_PER_ALTERNATIVE // 2
        positions[half:] = positions[half:].round()
        positions[:, :1] = self.space.selector.encode([alternative])
        return self.take(self.space.snap(self.space.from_uniform(positions)))

    def take_any(self) -> Pick | None:
        """A random point, or `None` if none is left. Raises if none seems to be feasible."""
        budget = draw_budget(self.space)
        picks = chain.from_iterable(map(self.allowed, self._candidate_batches(budget)))
        crowded = []
        for pick in islice(picks, _MAX_CROWDED):
            if not self.is_crowded(pick.point):
                return self._claim(pick)
            crowded.append(pick)
        if crowded:
            return self._claim(crowded[0])
        if self._has_seen_feasible or len(self._anchors()):
            return None
        raise SpaceError(
            f"No point meets the constraint among {budget:,} draws and the corners of the space."
            " Check the constraint, or give the search one feasible point to start from with"
            " study.enqueue(params)."
        )

    def _candidate_batches(self, budget: int) -> Iterator[Floats]:
        """Batches of candidates, from the cheapest source to the most thorough."""
        space, rng = self.space, self.rng
        for size in _FIRST_DRAWS:
            yield space.sample(size, rng)
        if space.constraint is not None:
            anchors = np.vstack([self._anchors(), self.taken])
            if len(anchors):
                yield self._random_walk(anchors)
            yield extremes(space, _N_EXTREMES, rng)
        yield space.sample(2 * _BATCH, rng)
        if space.levels.all():
            # Without a constraint, all but the last point listed have been tried: no cap is needed.
            listed = 0
            for points in every_point(space):
                yield points
                listed += len(points)
                if space.constraint is not None and listed > budget + len(self._visits):
                    break
            else:
                return
        for _ in range(0, budget, _BATCH):
            yield space.sample(_BATCH, rng)

    def _random_walk(self, anchors: Floats) -> Floats:
        """Candidates a few feasible steps away from the anchors, farthest first."""
        found = []
        for _ in range(_WALK_ROUNDS):
            candidates = walk(self.space, anchors, _WALK_CANDIDATES, self.rng)
            feasible = candidates[[pick.row for pick in self.allowed(candidates, _WALK_CANDIDATES)]]
            if len(feasible):
                # Tiny steps are the likeliest to be feasible, and would never leave the anchor.
                latest = anchors[-_WALK_ANCHORS:]
                gaps = np.nansum(np.abs(feasible[:, None] - latest[None]), axis=2)
                feasible = feasible[np.argsort(-gaps.min(axis=1))]
                anchors = np.vstack([latest, feasible[:_WALK_NEW_ANCHORS]])
            found.append(feasible)
        return np.vstack([*reversed(found), walk(self.space, anchors, 3 * _BATCH, self.rng)])
