"""Maximising an acquisition over a mixed, conditional, constrained space, in whole batches."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from dialin.arrays import Floats
from dialin.space.moves import mutate, walk
from dialin.space.picker import Picker

N_RANDOM, N_NEAR_BEST, N_ROUNDS, N_PER_ROUND, N_LEADERS = 160, 320, 4, 160, 8


def ranked_candidates(
    score: Callable[[Floats], Floats], picker: Picker, parents: Floats
) -> tuple[Floats, Floats]:
    """Candidates and their scores, best first.

    They are random points and neighbours of `parents`, then rounds of neighbours of the leaders.
    """
    space, rng = picker.space, picker.rng
    batch = [space.sample(N_RANDOM, rng)]
    if len(parents):
        batch.append(mutate(space, parents, N_NEAR_BEST, rng))
        if space.constraint is not None:
            batch.append(walk(space, parents, N_PER_ROUND, rng))
    points = np.concatenate(batch)
    scores = score(points)
    all_points, all_scores = [points], [scores]
    for _ in range(N_ROUNDS):
        order = np.argsort(-scores)
        if space.constraint is not None:
            feasible = islice(picker.allowed(points[order], 2 * N_LEADERS), N_LEADERS)
            order = order[[pick.row for pick in feasible]]
        leaders = order[:N_LEADERS]
        if not len(leaders):
            break
        fresh = mutate(space, points[leaders], N_PER_ROUND, rng)
        all_points.append(fresh)
        all_scores.append(score(fresh))
        points = np.concatenate([points[leaders], fresh])
        scores = np.concatenate([scores[leaders], all_scores[-1]])
    scores = np.concatenate(all_scores)
    order = np.argsort(-scores)
    return np.concatenate(all_points)[order], scores[order]
