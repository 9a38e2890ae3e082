"""One unit for each metric of a study, so that 350ms and 1.2s compare."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from dialin.cli.programs.values import Quantity
from dialin.core.events import Noted
from dialin.core.history import History
from dialin.executors.job import Outcome
from dialin.storage.journal import Journal

UNITS = "units"  # the note in which a trial brings its units, and the study keeps its own


class Units:
    """The first result sets the unit. `bounded` metrics have a limit or a target, with no unit."""

    def __init__(
        self,
        journal: Journal,
        bounded: Collection[str],
        units_so_far: Callable[[History], Mapping[str, str]],
    ) -> None:
        self._journal, self._bounded = journal, bounded
        if UNITS not in journal.history.notes:
            self._settle(units_so_far(journal.history))

    def _settle(self, units: Mapping[str, str]) -> Mapping[str, str]:
        def decide(history: History) -> list[Noted]:
            known = history.notes.get(UNITS, {})
            return [Noted({UNITS: {**units, **known}})] if units.keys() - known.keys() else []

        self._journal.write(decide)
        return dict(self._journal.history.notes.get(UNITS, {}))

    def converted(self, outcome: Outcome) -> Outcome:
        """The outcome in the study's units, or a failure if it cannot be."""
        notes, result = dict(outcome.notes or {}), outcome.result
        printed = dict(notes.pop(UNITS, []))
        outcome = replace(outcome, notes=notes or None)
        if result is None or result.is_nan:
            return outcome
        metrics, history = dict(result.metrics or {}), self._journal.history
        # Zero and infinity are the same in any unit.
        printed = {
            name: unit for name, unit in printed.items() if 0 < abs(metrics[name]) < math.inf
        }
        units = self._settle(printed)
        for name, unit in printed.items():
            number = Quantity(metrics.pop(name), unit).in_unit(units[name])
            if number is not None and (unit == units[name] or name not in self._bounded):
                metrics[name] = number
            elif name in history.goals or name in self._bounded:
                error = _mismatch(name, unit, units[name], converts=number is not None)
                return replace(outcome, result=None, error=error)
        values = tuple(metrics[goal] for goal in history.goals)
        return replace(outcome, result=result._replace(values=values, metrics=metrics))


def _mismatch(name: str, unit: str, wanted: str, converts: bool) -> str:
    now, earlier = (f"in {each}" if each else "with no unit" for each in (unit, wanted))
    why = "its --limit or --target could mean either" if converts else "the two do not convert"
    return f"The program gave {name} {now}, but earlier {earlier}, and {why}. Print one unit."
