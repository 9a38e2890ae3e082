"""The interface between the loop and whatever runs its trials."""

from abc import ABC, abstractmethod

from dialin.errors import check_seconds
from dialin.executors.job import Job, Objective, Outcome
from dialin.executors.reporter import Channel


class Executor(ABC):
    """Runs jobs. The loop calls `start`, then `free`, `submit` and `poll`, and always `close`.

    An executor can be started again after it was closed.
    If it `carries_reports`, running trials reach `on_report`, which is set before `start`.
    """

    carries_reports = False
    on_report: Channel | None = None

    def check_trial_timeout(self, trial_timeout: float | None) -> None:
        """Raise if `trial_timeout` cannot be honoured, as by an executor that cannot kill."""
        check_seconds("trial_timeout", trial_timeout)

    @abstractmethod
    def start(self, objective: Objective, trial_timeout: float | None) -> None:
        """Get ready to run `objective`, for at most `trial_timeout` seconds a job, or raise."""

    @abstractmethod
    def free(self) -> int:
        """How many more jobs could begin at once."""

    @abstractmethod
    def submit(self, job: Job) -> None:
        """Begin `job`, without waiting for it. The loop calls this only while one is `free`."""

    @abstractmethod
    def poll(self, timeout: float) -> list[Outcome]:
        """The jobs that have ended, after waiting up to `timeout` seconds for the first.

        Each job is reported exactly once. With no job under way, this waits for a free worker.
        """

    def withdraw(self) -> list[Job]:
        """Take back the jobs that are kept waiting for a worker. `poll` will not report them."""
        return []

    @abstractmethod
    def close(self) -> None:
        """Abandon the jobs under way, and within a second give back what `start` took."""


def refuse_trial_timeout(trial_timeout: float | None, engine: str) -> None:
    if trial_timeout is not None:
        raise ValueError(
            f"trial_timeout cannot be honoured: {engine} cannot kill a running trial. Drop it, or"
            " drop executor= and use n_jobs=, whose worker processes can be killed."
        )
