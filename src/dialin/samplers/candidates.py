"""What the samplers that draw candidates near good trials have in common."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from dialin.acquisition.optimizer import Score
from dialin.arrays import Floats
from dialin.core.observations import Observations
from dialin.samplers.base import Request
from dialin.samplers.feasibility import fenced
from dialin.samplers.sobol import next_sobol
from dialin.space.mutation import Mutations, walk
from dialin.space.picker import Pick
from dialin.surrogates.threads import single_threaded

N_SPARE = 128  # candidates to draw if none of the first few may run
_N_ANCHORS, _N_NEIGHBOURS = 8, 192
_N_BEFORE_FENCE = 10
_ENOUGH_INSIDE = 20
_LEAST_WAIT, _BACK_OFF = 2, 3


def observe(request: Request) -> Observations:
    """The results so far. Those outside today's space count until it has enough of its own.

    Otherwise they could lead for ever, with losses that no allowed point can match.
    """
    seen = Observations.of(request.history)
    if not request.history.outside:
        return seen
    inside = seen.scored[seen.inside[seen.scored]]
    return replace(seen, scored=inside) if len(inside) >= _ENOUGH_INSIDE else seen


def explore(request: Request, seen: Observations) -> Pick | None:
    """A Sobol point, or once failures can be told from successes, a random one clear of them."""
    can_fence = len(seen.scored) and len(seen.bad) and request.space.is_free.any()
    if can_fence and len(seen.scored) + len(seen.bad) >= _N_BEFORE_FENCE:
        return take_best(request, seen, [request.space.sample(N_SPARE, request.rng)])
    return next_sobol(request, centre_first=True)


def take_best(
    request: Request,
    seen: Observations,
    batches: Iterable[Floats],
    score: Score = lambda points: np.zeros(len(points)),
) -> Pick | None:
    """The best candidate of the first batch that has any to run, keeping clear of likely failures.

    If all were tried before or break the constraint, the search stays near the best trials.
    """
    space, rng, wait = request.space, request.rng, _wait_if_crossing(request, seen)

    def take(candidates: Floats) -> Pick | None:
        scores = safe_score(candidates)
        if wait:
            unfenced = score(candidates)
            if scores[unfenced.argmax()] < unfenced.max():
                request.remember(crossing=[request.number, wait])
                scores = unfenced
        return request.picker.take(candidates[np.argsort(-scores, kind="stable")])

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


def _wait_if_crossing(request: Request, seen: Observations) -> int:
    """The trials that were to pass since the fence was last crossed, if they have, or else 0.

    Bad luck can build a fence, so it is crossed: ever more rarely if that fails, and else often.
    """
    if not len(seen.bad):
        return 0
    if "crossing" not in request.memory:
        return _LEAST_WAIT
    number, wait = request.memory["crossing"]
    wait = max(wait // 2, _LEAST_WAIT) if number in seen.scored else wait * _BACK_OFF
    return int(wait) if request.number >= number + wait else 0
