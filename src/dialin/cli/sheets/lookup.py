"""Finding trials by their numbers and choices, though a spreadsheet has rounded them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from typing import Any

from dialin.cli.sheets.cells import rounding_of, same_number
from dialin.cli.sheets.columns import Column
from dialin.errors import is_number

Values = Mapping[Column, Any]


class Lookup:
    """A tree with a level for each column, so that a row is never compared with every trial."""

    def __init__(self, columns: Sequence[Column], trials: Iterable[tuple[int, Values]]) -> None:
        self._columns = columns
        self._root: dict[str, Any] = {}
        floats: defaultdict[Column, set[float]] = defaultdict(set)
        for number, values in trials:
            node = self._root
            for column in columns:
                node = node.setdefault(_key(values, column), {})
                if type(value := values.get(column)) is float and isfinite(value):
                    floats[column].add(value)
            node.setdefault("trials", deque()).append(number)
        self._floats = {column: sorted(known) for column, known in floats.items()}

    def find(self, values: Values, cells: Mapping[Column, str]) -> list[deque[int]]:
        """Groups of equal trials that have these values, the exact one first."""
        nodes = [self._root] if self._root else []
        for column in self._columns:
            if not nodes:
                break
            keys = [_key(values, column), *self._rounded(column, values.get(column), cells)]
            nodes = [node[key] for node in nodes for key in keys if key in node]
        return [node["trials"] for node in nodes]

    def _rounded(self, column: Column, typed: Any, cells: Mapping[Column, str]) -> list[str]:
        if not (is_number(typed) and column in self._floats):
            return []
        known, text = self._floats[column], cells.get(column, "")
        reach = abs(typed) * rounding_of(text)
        near = known[bisect_left(known, typed - reach) : bisect_right(known, typed + reach)]
        return [repr(n) for n in near if repr(n) != repr(typed) and same_number(text, typed, n)]


def _key(values: Values, column: Column) -> str:
    return repr(values[column]) if column in values else ""
