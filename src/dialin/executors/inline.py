from dialin.executors.base import Executor
from dialin.executors.job import Job, Objective, Outcome, run_job


class Inline(Executor):
    """One trial at a time in the driver itself, where a debugger can reach it."""

    _job: Job | None = None

    def start(self, objective: Objective, trial_timeout: float | None) -> None:
        if trial_timeout is not None:
            raise ValueError("trial_timeout needs worker processes, which can be killed.")
        self._objective = objective

    def free(self) -> int:
        return int(self._job is None)

    def submit(self, job: Job) -> None:
        self._job = job

    def poll(self, timeout: float) -> list[Outcome]:
        job, self._job = self._job, None
        return [] if job is None else [run_job(self._objective, job, keep_exception=True)]

    def close(self) -> None:
        self._job = None
