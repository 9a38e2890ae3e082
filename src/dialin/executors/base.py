from abc import ABC, abstractmethod

from dialin.executors.job import Job, Objective, Outcome


class Executor(ABC):
    """Runs jobs. The loop calls `start`, then `free`, `submit` and `poll`, and always `close`.

    An executor can be started again after it was closed.
    """

    @abstractmethod
    def start(self, objective: Objective, trial_timeout: float | None) -> None:
        """Get ready, or raise if this objective or a time limit cannot be honoured."""

    @abstractmethod
    def free(self) -> int:
        """How many more jobs could begin at once."""

    @abstractmethod
    def submit(self, job: Job) -> None: ...

    @abstractmethod
    def poll(self, timeout: float) -> list[Outcome]:
        """The jobs that have ended, after waiting up to `timeout` seconds for the first.

        Each job is reported exactly once. With no job under way, this waits for a free worker.
        """

    @abstractmethod
    def close(self) -> None:
        """Abandon the jobs under way, and within a second give back what `start` took."""
