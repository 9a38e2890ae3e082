"""Importing a CSV file in one transaction: all of it, or nothing."""

from dataclasses import dataclass, field, replace

from dialin.cli.output import outcome_of, pairs, results_of
from dialin.cli.sheets.entries import Entry, check_metrics, record, what_is_new
from dialin.cli.sheets.matching import Matches
from dialin.cli.sheets.rows import Line, Sheet, in_row
from dialin.cli.sheets.table import SheetError
from dialin.cli.studies import atomically
from dialin.core.history import History
from dialin.core.redaction import redact_notes
from dialin.core.trial import State, Trial
from dialin.study import Study


@dataclass
class Imported:
    """Trial numbers, but for the fields that end in `_rows`, which are no trials.

    `failed` and `pruned` are among those added or closed, and `replicates` among those added.
    `kept` has the trials that stay as they are although their rows differ.
    `notes_left_out` has the trials whose rows have new notes but do not end them.
    """

    added: list[int] = field(default_factory=list)
    closed: list[int] = field(default_factory=list)
    failed: list[int] = field(default_factory=list)
    pruned: list[int] = field(default_factory=list)
    replicates: list[int] = field(default_factory=list)
    unchanged: list[int] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)
    corrected: dict[int, str] = field(default_factory=dict)
    outside: list[int] = field(default_factory=list)
    skipped_rows: list[int] = field(default_factory=list)
    summary_rows: list[int] = field(default_factory=list)
    extra_columns: list[str] = field(default_factory=list)
    notes_left_out: list[int] = field(default_factory=list)


def import_csv(
    study: Study,
    text: str,
    *,
    mark: str | None = None,
    amend: bool = False,
    ignore_numbers: bool = False,
) -> Imported:
    """`mark` is the decimal mark. `amend` lets a row correct a trial that has ended."""

    def merge_into(draft: Study) -> Imported:
        history = draft.history
        sheet = Sheet(text, history, mark, ignore_numbers)
        imported = Imported(
            extra_columns=sheet.extra_titles,
            skipped_rows=sheet.skipped_rows,
            summary_rows=sheet.summary_rows,
        )
        merge = _Merge(history, Matches(history, draft.log(), sheet.lines), amend, imported)
        # Every row is judged by the study as it was, before any of them changes it.
        changes = []
        for line in sheet.lines:
            with in_row(line.row):
                if entry := merge.change_for(line):
                    changes.append((line, entry))
        for line, entry in changes:
            with in_row(line.row):
                number = record(draft, merge.trial_of.get(line), entry).number
            is_placed = entry.params or line not in merge.trial_of
            if is_placed and number in history.outside:
                imported.outside.append(number)
        imported.skipped_rows.sort()
        return imported

    return atomically(study, merge_into)


