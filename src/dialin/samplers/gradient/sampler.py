"""Descents along the objective's own gradient: where they start, and what they can search."""

from dataclasses import replace

import numpy as np

from dialin.acquisition.optimizer import Acquisition
from dialin.arrays import Floats
from dialin.core.observations import Observations
from dialin.errors import SpaceError
from dialin.samplers.base import Request, StepwiseSampler
from dialin.samplers.feasibility import penalise_infeasible
from dialin.samplers.gradient import slopes
from dialin.samplers.gradient.descent import Descent
from dialin.samplers.sobol import next_sobol
from dialin.space.dimensions import Interval
from dialin.space.distributions import Quantiles
from dialin.space.picker import Pick
from dialin.space.space import Space
from dialin.surrogates.threads import single_threaded

_N_STARTS = 256  # candidates for the start of a descent
_JITTER = 1e-3  # of each range: enough to make a tried point a new one
_OTHERS = 'or use sampler="gp" or "cmaes", which need no gradient'


class Gradient(StepwiseSampler):
    """Follows the slopes that the objective returns in `dialin.WithGradient(value, slopes)`.

    It descends from the centre of the space, or from the best enqueued point, and starts again
    elsewhere whenever it has converged. Every parameter must be continuous or constant.
    """

    def __init__(self) -> None:
        self._unchecked: set[int] = set()  # decides when to raise, and never what to propose

    def check(self, space: Space) -> None:
        if len(space.alternatives) > 1 or space.is_conditional:
            raise SpaceError(
                "The gradient sampler cannot search alternative spaces or conditional parameters:"
                f" no slope leads from one branch to another. Run a study for each, {_OTHERS}."
            )
        for parameter in slopes.searched(space):
            if not isinstance(parameter.dimension, Interval | Quantiles):
                raise SpaceError(
                    f"Parameter {parameter.name!r}: the gradient sampler needs one continuous"
                    f" number to follow a slope, and {parameter.dimension.text} is not that. Make"
                    f" it a dialin.Float without a step or a constant, {_OTHERS}."
                )

    def choose(self, request: Request) -> Pick | None:
        if not request.space.is_free.any():
            return request.picker.take_any()
        self._check_results(request)
        with single_threaded():
            feasibility, base = _feasibility(request), _best_of_descent(request)
            if base is not None:
                descent = Descent(request, base, feasibility)
                if pick := descent.take_step():
                    return pick
                # Short steps leave no room side by side. The running ones carry the descent on.
                if not descent.has_running_step:
                    request.remember(descent=request.number)
            request.remember(origin=None)
            return _beside_best(request) or _restart(request, feasibility)

    def _check_results(self, request: Request) -> None:
        """Raise for a mistake in the objective, but once only, so that a mended one can go on."""
        history = request.history
        ended = self._unchecked.intersection(history.ended[-len(self._unchecked) :])
        if history.ended and history.ended[-1] in history.asked:
            ended.add(history.ended[-1])  # another process may have asked for it
        self._unchecked -= ended
        for number in sorted(ended):
            slopes.check_gradient(request.space, history, number)
        self._unchecked.add(request.number)


def _beside_best(request: Request) -> Pick | None:
    """A first start next to the best of the results that came without slopes."""
    history, space = request.history, request.space
    if history.best is None or "descent" in request.memory or "beside" in request.memory:
        return None
    request.remember(beside=history.best.number)
    nudges = request.rng.normal(0, _JITTER, (_N_STARTS, space.n_columns))
    return request.picker.take(
        space.snap((history.points[history.best.number] + nudges).clip(0, 1))
    )


def _restart(request: Request, feasibility: Acquisition) -> Pick | None:
    if feasibility is _all_feasible:
        return next_sobol(request, centre_first=True)
    starts = request.space.sample(_N_STARTS, request.rng)
    safest_first = starts[np.argsort(-feasibility(starts), kind="stable")]
    return request.picker.take(safest_first) or request.picker.take_any()


def _feasibility(request: Request) -> Acquisition:
    """Zero where trials are likely to succeed, and negative elsewhere."""
    history = request.history
    is_bad = history.inside & slopes.is_bad(history)
    is_good = history.inside & ~is_bad & np.isfinite(history.losses[:, 0])
    if not (is_bad.any() and is_good.any()):
        return _all_feasible
    # `Observations.of` alone would take the leap to an exact minimum for a change of scale.
    scored, bad = np.flatnonzero(is_good), np.flatnonzero(is_bad)
    return penalise_infeasible(
        _all_feasible, request, replace(Observations.of(history), scored=scored, bad=bad)
    )


def _all_feasible(points: Floats) -> Floats:
    return np.zeros(len(points))


def _best_of_descent(request: Request) -> int | None:
    space, history, first = request.space, request.history, request.memory.get("descent", 0)
    ranked = first + np.argsort(history.losses[first:, 0], kind="stable")
    return next((n for n in ranked.tolist() if slopes.has_slopes(space, history, n)), None)
