"""The one loop: start trials, hand them to an executor, record what ends, check when to stop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dialin.core.events import Finished, Released, Started, ending
from dialin.core.history import History
from dialin.core.trial import State, Trial
from dialin.engine.dispatch import after_loss, next_starts, recoveries, trial_seed
from dialin.engine.monitor import Monitor
from dialin.engine.open_trials import OpenTrials
from dialin.engine.progress import Progress
from dialin.engine.schedule import Schedule
from dialin.engine.stopping import INTERRUPTED, StopRules
from dialin.errors import HarnessError, ResultError, SearchFailedError, worded
from dialin.executors.base import Executor
from dialin.executors.job import Job, Objective, Outcome
from dialin.executors.signals import Terminated, heeding_interrupts, terminating_cleanly
from dialin.pruners.base import Pruner
from dialin.samplers.base import Sampler
from dialin.space.labels import point_key
from dialin.space.records import is_record_of
from dialin.storage.journal import Journal
from dialin.storage.owners import new_owner

MAX_FAILURES_WITHOUT_SUCCESS = 10  # so many point to a bug in the objective, not to bad params
MAX_WORKER_LOSSES = 3  # of one trial, before it counts as their cause and fails
_POLL_SECONDS = 0.25  # the longest wait for a result before the stop rules are checked again


@dataclass
class Loop:
    """`retry_failed` of `None` retries only if nothing has succeeded, as after a typo."""

    journal: Journal
    sampler: Sampler
    executor: Executor
    rules: StopRules
    progress: Progress
    callbacks: Sequence[Callable[[Trial], Any]] = ()
    schedule: Schedule = field(default_factory=Schedule)
    trial_timeout: float | None = None
    retry_failed: bool | None = None
    pruner: Pruner | None = None

    def __post_init__(self) -> None:
        self.stop_reason: str | None = None
        self._open = OpenTrials(self.executor, self.schedule)
        self._is_drained = False  # nothing is left to start, unless a result changes that
        self._failures: list[Outcome] = []  # before the first success
        history = self.journal.read()
        self._space = history.space
        self._is_live = self.executor.carries_reports and self.schedule.has_live_reports
        self._monitor = Monitor(self.journal, self.pruner, self._is_live)
        self._has_pruned = any(trial.state is State.PRUNED for trial in history.trials)
        self._has_success = any(t.state is State.COMPLETE and not t.added for t in history.trials)
        retries = not self._has_success if self.retry_failed is None else self.retry_failed
        self._retries = {
            trial.number: trial
            for trial in (history.trials if retries else ())
            if trial.state is State.FAILED and not trial.added
            if trial.number not in history.outside
            if self.retry_failed or trial.number not in history.asked
        }

    def run(self, objective: Objective) -> None:
        with new_owner() as self._owner, self.journal.storage.driven_by(self._owner):
            self.journal.settle()
            self.journal.write(recoveries)
            try:
                with terminating_cleanly(lambda: self._show_end(INTERRUPTED)), heeding_interrupts():
                    self.executor.on_report = self._monitor.answer if self._is_live else None
                    self.executor.start(
                        self.schedule.worker_objective(objective), self.trial_timeout
                    )
                    self.progress.open(self.journal.history)
                    while self._fill():
                        self._record(self._open.take_due(_POLL_SECONDS))
            except (KeyboardInterrupt, Terminated):
                self.stop_reason = INTERRUPTED
                raise
            finally:
                try:
                    self._wind_up()
                finally:
                    self._show_end(self.stop_reason)
        if self._failures and not (self._has_success or self._has_pruned):
            self._give_up()

    def _fill(self) -> bool:
        """Start the trials that the schedule asks for. False once there is nothing to wait for."""
        self.stop_reason = self.stop_reason or self.rules.reason(self.journal.history)
        if self.stop_reason and self.schedule.withdraws_at_stop:
            self._open.withdraw()
        self._open.submit()
        while self._may_start and (n := self.schedule.n_to_start(self._open.load())):
            self._start(n)
            self._open.submit()
        return bool(self._open) or self._may_start

    @property
    def _may_start(self) -> bool:
        return not (self.stop_reason or self._is_drained)

    def _start(self, n: int) -> None:
        """Start up to `n` trials together."""
        n_before = len(self._open)
        n_after = n_before + n

        def decide(history: History) -> list[Started]:
            # The objective was written for the space that this search began with.
            if self._has_lost_space(history):
                self.stop_reason = "another program changed the study's space"
                return []
            wanted = n_after - len(self._open) if self.schedule.proposes_jointly else 1
            retries = self._retries.values()
            return next_starts(
                history, self.sampler, wanted, self._owner, self.rules.n_trials, retries
            )

        while len(self._open) < n_after:
            starts = self.journal.write(decide)
            # A process that shared the file may have died since this one began.
            if not starts and not self.journal.write(recoveries):
                break
            for start in starts:
                self._open.add(self._job(start.number))
                self._retries.pop(start.number, None)
        self._is_drained = len(self._open) == n_before
        history, budget = self.journal.history, self.rules.n_trials
        has_budget = budget is None or history.n_counted < budget
        if self._is_drained and has_budget and not self._open:
            self.stop_reason = self.stop_reason or _exhausted(history)

    def _has_lost_space(self, history: History) -> bool:
        scope = history.scope
        if scope is None or history.space is self._space:
            return False
        return scope.constrained or not is_record_of(scope.space, self._space)

    def _record(self, outcomes: list[Outcome]) -> None:
        if outcomes:
            self._is_drained = False
        self._settle(outcomes)
        self._monitor.check()
        for outcome in outcomes:
            if outcome.is_fatal:
                raise HarnessError(outcome.error)
        for outcome in outcomes:
            trial = self.journal.history.trials[outcome.number]
            if trial.state is State.RUNNING:
                continue
            self.progress.update(self.journal.history, trial)
            self._has_success |= trial.state is State.COMPLETE
            self._has_pruned |= trial.state is State.PRUNED
            if trial.state is State.FAILED and not self._has_success:
                self._failures.append(outcome)
            # Every callback sees every trial, whatever the others answer.
            answers = [callback(trial) for callback in self.callbacks]
            if any(answer is True or answer is np.True_ for answer in answers):
                self.stop_reason = self.stop_reason or "a callback asked for it"
        if self._failures and not self._has_success:
            is_hopeless = len(self._failures) >= MAX_FAILURES_WITHOUT_SUCCESS
            is_malformed = any(outcome.is_malformed for outcome in self._failures)
            if is_malformed or (is_hopeless and not self._has_pruned):
                self._give_up()

    def _job(self, number: int) -> Job:
        with self.journal.lock:  # other threads write the reports of running trials
            history = self.journal.history
            trial, pruning_policy = (
                history.trials[number],
                self._monitor.pruning_policy(history, number),
            )
        seed = trial_seed(history.seed, number)
        goals, limited = tuple(history.goals), tuple(history.limits)
        return Job(number, trial.attempt, trial.params, seed, goals, limited, pruning_policy)

    def _settle(self, outcomes: list[Outcome]) -> None:
        with self.journal.lock:
            reports = [batch for each in outcomes for batch in self._monitor.last_reports(each)]
            self.journal.settle([*reports, *map(self._ending, outcomes)])

    def _ending(self, outcome: Outcome) -> Finished | Released:
        number, error = outcome.number, outcome.error
        if outcome.is_fatal:
            return Released(number, outcome.attempt)
        if outcome.is_lost:
            return after_loss(self.journal.history, number, str(error), MAX_WORKER_LOSSES)
        duration, notes = outcome.duration, outcome.notes
        if outcome.is_pruned:
            return Finished(number, outcome.attempt, State.PRUNED, duration=duration, notes=notes)
        return ending(number, outcome.attempt, outcome.result, error, duration, notes)

    def _wind_up(self) -> None:
        """Keep the results that are already in. The other trials run again next time."""
        try:
            arrived = self._open.take_ended()
        finally:
            self.executor.close()
            self.executor.on_report = None
        if self.stop_reason == INTERRUPTED:  # the same Ctrl-C may be what made a trial fail
            arrived = [outcome for outcome in arrived if not outcome.error]
        self._settle([outcome for outcome in arrived if not outcome.is_lost])
        history = self.journal.history
        ours = [number for number, owner in history.owners.items() if owner == self._owner]
        self.journal.settle([Released(number, history.trials[number].attempt) for number in ours])

    def _show_end(self, stop_reason: str | None) -> None:
        self.progress.close(self.journal.history, stop_reason)

    def _give_up(self) -> None:
        self.stop_reason = "no trial succeeded"
        for outcome in self._failures:
            if outcome.is_malformed:
                raise ResultError(outcome.error)
        first, count = self._failures[0], len(self._failures)
        trial = self.journal.history.trials[first.number]
        failed = "The only trial failed." if count == 1 else f"All {count} trials failed."
        message = f"{failed} Trial {trial.number}, with {trial.params}: {trial.cause}"
        if first.attempt and self.retry_failed is None:
            way_on = worded("set retry_failed=False", "use --new-points")
            message += f"\nThese had failed before. To try other points, {way_on}."
        raise SearchFailedError(message) from first.exception or RuntimeError(trial.error)


def _exhausted(history: History) -> str:
    if history.space.constraint is not None:
        return "the space is exhausted: no untried point was found that meets the constraint"
    n = len({point_key(history.labels[number]) for number in np.flatnonzero(history.inside)})
    tried = "its only point has" if n == 1 else f"all {n:,} points have"
    return f"the space is exhausted: {tried} been tried"
