"""What an objective can know about the trial it runs in, and how it reports its progress."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


class Pruned(Exception):  # noqa: N818
    """Ends a trial early, with no result and without failing it."""


@dataclass(frozen=True)
class CurrentTrial:
    """`seed` is fixed by the study's seed and `number`. `notes` is saved with the result.

    `report` is `dialin.report` for this very trial, whichever thread calls it.
    """

    number: int
    seed: int
    attempt: int
    report: Callable[..., None] = field(repr=False, compare=False)
    notes: dict[str, Any] = field(default_factory=dict)


_running: ContextVar[CurrentTrial | None] = ContextVar("dialin_trial", default=None)
_in_process: dict[int, CurrentTrial] = {}


@contextmanager
def running(trial: CurrentTrial) -> Iterator[None]:
    token = _running.set(trial)
    _in_process[id(trial)] = trial
    try:
        yield
    finally:
        del _in_process[id(trial)]
        _running.reset(token)


def current_trial() -> CurrentTrial | None:
    """The trial that the calling objective runs in, or `None` outside a study."""
    trials = _possible_trials()
    return trials[0] if len(trials) == 1 else None


def report(value: Any, step: float | None = None, *, direction: str | None = None) -> None:
    """Record a trial's progress, and raise `Pruned` if it should stop. Outside a study, do nothing.

    `value` is a number or a dict of metrics. `step` is, say, the epoch; by default the reports are
    counted from 1. `direction` is "minimize" or "maximize", for a value that is not the goal.
    """
    trials = _possible_trials()
    if len(trials) == 1:
        trials[0].report(value, step, direction=direction)
    elif trials:
        warnings.warn(
            "This report is not recorded: it comes from a new thread while several trials share"
            " the process. Take trial = dialin.current_trial() in the objective, and call"
            " trial.report in the thread.",
            stacklevel=2,
        )


def _possible_trials() -> list[CurrentTrial]:
    if trial := _running.get():
        return [trial]
    # A thread that an objective starts does not inherit its context.
    is_main = threading.current_thread() is threading.main_thread()
    return [] if is_main else list(_in_process.values())
