"""Bayesian optimisation with any surrogate: what to learn from, what to seek, and where."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from dialin.acquisition.clusters import promising_clusters
from dialin.acquisition.functions import BY_NAME as ACQUISITIONS
from dialin.acquisition.optimizer import Score, ranked_candidates
from dialin.arrays import Floats
from dialin.core.observations import Observations
from dialin.errors import check_count, check_option, suggests_keywords
from dialin.samplers.base import Request, StepwiseSampler
from dialin.samplers.bayesian.acquisition import worth
from dialin.samplers.bayesian.surrogate_factory import Forecaster, Surrogate, Training
from dialin.samplers.feasibility import fenced
from dialin.samplers.sobol import is_opening, next_sobol
from dialin.space.picker import Pick
from dialin.surrogates.features import Features
from dialin.surrogates.threads import single_threaded
from dialin.surrogates.transfer import advisers_of
from dialin.surrogates.warp import Warp

_N_PARENTS = 10
_MAX_PENDING = 128
_N_CLUSTERED = 2000
_WORTHWHILE = 0.1  # of the warp's offset


class Move(NamedTuple):
    acquisition: str
    is_hopeful: bool


_CYCLE = (Move("ei", False), Move("ucb", True), Move("ei", False), Move("bold", True))


class Bayesian(StepwiseSampler):
    """Starts with `n_initial` Sobol points, then takes the point that an acquisition rates highest.

    `acquisition` is "ei" (expected improvement), "ucb" (confidence bound), "pi" (probability of
    improvement), "mean", or "bold" (expected improvement at twice the deviation). "auto" goes by
    turns between "ei" and the explorers "ucb" and "bold", and keeps to one while it pays.
    With several goals, it is always the hypervolume's expected improvement, or its bold form.

    `batch` says how trials that run side by side are kept apart. "auto" treats running points as
    measured, which shrinks the variance there. "bucb" does so with the confidence bound alone
    (Desautels, Krause and Burdick, 2014). "kmeans" takes the best of each cluster of good points.
    """

    takes_several_goals = True
    max_points = 192  # bounds the cost of a proposal, however long the history
    max_rounds = 10  # of the search for the acquisition's peak

    @suggests_keywords
    def __init__(self, acquisition: str = "auto", batch: str = "auto", n_initial: int = 3) -> None:
        check_count("n_initial", n_initial, least=0, required=True)
        check_option("acquisition", acquisition, ["auto", *ACQUISITIONS])
        check_option("batch strategy", batch, ["auto", "bucb", "kmeans"])
        if batch == "bucb" and acquisition not in ("auto", "ucb"):
            raise ValueError(f'batch="bucb" uses the confidence bound, not {acquisition!r}.')
        self.acquisition, self.batch = "ucb" if batch == "bucb" else acquisition, batch
        self.n_initial = n_initial

    @abstractmethod
    def surrogate(self, request: Request, training: Training, is_hopeful: bool) -> Surrogate:
        """A model of the results that also makes the pending points unattractive.

        A hopeful one expects more of regions that no trial has been near.
        """

    def choose(self, request: Request) -> Pick | None:
        if request.planned:
            return _take_planned(request)
        return self.choose_from(request, Observations.of(request.history))

    def choose_from(self, request: Request, seen: Observations) -> Pick | None:
        is_ready = request.number >= self.n_initial and len(seen.scored) >= 3
        has_contrast = len(seen.bad) or not seen.is_flat
        if is_opening(request) or not (is_ready and has_contrast and request.space.is_free.any()):
            return next_sobol(request, centre_first=True)
        with single_threaded():
            request.planned = self._plan(request, seen)
        return _take_planned(request)

    def _plan(self, request: Request, seen: Observations) -> list[Floats]:
        """Ranked candidates for the next point, or for each of the next several."""
        pending = request.pending_points()[-_MAX_PENDING:]
        n_left = request.n - len(request.proposals)
        is_clustered = self.batch == "kmeans" and len(pending) + n_left > 1
        score = self._score(request, seen, pending[:0] if is_clustered else pending)
        score = fenced(score, request, seen)
        parents = _parents(request, seen)
        finest = np.clip(1 / len(seen.scored), 1e-3, 0.02)  # a longer search refines further
        ranked, _ = ranked_candidates(score, request.picker, parents, self.max_rounds, finest)
        if not is_clustered:
            return [ranked]
        # The search's candidates crowd around one peak. Random ones show the others.
        spread = np.concatenate([ranked[:1], request.space.sample(_N_CLUSTERED, request.rng)])
        spread = spread[np.argsort(-score(spread))]
        features = Features(request.space, spread)
        clusters = promising_clusters(features(spread), features(pending), n_left, request.rng)
        return [np.concatenate([spread[rows], ranked]) for rows in clusters] or [ranked]

    def _score(self, request: Request, seen: Observations, pending: Floats) -> Score:
        numbers = seen.thinned(seen.scored, self.max_points)
        is_auto = self.acquisition == "auto"
        move = _next_move(request, seen) if is_auto else Move(self.acquisition, True)
        return worth(Forecaster(self.surrogate, request, seen, numbers, pending), *move)


def _parents(request: Request, seen: Observations) -> Floats:
    """Where the search for the acquisition's peak begins."""
    history, rng = request.history, request.rng
    leaders = seen.best(max(_N_PARENTS, len(history.front)))
    if len(leaders) > _N_PARENTS:
        leaders = rng.permutation(leaders)[: 2 * _N_PARENTS]
    if not history.setup.related:
        return seen.points[leaders]
    advised = rng.permutation(advisers_of(history).finalists)[:_N_PARENTS]
    return np.concatenate([seen.points[leaders], advised])


def _take_planned(request: Request) -> Pick | None:
    return request.picker.take(request.planned.pop(0)) or request.picker.take_any()


def _next_move(request: Request, seen: Observations) -> Move:
    last, earlier = seen.scored[-1], seen.scored[:-1]
    gain = seen.losses[earlier].min() - seen.losses[last]
    has_paid = (
        last == request.number - 1
        and gain > 0
        and gain > _WORTHWHILE * Warp.fit(seen.losses[seen.scored]).offset
    )
    turn = request.memory.get("turn")
    turn = 0 if turn is None else (turn + (not has_paid)) % len(_CYCLE)
    request.remember(turn=turn)
    return _CYCLE[turn]
