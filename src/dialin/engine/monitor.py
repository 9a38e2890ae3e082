"""The driver's side of `dialin.report`: answering trials, and saving their reports in batches."""

from msgspec.structs import replace

from dialin.core.events import Reported
from dialin.core.history import History
from dialin.core.trial import Curve
from dialin.executors.job import Outcome
from dialin.executors.reporter import PruningPolicy
from dialin.pruners.base import Pruner
from dialin.storage.journal import Journal


class Monitor:
    """`answer` may be called from any thread. An error in it waits for `check` to raise it.

    `is_live` says whether running trials can reach it.
    """

    def __init__(self, journal: Journal, pruner: Pruner | None, is_live: bool) -> None:
        self._journal, self._pruner = journal, pruner
        self._is_live = is_live
        self._curves: dict[tuple[int, int], Curve] = {}  # by number and attempt, saved or not
        self._error: Exception | None = None
        if pruner:
            pruner.check(journal.history)
            if not (self._is_live or pruner.has_bars):
                raise ValueError(
                    f"The pruner {type(pruner).__name__} cannot be honoured: this executor cannot"
                    " ask the driver about a running trial. Use a built-in pruner, give yours a"
                    " bars method, or run on n_jobs=, threads, Dask or Ray."
                )

    def pruning_policy(self, history: History, number: int) -> PruningPolicy:
        """For a trial that starts now."""
        pruner, sign = self._pruner, history.signs[0]
        if pruner is None:
            return PruningPolicy(sign)
        if (bars := pruner.bars(history)) is not None:
            return PruningPolicy(sign, {float(step): float(bar) for step, bar in bars.items()})
        if self._is_live:
            return PruningPolicy(sign, spacing=pruner.spacing)
        return PruningPolicy(sign, stops=pruner.stops_without_channel(history, number))

    def answer(self, reported: Reported, is_question: bool) -> bool:
        with self._journal.lock:
            history, key = self._journal.history, (reported.number, reported.attempt)
            if not history.is_under_way(*key):
                return False
            curve = self._curves.setdefault(key, Curve())
            reported.add_to(curve)
            try:
                if is_question and self._pruner:
                    trial = history.trials[reported.number]
                    trial = replace(trial, _curve=curve, n_reports=len(curve.steps))
                    return not self._pruner.should_stop(trial, history)
                self._journal.write(lambda history: _unsaved(history, key, curve))
            except Exception as error:
                self._error = self._error or error
            return True

    def last_reports(self, outcome: Outcome) -> list[Reported]:
        """What remains to be saved of an attempt that has ended."""
        with self._journal.lock:
            key = outcome.number, outcome.attempt
            curve = self._curves.pop(key, None) or Curve()
            if outcome.reported:
                outcome.reported.add_to(curve)
            return _unsaved(self._journal.history, key, curve)

    def check(self) -> None:
        if self._error:
            raise self._error


def _unsaved(history: History, key: tuple[int, int], curve: Curve) -> list[Reported]:
    n_saved = history.trials[key[0]].n_reports
    return [Reported.of(*key, curve, n_saved)] if n_saved < len(curve.steps) else []
