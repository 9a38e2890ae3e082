"""Taking a point from the candidates that a sampler drew."""

from collections.abc import Iterable

import numpy as np

from dialin.arrays import Floats
from dialin.models.observations import Observations
from dialin.models.search import Score
from dialin.models.threads import single_threaded
from dialin.samplers.base import Request
from dialin.samplers.fence import fenced
from dialin.space.moves import Mutations, walk
from dialin.space.picker import Pick

_N_ANCHORS, _N_NEIGHBOURS = 8, 192


def take_best(
    request: Request,
    seen: Observations,
    batches: Iterable[Floats],
    score: Score = lambda points: np.zeros(len(points)),
) -> Pick | None:
    """The best candidate of the first batch that has any to run, keeping clear of likely failures.

    If all were tried before or break the constraint, the search stays near the best trials.
    """
    space, rng = request.space, request.rng

    def take(candidates: Floats) -> Pick | None:
        return request.picker.take(candidates[np.argsort(-safe_score(candidates), kind="stable")])

    with single_threaded():
        safe_score = fenced(score, request, seen)
        pick = next(filter(None, map(take, batches)), None)
        if pick is None and len(anchors := seen.points[seen.best(_N_ANCHORS)]):
            pick = take(
                Mutations(space, _N_NEIGHBOURS, rng).apply(anchors, _N_NEIGHBOURS)
                if space.constraint is None
                else walk(space, anchors, _N_NEIGHBOURS, rng)
            )
    return pick or request.picker.take_any()
