"""Rows that sum up other rows, such as a total or a mean, and so are no trials."""

import math
import re
from collections import Counter, defaultdict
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
_FIRST_NAMES = ("max", "min")
_BEYOND_CHANCE = ("sum", "deviation", "count")  # a trial's result often equals the others
_LARGEST = 1e100  # beyond it, sums and squares could overflow


class Label(NamedTuple):
    """A cell that names `statistics`. `is_bare`: it says nothing else."""

    position: int
    text: str
    statistics: tuple[str, ...]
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
        self._rows, self._remarks = rows, remarks
        self._numbers = [{c: n for c, n in row.items() if abs(n) < _LARGEST} for row in numbers]
        labelled: defaultdict[Label, list[int]] = defaultdict(list)
        for index, cells in enumerate(remarks):
            for label in _labels(cells):
                labelled[label].append(index)
        self._n_bare: Counter[int] = Counter()  # of rows with a bare label, by its position
        for label, indices in labelled.items():
            if label.is_bare:
                self._n_bare[label.position] += len(indices)
        self._statistic = cache(self._calculate)
        self.certain: set[int] = set()
        self.doubtful: dict[int, str] = {}

        # Block 0 is every row with no label. The others are their runs between labels and gaps.
        plain = sorted(set(range(len(rows))).difference(*labelled.values()))
        self._blocks = [plain, *self._runs(plain)]
        self._above = {block[-1] + 1: n for n, block in enumerate(self._blocks) if n}
        self._below = {block[0] - 1: n for n, block in enumerate(self._blocks) if n}
        for label, indices in labelled.items():
            self._judge(label, indices)
        others = sorted(set(range(len(rows))) - self.certain - self.doubtful.keys())
        for block in [others, *self._runs(others)]:
            self._find_unlabelled(block)

    def _runs(self, indices: list[int]) -> list[list[int]]:
        runs = groupby(enumerate(indices), lambda pair: self._rows[pair[1]].line - pair[0])
        return [[index for _, index in run] for _, run in runs]

    def _calculate(self, block: int, statistic: str, column: Column) -> float:
        rows = (self._numbers[index] for index in self._blocks[block])
        values = [row[column] for row in rows if column in row]
        return _STATISTICS[statistic](values) if len(values) > 1 else math.nan

    def _judge(self, label: Label, indices: list[int]) -> None:
        """`indices` are all the rows with this label. If some are trials, it is a category."""
        shares = [self._share_agreeing(index, label.statistics) for index in indices]
        if self._is_person(label, indices, shares):
            return
        if min(shares) == 1:
            self.certain.update(indices)
        elif self._is_suspect(label, indices, shares):
            self.doubtful |= dict.fromkeys(indices, f"it says {label.text.strip()!r}")

    def _is_person(self, label: Label, indices: list[int], shares: list[float]) -> bool:
        """Max is one among other names, unless his row is maxima that no one row has."""
        return (
            label.text.strip().lower() in _FIRST_NAMES
            and self._n_bare[label.position] == len(indices)
            and all(label.position in cells for cells in self._remarks)
            and (min(shares) < 1 or self._numbers.count(self._numbers[indices[0]]) > 1)
        )

    def _is_suspect(self, label: Label, indices: list[int], shares: list[float]) -> bool:
        if _TOTAL.fullmatch(" ".join(_words(label.text))):
            return True
        telling = [name for name in label.statistics if name in _BEYOND_CHANCE]
        if all(self._share_agreeing(index, telling) for index in indices):
            return True
        # A column that holds little but such words, as mean, sum and max, holds categories.
        if not label.is_bare or len(self._rows) - self._n_bare[label.position] < 2:
            return False
        is_heading = label.position == min(self._rows[indices[0]].filled)
        return min(shares) > 0.5 or (is_heading and len(indices) == 1)

    def _share_agreeing(self, index: int, statistics: Sequence[str]) -> float:
        """The share of a row's numbers that are one of these statistics; 0 if no result is."""
        most = 0.0
        for statistic in statistics:
            blocks = {0}
            if statistic in ("sum", "mean"):  # the others equal one of a few rows too easily
                blocks |= {self._above.get(index, 0), self._below.get(index, 0)}
            for block in blocks:
                columns = [
                    column
                    for column, number in self._numbers[index].items()
                    if _is_rounded(number, self._statistic(block, statistic, column))
                ]
                if any(column.kind == "metric" for column in columns):
                    most = max(most, len(columns) / len(self._numbers[index]))
        return most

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
            if _is_centre_point(row, others):
                continue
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
            yield Label(position, text, tuple(named), is_bare)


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


def _settings(row: Numbers) -> Numbers:
    return {column: number for column, number in row.items() if column.kind == "param"}


def _is_centre_point(row: Numbers, others: list[Numbers]) -> bool:
    """Whether each setting is midway between the others' extremes, as it also is in replicates."""
    for column, number in _settings(row).items():
        values = [other[column] for other in others if column in other]
        if not (values and math.isclose(min(values) + max(values), 2 * number)):
            return False
    return True


def _is_series(*rows: Numbers) -> bool:
    """Whether the third row's settings repeat the second's, or go on evenly, as 1, 2, 3 do."""
    first, second, third = map(_settings, rows)
    return second == third or all(
        math.isclose(first.get(column, 0) + number, 2 * second.get(column, 0))
        for column, number in third.items()
    )
