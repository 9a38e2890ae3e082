"""Trials that the user runs: which events each step by hand writes."""

from collections.abc import Callable
from typing import Any

from dialin.core.events import Finished, Reported, now
from dialin.core.history import History
from dialin.core.reports import is_asked, read_report
from dialin.core.trial import Curve, State, Trial
from dialin.executors.reporter import PruningPolicy
from dialin.pruners.base import Pruner
from dialin.storage.journal import Journal


def report_by_hand(
    journal: Journal,
    pruner: Pruner | None,
    find: Callable[[History], Trial],
    value: Any,
    step: float | None,
    direction: str | None = None,
) -> bool:
    """Record a report of the open trial that `find` returns, and say whether it should stop.

    If so, the trial is closed as pruned.
    """

    def decide(history: History) -> list[Reported]:
        trial = _open(find(history))
        if pruner:
            pruner.check(history)
        goal, curve = next(iter(history.goals)), trial._curve or Curve()
        read_step, number, metrics = read_report(value, step, direction, goal, curve)
        place = trial.number, trial.attempt, trial.n_reports
        return [
            Reported(*place, (read_step,), (number,), [metrics] if metrics else None, direction)
        ]

    with journal.lock:
        (event,) = journal.write(decide)
        history = journal.history
        trial = history.trials[event.number]
        if pruner is None or trial._curve is None:
            return False
        if (bars := pruner.bars(history)) is not None:
            should_stop = PruningPolicy(history.signs[0], bars).is_missed_by(trial._curve)
        else:
            is_due = is_asked(trial.n_reports, pruner.spacing)
            should_stop = is_due and pruner.should_stop(trial, history)
        if should_stop:
            prune_by_hand(journal, find)
        return bool(should_stop)


def prune_by_hand(journal: Journal, find: Callable[[History], Trial]) -> Trial:
    """Close the open trial that `find` returns as pruned."""

    def decide(history: History) -> list[Finished]:
        trial = _open(find(history))
        duration = max(0.0, now() - (trial.started or 0))
        return [Finished(trial.number, trial.attempt, State.PRUNED, duration=duration)]

    (event,) = journal.write(decide)
    return journal.history.trials[event.number]


def _open(trial: Trial) -> Trial:
    if trial.state is not State.RUNNING:
        raise ValueError(f"Trial {trial.number} is already {trial.state}.")
    return trial
