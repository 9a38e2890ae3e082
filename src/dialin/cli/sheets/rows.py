"""Reading a CSV file's rows as entries."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from dialin.cli.sheets.cells import Spellings, decimal_marks, read_number, readings, unguarded
from dialin.cli.sheets.columns import ERROR, NUMBER, STATE, Column, titles_of
from dialin.cli.sheets.entries import NO_CAUSE, Entry, point_of
from dialin.cli.sheets.table import Row, SheetError, Table, read_table
from dialin.history import History
from dialin.space.labels import Labels

_FAILURES = ("failed", "fail", "spoiled", "spoilt", "nan")
_NOTHING = ("-", "na", "n/a", "#n/a")


@dataclass(eq=False)
class Line:
    """`number` is the trial that the row says it is, and `state` what it says of it."""

    row: Row
    entry: Entry
    labels: Labels
    number: int | None
    state: str

    @property
    def has_ended(self) -> bool:
        return bool(self.entry.metrics or self.entry.error)


@contextmanager
def in_row(row: Row, title: str | None = None) -> Iterator[None]:
    try:
        yield
    except SheetError:
        raise
    except ValueError as error:
        where = f"Row {row.line}" + f", column {title!r}" * (title is not None)
        text = str(error) + ". Add --decimal point or --decimal comma" * (
            " could be " in str(error)
        )
        raise SheetError(f"{where}: {text}{'.' * (text[-1] not in '.?')}") from None


class Sheet:
    """`mark` is the decimal mark, or `None` to tell it from the file."""

    def __init__(self, text: str, history: History, mark: str | None) -> None:
        self._history, space = history, history.space
        self._titles = titles_of(history)
        self._spellings = {name: Spellings(space, name) for name in space.names}
        needed = [Column("metric", name) for name in [*history.goals, *history.limits]]
        always = [p for p in space.parameters if not p.conditions and p.dimension.levels != 1]
        needed += [Column("param", parameter.name) for parameter in always]
        table = read_table(text, self._titles, needed)
        self.extra_titles = table.extra_titles
        self._mark = mark or self._likely_mark(table)
        self.lines = [self._line(row) for row in table.rows]

    def _likely_mark(self, table: Table) -> str | None:
        numbers = [
            cell
            for row in table.rows
            for (kind, name), cell in row.cells.items()
            if kind == "metric" or (kind == "param" and self._spellings[name].has_numbers)
        ]
        marks = decimal_marks(numbers)
        if marks:
            return marks.pop() if len(marks) == 1 else None
        # Only numbers like 1,234 are left. They are read one way if the separator agrees.
        usual, other = ",." if table.separator == ";" else ".,"
        return None if any(other in cell for cell in numbers) else usual

    def _line(self, row: Row) -> Line:
        notes = {unguarded(title): unguarded(cell) for title, cell in row.extras.items()}
        entry = Entry({}, notes=notes or None)
        for column, cell in row.cells.items():
            with in_row(row, self._titles[column]):
                self._read(column, cell, entry)
        state = row.cells.get(STATE, "").strip().lower()
        cause = unguarded(row.cells.get(ERROR, ""))
        has_value = any(goal in entry.metrics for goal in self._history.goals)
        if entry.error or (not has_value and (cause or state in _FAILURES)):
            entry.error = cause or entry.error or NO_CAUSE
        if entry.error or (state == "pruned" and not has_value):
            entry.metrics = {}
        numbers = set(readings(row.cells.get(NUMBER, "")).values())
        number = next(
            (int(n) for n in numbers if len(numbers) == 1 and n >= 0 and n % 1 == 0), None
        )
        with in_row(row):
            return Line(row, entry, point_of(self._history.space, entry.params), number, state)

    def _read(self, column: Column, cell: str, entry: Entry) -> None:
        kind, name = column
        word = cell.strip().lower()
        if kind == "param":
            spellings = self._spellings[name]
            if word not in _NOTHING or spellings.has(cell):
                entry.params[name] = spellings.read(cell, self._mark)
        elif kind == "metric" and word in _FAILURES and name in self._history.goals:
            entry.error = word if word.startswith("spoil") else NO_CAUSE
        elif kind == "metric" and word not in _NOTHING:
            entry.metrics[name] = float(read_number(cell, self._mark))
