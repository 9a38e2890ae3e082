"""A study as CSV that spreadsheets open safely, and that imports back."""

import csv
from typing import Any, TextIO

from msgspec.structs import replace

from dialin.cli.output import results_of
from dialin.cli.sheets.cells import Spellings, guarded
from dialin.cli.sheets.columns import DURATION, ERROR, NUMBER, STATE, Column, titles_of
from dialin.core.history import History
from dialin.core.redaction import redact_error, redact_notes
from dialin.core.trial import Trial
from dialin.errors import is_number


def export_csv(history: History, file: TextIO, mark: str = ".") -> None:
    """With a decimal comma, semicolons part the columns."""
    trials = mailable_trials(history)
    titles, notes = titles_of(history), list(map(_note_cells, trials))
    taken = set(titles.values())
    titles |= {column: column.name for row in notes for column in row if column.name not in taken}
    spellings = {name: Spellings(history.space, name) for name in history.space.names}

    def cell(column: Column, value: Any) -> str:
        if is_number(value):
            return str(value).replace(".", mark)
        return guarded(spellings[column.name].text(value) if column.kind == "param" else value)

    # Rows end as the file ends its lines; a bare \r in a cell must still be quoted.
    writer = csv.writer(_NewlineWriter(file), delimiter="," if mark == "." else ";")
    writer.writerow(map(guarded, titles.values()))
    for trial, labels, noted in zip(trials, history.labels, notes, strict=True):
        duration = trial.duration and round(trial.duration, 3)
        own = {NUMBER: trial.number, STATE: trial.state, DURATION: duration, ERROR: trial.cause}
        values: dict[Column, Any] = {c: value for c, value in own.items() if value is not None}
        values |= {Column("param", name): label for name, label in labels.items()} | noted
        if trial.values:
            values |= {Column("metric", n): v for n, v in results_of(history, trial).items()}
        writer.writerow(cell(c, values[c]) if c in values else "" for c in titles)


def mailable_trials(history: History) -> list[Trial]:
    """The trials with their errors and notes masked, which in older files they are not."""
    return [
        replace(
            trial,
            error=trial.cause and redact_error(trial.cause),
            _notes=redact_notes(trial.notes),
        )
        for trial in history.trials
    ]


def _note_cells(trial: Trial) -> dict[Column, Any]:
    """Notes that fit in a cell. `--json` has the lists and dicts too."""
    notes = trial.notes.items()
    return {
        Column("note", n): note for n, note in notes if isinstance(note, str) or is_number(note)
    }


class _NewlineWriter:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def write(self, row: str) -> None:
        self._file.write(row.removesuffix("\r\n") + "\n")
