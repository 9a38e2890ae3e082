"""Rows that sum up other rows, such as a total or a mean, and so are no trials."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from dialin.cli.sheets.columns import Column
from dialin.cli.sheets.table import Row

Numbers = dict[Column, float]

_TOTAL = re.compile(r"(grand|sub)? ?(totals?|totale|totaal|totaux|gesamt|итого|合計|合计|总计)")
_WORDS = {
    "sum": "sum sums summe somme suma soma zwischensumme gesamtergebnis \u03c3 ∑ overall all",
    "mean": "mean means average averages avg mittelwert durchschnitt moyenne media média promedio"
    " 平均 overall all",
    "median": "median",
    "min": "min minimum lowest",
    "max": "max maximum highest",
    "deviation": "sd std stdev stddev deviation",
    "count": "count",
}
_STATISTICS: dict[str, Callable[[list[float]], float]] = {
    "sum": math.fsum,
    "mean": lambda values: math.fsum(values) / len(values),
    "median": lambda values: float(np.median(values)),
    "min": min,
    "max": max,
    "deviation": lambda values: float(np.std(values, ddof=1)),
    "count": len,
}
_LARGEST = 1e100  # beyond it, sums and squares could overflow


class Label(NamedTuple):
    """A cell that names `statistics`. `is_bare`: it says nothing else."""

    position: int
    text: str
    statistics: list[str]
    is_bare: bool


class Summaries:
    """Summary rows, by their place in `rows`.

    A label alone proves nothing, as a wine can taste "average", and nor does arithmetic, as three
    is one and two. The `certain` have both. The `doubtful` have one, which is given in words.
    `numbers` has each row's settings and results, and `remarks` its other cells by position.
    """

    def __init__(
        self, rows: Sequence[Row], numbers: Sequence[Numbers], remarks: Sequence[dict[int, str]]
    ) -> None:
        self._rows = rows
        self._numbers = [{c: n for c, n in row.items() if abs(n) < _LARGEST} for row in numbers]
        self._labels = [list(_labels(cells)) for cells in remarks]
        self._uses = Counter(cell for cells in remarks for cell in cells.items())
        self._statistic = cache(self._calculate)
        self.certain: set[int] = set()
        self.doubtful: dict[int, str] = {}

        # Block 0 is every row with no label. The others are their runs between labels and gaps.
        plain = [index for index, labels in enumerate(self._labels) if not labels]
        runs = groupby(enumerate(plain), lambda pair: rows[pair[1]].line - pair[0])
        self._blocks = [plain, *([index for _, index in run] for _, run in runs)]
        self._above = {block[-1] + 1: n for n, block in enumerate(self._blocks) if n}
        self._below = {block[0] - 1: n for n, block in enumerate(self._blocks) if n}
        for index, labels in enumerate(self._labels):
            for label in labels:
                self._judge(index, label)
        for block in self._blocks:
            self._find_unlabelled(block)

    def _calculate(self, block: int, statistic: str, column: Column) -> float:
        rows = (self._numbers[index] for index in self._blocks[block])
        values = [row[column] for row in rows if column in row]
        return _STATISTICS[statistic](values) if len(values) > 1 else math.nan

    def _judge(self, index: int, label: Label) -> None:
        numbers, has_summed_result = self._numbers[index], False
        for statistic in label.statistics:
            blocks = {0}
            if statistic in ("sum", "mean"):  # the others equal one of a few rows too easily
                blocks |= {self._above.get(index, 0), self._below.get(index, 0)}
            for block in blocks:
                agreeing = [
                    column
                    for column, number in numbers.items()
                    if _is_rounded(number, self._statistic(block, statistic, column))
                ]
                if any(column.kind == "metric" for column in agreeing):
                    has_summed_result = True
                    if len(agreeing) == len(numbers):
                        self.certain.add(index)
                        return
        # A word that recurs in its column is a category, as under "pooling".
        is_alone = self._uses[label.position, label.text] == 1
        is_total = _TOTAL.fullmatch(" ".join(_words(label.text)))
        is_heading = label.position == min(self._rows[index].filled)
        if is_total or (is_alone and label.is_bare and (is_heading or has_summed_result)):
            self.doubtful[index] = f"it says {label.text.strip()!r}"

    def _find_unlabelled(self, block: list[int]) -> None:
        """Sums are sought in each row. Means, which chance can match, only at the block's ends."""
        rows = [self._numbers[index] for index in block]
        sums: Counter[Column] = Counter()
        for n, row in enumerate(rows):
            if n >= 2 and _equals(row, sums) and not _is_series(*rows[n - 2 : n + 1]):
                self.doubtful[block[n]] = "its numbers are the sums of the rows above it"
            sums.update(row)
        if len(rows) < 4:  # the middle of two rows is an everyday experiment
            return
        for n in (0, -1):
            row, others = rows[n], rows[1:] if n == 0 else rows[:-1]
            rest = {column: sums[column] - number for column, number in row.items()}
            settings = [column for column in row if column.kind == "param"]
            if all(other.get(column) == row[column] for other in others for column in settings):
                continue  # replicates
            if _equals(row, {column: total / len(others) for column, total in rest.items()}):
                self.doubtful[block[n]] = "its numbers are the means of other rows"
            elif n == 0 and _equals(row, rest):
                self.doubtful[block[n]] = "its numbers are the sums of the rows below it"


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|∑", text.lower())


def _labels(cells: dict[int, str]) -> Iterator[Label]:
    for position, text in cells.items():
        words = _words(text)
        named = [name for name, known in _WORDS.items() if set(words) & set(known.split())]
        if any(map(_TOTAL.fullmatch, words)):
            named += ["sum", "mean"]
        if named:
            is_bare = len(_words(re.sub(r"\(.*\)", "", text))) == 1 and not text[0].isdigit()
            yield Label(position, text, named, is_bare)


def _is_rounded(shown: float, exact: float) -> bool:
    """Whether `shown` is `exact` to the decimals that it has."""
    last_digit = 10.0 ** min(0, int(Decimal(repr(shown)).as_tuple().exponent))
    return math.isclose(shown, exact, rel_tol=1e-9, abs_tol=last_digit * 0.501)


def _equals(row: Numbers, exact: Numbers | Counter[Column]) -> bool:
    """Whether settings and results all agree. Whole numbers must do so exactly."""
    if {column.kind for column in row} != {"param", "metric"}:
        return False
    return all(
        _is_rounded(number, exact[column]) if number % 1 else math.isclose(number, exact[column])
        for column, number in row.items()
    )


def _is_series(first: Numbers, second: Numbers, third: Numbers) -> bool:
    """Whether the third row repeats the second, or goes on in even steps, as 1, 2, 3 does."""
    return second == third or all(
        math.isclose(first.get(column, 0) + number, 2 * second.get(column, 0))
        for column, number in third.items()
    )
