"""Trials in the calling process."""

from dialin.executors.base import Executor, refuse_trial_timeout
from dialin.executors.job import Job, Objective, Outcome, run_job


class Inline(Executor):
    """One trial at a time in the driver itself, where a debugger can reach it."""

    carries_reports = True
    _job: Job | None = None

    def check_trial_timeout(self, trial_timeout: float | None) -> None:
        refuse_trial_timeout(trial_timeout, "the inline executor")

    def start(self, objective: Objective, trial_timeout: float | None) -> None:
        self.check_trial_timeout(trial_timeout)
        self._objective = objective

    def free(self) -> int:
        return int(self._job is None)

    def submit(self, job: Job) -> None:
        self._job = job

    def poll(self, timeout: float) -> list[Outcome]:
        if not timeout:  # running the job is the waiting
            return []
        job, self._job = self._job, None
        return (
            []
            if job is None
            else [run_job(self._objective, job, self.on_report, keep_exception=True)]
        )

    def close(self) -> None:
        self._job = None
