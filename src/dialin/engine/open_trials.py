"""The trials between their start and their record: queued, running, or waiting for their turn."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from dialin.engine.schedule import Attempt, Load, Schedule
from dialin.executors.base import Executor
from dialin.executors.job import Job, Outcome


class OpenTrials:
    """To the executor, part `i` of trial `t` is job `t * n_parts + i`: for a whole trial, `t`."""

    def __init__(self, executor: Executor, schedule: Schedule) -> None:
        self._executor, self._schedule = executor, schedule
        self._started: dict[Attempt, Job] = {}  # all of them, oldest first
        self._queued: deque[Job] = deque()  # no worker is free for these yet
        self._n_running = 0
        self._parts: dict[Attempt, dict[int, Outcome]] = {}  # of the trials that have partly ended
        self._ended: dict[Attempt, Outcome] = {}

    def __len__(self) -> int:
        return len(self._started)

    def load(self) -> Load:
        return Load(len(self), self._n_running, self._executor.free())

    def add(self, job: Job) -> None:
        self._started[job.number, job.attempt] = job
        for number, part in enumerate(self._schedule.split(job), job.number * self._n_parts):
            self._queued.append(replace(part, number=number))

    def submit(self) -> None:
        """Give each free worker a queued job."""
        while self._queued and self._executor.free():
            self._executor.submit(self._queued.popleft())
            self._n_running += 1

    def withdraw(self) -> None:
        """Drop the trials that no worker has begun, since their workers may never come."""
        taken_back = self._executor.withdraw() if self._n_running else []
        self._n_running -= len(taken_back)
        for job in [*self._queued, *taken_back]:
            del self._started[job.number, job.attempt]
        self._queued.clear()

    def take_due(self, timeout: float) -> list[Outcome]:
        """The outcomes to record next, after waiting up to `timeout` seconds if there is none."""
        new = self._collect(0 if self._due() else timeout)
        due = self._due()
        if early := [self._ended[key] for key in new if key not in due]:
            self._schedule.hold(early)
        return self._take(due)

    def take_ended(self) -> list[Outcome]:
        """Every outcome that is in, due or not, for a search that is winding up."""
        if self._n_running:
            with suppress(Exception):  # a broken executor has raised its error already
                self._collect(0)
        return self._take(list(self._ended))

    @property
    def _n_parts(self) -> int:
        return self._schedule.n_parts

    def _collect(self, timeout: float) -> list[Attempt]:
        """The trials whose last part has just ended."""
        whole = []
        for outcome in self._executor.poll(timeout):
            self._n_running -= 1
            number, index = divmod(outcome.number, self._n_parts)
            key = number, outcome.attempt
            parts = self._parts.setdefault(key, {})
            parts[index] = replace(outcome, number=number)
            if len(parts) == self._n_parts:
                in_order = [parts[index] for index in range(self._n_parts)]
                self._ended[key] = self._schedule.join(self._started[key], in_order)
                del self._parts[key]
                whole.append(key)
        return whole

    def _due(self) -> Sequence[Attempt]:
        return self._schedule.due(list(self._started), list(self._ended))

    def _take(self, keys: Sequence[Attempt]) -> list[Outcome]:
        for key in keys:
            del self._started[key]
        return [self._ended.pop(key) for key in keys]
