"""Parallel trials whose course does not depend on which of them ends first."""

from collections import deque
from collections.abc import Callable

from dialin.executors.base import Executor
from dialin.executors.job import Job, Objective, Outcome


def lookahead(n_workers: int) -> int:
    """The trials that may be under way or wait for their turn."""
    return 2 * n_workers - 1


class InOrder(Executor):
    """Hands back one outcome at a time, in the order that the jobs came.

    So each trial is chosen, and given its bars, knowing all but a fixed number of those before it.
    That is as reproducible as whole rounds, but a worker that ends early need not wait for the
    slowest, nor for the sampler: the next jobs are already queued. `on_held` gets the outcomes
    that must wait for their turn, to keep them safe meanwhile.
    """

    def __init__(
        self, executor: Executor, n_workers: int | None, on_held: Callable[[list[Outcome]], None]
    ) -> None:
        self._executor, self._n_workers, self._on_held = executor, n_workers, on_held

    def check_trial_timeout(self, trial_timeout: float | None) -> None:
        self._executor.check_trial_timeout(trial_timeout)

    def start(self, objective: Objective, trial_timeout: float | None) -> None:
        self._executor.start(objective, trial_timeout)
        self._order: deque[int] = deque()
        self._queued: deque[Job] = deque()
        self._ended: dict[int, Outcome] = {}

    def free(self) -> int:
        n_running = len(self._order) - len(self._queued) - len(self._ended)
        n_workers = self._n_workers or self._executor.free() + n_running
        return max(0, lookahead(n_workers) - len(self._order))

    def submit(self, job: Job) -> None:
        self._order.append(job.number)
        self._queued.append(job)
        self._feed()

    def poll(self, timeout: float) -> list[Outcome]:
        outcomes = self._executor.poll(0 if self._is_due else timeout)
        self._ended |= {outcome.number: outcome for outcome in outcomes}
        if not timeout:  # the search is winding up, and keeps whatever has ended
            return [self._release(number) for number in list(self._ended)]
        self._feed()
        if held := [outcome for outcome in outcomes if outcome.number != self._order[0]]:
            self._on_held(held)
        return [self._release(self._order[0])] if self._is_due else []

    def close(self) -> None:
        self._executor.close()

    @property
    def _is_due(self) -> bool:
        return bool(self._order) and self._order[0] in self._ended

    def _feed(self) -> None:
        while self._queued and self._executor.free():
            self._executor.submit(self._queued.popleft())

    def _release(self, number: int) -> Outcome:
        self._order.remove(number)
        return self._ended.pop(number)
