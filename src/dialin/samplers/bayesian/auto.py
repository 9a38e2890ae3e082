"""The default sampler: a Gaussian process, with restarts and local search after a stall."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dialin.core.observations import Observations
from dialin.samplers.base import Request
from dialin.samplers.bayesian.gp import GP
from dialin.samplers.evolutionary.cmaes import CMAES
from dialin.space.picker import Pick

_MIN_RESULTS = 100  # a shorter search has no trials to spare for a restart
_SMALL_GAIN = 0.03  # of the distance from the best loss to the upper quartile: less is a stall
# A phase is as long as a model needs to find a valley, which grows with the free parameters.
_MIN_PHASE_RESULTS = 45
_STALL_PER_PARAMETER = 4
_RESTART_PER_PARAMETER = 3
_MAX_RESTART_TRIALS = 1000  # ends a restart whose trials keep failing
# CMA-ES needs several generations to adapt its step size before it gains anything.
_LOCAL_PATIENCE, _LOCAL_PATIENCE_PER_PARAMETER = 60, 10
_LOCAL_SEARCH = CMAES(sigma=0.03)  # small steps, to stay in the best point's valley

# The kinds of phase, as they are stored in hints.
_GLOBAL, _RESTART, _LOCAL = "model", "fresh", "polish"
_CYCLE_LENGTH = 4  # global, restart, global, local


class Phase(NamedTuple):
    """A stretch of the search, which began at trial `since`, after `turn` others."""

    kind: str = _GLOBAL
    since: int = 0
    turn: int = 0


class Auto(GP):
    """The default sampler: `GP`, with restarts and local search once a long search has stalled.

    After 100 results, a stall starts a search that ignores the results so far, and so may find
    another valley. Where the space has real numbers, every other stall instead refines the best
    point with CMA-ES. After either, the Gaussian process goes on with all the results.

    Args:
        acquisition: "ei", "ucb", "pi", "mean", "bold" or "auto", as for `GP`.
        batch: How parallel trials are kept apart: "auto", "bucb" or "kmeans", as for `GP`.
        n_initial: How many Sobol points to try before the model is used.
        surrogate: A model to use in place of the Gaussian process, as for `GP`.
    """

    def choose(self, request: Request) -> Pick | None:
        if request.number < _MIN_RESULTS or len(request.history.goals) > 1 or request.planned:
            return super().choose(request)
        seen = Observations.of(request.history)
        phase = _phase(request, seen) if len(seen.scored) >= _MIN_RESULTS else Phase()
        if phase.kind == _LOCAL:
            return _LOCAL_SEARCH.choose(request)
        if phase.kind == _RESTART:
            seen = replace(seen, scored=seen.scored[seen.scored >= phase.since])
        return self.choose_from(request, seen)


def _phase(request: Request, seen: Observations) -> Phase:
    """The phase of the next trial."""
    phase = Phase(*request.memory.get("phase", ()))
    if not _is_over(phase, request, seen):
        return phase
    has_real_numbers = not request.space.levels.all()
    if phase.kind != _GLOBAL:
        kind = _GLOBAL
    elif has_real_numbers and phase.turn % _CYCLE_LENGTH != 0:
        kind = _LOCAL
    else:
        kind = _RESTART
    phase = Phase(kind, request.number, phase.turn + 1)
    request.remember(phase=list(phase))
    request.memory.pop("cmaes_run", None)  # so that local search starts from today's best point
    return phase


def _is_over(phase: Phase, request: Request, seen: Observations) -> bool:
    n_free = int(request.space.is_free.sum())
    n_in_phase = int((seen.scored >= phase.since).sum())
    if phase.kind == _RESTART:
        length = max(_MIN_PHASE_RESULTS, _RESTART_PER_PARAMETER * n_free)
        return n_in_phase >= length or request.number > phase.since + _MAX_RESTART_TRIALS
    losses = seen.losses[seen.scored]
    if phase.kind == _GLOBAL:
        tolerance = _SMALL_GAIN * (np.quantile(losses, 0.75) - losses.min())
        patience = max(_MIN_PHASE_RESULTS, _STALL_PER_PARAMETER * n_free)
    else:
        tolerance = 0
        patience = _LOCAL_PATIENCE + _LOCAL_PATIENCE_PER_PARAMETER * n_free
    n_since_gain = len(losses) - int(np.argmax(losses <= losses.min() + tolerance))
    return min(n_since_gain, n_in_phase) >= patience
