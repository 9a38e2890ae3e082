"""Keeping a search away from where trials fail."""

import numpy as np

from dialin.acquisition.optimizer import Score
from dialin.core.observations import Observations
from dialin.samplers.base import Request
from dialin.surrogates import gp
from dialin.surrogates.feasibility import Risk

_FENCE_SLOPE = 1e3  # steep enough to outweigh any acquisition
_N_CAREFUL, _CHANCE = 20, 0.15


def fenced(score: Score, request: Request, seen: Observations) -> Score:
    """`score`, far lower where trials are likely to fail."""
    if not len(seen.bad):
        return score
    risk = Risk(request.space, seen, remembered_fit(request, "risk"))
    if risk.fit:
        request.remember(risk=list(risk.fit))
    # A fence that is never crossed can never be proved wrong. If trials fail even well inside it,
    # chance is at work and may have built it, so cross it at times. A model's own doubt
    # takes it across; samplers without one need the further push in `candidates`.
    careful = request.memory.get("careful", [])
    n_failed = int(np.isin(careful, seen.bad).sum())
    is_doubted = n_failed >= 2 + _CHANCE * len(careful) and request.rng.random() < 0.5
    is_tight = risk.is_predictable and not is_doubted
    if is_tight and risk.n_recent_failures >= 2:
        request.remember(careful=[*careful[1 - _N_CAREFUL :], request.number])
    return lambda points: score(points) - _FENCE_SLOPE * risk.excess(points, is_tight)


def remembered_fit(request: Request, name: str) -> gp.Fit | None:
    return gp.Fit(*request.memory[name]) if name in request.memory else None
