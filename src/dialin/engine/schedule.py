"""When trials start, and in which order their results are recorded.

A schedule only answers questions, and keeps no state. `OpenTrials` and the loop act on the answers.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dialin.errors import check_count
from dialin.executors.job import Job, Objective, Outcome

# A trial's number and attempt. Another process may release a trial that still runs here.
Attempt = tuple[int, int]


class Load(NamedTuple):
    """How busy a search is."""

    n_open: int  # trials that have started and are not recorded yet
    n_running: int  # jobs that the executor has
    n_free: int  # jobs more that it could begin at once


class Schedule:
    """The default is asynchronous: a free worker gets a trial, and a result counts as it comes."""

    proposes_jointly = True  # the sampler is asked once for all the trials that start together
    has_live_reports = True  # running trials reach the driver, if the executor can carry that
    withdraws_at_stop = True  # at a stop, trials that still wait for a worker do not run
    n_parts = 1  # the jobs that make up a trial

    def n_to_start(self, load: Load) -> int:
        """How many trials start together now. It is asked again until it says none."""
        return min(load.n_free, 1)

    def due(self, started: Sequence[Attempt], ended: Sequence[Attempt]) -> Sequence[Attempt]:
        """Which of `ended` to record now. Both lists are of open trials, oldest first."""
        return ended

    def hold(self, outcomes: list[Outcome]) -> None:
        """These have just ended, but are not due."""

    def worker_objective(self, objective: Objective) -> Objective:
        """What the workers call for each job."""
        return objective

    def split(self, job: Job) -> list[Job]:
        """The `n_parts` jobs of a trial."""
        return [job]

    def join(self, job: Job, parts: list[Outcome]) -> Outcome:
        """A trial's outcome, from those of its jobs in the order of `split`."""
        return parts[0]


@dataclass
class Batched(Schedule):
    """Synchronous batches: the next starts once the last has ended, and has `next_size()` trials.

    So no proposal depends on which trial ends first, and a seed repeats a parallel search.
    """

    next_size: Callable[[], int]
    proposes_jointly: bool = True

    def n_to_start(self, load: Load) -> int:
        return self.next_size() if load.n_free and not load.n_open else 0


@dataclass
class Ordered(Schedule):
    """Records one result at a time, in the order that the trials started.

    So each trial is chosen, and given its pruning policy, knowing all but a fixed number of those
    before it. That is as reproducible as batches, but a worker that ends early need not wait for
    the slowest, nor for the sampler: its next job is already queued.

    `n_workers` is by default the executor's capacity. `on_hold` gets the outcomes that must wait
    for their turn, to keep them safe from a kill meanwhile.
    """

    n_workers: int | None = None
    on_hold: Callable[[list[Outcome]], None] | None = None

    # Either would let the workers' timing into the study.
    has_live_reports = False
    withdraws_at_stop = False

    def n_to_start(self, load: Load) -> int:
        n_workers = self.n_workers or load.n_free + load.n_running
        return 1 if load.n_open < lookahead(n_workers) else 0

    def due(self, started: Sequence[Attempt], ended: Sequence[Attempt]) -> Sequence[Attempt]:
        return [oldest for oldest in started[:1] if oldest in ended]

    def hold(self, outcomes: list[Outcome]) -> None:
        if self.on_hold:
            self.on_hold(outcomes)


def lookahead(n_workers: int) -> int:
    """The most open trials in `Ordered`: while the oldest runs, each other worker can do two."""
    return 2 * n_workers - 1


class Split(Schedule, ABC):
    """Starts every trial at once, each as `n_parts` jobs: for a search with workers to spare."""

    has_live_reports = False  # a part's reports are not the trial's
    withdraws_at_stop = False  # the parts that have run would be wasted

    def n_to_start(self, load: Load) -> int:
        return 1

    @abstractmethod
    def worker_objective(self, objective: Objective) -> Objective: ...

    @abstractmethod
    def split(self, job: Job) -> list[Job]: ...

    @abstractmethod
    def join(self, job: Job, parts: list[Outcome]) -> Outcome: ...


def choose_schedule(schedule: Schedule | None, batch_size: int | None) -> Schedule:
    """The schedule for these options of `Study.optimize`."""
    check_count("batch_size", batch_size)
    if schedule is None:
        return Schedule() if batch_size is None else Batched(lambda: batch_size)
    if not isinstance(schedule, Schedule):
        raise TypeError(
            f"schedule must come from dialin.engine.schedule, not {schedule!r}. For whole batches,"
            " use batch_size=."
        )
    if batch_size is not None:
        raise ValueError("Give batch_size or schedule, not both.")
    return schedule
