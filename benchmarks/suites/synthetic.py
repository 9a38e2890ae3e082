"""The `smooth` and `wide` suites: test functions with optima off the centre and the corners."""

from collections.abc import Callable, Sequence

import numpy as np

from benchmarks.suites import functions
from benchmarks.task import Param, Params, Task

Function = Callable[[np.ndarray], float]


def best_point(dimensions: int) -> np.ndarray:
    """Where shifted optima lie in the unit cube: 0.1 to 0.35 from the centre on every axis."""
    random = np.random.RandomState(dimensions)
    return 0.5 + random.choice([-1, 1], dimensions) * random.uniform(0.1, 0.35, dimensions)


def boxed(function: Function, bounds: Sequence[Sequence[float]], optimum: float = 0.0) -> Task:
    space = [Param(f"x{i}", "float", low, high) for i, (low, high) in enumerate(bounds)]
    return Task(space, lambda params: function(np.array([params[p.name] for p in space])), optimum)


def shifted(function: Function, dimensions: int, width: float) -> Task:
    """A box placed so that the origin falls on `best_point`."""
    lows = (-width * best_point(dimensions)).tolist()
    return boxed(function, [(low, low + width) for low in lows])


def mixed(floats: int, ints: int, choices: int) -> Task:
    """A bowl in which a wrong choice costs, and also moves the optimum of one float."""
    labels = ("a", "b", "c", "d")
    numbers = [Param(f"x{i}", "float", 0, 20) for i in range(floats)]
    numbers += [Param(f"n{i}", "int", 0, 20) for i in range(ints)]
    best = 20 * best_point(floats + ints)
    best[floats:] = best[floats:].round()
    random = np.random.RandomState(choices)
    rankings = {f"c{i}": random.permutation(labels).tolist() for i in range(choices)}

    def loss(params: Params) -> float:
        ranks = [ranking.index(params[name]) for name, ranking in rankings.items()]
        offsets = np.array([params[p.name] for p in numbers]) - best
        offsets[:choices] -= ranks
        return functions.sphere(offsets / 20) + 0.05 * sum(ranks)

    space = numbers + [Param(name, "choice", choices=labels) for name in rankings]
    return Task(space, loss, optimum=0.0)


def _levy_of_every_tenth(x: np.ndarray) -> float:
    return functions.levy(x[3::10])


SMOOTH = {
    "smooth/branin2": boxed(functions.branin, [(-5, 10), (0, 15)], functions.BRANIN_MINIMUM),
    "smooth/rosenbrock4": shifted(functions.rosenbrock, 4, width=4),
    "smooth/ackley5": shifted(functions.ackley, 5, width=30),
    "smooth/hartmann6": boxed(functions.hartmann6, [(0, 1)] * 6, functions.HARTMANN6_MINIMUM),
    "smooth/ellipsoid8": shifted(functions.rotated_ellipsoid, 8, width=2),
    "smooth/mixed9": mixed(floats=3, ints=3, choices=3),
    "smooth/levy10": shifted(functions.levy, 10, width=20),
    "smooth/sphere20": shifted(functions.sphere, 20, width=2),
}

WIDE = {
    "wide/sphere100": shifted(functions.sphere, 100, width=2),
    "wide/levy10_of_100": shifted(_levy_of_every_tenth, 100, width=20),
    "wide/mixed100": mixed(floats=40, ints=30, choices=30),
}
