"""Reading a CSV file's rows as entries."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from dialin.cli.sheets.cells import (
    BLANKS,
    Spellings,
    decimal_marks,
    read_number,
    readings,
    unguarded,
)
from dialin.cli.sheets.columns import ERROR, NUMBER, STATE, Column, titles_of
from dialin.cli.sheets.entries import Entry, point_of
from dialin.cli.sheets.states import casts_doubt, is_error, read_state, state_named
from dialin.cli.sheets.summaries import Numbers, Summaries
from dialin.cli.sheets.table import Row, SheetError, Table, read_table
from dialin.core.history import History
from dialin.core.trial import State
from dialin.engine.telling import NO_CAUSE
from dialin.space.labels import Labels

_NO_CAUSES = ("failed", "fail", "nan")


@dataclass(eq=False)
class Line:
    """`number` is the trial that the row says it is.

    `unfinished` has the notes that hold the numbers of a row that failed or was pruned.
    """

    row: Row
    entry: Entry
    labels: Labels
    number: int | None
    was_exported_open: bool
    unfinished: dict[str, str]

    @property
    def has_ended(self) -> bool:
        return self.entry.state is not State.RUNNING


@contextmanager
def in_row(row: Row, title: str | None = None) -> Iterator[None]:
    try:
        yield
    except SheetError:
        raise
    except ValueError as error:
        where = f"Row {row.line}" if title is None else f"Row {row.line}, column {title!r}"
        text = str(error)
        if " could be " in text:
            text += ". Add --decimal point or --decimal comma"
        if not text.endswith((".", "?")):
            text += "."
        raise SheetError(f"{where}: {text}") from None


class Sheet:
    """`mark` is the decimal mark, or `None` to tell it from the file."""

    def __init__(self, text: str, history: History, mark: str | None, ignore_numbers: bool) -> None:
        self._history, space = history, history.space
        self._ignore_numbers = ignore_numbers
        self._titles = titles_of(history)
        self._spellings = {name: Spellings(space, name) for name in space.names}
        needed = [Column("metric", name) for name in [*history.goals, *history.limits]]
        always = [p for p in space.parameters if not p.conditions and p.dimension.levels != 1]
        needed += [Column("param", parameter.name) for parameter in always]
        table = read_table(text, self._titles, needed)
        self._titles |= table.titles
        self.extra_titles = table.extra_titles
        self._mark = mark or self._likely_mark(table)
        # A column `error` with fractions in it holds error bars, not exit codes.
        errors = (readings(row.cells.get(ERROR, "")).values() for row in table.rows)
        self._has_error_bars = any(0 < number % 1 < 1 for found in errors for number in found)
        self.lines: list[Line] = []
        self.skipped_rows: list[int] = []
        self.summary_rows: list[int] = []
        for row in self._without_summaries(table):
            if line := self._line(row):
                self.lines.append(line)
            else:
                self.skipped_rows.append(row.line)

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

    def _without_summaries(self, table: Table) -> Iterator[Row]:
        rows = table.rows
        remarks = [self._remarks(row, table) for row in rows]
        summaries = Summaries(rows, list(map(self._numbers, rows)), remarks)
        for index, row in enumerate(rows):
            if index in summaries.certain:
                self.summary_rows.append(row.line)
                continue
            sign = summaries.doubtful.get(index)
            if sign and not state_named(row.cells.get(STATE, "")):  # a state settles the doubt
                raise SheetError(
                    f"Row {row.line} looks like a summary of other rows: {sign}. Delete"
                    f" it or, if it is a trial, write complete in a column {self._titles[STATE]!r}."
                )
            yield row

    def _remarks(self, row: Row, table: Table) -> dict[int, str]:
        """The cells that are not one of a parameter's choices."""

        def is_choice(column: Column | None, cell: str) -> bool:
            if column is None or column.kind != "param":
                return False
            return self._spellings[column.name].has(cell)

        return {i: cell for i, cell in row.filled.items() if not is_choice(table.columns[i], cell)}

    def _numbers(self, row: Row) -> Numbers:
        numbers = {}
        for column, cell in row.cells.items():
            if column.kind != "own":
                with suppress(ValueError):
                    numbers[column] = read_number(cell, self._mark)
        return numbers

    def _line(self, row: Row) -> Line | None:
        """`None` if the row has not finished, and is no open trial of this study either."""
        number = self._number(row)
        with in_row(row, self._titles[STATE]):
            state = read_state(row.cells.get(STATE, ""))
        # An export says "running", and goes on saying so when someone has filled in the result.
        was_exported_open = (
            row.cells.get(STATE, "").strip() == State.RUNNING
            and number is not None
            and number < len(self._history.trials)
            and not self._history.trials[number].added
        )
        if state is State.RUNNING and not was_exported_open:
            return None
        notes = {unguarded(title): unguarded(cell) for title, cell in row.extras.items()}
        entry = Entry({}, notes=notes)
        for column, cell in row.cells.items():
            with in_row(row, self._titles[column]):
                self._read(column, cell, entry)
        unfinished = self._end(row, entry, state)
        if not entry.params and entry.state is State.RUNNING:  # such as a row of dashes
            return None
        entry.notes = (notes | unfinished) or None
        with in_row(row):
            try:
                labels = point_of(self._history.space, entry.params)
            except ValueError:
                # Optuna's trials can end before all of their settings are drawn.
                if state in (State.FAILED, State.PRUNED):
                    return None
                raise
        return Line(row, entry, labels, number, was_exported_open, unfinished)

    def _number(self, row: Row) -> int | None:
        numbers = set(readings(row.cells.get(NUMBER, "")).values())
        if self._ignore_numbers or len(numbers) != 1:
            return None
        (number,) = numbers
        return int(number) if number >= 0 and number % 1 == 0 else None

    def _end(self, row: Row, entry: Entry, state: State | None) -> dict[str, str]:
        """Make the entry end as the row says. Returns notes for the numbers that are no result."""
        cause = unguarded(row.cells.get(ERROR, ""))
        if not is_error(cause) or (self._has_error_bars and readings(cause)):
            cause = ""
        has_value = any(goal in entry.metrics for goal in self._history.goals)
        if state is State.PRUNED:
            entry.is_pruned, entry.error = True, None
        elif state is State.FAILED:
            entry.error = cause or entry.error or _cause(row.cells[STATE])
        elif entry.error or (cause and not has_value):
            entry.error = cause or entry.error
        else:
            if has_value:
                self._check_finished(row, cause, has_state=state is not None)
            return {}
        metrics, entry.metrics = entry.metrics, {}
        if not has_value:
            return {}
        return {f"unfinished {name}": row.cells[Column("metric", name)] for name in metrics}

    def _check_finished(self, row: Row, cause: str, has_state: bool) -> None:
        state = self._titles[STATE]
        if cause:
            raise SheetError(
                f"Row {row.line} has both a result and an error, {cause!r}. If the trial failed,"
                f" clear the result or write failed in a column {state!r}. If the result counts,"
                " clear the error or rename its column."
            )
        for title, cell in row.extras.items():
            if casts_doubt(title, cell, has_state):
                how = f"Write complete, failed, pruned or running in a column {state!r}."
                if has_state:
                    how = "Make the two agree, or rename that column."
                raise SheetError(
                    f"Row {row.line} has a result, but may not have finished: its {title!r} is"
                    f" {cell.strip()!r}. {how}"
                )

    def _read(self, column: Column, cell: str, entry: Entry) -> None:
        kind, name = column
        word = cell.strip().lower()
        if kind == "param":
            spellings = self._spellings[name]
            if word not in BLANKS or spellings.has(cell):
                entry.params[name] = spellings.read(cell, self._mark)
        elif kind == "metric" and word not in BLANKS:
            if name in self._history.goals and (word == "nan" or state_named(word) is State.FAILED):
                entry.error = _cause(cell)
            else:
                entry.metrics[name] = float(read_number(cell, self._mark))


def _cause(cell: str) -> str:
    """A word such as "spoiled" says why a trial failed."""
    return NO_CAUSE if cell.strip().lower() in _NO_CAUSES else cell.strip()
