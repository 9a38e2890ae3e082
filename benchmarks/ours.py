"""Dialin's samplers, as `search(space, loss, n_trials, seed)`."""

from functools import partial
from typing import Any

import dialin
from benchmarks.task import Loss, Param


def _dimension(p: Param) -> Any:
    dimension: Any
    if p.kind == "choice":
        dimension = list(p.choices)
    elif p.kind == "int":
        dimension = dialin.Int(int(p.low), int(p.high), log=p.log)
    else:
        dimension = dialin.Float(p.low, p.high, log=p.log)
    return dialin.When({p.parent: list(p.parent_values)}, dimension) if p.parent else dimension


def minimize(sampler: Any, space: list[Param], loss: Loss, n_trials: int, seed: int) -> None:
    """Bind a sampler's name, or a sampler object, to make an optimiser."""
    dimensions = {p.name: _dimension(p) for p in space}
    dialin.minimize(loss, dimensions, n_trials=n_trials, seed=seed, sampler=sampler, progress=False)


default = partial(minimize, "auto")
gp = partial(minimize, "gp")
grid = partial(minimize, "grid")
random = partial(minimize, "random")
sobol = partial(minimize, "sobol")
