"""One unit for each metric of a study, so that 350ms and 1.2s compare."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from dialin.cli.programs.values import Quantity
from dialin.cli.studies import atomically
from dialin.core.history import History
from dialin.executors.job import Outcome
from dialin.study import Study

UNITS = "units"  # the note in which a trial brings its units, and the study keeps its own


class Units:
    """The first result sets the unit. `bounded` metrics have a limit or a target, with no unit."""

    def __init__(
        self,
        study: Study,
        bounded: Collection[str],
        units_so_far: Callable[[History], Mapping[str, str]],
    ) -> None:
        history = study.history
        self._study, self._bounded, self._goals = study, bounded, list(history.goals)
        self._units: dict[str, str] = dict(history.notes.get(UNITS, {}))
        if UNITS not in history.notes:
            self._settle(units_so_far(history))

    def _settle(self, units: Mapping[str, str]) -> Mapping[str, str]:
        """The study's units. A metric that has none yet, even from another process, takes these."""

        def note(draft: Study) -> dict[str, str]:
            settled = {**units, **draft.notes.get(UNITS, {})}
            draft.annotate({UNITS: settled})
            return settled

        if units.keys() - self._units.keys():
            self._units = atomically(self._study, note)
        return self._units

    def converted(self, outcome: Outcome) -> Outcome:
        """The outcome in the study's units, or a failure if it cannot be."""
        notes, result = dict(outcome.notes or {}), outcome.result
        printed = dict(notes.pop(UNITS, []))
        outcome = replace(outcome, notes=notes or None)
        if result is None or result.is_nan:
            return outcome
        metrics = dict(result.metrics or {})
        # Zero and infinity are the same in any unit.
        printed = {
            name: unit for name, unit in printed.items() if 0 < abs(metrics[name]) < math.inf
        }
        units = self._settle(printed)
        for name, unit in printed.items():
            number = Quantity(metrics.pop(name), unit).in_unit(units[name])
            if number is not None and (unit == units[name] or name not in self._bounded):
                metrics[name] = number
            elif name in self._goals or name in self._bounded:
                error = _mismatch(name, unit, units[name], converts=number is not None)
                return replace(outcome, result=None, error=error)
        values = tuple(metrics[goal] for goal in self._goals)
        return replace(outcome, result=result._replace(values=values, metrics=metrics))


def _mismatch(name: str, unit: str, wanted: str, converts: bool) -> str:
    now, earlier = (f"in {each}" if each else "with no unit" for each in (unit, wanted))
    why = "its --limit or --target could mean either" if converts else "the two do not convert"
    return f"The program gave {name} {now}, but earlier {earlier}, and {why}. Print one unit."
