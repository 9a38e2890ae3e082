"""Maximising an acquisition over a mixed, conditional, constrained space, by local search."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from dialin.arrays import Floats
from dialin.space.mutation import Mutations, walk
from dialin.space.picker import Picker

# From (n, columns) points to (n,) scores. Higher is better.
Acquisition = Callable[[Floats], Floats]

_N_ELITES = 4  # the best candidates so far, which each round mutates
_BASE_SIZE, _SIZE_PER_PARAMETER, _MAX_SIZE = 24, 8, 96  # candidates in a round
_ROUNDS_PER_PARAMETER = 0.75
_LARGEST_STEP = 0.4  # of a range
_BOUND_PROBABILITY = 0.15  # of a jump to a bound, where a monotone effect is at its best


def ranked_candidates(
    acquisition: Acquisition, picker: Picker, parents: Floats, max_rounds: int, finest_step: float
) -> tuple[Floats, Floats]:
    """Candidates and their scores, best first.

    They are random points and neighbours of `parents`, then rounds of neighbours of the elites.
    A round moves about two parameters to a better place, so the effort follows their number.
    """
    space, rng = picker.space, picker.rng
    dimensions = int(space.is_free.sum())
    size = min(_BASE_SIZE + _SIZE_PER_PARAMETER * dimensions, _MAX_SIZE)
    n_rounds = min(1 + int(_ROUNDS_PER_PARAMETER * dimensions), max_rounds)
    steps = finest_step, _LARGEST_STEP
    mutations = Mutations(space, (2 + n_rounds) * size, rng, steps, _BOUND_PROBABILITY)
    batch = [space.sample(2 * size, rng)]
    if len(parents):
        batch.append(mutations.apply(parents, 2 * size))
        if space.constraint is not None:
            batch.append(walk(space, parents, 2 * size, rng))
    points = np.concatenate(batch)
    scores = acquisition(points)
    all_points, all_scores = [points], [scores]
    for _ in range(n_rounds):
        order = scores.argsort()[::-1]
        if space.constraint is not None:
            feasible = islice(picker.allowed(points[order], 2 * _N_ELITES), _N_ELITES)
            order = order[[pick.row for pick in feasible]]
        if not len(order):
            break
        elites = points[order[:_N_ELITES]]
        all_points.append(mutations.apply(elites, size))
        all_scores.append(acquisition(all_points[-1]))
        points = np.concatenate([elites, all_points[-1]])
        scores = np.concatenate([scores[order[:_N_ELITES]], all_scores[-1]])
    scores = np.concatenate(all_scores)
    order = scores.argsort()[::-1]
    return np.concatenate(all_points)[order], scores[order]