class _Merge:
    """Decides what each row changes, and keeps the account. `trial_of` has each row's trial."""

    def __init__(self, history: History, matches: Matches, amend: bool, imported: Imported) -> None:
        self._history, self._matches, self._amend = history, matches, amend
        self._imported = imported
        self.trial_of = dict(matches.trial_of)
        self._replicates: set[Line] = set()
        for lines, trials in matches.repeats:
            self._settle_repeats(lines, trials)
        for line, trial in matches.moved.items():
            raise self._new_or_corrected(line, trial, can_amend=False)

    def _settle_repeats(self, lines: list[Line], trials: list[Trial]) -> None:
        """These rows have the settings of these trials, whose own rows the file lacks.

        In a new file they are replicates. In one that was imported before, they may be edits.
        """
        digits = {_digits(trial.value): trial for trial in trials if trial.value}
        goal = next(iter(self._history.goals))
        slips = (digits.get(_digits(line.entry.metrics.get(goal))) for line in lines)
        is_edited = self._matches.twins or self._matches.is_export or any(slips)
        if not (is_edited or self._amend):
            self._replicates.update(lines)
            return
        edits = dict(zip(lines, trials, strict=False))
        is_clear = (
            is_edited
            and len(lines) >= len(trials)
            and not any(_has_other_notes(line, trial) for line, trial in edits.items())
        )
        if not (is_clear and self._amend):
            raise self._new_or_corrected(lines[0], trials[0], can_amend=bool(is_clear))
        self.trial_of |= edits

    def _new_or_corrected(self, line: Line, trial: Trial, can_amend: bool) -> SheetError:
        now, was = self._dispute(line, trial)
        how = "add --amend"
        if not can_amend:
            how = "make it with `dialin tell --amend`, then import the file again"
        return SheetError(
            f"Row {line.row.line} says {now} where trial {trial.number}, which is otherwise the"
            f" same, has {was}. If it is a correction, {how}. If it is a new result, give trial"
            f" {trial.number} a row in this file too."
        )

    def change_for(self, line: Line) -> Entry | None:
        imported = self._imported
        if trial := self.trial_of.get(line):
            return self._change_of_known(line, trial)
        if not line.has_ended:
            imported.skipped_rows.append(line.row.line)
            return None
        number = len(self._history.trials) + len(imported.added)
        imported.added.append(number)
        if line in self._replicates:
            imported.replicates.append(number)
        self._count_ending(line, number)
        if line.entry.state is State.COMPLETE:
            check_metrics(self._history, line.entry.metrics)
        return line.entry

    def _count_ending(self, line: Line, number: int) -> None:
        if line.entry.state is State.FAILED:
            self._imported.failed.append(number)
        elif line.entry.state is State.PRUNED:
            self._imported.pruned.append(number)

    def _change_of_known(self, line: Line, trial: Trial) -> Entry | None:
        imported, is_own_number = self._imported, line.number == trial.number
        if is_own_number and trial.state is line.entry.state and line.has_ended:
            _check_no_late_result(line, trial)
        change = None
        # A sheet's own numbers are the study's by chance, but an export's are so for certain.
        is_addressed = is_own_number and (self._amend or not trial.added)
        if is_addressed or line not in self._matches.twins:
            change = self._update(line, trial)
        elif self._contradicts(line, trial):
            imported.kept.append(trial.number)
        if change is None:
            imported.unchanged.append(trial.number)
        if trial.state is State.RUNNING and line.has_ended:
            imported.closed.append(trial.number)
            self._count_ending(line, trial.number)
        elif _has_other_notes(line, trial) or (line.entry.notes or {}).keys() - trial.notes.keys():
            imported.notes_left_out.append(trial.number)
        return change

    def _contradicts(self, line: Line, trial: Trial) -> bool:
        differences = self._matches.differences
        metrics = differences(line, trial, "metric").keys() & results_of(self._history, trial)
        is_ended_otherwise = line.entry.state is not trial.state
        return bool(is_ended_otherwise or metrics or differences(line, trial, "param"))

    def _dispute(self, line: Line, trial: Trial) -> tuple[str, str]:
        """What the row says, and what the trial has instead."""
        now, was = [], []
        if params := self._matches.differences(line, trial, "param"):
            labels = self._history.labels[trial.number]
            now.append(pairs(params))
            was.append(pairs({name: labels.get(name, "nothing") for name in params}))
        if not self._matches.is_settled(line, trial):
            now.append(pairs(line.entry.metrics) or line.entry.state)
            was.append(outcome_of(self._history, trial))
        return ", ".join(now), ", ".join(was)

    def _update(self, line: Line, trial: Trial) -> Entry | None:
        matches, entry, is_open = self._matches, line.entry, trial.state is State.RUNNING
        params = matches.differences(line, trial, "param")
        now, was = self._dispute(line, trial)
        if now:
            # An exported open trial may come back with the settings that were really used.
            is_ours = matches.is_export or len(params) < len(self._history.labels[trial.number])
            if not (self._amend or (is_open and line.was_exported_open and is_ours)):
                raise ValueError(
                    f"it says {now}, but trial {trial.number} has {was}. Add --amend to correct"
                    " the trial, or --ignore-numbers if the file's numbers are not this study's."
                )
            self._imported.corrected[trial.number] = f"{now} (was {was})"
        if not is_open and matches.is_settled(line, trial):
            entry = replace(entry, metrics={}, error=None, is_pruned=False)
        elif trial.state is State.COMPLETE:
            entry = replace(entry, metrics=matches.differences(line, trial, "metric"))
        return what_is_new(self._history, trial, replace(entry, params=params))


def _check_no_late_result(line: Line, trial: Trial) -> None:
    """A result typed into the exported row of a failed or pruned trial must not go unread."""
    if line.unfinished and not line.unfinished.keys() & trial.notes.keys():
        raise ValueError(
            f"it has a result, but still says that trial {trial.number} is {trial.state}. If the"
            " result counts, write complete as its state, clear its error and add --amend. If not,"
            " clear the result."
        )


def _has_other_notes(line: Line, trial: Trial) -> bool:
    """A note that is a number comes back as text, perhaps rounded, so only text is compared."""
    known = {name: note.strip() for name, note in trial.notes.items() if isinstance(note, str)}
    return any(
        name in known
        and known[name] != text.strip()
        and redact_notes(known[name], name) != redact_notes(text.strip(), name)
        for name, text in (line.entry.notes or {}).items()
    )


def _digits(value: float | None) -> str:
    """What stays of a number when its decimal mark or its sign is mended: 875 for 87.5."""
    return f"{abs(value or 0):e}".partition("e")[0]
