"""What the samplers that draw candidates near good trials have in common."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from dialin.acquisition.optimizer import Acquisition
from dialin.arrays import Floats
from dialin.core.observations import Observations
from dialin.samplers.base import Request
from dialin.samplers.feasibility import penalise_infeasible
from dialin.samplers.sobol import next_sobol
from dialin.space.mutation import Mutations, walk
from dialin.space.picker import Pick
from dialin.surrogates.threads import single_threaded

N_SPARE = 128  # candidates to draw if none of the first few may run
_N_ANCHORS, _N_NEIGHBOURS = 8, 192  # best trials, and candidates near them, as a last resort
_MIN_FEASIBILITY_RESULTS = 10  # before exploration heeds the feasibility model
_ENOUGH_INSIDE = 20  # results in today's space, after which those outside it are dropped
_MIN_WAIT, _BACK_OFF = 2, 3  # trials between probes of the infeasible region, and their growth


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
    has_both_outcomes = len(seen.scored) and len(seen.bad) and request.space.is_free.any()
    if has_both_outcomes and seen.n_results >= _MIN_FEASIBILITY_RESULTS:
        return take_best(request, seen, [request.space.sample(N_SPARE, request.rng)])
    return next_sobol(request, centre_first=True)


def take_best(
    request: Request,
    seen: Observations,
    batches: Iterable[Floats],
    acquisition: Acquisition = lambda points: np.zeros(len(points)),
) -> Pick | None:
    """The best candidate of the first batch that has any to run, keeping clear of likely failures.

    If all were tried before or break the constraint, the search stays near the best trials.
    """
    space, rng = request.space, request.rng
    wait = _wait_if_probe_is_due(request, seen)

    def take(candidates: Floats) -> Pick | None:
        scores = penalised(candidates)
        if wait:
            unpenalised = acquisition(candidates)
            if scores[unpenalised.argmax()] < unpenalised.max():
                request.remember(crossing=[request.number, wait])
                scores = unpenalised
        return request.picker.take(candidates[np.argsort(-scores, kind="stable")])

    with single_threaded():
        penalised = penalise_infeasible(acquisition, request, seen)
        pick = next(filter(None, map(take, batches)), None)
        if pick is None and len(anchors := seen.points[seen.best(_N_ANCHORS)]):
            pick = take(
                Mutations(space, _N_NEIGHBOURS, rng).apply(anchors, _N_NEIGHBOURS)
                if space.constraint is None
                else walk(space, anchors, _N_NEIGHBOURS, rng)
            )
    return pick or request.picker.take_any()


def _wait_if_probe_is_due(request: Request, seen: Observations) -> int:
    """The trials that were to pass since the last probe, if they have, or else 0.

    Bad luck can make a region look infeasible, so it is probed with exponential back-off: ever
    more rarely while probes fail, and else often.
    """
    if not len(seen.bad):
        return 0
    if "crossing" not in request.memory:
        return _MIN_WAIT
    number, wait = request.memory["crossing"]
    wait = max(wait // 2, _MIN_WAIT) if number in seen.scored else wait * _BACK_OFF
    return int(wait) if request.number >= number + wait else 0
