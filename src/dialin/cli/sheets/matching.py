"""Which of a file's rows are trials that the study has already."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Literal

from dialin.cli.output import results_of
from dialin.cli.sheets.cells import same_number
from dialin.cli.sheets.columns import Column
from dialin.cli.sheets.rows import Line
from dialin.errors import is_number
from dialin.events import Added, Event, Finished
from dialin.history import History
from dialin.space.labels import Labels, point_key
from dialin.trial import State, Trial


class Matches:
    """Each trial accounts for one row at most, so replicates are kept but never doubled.

    `twins` are the rows that say what their trial says, or said when it was first imported.
    `is_export`: some row has both the number and the content of a trial.
    """

    def __init__(self, history: History, log: Sequence[Event], lines: list[Line]) -> None:
        self._history, self._lines = history, lines
        self.trial_of: dict[Line, Trial] = {}
        self.twins: set[Line] = set()
        self._claimed: set[int] = set()
        # From the surest sign to the weakest.
        for line, trial in self._numbered():
            if not self.differences(line, trial, "param") and self.is_settled(line, trial):
                self._claim(line, trial)
        self.is_export = bool(self._claimed)
        self._match_twins(log)
        self._match_asked(ended=True)
        for line, trial in self._numbered():
            self._claim(line, trial)
        self._match_asked(ended=False)

    def is_settled(self, line: Line, trial: Trial) -> bool:
        """Whether the row and the trial are in no dispute about how it ended."""
        if trial.state is State.RUNNING or not line.has_ended:
            return True
        if line.entry.error or trial.state is not State.COMPLETE:
            return bool(line.entry.error) and trial.state is State.FAILED
        return not self.differences(line, trial, "metric")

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

    def _unmatched(self) -> list[Line]:
        return [line for line in self._lines if line not in self.trial_of]

    def _numbered(self) -> Iterator[tuple[Line, Trial]]:
        trials = self._history.trials
        for line in self._unmatched():
            number = line.number
            if number is not None and number < len(trials) and number not in self._claimed:
                yield line, trials[number]

    def _match_twins(self, log: Sequence[Event]) -> None:
        history = self._history
        numbers: defaultdict[str, deque[int]] = defaultdict(deque)
        for trial in history.trials:
            if trial.state in (State.COMPLETE, State.FAILED):
                numbers[_content(history.labels[trial.number], trial.values)].append(trial.number)
        for added, ended in pairwise(log):
            if isinstance(added, Added) and isinstance(ended, Finished):
                numbers[_content(added.params, ended.values)].append(added.number)
        for line in filter(lambda line: line.has_ended, self._unmatched()):
            values = [
                line.entry.metrics.get(goal) for goal in history.goals if not line.entry.error
            ]
            twins = numbers[_content(line.labels, values)]
            while twins and line not in self.twins:
                if (number := twins.popleft()) not in self._claimed:
                    self._claim(line, history.trials[number])
                    self.twins.add(line)

    def _match_asked(self, ended: bool) -> None:
        """People copy the settings that `ask` printed, with no number and fewer digits."""
        history = self._history
        asked = [history.trials[number] for number in sorted(history.asked - self._claimed)]
        trials = [trial for trial in asked if (trial.state is not State.RUNNING) == ended]
        for line in self._unmatched():
            for trial in trials if line.has_ended or not ended else ():
                if self.is_settled(line, trial) and not self.differences(line, trial, "param"):
                    self._claim(line, trial)
                    trials.remove(trial)
                    break


def _content(labels: Labels, values: Sequence[float | None]) -> str:
    return f"{point_key(labels)} {list(values)}"
