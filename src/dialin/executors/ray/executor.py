"""The Ray executor, and the task that it submits."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from dialin.executors.cluster import Cluster, Flight
from dialin.executors.extras import import_extra
from dialin.executors.job import Job, Objective, Outcome, failed, lost, timed_out
from dialin.executors.preemption import run_unless_preempted
from dialin.executors.serialization import load_job, load_once, new_key, pack_job, pack_objective

_RESERVED_OPTIONS = {"max_retries", "retry_exceptions", "num_returns"}


@dataclass
class _Flight(Flight):
    has_begun: bool = False
    deadline: float = math.inf


class Ray(Cluster[_Flight]):
    """The cluster that `ray.init()` connected to.

    Example:
        study.optimize(objective, 100, executor=Ray(num_gpus=1))

    Args:
        n_jobs: The most trials at once. By default as many as the cluster can run; a negative
            number counts back from that.
        **options: Those of a Ray task, such as `num_cpus`, `num_gpus` or `resources`.
    """

    carries_reports = True

    def __init__(self, n_jobs: int | None = None, **options: Any) -> None:
        super().__init__(n_jobs)
        self._ray = import_extra("ray", "ray")
        if reserved := options.keys() & _RESERVED_OPTIONS:
            raise TypeError(f"Ray() takes no {reserved.pop()}: Dialin runs lost trials again.")
        self.options = options
        self._task = self._ray.remote(max_retries=0, **{"name": "dialin-trial", **options})(_run)
        self._flights = {}
        self._opened = ExitStack()

    def close(self) -> None:
        flights, self._flights, self._packed_objective = self._flights, {}, None
        if self._ray.is_initialized():
            self._cancel(list(flights))
        self._opened.close()

    def _open(self, objective: Objective, trial_timeout: float | None) -> None:
        from dialin.executors.ray.mailbox import answered_mailbox

        if not self._ray.is_initialized():
            raise RuntimeError("Ray is not connected to a cluster. Call ray.init() first.")
        if self._ray.util.client.ray.is_connected():
            raise RuntimeError(
                "Ray Client (ray://) cannot say when a trial begins. Run the script on the"
                " cluster, as with `ray job submit`."
            )
        self._key = new_key()
        self._packed_objective = self._ray.put(pack_objective(objective))
        self._time_limit = trial_timeout or math.inf
        self._opened = ExitStack()
        self._mailbox = self._opened.enter_context(answered_mailbox(self._ray, self.on_report))

    def _needs(self) -> dict[str, float]:
        needs = {
            "CPU": self.options.get("num_cpus", 1),
            "GPU": self.options.get("num_gpus"),
            "memory": self.options.get("memory"),
            **(self.options.get("resources") or {}),
        }
        return {name: need for name, need in needs.items() if need} or {"CPU": 1}

    def _capacity(self) -> int:
        needs = self._needs()
        return sum(
            int(min(node["Resources"].get(name, 0) / need for name, need in needs.items()))
            for node in self._ray.nodes()
            if node["Alive"]
        )

    def _wanted(self) -> str:
        return f"a Ray node with {self._needs()}"

    def _not_running(self, flights: dict[Any, _Flight]) -> list[Any]:
        unheard = [stream for stream, flight in flights.items() if not flight.has_begun]
        return list(self._ray.wait(unheard, num_returns=len(unheard) or 1, timeout=0)[1])

    def _cancel(self, handles: list[Any]) -> None:
        for stream in handles:
            self._ray.cancel(stream, force=True)  # only force ends native code

    def _send(self, job: Job) -> None:
        # Inside a list the reference is not resolved, so a worker fetches the objective only once.
        stream = self._task.remote(
            self._key, [self._packed_objective], pack_job(job), self._mailbox
        )
        self._flights[stream] = _Flight(job)

    def _next_ended(self, timeout: float) -> Outcome | Exception:
        give_up = time.monotonic() + timeout
        while self._flights and self._ended.empty():
            wake = min(give_up, *(flight.deadline for flight in self._flights.values()))
            streams = list(self._flights)
            self._ray.wait(streams, timeout=max(0, wake - time.monotonic()))
            ready, waiting = self._ray.wait(streams, num_returns=len(streams), timeout=0)
            for stream in ready:
                self._read(stream)
            for stream in waiting:
                if time.monotonic() >= self._flights[stream].deadline:
                    self._cancel([stream])
                    self._ended.put(timed_out(self._flights.pop(stream).job, self._time_limit))
            if not ready and time.monotonic() >= give_up:
                break
        return self._ended.get_nowait()

    def _read(self, stream: Any) -> None:
        errors, flight = self._ray.exceptions, self._flights[stream]
        ending: Outcome | Exception | None
        try:
            ending = self._ray.get(next(stream))
        except errors.OutOfMemoryError:
            ending = failed(flight.job, "Ray killed the trial because its node ran out of memory.")
        except errors.RayTaskError as error:
            ending = error.cause
        except (
            errors.WorkerCrashedError,
            errors.NodeDiedError,
            errors.LocalRayletDiedError,
            errors.ObjectLostError,
            errors.TaskCancelledError,
        ) as error:
            cause = f"The Ray worker that ran the trial died ({type(error).__name__})."
            ending = lost(flight.job, f"{cause}\n{error}")
        if ending is None:
            flight.has_begun, flight.deadline = True, time.monotonic() + self._time_limit
        else:
            del self._flights[stream]
            self._ended.put(ending)


def _run(
    key: str, packed_objective: list[Any], packed_job: bytes, mailbox: Any
) -> Iterator[Outcome | None]:
    """Yields `None` as the objective begins, for the time limit to count from."""
    from dialin.executors.ray.mailbox import channel_to

    ray = import_extra("ray", "ray")
    objective, job = load_once(key, lambda: ray.get(packed_objective[0])), load_job(packed_job)
    yield None
    channel = channel_to(ray, mailbox)
    yield job if isinstance(job, Outcome) else run_unless_preempted(objective, job, channel)
