"""The pool of worker processes behind `n_jobs`."""

from collections.abc import Sequence
from queue import SimpleQueue
from typing import TYPE_CHECKING

from dialin.executors.job import Job, Objective
from dialin.executors.pool import Pool, count_jobs
from dialin.executors.resources import (
    Device,
    checked_devices,
    device_names,
    thread_limits,
    usable_cores,
)
from dialin.executors.serialization import pack_job, pack_objective

if TYPE_CHECKING:
    from dialin.executors.process.watchdog import Watchdog
    from dialin.executors.process.worker_handle import WorkerHandle


class Processes(Pool):
    """Worker processes on this machine, each of which can be killed and replaced alone.

    Args:
        n_jobs: The number of workers. By default one for each of `devices`, or else for each
            usable core; a negative number counts back from that.
        devices: GPU numbers or UUIDs. Each worker sees one, through `CUDA_VISIBLE_DEVICES`.
    """

    carries_reports = True
    _workers: Sequence["WorkerHandle"] = ()
    _watchdog: "Watchdog | None" = None

    def __init__(self, n_jobs: int | None = None, devices: Sequence[Device] | None = None) -> None:
        super().__init__(n_jobs)
        self.devices = None if devices is None else checked_devices(devices)

    def free(self) -> int:
        return len(self._workers) - self._n_in_flight

    def close(self) -> None:
        from dialin.executors.process.worker_handle import close_workers

        close_workers(self._workers)
        if self._watchdog:
            self._watchdog.close()
        self._workers, self._watchdog = (), None

    def _open(self, objective: Objective, trial_timeout: float | None) -> None:
        from dialin.executors.process.watchdog import Watchdog
        from dialin.executors.process.worker_handle import WorkerHandle

        environments, packed_objective = self._environments(), pack_objective(objective)
        self._watchdog = Watchdog()
        self._workers = [
            WorkerHandle(
                packed_objective,
                environment,
                trial_timeout,
                self._watchdog,
                self._ended.put,
                self.on_report,
            )
            for environment in environments
        ]
        starts: SimpleQueue[Exception | None] = SimpleQueue()
        for worker in self._workers:
            worker.open(on_ready=starts.put)
        if error := starts.get():  # one worker is enough to show that the objective loads
            self.close()
            raise error

    def _environments(self) -> list[dict[str, str]]:
        n_workers = count_jobs(self.n_jobs, self._capacity)
        limits, names = thread_limits(n_workers), device_names(self.devices or ())
        return [
            {**limits, "CUDA_VISIBLE_DEVICES": names[index % len(names)]} if names else limits
            for index in range(n_workers)
        ]

    def _capacity(self) -> int:
        return len(self.devices) if self.devices else usable_cores()

    def _send(self, job: Job) -> None:
        idle = (worker for worker in self._workers if not worker.is_busy)
        max(idle, key=lambda worker: worker.is_ready).submit(job, pack_job(job))
