"""Importing a CSV file in one transaction: all of it, or nothing."""

from dataclasses import dataclass, field, replace

from dialin.cli.output import outcome_of, pairs
from dialin.cli.sheets.entries import additions, changes
from dialin.cli.sheets.matching import Matches
from dialin.cli.sheets.rows import Line, Sheet, in_row
from dialin.events import Added, Amended, Event
from dialin.history import History
from dialin.journal import Journal
from dialin.trial import State, Trial


@dataclass
class Imported:
    """Trial numbers, but for `skipped_rows`, which have no result and are no trial either.

    `notes_left_out` has the trials whose rows have new notes but do not end them.
    """

    added: list[int] = field(default_factory=list)
    closed: list[int] = field(default_factory=list)
    unchanged: list[int] = field(default_factory=list)
    corrected: dict[int, str] = field(default_factory=dict)
    outside: list[int] = field(default_factory=list)
    skipped_rows: list[int] = field(default_factory=list)
    extra_columns: list[str] = field(default_factory=list)
    notes_left_out: list[int] = field(default_factory=list)


def import_csv(
    journal: Journal,
    text: str,
    *,
    mark: str | None = None,
    amend: bool = False,
    ignore_numbers: bool = False,
) -> Imported:
    """`mark` is the decimal mark. `amend` lets a numbered row correct a trial that has ended."""
    imported = Imported()

    def decide(history: History) -> list[Event]:
        nonlocal imported
        sheet = Sheet(text, history, mark)
        lines = [replace(line, number=None) if ignore_numbers else line for line in sheet.lines]
        imported = Imported(extra_columns=sheet.extra_titles)
        matches = Matches(history, journal.storage.read(0), lines)
        merge, events = _Merge(history, matches, amend, imported), list[Event]()
        for line in lines:
            with in_row(line.row):
                events += merge.events_for(line)
        moves = (event for event in events if isinstance(event, Added | Amended))
        imported.outside = [event.number for event in moves if event.outside]
        return events

    journal.write(decide)
    return imported


def _has_new_notes(line: Line, trial: Trial) -> bool:
    """A note that is a number comes back as text, perhaps rounded, so only text is compared."""
    known = trial.notes
    return any(
        name not in known or (isinstance(known[name], str) and known[name].strip() != text.strip())
        for name, text in (line.entry.notes or {}).items()
    )


@dataclass
class _Merge:
    history: History
    matches: Matches
    amend: bool
    imported: Imported

    def events_for(self, line: Line) -> list[Event]:
        if trial := self.matches.trial_of.get(line):
            is_kept = line in self.matches.twins and not (
                self.amend and line.number == trial.number
            )
            events = [] if is_kept else self._update(line, trial)
            if not events:
                self.imported.unchanged.append(trial.number)
            is_closing = trial.state is State.RUNNING and line.has_ended
            if not is_closing and _has_new_notes(line, trial):
                self.imported.notes_left_out.append(trial.number)
            return events
        if not line.has_ended:
            self.imported.skipped_rows.append(line.row.line)
            return []
        number = len(self.history.trials) + len(self.imported.added)
        self.imported.added.append(number)
        return additions(self.history, number, line.labels, line.entry)

    def _update(self, line: Line, trial: Trial) -> list[Event]:
        matches, entry, is_open = self.matches, line.entry, trial.state is State.RUNNING
        params, is_settled = (
            matches.differences(line, trial, "param"),
            matches.is_settled(line, trial),
        )
        if params or not is_settled:
            labels = self.history.labels[trial.number]
            was = [pairs({name: labels.get(name, "nothing") for name in params})] * bool(params)
            now = [pairs(params)] * bool(params)
            if not is_settled:
                was.append(outcome_of(self.history, trial))
                now.append(pairs(entry.metrics) or "failed")
            # An exported open trial may come back with the settings that were really used.
            is_ours = matches.is_export or len(params) < len(labels)
            if not (self.amend or (is_open and line.state == State.RUNNING and is_ours)):
                raise ValueError(
                    f"it says {', '.join(now)}, but trial {trial.number} has {', '.join(was)}. Add"
                    " --amend to correct the trial, or --ignore-numbers if the file's numbers are"
                    " not this study's."
                )
            self.imported.corrected[trial.number] = f"{', '.join(now)} (was {', '.join(was)})"
        if is_open and line.has_ended:
            self.imported.closed.append(trial.number)
        elif is_settled:
            entry = replace(entry, metrics={}, error=None)
        elif trial.state is State.COMPLETE:
            entry = replace(entry, metrics=matches.differences(line, trial, "metric"))
        return changes(self.history, trial, replace(entry, params=params))
