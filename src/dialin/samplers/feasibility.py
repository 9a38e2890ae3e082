"""Keeping a search away from where trials fail."""

import numpy as np

from dialin.acquisition.optimizer import Acquisition
from dialin.core.observations import RECENT, Observations
from dialin.samplers.base import Request
from dialin.surrogates.feasibility import MAX_POINTS, FeasibilityModel
from dialin.surrogates.gp_fitting import SavedFit

_FIT_HINT = "risk"  # as stored in files: the feasibility model's hyperparameters
_STRICT_HINT = "careful"  # the latest trials chosen under the strict threshold, amid failures
_PENALTY = 1e3  # for each unit of violation: steep enough to outweigh any acquisition
_N_STRICT_KEPT = 20
_AMID_FAILURES = 2  # recent ones
# Failures look random once this many, plus this share, of the strictly chosen trials have failed.
_RANDOM_COUNT, _RANDOM_SHARE = 2, 0.15
_RELAX_PROBABILITY = 0.5


def penalise_infeasible(
    acquisition: Acquisition, request: Request, seen: Observations
) -> Acquisition:
    """`acquisition`, far lower where trials are likely to fail."""
    if not len(seen.bad):
        return acquisition
    model = _feasibility_model(request, seen)
    # A region that is never tried can never be proved feasible. If trials fail even under the
    # strict threshold, chance may have misled the model, so relax it at times. A surrogate's
    # uncertainty then leads there; samplers without one need the further push in `candidates`.
    strict = request.memory.get(_STRICT_HINT, [])
    n_failed = int(np.isin(strict, seen.bad).sum())
    looks_random = n_failed >= _RANDOM_COUNT + _RANDOM_SHARE * len(strict)
    is_relaxed = looks_random and request.rng.random() < _RELAX_PROBABILITY
    is_strict = model.is_predictable and not is_relaxed
    if is_strict and seen.n_recent_failures >= _AMID_FAILURES:
        request.remember(**{_STRICT_HINT: [*strict[1 - _N_STRICT_KEPT :], request.number]})
    return lambda points: acquisition(points) - _PENALTY * model.violation(points, is_strict)


def saved_fit(request: Request, hint: str) -> SavedFit | None:
    return SavedFit(*request.memory[hint]) if hint in request.memory else None


def _feasibility_model(request: Request, seen: Observations) -> FeasibilityModel:
    earlier = saved_fit(request, _FIT_HINT)
    has_just_failed = seen.bad[-1] > seen.scored[-1]
    is_early_failure = has_just_failed and len(seen.bad) <= RECENT
    if earlier and earlier.updated_at < seen.n_results and is_early_failure:
        earlier = None  # each of the first few failures can change the whole picture
    successes, failures = seen.thinned_outcomes(MAX_POINTS)
    model = FeasibilityModel(
        request.space, successes, failures, seen.n_recent_failures, seen.n_results, earlier
    )
    if model.fit is not earlier:
        request.remember(**{_FIT_HINT: list(model.fit)})
    return model
