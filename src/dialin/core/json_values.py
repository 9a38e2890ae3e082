"""Python values as JSON values: exactly for events and jobs, or as near as can be for notes.

JSON has no tuples, NaN or infinity, and its keys are text. `escape` writes each of those as an
object with one key: `$tuple`, `$float` or `$dict`. These tags are part of the study file's format.
"""

import math
import reprlib
from collections.abc import Mapping
from typing import Any

import msgspec

TAG_START = '{"$'  # compact JSON without it holds nothing escaped
_PLAIN = (str, int, bool, type(None))
_TAGS = (("$tuple", tuple), ("$dict", dict), ("$float", float))


def escape(value: Any, strict: bool = False) -> Any:
    """A JSON value from which `unescape` builds `value` again.

    A number of another type, such as an `IntEnum`, becomes a float, unless `strict` is set.
    Then, like any other object, it raises `TypeError`.
    """
    kind = type(value)
    if kind in _PLAIN or (kind is float and math.isfinite(value)):
        return value
    if kind is list:
        return [escape(item, strict) for item in value]
    if kind is tuple:
        return {"$tuple": escape(list(value), strict)}
    if kind is dict:
        if all(type(key) is str and not key.startswith("$") for key in value):
            return {key: escape(item, strict) for key, item in value.items()}
        return {"$dict": [escape(list(pair), strict) for pair in value.items()]}
    if strict and kind is not float:
        raise TypeError(f"JSON cannot hold a value of type {kind.__name__}.")
    return float(value) if math.isfinite(value) else {"$float": str(value)}


def unescape(value: Any) -> Any:
    """The inverse of `escape`."""
    if type(value) is list:
        return [unescape(item) for item in value]
    if type(value) is not dict:
        return value
    for tag, build in _TAGS:
        if tag in value:
            return build(unescape(value[tag]))
    return {key: unescape(item) for key, item in value.items()}


def as_json(notes: Mapping[Any, Any]) -> dict[str, Any]:
    """Notes as JSON values. What JSON cannot hold becomes its `repr`: no note costs a result."""

    def convert(value: Any) -> Any:
        try:
            text = msgspec.json.encode(value, enc_hook=lambda array: array.tolist())
            return msgspec.json.decode(text)
        except (AttributeError, TypeError, ValueError, RecursionError):
            return printable(reprlib.repr(value))

    return {printable(str(name)): convert(value) for name, value in notes.items()}


def printable(text: str) -> str:
    """Text without lone surrogates, as from odd file names, which UTF-8 cannot hold."""
    return text.encode(errors="backslashreplace").decode()
