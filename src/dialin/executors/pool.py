"""What the executors that run several trials at once have in common."""

import time
from abc import abstractmethod
from collections.abc import Callable
from numbers import Integral
from queue import Empty, SimpleQueue
from typing import Any

from dialin.errors import is_number
from dialin.executors.base import Executor
from dialin.executors.job import Job, Objective, Outcome

_RECOUNT_SECONDS = 0.5  # between counts of the capacity, which may cost a call to a cluster


class Pool(Executor):
    """Keeps up to `n_jobs` trials in flight: by default, as many as the engine can run at once.

    A negative `n_jobs` counts back from that capacity, as in joblib. An implementation puts in
    `_ended` each job's outcome, or an exception that is no trial's fault and ends the search.
    """

    def __init__(self, n_jobs: int | None = None) -> None:
        check_n_jobs(n_jobs)
        self.n_jobs = n_jobs

    def start(self, objective: Objective, trial_timeout: float | None) -> None:
        self.check_trial_timeout(trial_timeout)
        self._ended: SimpleQueue[Outcome | Exception] = SimpleQueue()
        self._n_in_flight = 0
        self._recount_at = 0.0
        self._open(objective, trial_timeout)

    def free(self) -> int:
        if time.monotonic() >= self._recount_at:
            self._limit = count_jobs(self.n_jobs, self._capacity)
            self._recount_at = time.monotonic() + _RECOUNT_SECONDS
        return max(0, self._limit - self._n_in_flight)

    def submit(self, job: Job) -> None:
        self._send(job)
        self._n_in_flight += 1

    def poll(self, timeout: float) -> list[Outcome]:
        try:
            ended = [self._next_ended(timeout if self._n_in_flight or not self.free() else 0)]
        except Empty:
            return []
        ended += [self._ended.get() for _ in range(self._ended.qsize())]
        outcomes = [item for item in ended if isinstance(item, Outcome)]
        errors = [item for item in ended if isinstance(item, Exception)]
        if errors and not outcomes:
            raise errors[0]
        if errors:
            self._ended.put(errors[0])  # for the next call, so that no finished trial is lost
        self._n_in_flight -= len(outcomes)
        return outcomes

    def _next_ended(self, timeout: float) -> Outcome | Exception:
        return self._ended.get(timeout=timeout)

    @abstractmethod
    def _open(self, objective: Objective, trial_timeout: float | None) -> None: ...

    @abstractmethod
    def _capacity(self) -> int:
        """How many trials the engine can run at once, as of now."""

    @abstractmethod
    def _send(self, job: Job) -> None: ...


def count_jobs(n_jobs: int | None, capacity: Callable[[], int]) -> int:
    """At least one: a cluster with no workers needs a waiting task to start growing."""
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    return max(1, capacity() + 1 + int(n_jobs or -1))


def check_n_jobs(n_jobs: Any) -> None:
    if n_jobs is not None and not (is_number(n_jobs) and isinstance(n_jobs, Integral)):
        raise TypeError(f"n_jobs must be a whole number, not {n_jobs!r}.")
    if n_jobs == 0:
        raise ValueError("n_jobs=0 would run nothing. Give a positive number, or -1 for all cores.")
