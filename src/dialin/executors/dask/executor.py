"""The driver's side of the Dask executor."""

import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dialin.executors.base import refuse_trial_timeout
from dialin.executors.cluster import Cluster, Flight
from dialin.executors.extras import import_extra
from dialin.executors.job import Job, Objective, Outcome, lost
from dialin.executors.serialization import new_key, pack_job, pack_objective

_CLOSE_SECONDS = 0.5  # of the second that `Executor.close` may take


@dataclass
class _Flight(Flight):
    worker: str | None = None  # the address of the one that began it


class Dask(Cluster[_Flight]):
    """The workers of a Dask cluster.

    Example:
        study.optimize(objective, 100, executor=Dask(client, resources={"GPU": 1}))

    Args:
        client: A blocking `distributed.Client`, which stays the caller's to close.
        n_jobs: The most trials at once. By default as many as the cluster can run; a negative
            number counts back from that.
        **options: `resources`, `priority`, `workers` and `allow_other_workers`, for
            `Client.submit`.
    """

    carries_reports = True
    _key: str | None = None

    def __init__(self, client: Any, n_jobs: int | None = None, **options: Any) -> None:
        super().__init__(n_jobs)
        if not isinstance(client, import_extra("distributed", "dask").Client):
            raise TypeError(f"Dask needs a Client, as in Dask(Client(cluster)), not {client!r}.")
        if client.asynchronous:
            raise ValueError("Dask needs a blocking Client: make one without asynchronous=True.")
        if unknown := options.keys() - {"resources", "priority", "workers", "allow_other_workers"}:
            raise TypeError(
                f"Dask() has no option {unknown.pop()!r}. Choose from resources, priority, workers"
                " and allow_other_workers."
            )
        self.client = client
        self.options = options

    def check_trial_timeout(self, trial_timeout: float | None) -> None:
        # Restarting the worker would end every other task in its process too.
        refuse_trial_timeout(trial_timeout, "Dask")

    def close(self) -> None:
        if self._key is None:
            return
        client, key, futures = self.client, self._key, list(self._flights)
        self._key, mailbox = None, self._mailbox
        self._flights.clear()

        def tidy() -> None:
            with suppress(Exception):  # the cluster may be gone already
                client.cancel(futures)
                mailbox.put(None)
                client.unregister_worker_plugin(key)

        # Every worker must answer, and one that holds the GIL will not.
        tidying = threading.Thread(target=tidy, name="dialin-dask-close", daemon=True)
        tidying.start()
        tidying.join(_CLOSE_SECONDS)

    def _open(self, objective: Objective, trial_timeout: float | None) -> None:
        from dialin.executors.dask.mailbox import open_mailbox
        from dialin.executors.dask.task import ObjectivePlugin

        self._check_client()
        packed_objective = pack_objective(objective)
        key = new_key()
        self._mailbox, self._key = open_mailbox(self.client, key, self.on_report), key
        self.client.register_plugin(ObjectivePlugin(key, packed_objective))

    def _capacity(self) -> int:
        self._check_client()
        needs = self.options.get("resources") or {}
        named = None if self.options.get("allow_other_workers") else self.options.get("workers")
        if not needs and named is None:
            return sum(self.client.nthreads().values())
        workers = self.client.scheduler_info(n_workers=-1)["workers"]
        return sum(
            min(
                [
                    worker["nthreads"],
                    *(int(worker["resources"].get(name, 0) / need) for name, need in needs.items()),
                ]
            )
            for address, worker in workers.items()
            if named is None or _is_named(address, worker, named)
        )

    def _wanted(self) -> str:
        demands = [
            f"{name}={self.options[name]!r}"
            for name in ("resources", "workers")
            if self.options.get(name)
        ]
        return f"a Dask worker that fits {' and '.join(demands)}" if demands else "a Dask worker"

    def _not_running(self, flights: dict[Any, _Flight]) -> list[Any]:
        from dialin.executors.dask.task import begun_mark

        self._check_client()
        for future, flight in flights.items():
            flight.worker = flight.worker or self.client.get_metadata(begun_mark(future.key), None)
        # The task of a dead worker also waits, for another one to report the loss.
        alive = self.client.nthreads()
        return [future for future, flight in flights.items() if flight.worker not in alive]

    def _cancel(self, handles: list[Any]) -> None:
        self.client.cancel(handles)

    def _send(self, job: Job) -> None:
        from dialin.executors.dask.task import run_trial

        future = self.client.submit(
            run_trial, self._key, pack_job(job), pure=False, retries=0, **self.options
        )
        # Bound now, so that a late result cannot reach a later search.
        flights, ended = self._flights, self._ended

        def collect(done: Any) -> None:
            if flights.pop(done, None) is not None:
                ended.put(self._ending(job, done))
                done.release()  # an error's traceback would keep the task on the cluster

        flights[future] = _Flight(job)  # kept: Dask cancels a task whose future is dropped
        future.add_done_callback(collect)

    def _ending(self, job: Job, future: Any) -> Outcome | Exception:
        from distributed import KilledWorker

        try:
            self._check_client()
            outcome: Outcome | None = future.result()
        except KilledWorker:
            outcome = None
        except CancelledError:
            return lost(job, "Dask cancelled the trial, or lost its scheduler.")
        except Exception as error:
            return error
        return outcome or lost(job, "The Dask worker that ran the trial died or was shut down.")

    def _check_client(self) -> None:
        if self.client.status != "running":
            raise RuntimeError(f"The Dask client is {self.client.status}. Go on with a new one.")


def _is_named(address: str, worker: dict[str, Any], named: Any) -> bool:
    """Dask's `workers=` takes names, hosts, and addresses with or without their protocol."""
    names = [named] if isinstance(named, str | int) else named
    known_as = (worker["name"], worker["host"], address, address.partition("://")[2])
    return any(name in known_as for name in names)
