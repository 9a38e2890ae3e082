"""JSON, and Python's printed dicts, as named values."""

import ast
import json
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dialin.cli.programs.values import Quantity, leading_quantity

_SCALAR = re.compile(r"(?:\w+\.)*(?:(?:float|u?int)\d*|[Tt]ensor|\w*[Aa]rray|Decimal)")


def from_json(text: str | bytes) -> Any:
    return json.loads(text, parse_int=float)


def parse_record(text: str) -> Any:
    """The dict or dicts that `text` spells, or `None`. Nothing in it is run."""
    with suppress(ValueError, RecursionError):
        return from_json(text)
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about escapes in the program's strings
        tree = ast.parse(text, mode="eval").body
        if isinstance(tree, ast.Dict | ast.Tuple):
            return _plain(tree)
    return None


def _plain(node: ast.expr) -> Any:
    """As JSON would have it. What JSON cannot hold stays text."""
    match node:
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return {str(_plain(key)): _plain(value) for key, value in pairs if key}
        case ast.List(items):
            return [_plain(item) for item in items]
        case ast.Tuple(items) if all(isinstance(item, ast.Dict) for item in items):
            return [_plain(item) for item in items]
        case ast.Constant(str(text)):
            return text
        case ast.Call(function, [ast.List([only]) | only, *_]):
            # An array of several numbers is no history: it may hold folds, or classes.
            if _SCALAR.fullmatch(ast.unparse(function)) and not isinstance(only, ast.List):
                return _plain(only)
    return ast.unparse(node)


def fields(record: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each value at any depth, with the keys that lead to it."""
    if isinstance(record, dict):
        for key, value in record.items():
            yield (*path, key), value
            yield from fields(value, (*path, key))
    elif isinstance(record, list):
        for item in record:
            yield from fields(item, path)


def field_value(value: Any) -> Quantity | None:
    """A list is a history, as Keras keeps one, so its last item counts."""
    if isinstance(value, list) and value:
        value = value[-1]
    if value is None:  # how strict JSON writes NaN
        return Quantity(math.nan)
    if isinstance(value, float):
        return Quantity(value)
    if isinstance(value, str):
        quantity, rest = leading_quantity(value.strip())
        return None if rest else quantity
    return None
