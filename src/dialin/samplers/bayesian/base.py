"""Bayesian optimisation with any surrogate: fit it, build the acquisition, and maximise that."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from dialin.acquisition.clusters import promising_clusters
from dialin.acquisition.functions import BY_NAME as ACQUISITIONS
from dialin.acquisition.optimizer import Acquisition, ranked_candidates
from dialin.arrays import Floats
from dialin.core.observations import Observations
from dialin.errors import check_count, check_option, suggests_keywords
from dialin.samplers.base import Request, StepwiseSampler
from dialin.samplers.bayesian.acquisition import build_acquisition
from dialin.samplers.bayesian.surrogate_factory import Surrogate, SurrogateFactory, TrainingData
from dialin.samplers.feasibility import penalise_infeasible
from dialin.samplers.sobol import has_portfolio_points, next_sobol
from dialin.samplers.transfer import source_models_of
from dialin.space.picker import Pick
from dialin.surrogates.features import Features
from dialin.surrogates.threads import single_threaded
from dialin.surrogates.warp import Warp

_MIN_RESULTS = 3  # before a surrogate is fitted
_N_PARENTS = 10  # best trials, from which the acquisition's optimiser starts
_MAX_PENDING = 128  # the latest running trials, which bounds the cost of a proposal
_N_CLUSTERED = 2000  # random candidates for k-means
_FINEST_STEPS = (1e-3, 0.02)  # of a range: the optimiser's least step is 1 / results, within these
_MIN_IMPROVEMENT = 0.1  # of the warp's offset: what keeps the schedule on one acquisition
_N_NEAR = 5  # of the first trials, those that the initial design keeps near its centre
_EXPLORES_AFTER = 10  # trials
_STALL_RESULTS = 6  # in a row that gained less than `_STALL_GAIN`
_STALL_GAIN = 0.05  # of the distance from the best loss to the median


class Strategy(NamedTuple):
    """An acquisition's name, and whether the surrogate's prior mean is optimistic."""

    acquisition: str
    is_optimistic: bool


_EXPLOIT, _EXPLORE = Strategy("ei", is_optimistic=False), Strategy("ucb", is_optimistic=True)


class Bayesian(StepwiseSampler):
    """Starts with Sobol points, then takes the point that an acquisition function rates highest.

    A subclass gives the surrogate. `GP` describes the arguments.
    """

    takes_several_goals = True
    max_points = 192  # bounds the cost of a proposal, however long the history
    has_location_prior = False  # it would outweigh the level acquisition of trees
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
    def surrogate(self, request: Request, training: TrainingData, is_optimistic: bool) -> Surrogate:
        """A model of the results that also makes the pending points unattractive.

        An optimistic one expects more of regions that no trial has been near.
        """

    def choose(self, request: Request) -> Pick | None:
        if request.planned:
            return _take_planned(request)
        return self.choose_from(request, Observations.of(request.history))

    def choose_from(self, request: Request, seen: Observations) -> Pick | None:
        is_ready = request.number >= self.n_initial and len(seen.scored) >= _MIN_RESULTS
        has_signal = len(seen.bad) or not seen.is_flat
        if has_portfolio_points(request) or not (
            is_ready and has_signal and request.space.is_free.any()
        ):
            is_near = self.has_location_prior and request.number < _N_NEAR
            return next_sobol(request, centre_first=True, is_near=is_near)
        with single_threaded():
            request.planned = self._plan(request, seen)
        return _take_planned(request)

    def _plan(self, request: Request, seen: Observations) -> list[Floats]:
        """Ranked candidates for the next point, or for each of the next several."""
        pending = request.pending_points()[-_MAX_PENDING:]
        n_left = request.n - len(request.proposals)
        is_clustered = self.batch == "kmeans" and len(pending) + n_left > 1
        acquisition = self.acquisition_function(
            request, seen, pending[:0] if is_clustered else pending
        )
        acquisition = penalise_infeasible(acquisition, request, seen)
        parents = _parents(request, seen)
        finest = np.clip(1 / len(seen.scored), *_FINEST_STEPS)
        ranked, _ = ranked_candidates(acquisition, request.picker, parents, self.max_rounds, finest)
        if not is_clustered:
            return [ranked]
        # The search's candidates crowd around one peak. Random ones show the others.
        spread = np.concatenate([ranked[:1], request.space.sample(_N_CLUSTERED, request.rng)])
        spread = spread[np.argsort(-acquisition(spread))]
        features = Features(request.space, spread)
        clusters = promising_clusters(features(spread), features(pending), n_left, request.rng)
        return [np.concatenate([spread[rows], ranked]) for rows in clusters] or [ranked]

    def acquisition_function(
        self, request: Request, seen: Observations, pending: Floats
    ) -> Acquisition:
        """Fits the surrogates. To avoid failures too, pass it to `penalise_infeasible`."""
        numbers = seen.thinned(seen.scored, self.max_points)
        if self.acquisition == "auto":
            strategy = _next_strategy(request, seen)
        else:
            strategy = Strategy(self.acquisition, is_optimistic=True)
        factory = SurrogateFactory(self.surrogate, request, seen, numbers, pending)
        # A Pareto front ends on the bounds, and after a stall the optimum may lie there too.
        is_wide = len(request.history.goals) > 1 or (
            strategy == _EXPLORE and _has_stalled(seen.losses[seen.scored])
        )
        return build_acquisition(factory, *strategy, self.has_location_prior and not is_wide)


def _parents(request: Request, seen: Observations) -> Floats:
    """Where the search for the acquisition's peak begins."""
    history, rng = request.history, request.rng
    best = seen.best(max(_N_PARENTS, len(history.front)))
    if len(best) > _N_PARENTS:
        best = rng.permutation(best)[: 2 * _N_PARENTS]
    if not history.setup.related:
        return seen.points[best]
    transferred = rng.permutation(source_models_of(history).best_points)[:_N_PARENTS]
    return np.concatenate([seen.points[best], transferred])


def _take_planned(request: Request) -> Pick | None:
    return request.picker.take(request.planned.pop(0)) or request.picker.take_any()


def _next_strategy(request: Request, seen: Observations) -> Strategy:
    """Exploitation and exploration by turns, but the last one again if its trial improved."""
    if request.number < _EXPLORES_AFTER and len(request.history.goals) == 1:
        return _EXPLOIT
    last, earlier = seen.scored[-1], seen.scored[:-1]
    gain = seen.losses[earlier].min() - seen.losses[last]
    has_improved = (
        last == request.number - 1
        and gain > 0
        and gain > _MIN_IMPROVEMENT * Warp.fit(seen.losses[seen.scored]).offset
    )
    turn = request.memory.get("turn", 0)
    turn = (turn if has_improved else turn + 1) % 2
    request.remember(turn=turn)
    return _EXPLORE if turn else _EXPLOIT


def _has_stalled(losses: Floats) -> bool:
    tolerance = _STALL_GAIN * (np.median(losses) - losses.min())
    return bool((losses[:-_STALL_RESULTS] <= losses.min() + tolerance).any())
