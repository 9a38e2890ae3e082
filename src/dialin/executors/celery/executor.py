"""The driver's side of the Celery executor, and the task that it registers."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, TypeVar

from dialin.errors import HarnessError, check_seconds
from dialin.executors.celery.census import Census, heartbeat_id, take_census
from dialin.executors.celery.json_wire import decode_job, decode_outcome, encode_job, encode_outcome
from dialin.executors.cluster import Cluster, Flight
from dialin.executors.extras import import_extra
from dialin.executors.job import Job, Objective, Outcome, lost, timed_out
from dialin.executors.preemption import run_unless_preempted

F = TypeVar("F", bound=Objective)

_ASK_SECONDS = 0.02  # asking is the one way to wait for many results that every backend has
_CENSUS_PAUSE_SECONDS = 5.0
_FIRST_CENSUS_TRIES = 3  # a busy worker may miss the second that a census gives it
_RECONNECT_SECONDS = 0.25
_CLOSE_SECONDS = 0.5  # of the second that `Executor.close` may take
# What Celery gives as the result of a task that it ended, or whose process died.
_LOSSES = ("WorkerLostError", "Terminated", "TaskRevokedError", "TimeLimitExceeded", "SystemExit")


@dataclass
class _Flight(Flight):
    message: str | None  # until the broker has it
    accounted_at: float
    was_taken: bool = False
    heartbeat: float | None = None


class Celery(Cluster[_Flight]):
    """Celery workers that have imported the objective, marked with `@Celery.register(app)`.

    Only JSON crosses the broker.

    Args:
        app: The `celery.Celery` app, with a result backend.
        n_jobs: The most trials at once. By default as many as the workers can run; a negative
            number counts back from that.
        queue: The queue for trials. By default the one that the app routes the task to.
        lost_after: A trial is lost once no worker has owned up to it for so many seconds. The
            search ends when no worker, or no broker, answers for twice as long.
    """

    _closed: threading.Event | None = None

    def __init__(
        self,
        app: Any,
        n_jobs: int | None = None,
        queue: str | None = None,
        lost_after: float = 60.0,
    ) -> None:
        super().__init__(n_jobs)
        _check_app(app)
        check_seconds("lost_after", lost_after)
        self.app = app
        self.queue = queue
        self.lost_after = lost_after

    @staticmethod
    def register(app: Any, name: str | None = None) -> Callable[[F], F]:
        """A decorator that makes a task of an objective, which itself stays a plain function.

        Args:
            app: The `celery.Celery` app.
            name: The task's name. By default Celery's, from the objective's module and name.
        """
        _check_app(app)
        from dialin.executors.celery.worker import TrialWorker

        app.steps["worker"].add(TrialWorker)

        def decorate(objective: F) -> F:
            def run(job: str) -> str:
                return encode_outcome(run_unless_preempted(objective, decode_job(job)))

            app.task(
                run,
                name=name or app.gen_task_name(objective.__name__, objective.__module__),
                dialin_objective=staticmethod(objective),
                shared=False,
                lazy=False,
                ignore_result=False,
                track_started=True,
                acks_late=False,  # else Redis hands a trial out again after an hour of running
            )
            return objective

        return decorate

    def close(self) -> None:
        if self._closed is None:
            return
        self._closed.set()
        flights, self._flights, self._closed = self._flights, {}, None
        if flights:
            self._cancel(list(flights))

    def _open(self, objective: Objective, trial_timeout: float | None) -> None:
        self._task, self._time_limit = self._task_of(objective), trial_timeout
        if type(self.app.backend).__name__ == "DisabledBackend":
            raise ValueError(
                "The Celery app has no result backend, so no result could come back. Give it one,"
                ' as in celery.Celery(broker=url, backend="redis://localhost").'
            )
        route = self.app.amqp.router.route({"queue": self.queue} if self.queue else {}, self._task)
        self._queue: str = route["queue"].name
        censuses = (self._count_workers() for _ in range(_FIRST_CENSUS_TRIES))
        self._census = next((census for census in censuses if census.capacity), Census())
        self._check_workers()
        self._answered_at = time.monotonic()
        self._cut_off_at: float | None = None
        self._censuses: SimpleQueue[tuple[float, Census]] = SimpleQueue()
        self._closed = threading.Event()
        threading.Thread(
            target=self._keep_counting, args=[self._closed, self._censuses], daemon=True
        ).start()

    def _task_of(self, objective: Objective) -> str:
        for name, task in self.app.tasks.items():
            if getattr(task, "dialin_objective", None) is objective:
                return str(name)
        raise TypeError(
            "Celery workers run only code that they have imported. Define the objective in their"
            " module, under @dialin.executors.Celery.register(app), and import it from there."
        )

    def _check_workers(self) -> None:
        census = self._census
        if not census.capacity:
            raise RuntimeError(
                f"No Celery worker answers for the queue {self._queue!r}. Start one, as in:"
                f" celery -A your_module worker -Q {self._queue}"
            )
        if census.strangers:
            raise RuntimeError(
                f"The task {self._task!r} is unknown to {', '.join(census.strangers)}. Restart"
                " those workers with the objective's module, or give trials a queue= of their own."
            )
        if "solo" in census.pools:
            raise RuntimeError(
                "A Celery worker with --pool=solo is silent while it runs a trial, and would be"
                " taken for dead. Use --pool=prefork or --pool=threads, with --concurrency=1."
            )
        if self._time_limit is not None and census.pools != {"prefork"}:
            raise ValueError(
                "trial_timeout cannot be honoured: only Celery workers with --pool=prefork can"
                " kill a running trial. Drop it, or restart the workers."
            )

    def _count_workers(self) -> Census:
        return take_census(self.app, self._task, self._queue)

    def _keep_counting(
        self, closed: threading.Event, censuses: SimpleQueue[tuple[float, Census]]
    ) -> None:
        while not closed.wait(min(_CENSUS_PAUSE_SECONDS, self.lost_after / 10)):
            asked_at, census = time.monotonic(), Census()
            with suppress(Exception):  # an unreachable broker counts as silence
                census = self._count_workers()
            censuses.put((asked_at, census))

    def _capacity(self) -> int:
        return self._census.capacity

    def _wanted(self) -> str:
        return f"a Celery worker for the queue {self._queue!r}"

    def _not_running(self, flights: dict[Any, _Flight]) -> list[Any]:
        return [task_id for task_id, flight in flights.items() if not flight.was_taken]

    def _send(self, job: Job) -> None:
        task_id, flight = str(uuid.uuid4()), _Flight(job, encode_job(job), time.monotonic())
        self._flights[task_id] = flight
        with self._sitting_out_outages():
            self._ask_after(task_id, flight)

    def _next_ended(self, timeout: float) -> Outcome | Exception:
        give_up = time.monotonic() + timeout
        while True:
            # Taken first: a trial that ended just before a census has its result by now.
            censuses = [self._censuses.get() for _ in range(self._censuses.qsize())]
            with self._sitting_out_outages():
                for task_id, flight in list(self._flights.items()):
                    self._ask_after(task_id, flight)
                for asked_at, census in censuses:
                    self._account(asked_at, census)
            if not self._ended.empty() or time.monotonic() >= give_up:
                return self._ended.get_nowait()
            time.sleep(_ASK_SECONDS if self._cut_off_at is None else _RECONNECT_SECONDS)

    @contextmanager
    def _sitting_out_outages(self) -> Iterator[None]:
        from kombu.exceptions import OperationalError

        try:
            yield
        except (OperationalError, *getattr(self.app.backend, "connection_errors", ())) as error:
            now = self._answered_at = time.monotonic()
            for flight in self._flights.values():  # no worker can own up to a trial meanwhile
                flight.accounted_at = now
            if self._cut_off_at is None:
                self._cut_off_at = now
                self._say("waiting for Celery's broker or result backend, which does not answer")
            elif now - self._cut_off_at > 2 * self.lost_after:
                silence = f"has not answered for {2 * self.lost_after:g} seconds"
                advice = f"Start it, and run the search again.\n{error}"
                self._ended.put(HarnessError(f"Celery's broker or backend {silence}. {advice}"))
        else:
            self._cut_off_at = None

    def _ask_after(self, task_id: str, flight: _Flight) -> None:
        # Before sending too: in an outage this fails at once, where sending would keep trying.
        meta = self.app.backend.get_task_meta(task_id)
        flight.was_taken |= meta["status"] != "PENDING"
        if meta["status"] in ("SUCCESS", "FAILURE", "REVOKED"):
            self._ended.put(self._ending(flight.job, meta["result"]))
            del self._flights[task_id]
            self._forget(task_id)
        elif flight.message and not flight.was_taken:
            self.app.send_task(
                self._task,
                [flight.message],
                task_id=task_id,
                queue=self._queue,
                serializer="json",
                ignore_result=False,
                time_limit=self._time_limit,  # revoke(terminate=True) might hit the next task
            )
            flight.message = None

    def _ending(self, job: Job, returned: Any) -> Outcome | Exception:
        if isinstance(returned, str):
            return decode_outcome(returned)
        kind = type(returned).__name__
        if kind == "TimeLimitExceeded" and self._time_limit:
            return timed_out(job, self._time_limit)
        if kind == "NotRegistered":
            return RuntimeError(
                f"A Celery worker took a trial, but does not know the task {self._task!r}. Restart"
                " it with the objective's module, or give trials a queue= of their own."
            )
        if kind in _LOSSES:
            return lost(job, f"Celery ended the trial. {kind}: {returned}")
        return HarnessError(
            f"A Celery worker could not run a trial. {kind}: {returned}. Check its log, and that"
            " it has the same version of Dialin."
        )

    def _account(self, asked_at: float, census: Census) -> None:
        """Give up on the trials that no worker holds and that are not waiting their turn."""
        self._census = census
        unclaimed = self._flights.keys() - census.held
        finishing = {task_id for task_id in unclaimed if self._has_new_heartbeat(task_id)}
        held = census.held | finishing
        if census.capacity or finishing:
            self._answered_at = max(self._answered_at, asked_at)
        elif asked_at - self._answered_at > 2 * self.lost_after:
            silence = f"No Celery worker has answered for {2 * self.lost_after:g} seconds."
            self._ended.put(RuntimeError(f"{silence} Start one, and run the search again."))
        for task_id, flight in list(self._flights.items()):
            flight.was_taken |= task_id in held
            is_queued = not flight.was_taken and census.n_active >= census.capacity
            if is_queued or task_id in held:
                flight.accounted_at = max(flight.accounted_at, asked_at)
            elif asked_at - flight.accounted_at > self.lost_after:
                self._ended.put(lost(flight.job, "The Celery worker that held the trial is gone."))
                del self._flights[task_id]
                self._cancel([task_id])

    def _has_new_heartbeat(self, task_id: str) -> bool:
        flight, earlier = self._flights[task_id], self._flights[task_id].heartbeat
        flight.heartbeat = self.app.backend.get_task_meta(heartbeat_id(task_id))["result"]
        return flight.heartbeat not in (None, earlier)

    def _cancel(self, handles: list[Any]) -> None:
        def revoke() -> None:
            with suppress(Exception):  # the broker may be gone already
                self.app.control.revoke(handles)
                for task_id in handles:
                    self._forget(task_id)

        # An unreachable broker would keep the caller waiting.
        revoking = threading.Thread(target=revoke, daemon=True)
        revoking.start()
        revoking.join(_CLOSE_SECONDS)

    def _forget(self, task_id: str) -> None:
        with suppress(NotImplementedError):  # rpc:// keeps nothing to forget
            self.app.backend.forget(task_id)
            self.app.backend.forget(heartbeat_id(task_id))


def _check_app(app: Any) -> None:
    if not isinstance(app, import_extra("celery", "celery").Celery):
        raise TypeError(f"A celery.Celery app is wanted, not {app!r}.")
