"""A whole search in one call."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict, Unpack

from dialin.core.goals import read_goals
from dialin.engine.schedule import Schedule
from dialin.errors import check_keywords
from dialin.executors.job import Objective
from dialin.pruners import Pruner
from dialin.samplers import Sampler
from dialin.space.space import Constraint, SpaceSpec
from dialin.study import Callback, Earlier, Study


class StudyOptions(TypedDict, total=False):
    """The keywords of `Study`."""

    direction: str | Mapping[str, str]
    sampler: str | Sampler
    seed: int | None
    storage: str | os.PathLike[str] | None
    name: str | None
    constraint: Constraint | None
    limits: Mapping[str, tuple[float | None, float | None]] | None
    allow_repeats: bool | None
    warm_start: Earlier | Iterable[Earlier]


class SearchOptions(StudyOptions, total=False):
    """Those, `metric` and the keywords of `Study.optimize`, for editors and type checkers."""

    metric: str | None
    more_trials: int | None
    timeout: float | None
    target: float | None
    patience: int | None
    min_gain: float | None
    callbacks: Iterable[Callback]
    retry_failed: bool | None
    n_jobs: int | None
    executor: object
    devices: Sequence[int | str] | None
    batch_size: int | None
    schedule: Schedule | None
    trial_timeout: float | None
    pruner: str | Pruner | None
    progress: bool


def minimize(
    objective: Objective,
    space: SpaceSpec,
    n_trials: int | None = None,
    **options: Unpack[SearchOptions],
) -> Study:
    """Search `space` for the params that make `objective(params)` least, and return the study.

    Example:
        space = {"lr": dialin.Float(1e-5, 1, log=True), "depth": range(1, 10)}
        study = dialin.minimize(validation_loss, space, n_trials=50)
        print(study.best_params)

    Args:
        objective: Gets a dict of params, and returns a number or a dict of metrics.
        space: The search space: a dict with the range or the choices of each parameter.
        n_trials: The study's total. It is 100 unless another stop rule is given.
        **options: The keywords of `Study` and of `Study.optimize`, and `metric`, which names the
            entry to optimise when the objective returns a dict.
    """
    return _search("minimize", objective, space, n_trials, dict(options))


def maximize(
    objective: Objective,
    space: SpaceSpec,
    n_trials: int | None = None,
    **options: Unpack[SearchOptions],
) -> Study:
    """Search `space` for the params that make `objective(params)` greatest, and return the study.

    Args:
        objective: Gets a dict of params, and returns a number or a dict of metrics.
        space: The search space: a dict with the range or the choices of each parameter.
        n_trials: The study's total. It is 100 unless another stop rule is given.
        **options: As for `minimize`.
    """
    return _search("maximize", objective, space, n_trials, dict(options))


def _search(
    way: str, objective: Objective, space: SpaceSpec, n_trials: int | None, options: dict[str, Any]
) -> Study:
    check_keywords(way, options, ["objective", "space", "n_trials", *SearchOptions.__annotations__])
    if callable(space) and not callable(objective):
        raise TypeError(f"The objective comes first: {way}(objective, space).")
    options["direction"] = _direction(way, options.pop("metric", None), options.get("direction"))
    settings = {name: options.pop(name) for name in StudyOptions.__annotations__ if name in options}
    return Study(space, **settings).optimize(objective, n_trials, **options)


def _direction(way: str, metric: object, direction: Any) -> Any:
    """A dict says of each metric which way it goes, whichever function it is given to."""
    if metric is not None and not isinstance(metric, str):
        raise TypeError(
            f"metric must be one name, not {metric!r}. For several, use"
            ' direction={"error": "minimize", "speed": "maximize"}.'
        )
    if direction is None:
        return way if metric is None else {metric: way}
    if metric is not None:
        raise TypeError(f"{way}() takes metric or direction, not both.")
    if not isinstance(direction, Mapping) and way not in read_goals(direction).values():
        raise ValueError(f"{way}() contradicts direction={direction!r}. Call dialin.{direction}.")
    return direction
