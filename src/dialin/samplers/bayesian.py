"""Bayesian optimisation with any surrogate: what to learn from, what to seek, and where."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from dialin.arrays import Floats
from dialin.models import gp
from dialin.models.acquisition import confidence_bound, log_expected_improvement
from dialin.models.features import Features
from dialin.models.observations import Observations
from dialin.models.risk import Risk
from dialin.models.search import ranked_candidates
from dialin.models.threads import single_threaded
from dialin.models.warp import Warp
from dialin.samplers.base import Request, StepwiseSampler
from dialin.samplers.sobol import next_sobol
from dialin.space.picker import Pick

Score = Callable[[Floats], Floats]

_N_PARENTS = 5
_MAX_PENDING = 128
_WIDTH = 3.0
_FENCE_SLOPE = 1e3  # steep enough to outweigh any acquisition
_N_CAREFUL, _CHANCE = 20, 0.15
_WORTHWHILE = 0.1  # of the warp's offset


class Move(NamedTuple):
    acquisition: str
    is_hopeful: bool


_CYCLE = (Move("ei", True), Move("ucb", True), Move("ei", False), Move("ucb", True))


class Surrogate(Protocol):
    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the warped loss at each point."""


@dataclass(frozen=True)
class Training:
    """`y` is the warped loss at `points`, which may be a subset of the `n_results` results."""

    features: Features
    points: Floats
    y: Floats
    pending: Floats
    n_results: int


class Bayesian(StepwiseSampler):
    """Starts with a few Sobol points, then takes the point that an acquisition rates highest.

    It keeps to one acquisition while that improves the best loss, and otherwise moves on in a
    cycle of expected improvement and a confidence bound.
    """

    n_initial = 4
    max_points = 192  # bounds the cost of a proposal, however long the history

    @abstractmethod
    def surrogate(self, request: Request, training: Training, is_hopeful: bool) -> Surrogate:
        """A model of the results that also makes the pending points unattractive.

        A hopeful one expects more of regions that no trial has been near.
        """

    def choose(self, request: Request) -> Pick | None:
        seen = Observations.of(request.history)
        is_ready = request.number >= self.n_initial and len(seen.scored) >= 3
        if not (is_ready and request.space.is_free.any()) or (seen.is_flat and not len(seen.bad)):
            return next_sobol(request, centre_first=True)
        with single_threaded():
            score = _fenced(self._score(request, seen), request, seen)
            parents = seen.points[seen.best(_N_PARENTS)]
            candidates, _ = ranked_candidates(score, request.picker, parents)
        return request.picker.take(candidates) or request.picker.take_any()

    def _score(self, request: Request, seen: Observations) -> Score:
        if seen.is_flat:
            return lambda points: request.rng.random(len(points))
        numbers = seen.thinned(seen.scored, self.max_points)
        points, warp = seen.points[numbers], Warp.fit(seen.losses[numbers])
        pending = request.pending_points()[-_MAX_PENDING:]
        features = Features(request.space, np.concatenate([points, pending]))
        training = Training(features, points, warp(seen.losses[numbers]), pending, len(seen.scored))
        move = _next_move(request, seen, warp)
        model = self.surrogate(request, training, move.is_hopeful)
        if move.acquisition == "ucb":
            return lambda points: confidence_bound(*model.predict(points), _WIDTH)
        # The best that the model believes in, not the luckiest draw.
        best = float(model.predict(np.concatenate([points, pending]))[0].min())
        return lambda points: log_expected_improvement(*model.predict(points), best)


def _next_move(request: Request, seen: Observations, warp: Warp) -> Move:
    last, earlier = seen.scored[-1], seen.scored[:-1]
    has_paid = (
        last == request.number - 1
        and seen.losses[last] < seen.losses[earlier].min() - _WORTHWHILE * warp.offset
    )
    turn = request.memory.get("turn")
    turn = 0 if turn is None else (turn + (not has_paid)) % len(_CYCLE)
    request.remember(turn=turn)
    return _CYCLE[turn]


def _fenced(score: Score, request: Request, seen: Observations) -> Score:
    if not len(seen.bad):
        return score
    risk = Risk(request.space, seen, remembered_fit(request, "risk"))
    if risk.fit:
        request.remember(risk=list(risk.fit))
    # A fence that is never crossed can never be proved wrong. If trials fail even well inside it,
    # chance is at work and may have built it, so cross it at times.
    careful = request.memory.get("careful", [])
    n_failed = int(np.isin(careful, seen.bad).sum())
    is_doubted = n_failed >= 2 + _CHANCE * len(careful) and request.rng.random() < 0.5
    is_tight = risk.is_predictable and not is_doubted
    if is_tight and risk.n_recent_failures >= 2:
        request.remember(careful=[*careful[1 - _N_CAREFUL :], request.number])
    return lambda points: score(points) - _FENCE_SLOPE * risk.excess(points, is_tight)


def remembered_fit(request: Request, name: str) -> gp.Fit | None:
    return gp.Fit(*request.memory[name]) if name in request.memory else None
