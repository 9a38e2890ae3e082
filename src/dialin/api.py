"""A whole search in one call."""

import inspect
from collections.abc import Mapping
from typing import Any

from dialin.errors import check_keywords
from dialin.executors.job import Objective
from dialin.space.space import SpaceSpec
from dialin.study import Study

_STUDY_KEYWORDS = inspect.signature(Study).parameters.keys()
_KEYWORDS = [*_STUDY_KEYWORDS, *inspect.signature(Study.optimize).parameters, "metric"]


def minimize(
    objective: Objective, space: SpaceSpec, n_trials: int | None = None, **options: Any
) -> Study:
    """Search `space` for the params that make `objective(params)` least, and return the study.

    `options` are the keywords of `Study` and of `Study.optimize`, and `metric`, which names the
    entry to optimise when the objective returns a dict.
    """
    return _search("minimize", objective, space, n_trials, options)


def maximize(
    objective: Objective, space: SpaceSpec, n_trials: int | None = None, **options: Any
) -> Study:
    """Like `minimize`, for the greatest value."""
    return _search("maximize", objective, space, n_trials, options)


def _search(
    way: str, objective: Objective, space: SpaceSpec, n_trials: int | None, options: dict[str, Any]
) -> Study:
    check_keywords(way, options, _KEYWORDS)
    if callable(space) and not callable(objective):
        raise TypeError(f"The objective comes first: {way}(objective, space).")
    if "metric" in options and "direction" in options:
        raise TypeError(f"{way}() takes metric or direction, not both.")
    metric = options.pop("metric", None)
    direction = options.setdefault("direction", way if metric is None else {metric: way})
    if way not in (direction.values() if isinstance(direction, Mapping) else [direction]):
        raise ValueError(f"{way}() contradicts direction={direction!r}.")
    settings = {name: options.pop(name) for name in _STUDY_KEYWORDS & options.keys()}
    return Study(space, **settings).optimize(objective, n_trials, **options)
