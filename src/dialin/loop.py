"""The one loop: start trials, hand them to an executor, record what ends, check when to stop."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dialin.dispatch import next_starts, trial_seed
from dialin.errors import ResultError, SearchFailedError
from dialin.events import Finished, Released, Started
from dialin.executors.base import Executor
from dialin.executors.job import Job, Objective, Outcome
from dialin.history import History
from dialin.journal import Journal, ending
from dialin.progress import Progress
from dialin.samplers.base import Sampler
from dialin.space.labels import point_key
from dialin.stopping import INTERRUPTED, StopRules
from dialin.trial import State, Trial

MAX_FAILURES_WITHOUT_SUCCESS = 10
_POLL_SECONDS = 0.25


@dataclass
class Loop:
    journal: Journal
    sampler: Sampler
    executor: Executor
    rules: StopRules
    progress: Progress
    callbacks: Sequence[Callable[[Trial], Any]] = ()
    batch_size: int | None = None
    trial_timeout: float | None = None

    stop_reason: str | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._owner = "here"
        self._waiting: deque[Job] = deque()  # started, but no worker is free yet
        self._n_submitted = 0
        self._retries: deque[int] = deque()
        self._is_drained = False
        self._has_success = False
        self._failures: list[Outcome] = []  # before the first success

    def run(self, objective: Objective) -> None:
        self.journal.settle()
        history = self.journal.read()
        self._has_success = any(t.state is State.COMPLETE and not t.added for t in history.trials)
        try:
            self.executor.start(objective, self.trial_timeout)
            self.progress.open(history)
            while self._fill():
                self._record(self.executor.poll(_POLL_SECONDS))
        except KeyboardInterrupt:
            self.stop_reason = INTERRUPTED
            raise
        finally:
            try:
                self.executor.close()
                self._release()
            finally:
                self.progress.close(self.journal.read(), self.stop_reason)
        if self._failures and not self._has_success:
            self._give_up()

    def _fill(self) -> bool:
        """Give each free worker a trial. False once there is nothing more to wait for."""
        self.stop_reason = self.stop_reason or self.rules.reason(self.journal.read())
        while not self.stop_reason and (free := self.executor.free()):
            if not self._waiting and not (self.batch_size and self._n_submitted):
                self._start(self.batch_size or 1)
            if not self._waiting:
                break
            for _ in range(min(free, len(self._waiting))):
                self.executor.submit(self._waiting.popleft())
                self._n_submitted += 1
        return bool(self._n_submitted) or not (self.stop_reason or self._is_drained)

    def _start(self, n: int) -> None:
        def decide(history: History) -> list[Started]:
            wanted, budget = n - len(self._waiting), self.rules.n_trials
            return next_starts(history, self.sampler, wanted, self._owner, budget, self._retries)

        while len(self._waiting) < n and (starts := self.journal.write(decide)):
            history = self.journal.read()
            self._waiting.extend(_job(history, start.number) for start in starts)
        self._is_drained = not self._waiting
        if self._is_drained and not self._n_submitted:
            history, budget = self.journal.read(), self.rules.n_trials
            if budget is None or history.n_counted < budget:
                self.stop_reason = _exhausted(history)

    def _record(self, outcomes: list[Outcome]) -> None:
        self._n_submitted -= len(outcomes)
        self.journal.settle([_ending(outcome) for outcome in outcomes])
        history = self.journal.read()
        for outcome in outcomes:
            trial = history.trials[outcome.number]
            self.progress.update(history, trial)
            self._has_success |= trial.state is State.COMPLETE
            if trial.state is State.FAILED and not self._has_success:
                self._failures.append(outcome)
            # Every callback sees every trial, whatever the others answer.
            if any([callback(trial) for callback in self.callbacks]):  # noqa: C419
                self.stop_reason = self.stop_reason or "a callback asked for it"
        if self._failures and not self._has_success:
            is_hopeless = len(self._failures) >= MAX_FAILURES_WITHOUT_SUCCESS
            if is_hopeless or any(outcome.is_malformed for outcome in self._failures):
                self._give_up()

    def _release(self) -> None:
        """Whatever this run leaves unfinished runs again in the next."""
        self.journal.settle()
        history = self.journal.read()
        ours = [number for number, owner in history.owners.items() if owner == self._owner]
        self.journal.settle([Released(number, history.trials[number].attempt) for number in ours])

    def _give_up(self) -> None:
        self.stop_reason = "no trial succeeded"
        for outcome in self._failures:
            if outcome.is_malformed:
                raise ResultError(outcome.error)
        first, count = self._failures[0], len(self._failures)
        trial = self.journal.read().trials[first.number]
        failed = "The only trial failed." if count == 1 else f"All {count} trials failed."
        message = f"{failed} Trial {trial.number}, with {trial.params}: {trial.cause}"
        raise SearchFailedError(message) from first.exception or RuntimeError(trial.error)


def _job(history: History, number: int) -> Job:
    trial = history.trials[number]
    seed = trial_seed(history.seed, number)
    return Job(number, trial.attempt, trial.params, seed, tuple(history.goals))


def _ending(outcome: Outcome) -> Finished:
    return ending(
        outcome.number,
        outcome.attempt,
        outcome.result,
        outcome.error,
        outcome.duration,
        outcome.notes,
    )


def _exhausted(history: History) -> str:
    assert history.space is not None
    if history.space.constraint is not None:
        return "the space is exhausted: no untried point was found that meets the constraint"
    n = len({point_key(history.labels[number]) for number in np.flatnonzero(history.inside)})
    tried = "its only point has" if n == 1 else f"all {n:,} points have"
    return f"the space is exhausted: {tried} been tried"
