"""Spaces as scikit-learn's searches take them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from dialin.core.trial import State, Trial
from dialin.errors import SpaceError
from dialin.space.labels import point_key
from dialin.space.params import Params
from dialin.space.space import Space

_NOTHING = "(no settings)"  # the engine needs a parameter, even to try the estimator as it is
_MAX_REPEATS = 16  # rows for each trial, beyond which a grid is not listed to see if it is whole
Alternatives = list[dict[str, Any]]


def alternatives(given: Any) -> Alternatives:
    """A list of dicts, in which a pair of numbers is two choices."""
    dicts = list(given) if isinstance(given, list | tuple) else [given]
    if not (dicts and all(isinstance(specs, Mapping) for specs in dicts)):
        raise SpaceError(
            'A space is a dict such as {"C": [0.1, 1, 10]}, or a list of such dicts,'
            f" not {str(given)[:80]}."
        )
    if not any(dicts):
        return [{_NOTHING: [None]} for _ in dicts]
    return [
        {k: list(v) if isinstance(v, tuple) and len(v) == 2 else v for k, v in specs.items()}
        for specs in dicts
    ]


def settings(params: Params) -> Params:
    return {name: value for name, value in params.items() if name != _NOTHING}


def grid_size(dicts: Alternatives) -> int | None:
    """The number of points, if every parameter lists its values as `GridSearchCV` wants."""
    lists = [values for specs in dicts for values in specs.values()]
    if not all(_is_listed(values) for values in lists):
        return None
    return sum(math.prod(map(len, specs.values())) for specs in dicts)


def _is_listed(values: Any) -> bool:
    is_vector = isinstance(values, np.ndarray) and values.ndim == 1
    return is_vector or isinstance(values, list | tuple | range)


def rows_of(
    trials: list[Trial], dicts: Alternatives, space: Space
) -> tuple[list[Trial], list[Params]]:
    """The trials that ended, and their settings. A whole grid comes in `GridSearchCV`'s order."""
    ended = [trial for trial in trials if trial.state is not State.RUNNING]
    points = [trial.params for trial in ended]
    # A grid may list a point twice, and then has more rows than trials.
    if (size := grid_size(dicts)) and size <= _MAX_REPEATS * len(ended):
        by_key = {_key(trial.params, space): trial for trial in ended}
        grid = list(ParameterGrid(dicts))
        keys = [_key(params, space) for params in grid]
        if by_key.keys() >= set(keys):
            ended, points = [by_key[key] for key in keys], grid
    return ended, list(map(settings, points))


def _key(params: Params, space: Space) -> str:
    return point_key({name: space.vocabularies[name].label_of(v) for name, v in params.items()})
