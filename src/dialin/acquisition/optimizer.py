"""Maximising an acquisition over a mixed, conditional, constrained space, in whole batches."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from dialin.arrays import Floats
from dialin.space.mutation import Mutations, walk
from dialin.space.picker import Picker

Score = Callable[[Floats], Floats]

_N_LEADERS = 4
_LEAPS = 0.15  # a parameter whose effect runs one way is best at a bound


def ranked_candidates(
    score: Score, picker: Picker, parents: Floats, max_rounds: int, finest_step: float
) -> tuple[Floats, Floats]:
    """Candidates and their scores, best first.

    They are random points and neighbours of `parents`, then rounds of neighbours of the leaders.
    A round moves about two parameters to a better place, so the effort follows their number.
    """
    space, rng = picker.space, picker.rng
    dimensions = int(space.is_free.sum())
    size, n_rounds = min(24 + 8 * dimensions, 96), min(1 + 3 * dimensions // 4, max_rounds)
    mutations = Mutations(space, (2 + n_rounds) * size, rng, (finest_step, 0.4), _LEAPS)
    batch = [space.sample(2 * size, rng)]
    if len(parents):
        batch.append(mutations.apply(parents, 2 * size))
        if space.constraint is not None:
            batch.append(walk(space, parents, 2 * size, rng))
    points = np.concatenate(batch)
    scores = score(points)
    all_points, all_scores = [points], [scores]
    for _ in range(n_rounds):
        order = scores.argsort()[::-1]
        if space.constraint is not None:
            feasible = islice(picker.allowed(points[order], 2 * _N_LEADERS), _N_LEADERS)
            order = order[[pick.row for pick in feasible]]
        if not len(order):
            break
        leaders = points[order[:_N_LEADERS]]
        all_points.append(mutations.apply(leaders, size))
        all_scores.append(score(all_points[-1]))
        points = np.concatenate([leaders, all_points[-1]])
        scores = np.concatenate([scores[order[:_N_LEADERS]], all_scores[-1]])
    scores = np.concatenate(all_scores)
    order = scores.argsort()[::-1]
    return np.concatenate(all_points)[order], scores[order]
