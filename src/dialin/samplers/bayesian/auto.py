"""The default sampler: a Gaussian process, with detours when a long search has stalled."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dialin.core.observations import Observations
from dialin.samplers.base import Request
from dialin.samplers.bayesian.gp import GP
from dialin.samplers.evolutionary.cmaes import CMAES
from dialin.space.picker import Pick

_FIRST_DETOUR = 100  # results
_SMALL_GAIN = 0.03  # of the distance from the best loss to the upper quartile
_POLISHER = CMAES(sigma=0.03)


class Phase(NamedTuple):
    """`kind` is "model", "fresh" or "polish". It began at trial `since`, after `turn` others."""

    kind: str = "model"
    since: int = 0
    turn: int = 0


class Auto(GP):
    """`GP`, until a search of 100 trials or more has stalled. It then takes a detour, and returns.

    One detour is a fresh search that ignores the results so far, which may find another valley.
    Where the space has real numbers, every other one polishes the best point with CMA-ES.
    """

    def choose(self, request: Request) -> Pick | None:
        if request.number < _FIRST_DETOUR or len(request.history.goals) > 1 or request.planned:
            return super().choose(request)
        seen = Observations.of(request.history)
        phase = _phase(request, seen) if len(seen.scored) >= _FIRST_DETOUR else Phase()
        if phase.kind == "polish":
            return _POLISHER.choose(request)
        if phase.kind == "fresh":
            seen = replace(seen, scored=seen.scored[seen.scored >= phase.since])
        return self.choose_from(request, seen)


def _phase(request: Request, seen: Observations) -> Phase:
    phase, space = Phase(*request.memory.get("phase", ())), request.space
    n_free, losses = int(space.is_free.sum()), seen.losses[seen.scored]
    least, n_since = losses.min(), int((seen.scored >= phase.since).sum())
    if phase.kind == "fresh":
        is_over = n_since >= max(45, 3 * n_free) or request.number > phase.since + 1000
    else:
        is_model = phase.kind == "model"
        margin = _SMALL_GAIN * (np.quantile(losses, 0.75) - least) if is_model else 0
        n_idle = len(losses) - int(np.argmax(losses <= least + margin))
        is_over = min(n_idle, n_since) >= (max(45, 4 * n_free) if is_model else 60 + 10 * n_free)
    if not is_over:
        return phase
    kind = "model"
    if phase.kind == "model":
        kind = "polish" if phase.turn % 4 and not space.levels.all() else "fresh"
    phase = Phase(kind, request.number, phase.turn + 1)
    request.remember(phase=list(phase))
    request.memory.pop("cmaes_run", None)  # so that a polish starts from the best point of now
    return phase
