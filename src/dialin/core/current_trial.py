"""What an objective can know about the trial it runs in, and how it reports its progress."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


class Pruned(Exception):  # noqa: N818
    """Stops a trial early, with no result and without failing it.

    `report` raises it when the pruner says so, and an objective may raise it too.
    """


@dataclass(frozen=True)
class CurrentTrial:
    """A running trial as its objective sees it, through `current_trial()`.

    Attributes:
        number: The trial's number in its study.
        seed: A seed for the objective's own randomness, fixed by the study's seed and `number`.
        attempt: How often the trial has been started before.
        report: `dialin.report` for this very trial, whichever thread calls it.
        notes: A dict to fill with JSON values, which are saved with the result.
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
    """The trial that the calling objective runs in.

    Example:
        def objective(params):
            return train(params, seed=dialin.current_trial().seed)

    Returns:
        A `CurrentTrial`, with `number`, `seed`, `attempt`, `notes` and `report`. It is `None`
        outside a study, and in a thread that the objective starts while several trials share
        the process.
    """
    trials = _possible_trials()
    return trials[0] if len(trials) == 1 else None


def report(value: Any, step: float | None = None, *, direction: str | None = None) -> None:
    """Record an intermediate value, so that a poor trial can be stopped early (pruned).

    Outside a study it does nothing.

    Example:
        for epoch in range(50):
            dialin.report(train_one_epoch(), epoch)

    Args:
        value: A number, or a dict of metrics. Of a dict, the pruner follows the only entry, or
            else the study's first goal.
        step: How far the trial has come, such as the epoch. By default, reports count from 1.
        direction: "minimize" or "maximize", for a value that is not the goal. It must be the same
            in every report of a trial.

    Raises:
        Pruned: The trial should stop. Let it pass out of the objective.
        ResultError: An argument cannot be recorded.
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
