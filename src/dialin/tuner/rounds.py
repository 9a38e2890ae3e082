"""Mango's rhythm on the engine's loop: opening rounds of one size, then iterations of another."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from dialin.core.history import History
from dialin.executors.base import Executor
from dialin.executors.job import Job, Objective, Outcome


@dataclass(frozen=True)
class Schedule:
    n_opening: int  # the trials before the first iteration
    opening_size: int
    n_iterations: int
    batch_size: int

    @property
    def n_trials(self) -> int:
        return self.n_opening + self.n_iterations * self.batch_size

    def next_size(self, history: History) -> int:
        """The size of the next round. After an interruption, that is the rest of the last one."""
        n_again, n = len(history.released), history.n_counted
        is_opening = n - n_again < self.n_opening
        size = self.opening_size if is_opening else self.batch_size
        n_unstarted = (self.n_opening - n) % size
        return min(n_again + n_unstarted, size) or size


class Rounds(Executor):
    """Gathers a whole round before `inner` runs any of it, and takes no more until it has ended.

    So no proposal depends on which job ends first, and a seed repeats a parallel search.
    """

    def __init__(self, inner: Executor, next_size: Callable[[], int]) -> None:
        self._inner, self._next_size = inner, next_size
        self._waiting: deque[Job] = deque()
        self._room = self._n_open = 0
        self.n_ended = 0  # rounds
        self.carries_reports = inner.carries_reports

    def start(self, objective: Objective, trial_timeout: float | None) -> None:
        self._inner.on_report = self.on_report
        self._inner.start(objective, trial_timeout)

    def free(self) -> int:
        if not self._n_open:
            self._room = self._next_size()
        return self._room

    def submit(self, job: Job) -> None:
        self._waiting.append(job)
        self._room -= 1
        self._n_open += 1

    def poll(self, timeout: float) -> list[Outcome]:
        self._room = 0
        while timeout and self._waiting and self._inner.free():
            self._inner.submit(self._waiting.popleft())
        outcomes = self._inner.poll(timeout)
        self._n_open -= len(outcomes)
        self.n_ended += bool(outcomes) and not self._n_open
        return outcomes

    def close(self) -> None:
        self._waiting.clear()
        self._n_open = 0
        self._inner.close()
