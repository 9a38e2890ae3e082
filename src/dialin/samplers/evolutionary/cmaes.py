"""CMA-ES, replayed from the log: hints say which trials made up each generation."""

import math
import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dialin.arrays import Floats
from dialin.core.observations import Observations
from dialin.errors import check_count, is_number, suggests_keywords
from dialin.samplers.base import Request, StepwiseSampler
from dialin.samplers.candidates import explore, observe, take_best
from dialin.samplers.evolutionary.cmaes_distribution import SearchDistribution
from dialin.space.labels import Labels
from dialin.space.picker import Pick
from dialin.surrogates.threads import single_threaded

_MAX_GROWTH = 8  # of the population, over all restarts
_N_DRAWS = (6, 48)  # candidates for a trial, and more if none of those may run
_STALL_GENERATIONS, _STALL_PER_PARAMETER = 5, 10  # the window in which a run must improve


class Run(NamedTuple):
    """The search from one start to the next. It begins at trial `first`, around trial `centre`."""

    first: int
    centre: int | None  # None for a random place, which `seed` gives
    seed: int
    sigma: float
    size: int
    space_checksum: int


@dataclass
class _Replay:
    """A distribution, and everything that it was built from."""

    run: Run
    distribution: SearchDistribution
    generations: list[list[int]] = field(default_factory=list)
    labels: list[Labels] = field(default_factory=list)


class CMAES(StepwiseSampler):
    """CMA-ES: an evolution strategy that learns the scales and correlations of the numbers.

    When it stalls it starts again elsewhere with twice the population (IPOP: Auger and Hansen,
    2005).

    Args:
        population_size: How many results make a generation, in whatever order they come. The
            default is 4 + 3 ln(parameters).
        sigma: The first step size, as a share of each range.
        n_initial: How many Sobol points to try first. The search starts around the best of them.
    """

    @suggests_keywords
    def __init__(
        self, population_size: int | None = None, sigma: float = 0.25, n_initial: int = 10
    ) -> None:
        check_count("population_size", population_size, least=4)
        check_count("n_initial", n_initial, least=0, required=True)
        if not (is_number(sigma) and 0 < sigma <= 1):
            raise ValueError(f"sigma is a share of each range, above 0 and up to 1, not {sigma!r}.")
        self.population_size, self.sigma, self.n_initial = population_size, float(sigma), n_initial

    def choose(self, request: Request) -> Pick | None:
        seen = observe(request)
        is_ready = request.number >= self.n_initial and len(seen.scored)
        if not (is_ready and request.space.is_free.any()):
            return explore(request, seen)
        with single_threaded():
            distribution = self._distribution(request, seen)
        return take_best(request, seen, (distribution.sample(n, request.rng) for n in _N_DRAWS))

    def _distribution(self, request: Request, seen: Observations) -> SearchDistribution:
        n_free = int(request.space.is_free.sum())
        first_size = int(self.population_size or 4 + 3 * math.log(n_free))  # the usual default
        checksum = zlib.crc32(repr(request.space.describe()).encode())
        run = Run(*request.memory["cmaes_run"]) if "cmaes_run" in request.memory else None
        if run is None or run.space_checksum != checksum:
            centre = int(seen.scored[seen.losses[seen.scored].argmin()])
            return _start(request, centre, self.sigma, first_size, checksum)
        ranked = _next_generation(request, seen, run)
        if ranked and (_replayed(request, run).has_ended or _has_stalled(seen, run, n_free)):
            size = min(2 * run.size, _MAX_GROWTH * first_size)
            return _start(request, None, self.sigma, size, checksum)
        if ranked:
            n_read = len(request.history.ended)
            request.remember(cmaes_generation=[request.number, ranked], cmaes_read=n_read)
        return _replayed(request, run)


def _start(
    request: Request, centre: int | None, sigma: float, size: int, checksum: int
) -> SearchDistribution:
    run = Run(request.number, centre, int(request.rng.integers(2**31)), sigma, size, checksum)
    request.remember(cmaes_run=list(run), cmaes_read=len(request.history.ended))
    return _replayed(request, run)


def _next_generation(request: Request, seen: Observations, run: Run) -> list[int]:
    """Trial numbers, best first and failures last, or none if too few have ended."""
    ended = request.history.ended[request.memory["cmaes_read"] :]
    if len(ended) < run.size:
        return []
    fresh = np.unique(ended)
    fresh = fresh[fresh >= run.first]
    scored, bad = np.intersect1d(fresh, seen.scored), np.intersect1d(fresh, seen.bad)
    ranked = [*scored[seen.losses[scored].argsort(kind="stable")].tolist(), *bad.tolist()]
    if len(ranked) < run.size:
        return []
    # Of a large batch, the two ends say most about where to go and where not to.
    n_parents = run.size // 2
    return ranked[:n_parents] + ranked[n_parents - run.size :]


def _has_stalled(seen: Observations, run: Run, n_free: int) -> bool:
    """Whether neither the best nor the median loss of the run has improved of late."""
    losses = seen.losses[seen.scored[seen.scored >= run.first]]
    window = _STALL_GENERATIONS * run.size + _STALL_PER_PARAMETER * n_free
    if len(losses) < 2 * window:
        return False
    earlier, recent = losses[-2 * window : -window], losses[-window:]
    return bool(recent.min() >= earlier.min() and np.median(recent) >= np.median(earlier))


def _replayed(request: Request, run: Run) -> SearchDistribution:
    history = request.history
    saved = [h["cmaes_generation"] for h in history.hints.values() if "cmaes_generation" in h]
    if (latest := request.memory.get("cmaes_generation")) and latest not in saved[-1:]:
        saved.append(latest)  # made during this request
    generations = [ranked for number, ranked in saved if number > run.first]
    # Taken out, since an interrupt must not leave half an update behind.
    replay: _Replay | None = history.cache.pop("cmaes", None)
    if not (
        replay
        and replay.run == run
        and replay.generations == generations[: len(replay.generations)]
        and replay.labels == history.labels[: len(replay.labels)]
    ):
        replay = _Replay(
            run, SearchDistribution(request.space, _centre(request, run), run.sigma, run.size)
        )
    for ranked in generations[len(replay.generations) :]:
        replay.distribution.tell(history.points[ranked])
    replay.generations = generations
    replay.labels += history.labels[len(replay.labels) :]
    history.cache["cmaes"] = replay
    return replay.distribution


def _centre(request: Request, run: Run) -> Floats:
    if run.centre is not None:
        return np.asarray(request.history.points[run.centre])
    anywhere = np.random.default_rng(run.seed).random(request.space.n_columns)
    return np.where(request.space.is_ordered, anywhere, np.nan)  # no choice is favoured
