"""NSGA-II (Deb et al., 2002) in its steady-state form, so that no trial waits for a generation."""

import zlib

import numpy as np

from dialin.arrays import Floats, Ints
from dialin.core.history import History
from dialin.core.observations import Observations
from dialin.errors import check_count, suggests_keywords
from dialin.samplers.base import Request, StepwiseSampler
from dialin.samplers.candidates import N_SPARE, explore, observe, take_best
from dialin.samplers.evolutionary.sorting import fittest_first
from dialin.space.mutation import Mutations
from dialin.space.picker import Pick
from dialin.space.space import Space

_SIZE_PER_GOAL = 20
_N_CHILDREN = 8  # candidates for a trial
_BLEND_CHANCE = 0.5  # for each number, of blend crossover (BLX-alpha) in place of uniform crossover
_OVERSHOOT = 0.5  # its alpha: how far beyond its parents a child may lie, as a share of their gap
_MUTATION_CHANCE = 0.5  # for each child


class NSGA2(StepwiseSampler):
    """NSGA-II: a genetic algorithm for several goals and hundreds of trials.

    Each trial is a child of two of the fittest so far: those on the best Pareto fronts, and the
    least crowded there. Trials within the limits beat all others, and of two that break them the
    nearer one wins.

    Args:
        population_size: How many of the fittest trials may be parents. The default is 20 for each
            goal. The first population is Sobol points.
    """

    takes_several_goals = True

    @suggests_keywords
    def __init__(self, population_size: int | None = None) -> None:
        check_count("population_size", population_size, least=2)
        self.population_size = population_size

    def choose(self, request: Request) -> Pick | None:
        size = self.population_size or _SIZE_PER_GOAL * len(request.history.goals)
        seen = observe(request)
        if request.number < size or len(seen.scored) < 2 or not request.space.is_free.any():
            return explore(request, seen)
        parents = seen.points[_population(request, seen, size)]
        batches = (children(request.space, parents, n, request.rng) for n in (_N_CHILDREN, N_SPARE))
        return take_best(request, seen, batches)


def _population(request: Request, seen: Observations, size: int) -> Ints:
    """Trial numbers, fittest first. The latest win ties, so the search drifts over a plateau."""
    history = request.history
    if len(history.goals) == 1:
        latest_first = seen.scored[::-1]
        return latest_first[seen.losses[latest_first].argsort(kind="stable")[:size]]
    # Survivors are saved at times, so that only they and the newer trials need sorting.
    ended = np.array(history.ended)
    survivors, n_sorted, checksum = request.memory.get("nsga2", ([], 0, None))
    if checksum != _checksum(history, ended[:n_sorted]) or len(survivors) != size:
        survivors, n_sorted = [], 0
    pool = np.intersect1d([*survivors, *ended[n_sorted:]], seen.scored)[::-1]
    population = _by_constrained_domination(history, pool if len(pool) else seen.scored)[:size]
    if len(pool) >= 2 * size:
        request.remember(nsga2=[population.tolist(), len(ended), _checksum(history, ended)])
    return population


def _checksum(history: History, numbers: Ints) -> int:
    """It changes when one of these results is amended, or the limits or the space judge it anew."""
    results = np.column_stack([history.losses, history.excess, history.inside])[numbers]
    return zlib.crc32(results.tobytes())


def _by_constrained_domination(history: History, numbers: Ints) -> Ints:
    """Those within the limits by front and crowding, then the others by how far they miss."""
    fittest = numbers[history.excess[numbers] == 0]
    others = numbers[history.excess[numbers] != 0]
    return np.concatenate(
        [
            fittest[fittest_first(history.losses[fittest])],
            others[history.excess[others].argsort(kind="stable")],
        ]
    )


def children(space: Space, parents: Floats, n: int, rng: np.random.Generator) -> Floats:
    """`n` points bred from `parents`, which are listed fittest first."""
    first, second = parents[rng.integers(len(parents), size=(2, 2, n)).min(axis=0)]  # tournaments
    side, blend, fresh = rng.random((3, n, space.n_columns))
    # A parameter that only one parent has comes from that one.
    genes = np.where(np.isnan(second) | ((side < 0.5) & ~np.isnan(first)), first, second)
    blended = first + (second - first) * (fresh * (1 + 2 * _OVERSHOOT) - _OVERSHOOT)
    np.putmask(genes, space.is_ordered & (blend < _BLEND_CHANCE) & ~np.isnan(blended), blended)
    np.putmask(genes, np.isnan(genes), fresh)
    crossed = space.snap(genes.clip(0, 1))
    # `Mutations` gives each parent three changes in a row, of different kinds: keep one.
    mutated = Mutations(space, 3 * n, rng).apply(crossed, 3 * n)
    mutated = mutated[3 * np.arange(n) + rng.integers(3, size=n)]
    return np.where(rng.random((n, 1)) < _MUTATION_CHANCE, mutated, crossed)
