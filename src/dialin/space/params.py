"""A point as an objective gets it."""

import copy
from typing import Any

Params = dict[str, Any]


def detached(value: Any) -> Any:
    """A copy of built-in containers and arrays, however nested; other objects are themselves."""
    kind = type(value)
    if kind is float or kind is int or kind is str:
        return value
    if kind is dict:
        return {key: detached(item) for key, item in value.items()}
    if kind is list or kind is tuple:
        return kind(map(detached, value))
    if isinstance(value, dict | list):  # a subclass, such as OrderedDict, keeps its type
        value = copy.copy(value)
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            if (item := detached(value[key])) is not value[key]:
                value[key] = item
        return value
    return value.copy() if kind is set or kind.__name__ == "ndarray" else value
