"""NSGA-II (Deb et al., 2002) in its steady-state form, so that no trial waits for a generation."""

import numpy as np

from dialin.arrays import Floats, Ints
from dialin.errors import check_count, suggests_keywords
from dialin.models.observations import Observations
from dialin.models.pareto import fittest_first
from dialin.samplers.base import Request, StepwiseSampler
from dialin.samplers.candidates import take_best
from dialin.samplers.sobol import next_sobol
from dialin.space.moves import Mutations
from dialin.space.picker import Pick
from dialin.space.space import Space

_SIZE_PER_GOAL = 20
_BLEND_CHANCE, _OVERSHOOT = 0.5, 0.5
_MUTATION_CHANCE = 0.5


class NSGA2(StepwiseSampler):
    """A genetic algorithm: each trial is a child of two of the `population_size` fittest so far.

    With several goals, the fittest are those on the best Pareto fronts and the least crowded there.
    The default size is 20 for each goal. The first population is Sobol points.
    """

    takes_several_goals = True

    @suggests_keywords
    def __init__(self, population_size: int | None = None) -> None:
        check_count("population_size", population_size, least=2)
        self.population_size = population_size

    def choose(self, request: Request) -> Pick | None:
        size = self.population_size or _SIZE_PER_GOAL * len(request.history.goals)
        seen = Observations.of(request.history)
        if request.number < size or len(seen.scored) < 2 or not request.space.is_free.any():
            return next_sobol(request, centre_first=True)
        parents = seen.points[_population(request, seen, size)]
        batches = (children(request.space, parents, n, request.rng) for n in (8, 128))
        return take_best(request, seen, batches)


def _population(request: Request, seen: Observations, size: int) -> Ints:
    """Trial numbers, fittest first. Survivors are saved at times, to keep the sort short."""
    history = request.history
    is_scored = np.zeros(len(history.trials), dtype=bool)
    is_scored[seen.scored] = True
    survivors, n_sorted = request.memory.get("nsga2", ([], 0))
    if len(survivors) != size or not is_scored[survivors].all():
        survivors, n_sorted = [], 0
    # An old trial can become the best by being amended.
    pool = np.unique([*survivors, *history.ended[n_sorted:], *seen.best(1)])[::-1]
    pool = pool[is_scored[pool]]  # the latest win ties, so the population drifts over a plateau
    population: Ints = pool[fittest_first(history.losses[pool])[:size]]
    if len(pool) >= 2 * size:
        request.remember(nsga2=[population.tolist(), len(history.ended)])
    return population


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
