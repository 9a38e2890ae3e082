"""Which of a file's rows are trials that the study has already."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from dialin.cli.output import needed_metrics, results_of
from dialin.cli.sheets.cells import same_number
from dialin.cli.sheets.columns import STATE, Column
from dialin.cli.sheets.lookup import Lookup, Values
from dialin.cli.sheets.rows import Line
from dialin.core.history import History
from dialin.core.trial import State, Trial
from dialin.engine.audit_trail import LogEntry
from dialin.errors import is_number
from dialin.space.labels import Labels


class Matches:
    """Each trial accounts for one row at most, so replicates are kept but never doubled.

    `twins` are the rows that say what their trial says, or said before a correction.
    `is_export`: some row has both the number and the content of a trial.
    `repeats` has, for rows that are left, the trials with their settings that no row accounts for.
    `moved` has instead an imported trial that differs from the row in one setting alone.
    """

    def __init__(self, history: History, log: Sequence[LogEntry], lines: list[Line]) -> None:
        self._history, self._lines = history, lines
        self._settings = [Column("param", name) for name in history.space.names]
        metrics = needed_metrics(history)
        self._results = [STATE, *(Column("metric", name) for name in metrics)]
        self.trial_of: dict[Line, Trial] = {}
        self.twins: set[Line] = set()
        self._claimed: set[int] = set()
        # From the surest sign to the weakest.
        self.is_export = False
        for line, trial in self._numbered():
            if not self.differences(line, trial, "param") and self.is_settled(line, trial):
                self.is_export = True
                if line.has_ended or trial.state is State.RUNNING:
                    self._claim(line, trial)
        self._match_twins(log)
        ended = self._lookup(self._settings, self._unclaimed_ended())
        for line, trial in self._numbered():
            # A sheet's own numbers may be off by one, and then the settings are the surer sign.
            is_doubtful = not self.is_export and ended.find(_values_of(line), line.row.cells)
            if not (is_doubtful and self.differences(line, trial, "param")):
                self._claim(line, trial)
        self._match_open()
        self.repeats = self._find_repeats()
        self.moved = self._find_moved()

    def is_settled(self, line: Line, trial: Trial) -> bool:
        """Whether the row and the trial are in no dispute about how it ended."""
        if trial.state is State.RUNNING or not line.has_ended:
            return True
        return line.entry.state is trial.state and not self.differences(line, trial, "metric")

    def differences(
        self, line: Line, trial: Trial, kind: Literal["param", "metric"]
    ) -> dict[str, Any]:
        """The row's params or metrics that are not the trial's, even allowing for rounding."""
        typed, known = line.labels, self._history.labels[trial.number]
        if kind == "metric":
            typed, known = line.entry.metrics, results_of(self._history, trial)

        def is_same(name: str) -> bool:
            if repr(typed[name]) == repr(known[name]):
                return True
            if not (is_number(typed[name]) and type(known[name]) is float):
                return False
            return same_number(line.row.cells.get(Column(kind, name), ""), typed[name], known[name])

        return {name: typed[name] for name in typed if name not in known or not is_same(name)}

    def _claim(self, line: Line, trial: Trial) -> None:
        self.trial_of[line] = trial
        self._claimed.add(trial.number)

    def _claim_first(self, line: Line, lookup: Lookup) -> bool:
        for numbers in lookup.find(_values_of(line), line.row.cells):
            while numbers:
                if (number := numbers.popleft()) not in self._claimed:
                    self._claim(line, self._history.trials[number])
                    return True
        return False

    def _unmatched(self) -> list[Line]:
        return [line for line in self._lines if line not in self.trial_of]

    def _unmatched_ended(self) -> list[Line]:
        return [line for line in self._unmatched() if line.has_ended]

    def _unclaimed_ended(self) -> list[Trial]:
        trials = (trial for trial in self._history.trials if trial.number not in self._claimed)
        return [trial for trial in trials if trial.state is not State.RUNNING]

    def _numbered(self) -> Iterator[tuple[Line, Trial]]:
        trials = self._history.trials
        for line in self._unmatched():
            number = line.number
            if number is not None and number < len(trials) and number not in self._claimed:
                yield line, trials[number]

    def _lookup(self, columns: Sequence[Column], trials: Iterable[Trial]) -> Lookup:
        history = self._history
        versions = (
            (t.number, _values(history.labels[t.number], t.state, results_of(history, t)))
            for t in trials
        )
        return Lookup(columns, versions)

    def _match_twins(self, log: Sequence[LogEntry]) -> None:
        if not (lines := self._unmatched_ended()):
            return
        columns = [*self._settings, *self._results]
        today = self._lookup(columns, self._unclaimed_ended())
        earlier = Lookup(columns, _versions(log))
        for line in lines:
            if self._claim_first(line, today) or self._claim_first(line, earlier):
                self.twins.add(line)

    def _match_open(self) -> None:
        """People copy the settings that `ask` printed, with no number and fewer digits."""
        history = self._history
        asked = (history.trials[number] for number in sorted(history.asked - self._claimed))
        lookup = self._lookup(self._settings, (t for t in asked if t.state is State.RUNNING))
        for line in sorted(self._unmatched(), key=lambda line: not line.has_ended):
            self._claim_first(line, lookup)

    def _find_repeats(self) -> list[tuple[list[Line], list[Trial]]]:
        lookup = self._lookup(self._settings, self._unclaimed_ended())
        lines: defaultdict[int, list[Line]] = defaultdict(list)
        groups: dict[int, deque[int]] = {}
        for line in self._unmatched_ended():
            if found := lookup.find(_values_of(line), line.row.cells):
                first = found[0][0]
                groups[first] = found[0]
                lines[first].append(line)
        return [(lines[first], [self._history.trials[n] for n in groups[first]]) for first in lines]

    def _find_moved(self) -> dict[Line, Trial]:
        """Only a sheet that was imported before can have been edited."""
        repeats = {line for lines, _ in self.repeats for line in lines}
        lines = [line for line in self._unmatched_ended() if line not in repeats]
        gone = [t for t in self._unclaimed_ended() if t.added and t.state is State.COMPLETE]
        moved: dict[Line, Trial] = {}
        if not (self.twins and lines and gone):
            return moved
        for setting in self._settings:
            others = [column for column in self._settings if column != setting]
            lookup = self._lookup([*self._results, *others], gone)
            for line in lines:
                if found := lookup.find(_values_of(line), line.row.cells):
                    moved[line] = self._history.trials[found[0][0]]
        return moved


def _values(labels: Labels, state: State, metrics: Mapping[str, float]) -> Values:
    values: dict[Column, Any] = {Column("param", name): label for name, label in labels.items()}
    if state is State.COMPLETE:
        values |= {Column("metric", name): float(value) for name, value in metrics.items()}
    return values | {STATE: state}


def _values_of(line: Line) -> Values:
    return _values(line.labels, line.entry.state, line.entry.metrics)


def _versions(log: Sequence[LogEntry]) -> Iterator[tuple[int, Values]]:
    """All that each trial has said since it first ended."""
    labels: dict[int, Labels] = {}
    endings: dict[int, tuple[State, dict[str, float]]] = {}
    for entry in log:
        if entry.params is not None:
            labels[entry.number] = entry.params
        if entry.metrics is not None:
            state = State.COMPLETE if entry.event == "amended" else State(entry.event)
            endings[entry.number] = state, entry.metrics
        if entry.number in endings and entry.event != "started":
            yield entry.number, _values(labels[entry.number], *endings[entry.number])
