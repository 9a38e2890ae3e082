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
    from dialin.executors.process.watchdog import Guardian
    from dialin.executors.process.worker_handle import Slot


class Processes(Pool):
    """Worker processes on this machine, each of which can be killed and replaced alone.

    By default there is one for each of `devices`, or else for each usable core.
    """

    carries_reports = True
    _slots: Sequence["Slot"] = ()
    _guardian: "Guardian | None" = None

    def __init__(self, n_jobs: int | None = None, devices: Sequence[Device] | None = None) -> None:
        super().__init__(n_jobs)
        self.devices = None if devices is None else checked_devices(devices)

    def free(self) -> int:
        return len(self._slots) - self._n_in_flight

    def close(self) -> None:
        from dialin.executors.process.worker_handle import close_slots

        close_slots(self._slots)
        if self._guardian:
            self._guardian.close()
        self._slots, self._guardian = (), None

    def _open(self, objective: Objective, trial_timeout: float | None) -> None:
        from dialin.executors.process.watchdog import Guardian
        from dialin.executors.process.worker_handle import Slot

        environments, parcel = self._environments(), pack_objective(objective)
        self._guardian = Guardian()
        self._slots = [
            Slot(
                parcel, environment, trial_timeout, self._guardian, self._ended.put, self.on_report
            )
            for environment in environments
        ]
        starts: SimpleQueue[Exception | None] = SimpleQueue()
        for slot in self._slots:
            slot.open(on_ready=starts.put)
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
        idle = (slot for slot in self._slots if not slot.is_busy)
        max(idle, key=lambda slot: slot.is_ready).submit(job, pack_job(job))
