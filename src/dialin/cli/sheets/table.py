"""Finding the table in a CSV file: its separator, its header and its rows."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from dialin.cli.sheets.columns import NUMBER, Column, match_header
from dialin.errors import did_you_mean

_SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 100


class SheetError(ValueError):
    """A file cannot be imported. The study was left as it was."""


class Row(NamedTuple):
    """`line` counts rows as a spreadsheet does. Blank cells are left out.

    `filled` has every cell by its position, also those in columns with no title.
    """

    line: int
    cells: dict[Column, str]
    extras: dict[str, str]
    filled: dict[int, str]


class Table(NamedTuple):
    separator: str
    columns: list[Column | None]
    rows: list[Row]
    extra_titles: list[str]
    titles: dict[Column, str]  # as this file spells them


def read_table(text: str, titles: dict[Column, str], needed: Sequence[Column]) -> Table:
    separator, start, header = _find_header(text, titles)
    columns = match_header(header, titles)
    names = [cell.strip() for cell in header]
    extras = [name for name, column in zip(names, columns, strict=True) if name and not column]
    for wanted in needed:
        if wanted not in columns:
            hint = did_you_mean(titles[wanted], extras) if extras else ""
            rename = f" {hint} If so, rename it." if hint.endswith("?") else ""
            raise SheetError(f"Row {start}, the header, has no column {titles[wanted]!r}.{rename}")
    for column in columns:
        if column and columns.count(column) > 1:
            raise SheetError(f"Row {start}, the header, has two columns for {titles[column]!r}.")
    body = list(islice(_rows(text, separator, strict=True), start, None))
    widths = Counter(len(cells) for _, cells in body)
    rows = []
    for line, cells in body:
        filled = {index: cell for index, cell in enumerate(cells) if cell.strip()}
        if not filled or cells == header:
            continue
        # A stray comma shifts the cells, even if it pushes only a blank beyond the header.
        is_usual = columns[-1] and 2 * widths[len(cells)] > len(body)
        is_shifted = (
            len(cells) > len(header) and cells[len(header) - 1].isdecimal() and not is_usual
        )
        if max(filled) >= len(header) or is_shifted:
            hint = " Put quotes round numbers with a decimal comma." if separator == "," else ""
            raise SheetError(f"Row {line} has more cells than the header has names.{hint}")
        known = {column: cell for i, cell in filled.items() if (column := columns[i])}
        others = {names[i]: cell for i, cell in filled.items() if names[i] and not columns[i]}
        if known.keys() - {NUMBER}:  # rows may be numbered in advance
            rows.append(Row(line, known, others, filled))
    spelt = {column: name for name, column in zip(names, columns, strict=True) if column}
    return Table(separator, columns, rows, extras, spelt)


def _find_header(text: str, titles: dict[Column, str]) -> tuple[str, int, list[str]]:
    """The first row that names the most columns, under whichever separator."""
    most, found = 0, None
    for separator in _SEPARATORS:
        with suppress(SheetError):
            for line, cells in islice(_rows(text, separator, strict=False), _MAX_TITLE_ROWS):
                named = {c for c in match_header(cells, titles) if c and c.kind != "own"}
                if len(named) > most:
                    most, found = len(named), (separator, line, cells)
    if found is None:
        wanted = ", ".join(title for column, title in titles.items() if column.kind != "own")
        raise SheetError(f"No header was found. One row must name the columns: {wanted}.")
    return found


def _rows(text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline="")
    line = 0
    try:
        reader = csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=True)
        for line, cells in enumerate(reader, 1):
            yield line, cells
    except csv.Error as error:
        raise SheetError(f"Row {line + 1} is not valid CSV ({error}). Check its quotes.") from None
