"""Dialin's samplers, as `search(space, loss, n_trials, seed)`."""

from functools import partial
from typing import Any

import dialin
from benchmarks.peers import scale_numbers
from benchmarks.task import ROUND, Loss, Param, Params, Search


def _dimension(p: Param, defaults: Params) -> Any:
    given = {"default": defaults[p.name]} if p.name in defaults else {}
    dimension: Any
    if p.kind == "choice":
        dimension = dialin.Choice(list(p.choices), **given)
    elif p.kind == "int":
        dimension = dialin.Int(int(p.low), int(p.high), log=p.log, **given)
    else:
        dimension = dialin.Float(p.low, p.high, log=p.log, **given)
    return dialin.When({p.parent: list(p.parent_values)}, dimension) if p.parent else dimension


def space_of(space: list[Param], defaults: Params | None = None) -> dict[str, Any]:
    return {p.name: _dimension(p, defaults or {}) for p in space}


def minimize(
    sampler: Any, space: list[Param], loss: Loss, n_trials: int, seed: int, **options: Any
) -> None:
    """Bind a sampler's name, or a sampler object, to make an optimiser."""
    dimensions = space_of(space)
    dialin.minimize(
        loss, dimensions, n_trials=n_trials, seed=seed, sampler=sampler, progress=False, **options
    )


def tuner(space: list[Param], loss: Loss, n_trials: int, seed: int) -> None:
    """`Tuner`, on the script that Mango gets."""
    from scipy.stats import uniform

    dialin.Tuner(
        {p.name: list(p.choices) or uniform(0, 1) for p in space},
        lambda batch: [loss(scale_numbers(space, x)) for x in batch],
        {"num_iteration": n_trials - 2, "log_progress": False, "seed": seed},
    ).minimize()


def default_in_fives(space: list[Param], loss: Loss, n_trials: int, seed: int) -> None:
    """As in a laboratory: five experiments are planned, and then all their results come in."""
    study = dialin.Study(space_of(space), seed=seed)
    for done in range(0, n_trials, ROUND):
        for trial in study.ask_batch(min(ROUND, n_trials - done)):
            study.tell(trial, loss(trial.params))


default = partial(minimize, "auto")


def __getattr__(name: str) -> Search:
    """Each sampler under its own name, such as `tpe`."""
    if name not in dialin.samplers.BY_NAME:
        raise AttributeError("no peer or sampler has this name")
    return partial(minimize, name)


bucb_in_eights = partial(minimize, dialin.samplers.GP(batch="bucb"), batch_size=8)
kmeans_in_eights = partial(minimize, dialin.samplers.GP(batch="kmeans"), batch_size=8)
default_in_eights = partial(minimize, "auto", batch_size=8)
