"""Refusing a range that is hidden inside a value, where it would reach the objective unsampled."""

from argparse import Namespace
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from functools import partial
from types import MappingProxyType, SimpleNamespace
from typing import Any

import numpy as np

from dialin.errors import SpaceError
from dialin.space.distributions import is_distribution
from dialin.space.specs import Choice, Float, Int, When

_SPECS = (Float, Int, Choice, When)
_OTHER_TUNERS = ("optuna", "hyperopt", "ray.tune", "ConfigSpace")
# Not every `Mapping` or `Sequence`: reading a lazy one, such as a data set, may load all of it.
_MAPPINGS = (dict, UserDict, ChainMap, MappingProxyType)
_COLLECTIONS = (list, tuple, set, frozenset, deque, UserList)
_SCALARS = (type(None), bool, int, float, str)
_WAY_ON = (
    "Make it a parameter of its own and build the value in the objective, with dialin.When if it"
    " applies only to some choices"
)


def refuse_nested(values: Iterable[Any]) -> None:
    """Raise if any of a parameter's values is a range, or holds one at any depth.

    Among an object's settings only Dialin's own ranges count: there a `range` may well be column
    numbers, and a distribution a prior.
    """
    waiting = [(values, False)]
    seen: dict[tuple[int, bool], Any] = {}  # holds the values, so that no identity is reused
    while waiting:
        items, is_in_object = waiting.pop()
        for value in items:
            if type(value) in _SCALARS or (id(value), is_in_object) in seen:
                continue
            seen[id(value), is_in_object] = value
            _refuse_spec(value)
            if not is_in_object:
                _refuse_other_range(value)
            if contents := _contents(value):
                waiting.append((contents, is_in_object))
            elif settings := _settings(value):
                waiting.append((settings, True))


def _refuse_spec(value: Any) -> None:
    if any(value is kind for kind in _SPECS):
        raise SpaceError(f"dialin.{value.__name__} needs its arguments, as in dialin.Float(0, 1)")
    if isinstance(value, _SPECS):
        raise SpaceError(f"a range inside another value is not searched: {value!r}. {_WAY_ON}")


def _refuse_other_range(value: Any) -> None:
    name, module = type(value).__name__, type(value).__module__
    if isinstance(value, range):
        raise SpaceError(
            f"a range inside another value is not searched: {value!r}. {_WAY_ON}."
            f" To pass all its numbers as one value, write list({value!r}) in its place"
        )
    if module.startswith(_OTHER_TUNERS):
        raise SpaceError(
            f"{name} is another library's range."
            " Write dialin.Float(low, high), dialin.Int(low, high) or a list"
        )
    is_scipy = module.startswith("scipy.stats")
    if is_distribution(value) and (is_scipy or hasattr(value, "rvs")):
        raise SpaceError(f"a distribution inside another value is not searched. {_WAY_ON}")
    if is_scipy and (hasattr(value, "pdf") or hasattr(value, "pmf")):
        raise SpaceError(f"{name} has no rvs method. Wrap it in an object that has one")


def _contents(value: Any) -> list[Any]:
    if isinstance(value, _MAPPINGS):
        return [*value, *value.values()]
    if isinstance(value, _COLLECTIONS):
        return list(value)
    if isinstance(value, np.ndarray) and value.dtype == object:
        return list(value.flat)
    return []


def _settings(value: Any) -> list[Any]:
    # One of Dialin's own objects, such as a `SearchCV`, searches the ranges that it holds.
    if isinstance(value, type) or type(value).__module__.startswith("dialin."):
        return []
    if isinstance(value, partial):
        return [*value.args, *value.keywords.values()]
    if isinstance(value, SimpleNamespace | Namespace):
        return list(vars(value).values())
    if is_dataclass(value):
        return [getattr(value, field.name, None) for field in fields(value)]
    if hasattr(value, "get_params"):  # an estimator keeps each setting as an attribute
        return list(getattr(value, "__dict__", {}).values())
    return []
