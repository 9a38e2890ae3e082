"""One worker process at a time, and the thread in the driver that looks after it.

The thread does all the waiting, so a slow start never holds up the driver, and a time limit is
kept even while the sampler is busy.
"""

import math
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any

from dialin.executors.job import Job, Outcome, failed, lost, timed_out
from dialin.executors.process.watchdog import (
    OWN_GROUP_FLAGS,
    STOP_SIGNALS,
    Watchdog,
    families,
    kill_all,
    kill_families,
)
from dialin.executors.reporter import Channel
from dialin.executors.serialization import LoadError

# Unlike multiprocessing, this never runs the user's script, and it leaves no tracker process.
_BOOTSTRAP = """\
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
from multiprocessing import connection, spawn
channel = getattr(connection, "PipeConnection", connection.Connection)(int(sys.argv[1]))
spawn.prepare(channel.recv())
from dialin.executors.process.worker import serve
serve(channel)
"""
_MAX_TRIES = 3  # to start a worker, or to hand it a job
_LIVENESS_SECONDS = 1.0  # between checks that a silent worker still lives
_EXIT_GRACE_SECONDS = 0.3  # with the next, within the second that `Executor.close` may take
_REAP_SECONDS = 0.5


class WorkerHandle:
    """Starts a worker, runs jobs on it, and replaces it when it dies or runs out of time.

    `on_end` gets each job's outcome, and `on_report` the reports of the running one.
    """

    def __init__(
        self,
        packed_objective: bytes,
        environment: dict[str, str],
        trial_timeout: float | None,
        watchdog: Watchdog,
        on_end: Callable[[Outcome | Exception], None],
        on_report: Channel | None,
    ) -> None:
        self._packed_objective = packed_objective
        self._on_report = on_report
        self._environment = environment
        self._time_limit = trial_timeout or math.inf
        self._watchdog = watchdog
        self._on_end = on_end
        self._inbox: SimpleQueue[tuple[Job, bytes] | None] = SimpleQueue()
        self._lock = threading.Lock()  # so that no process starts after `close_workers` has looked
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        # In the caller's context, which says how messages are worded.
        self._thread = threading.Thread(
            target=copy_context().run, args=[self._serve], name="dialin-worker-handle", daemon=True
        )
        self.is_busy = False
        self.is_ready = False

    def open(self, on_ready: Callable[[Exception | None], None]) -> None:
        self._on_ready = on_ready
        self._thread.start()

    def submit(self, job: Job, packed_job: bytes) -> None:
        self.is_busy = True
        self._inbox.put((job, packed_job))

    def _serve(self) -> None:
        try:
            self._start_worker()
            self._on_ready(None)
            while work := self._inbox.get():
                outcome = self._run(*work)
                self.is_busy = False
                self._on_end(outcome)
            if self._process:
                self._channel.send_bytes(b"")
        except Exception as error:
            self._on_ready(error)
            self._on_end(error)
        finally:
            if self._process:
                self._channel.close()

    def _start_worker(self) -> None:
        for _ in range(_MAX_TRIES):
            self._spawn()
            try:
                self._channel.send(_inherited_settings())
                self._channel.send_bytes(self._packed_objective)
                refusal = self._receive()
            except (EOFError, OSError):
                code = self._clean_up()
                continue
            if refusal:
                raise refusal
            self.is_ready = True
            return
        raise LoadError(
            f"A worker could not load the objective. {describe_exit(code)} Check that its modules"
            " import in a fresh Python process, and that n_jobs copies of its data fit in memory."
        )

    def _spawn(self) -> None:
        with self._lock:
            if self._is_closed:
                raise RuntimeError("The executor is closed.")
            self._channel, theirs = multiprocessing.Pipe()
            with theirs:
                self._process = _launch(theirs.fileno(), self._environment)
            self._watchdog.watch(self._process.pid)

    def _run(self, job: Job, packed_job: bytes) -> Outcome:
        # A worker that dies before the objective begins, as when idle, costs the trial nothing.
        for _ in range(_MAX_TRIES):
            if self._process is None:
                self._start_worker()
            try:
                self._channel.send_bytes(packed_job)
                self._receive()
            except (EOFError, OSError):
                code = self._clean_up()
            else:
                return self._await_outcome(job)
        return _death(job, code, None)

    def _await_outcome(self, job: Job) -> Outcome:
        began = time.monotonic()
        deadline = began + self._time_limit
        try:
            while not isinstance(message := self._receive(deadline), Outcome):
                asked_at = time.monotonic()
                if asked_at >= deadline:
                    raise TimeoutError
                self._channel.send(self._on_report(*message) if self._on_report else True)
                if message[1]:  # the trial stood still while the driver was busy
                    deadline += time.monotonic() - asked_at
        except TimeoutError:
            self._clean_up(patience=0)
            return timed_out(job, self._time_limit)
        except (EOFError, OSError):
            duration = time.monotonic() - began
            return _death(job, self._clean_up(), duration)
        return message

    def _receive(self, deadline: float = math.inf) -> Any:
        assert self._process is not None
        while not self._channel.poll(max(0, min(_LIVENESS_SECONDS, deadline - time.monotonic()))):
            if self._process.poll() is not None and not self._channel.poll():
                raise EOFError  # a child forked by native code holds the channel open
            if time.monotonic() >= deadline:
                raise TimeoutError
        return self._channel.recv()

    def _clean_up(self, patience: float = _LIVENESS_SECONDS) -> int:
        """Kill what is left of the worker and its descendants, and return its exit code."""
        assert self._process is not None
        self.is_ready = False
        if self._is_closed:
            raise RuntimeError("The executor is closed.")
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)  # for its own exit code, rather than that of the kill
        kill_families([self._process.pid])
        code = self._process.wait()
        self._watchdog.forget(self._process.pid)
        self._channel.close()
        self._process = None
        return code


def close_workers(workers: Sequence[WorkerHandle]) -> None:
    """Kill busy workers at once. Idle ones get a moment to flush files and run exit handlers."""
    idle: list[subprocess.Popen[bytes]] = []
    busy: list[subprocess.Popen[bytes]] = []
    for worker in workers:
        worker._is_closed = True
    for worker in workers:
        with worker._lock:
            if process := worker._process:
                if worker.is_ready and not worker.is_busy:
                    idle.append(process)
                else:
                    busy.append(process)
    kill_families({process.pid for process in busy})
    descendants = families({process.pid for process in idle})  # while they can still be traced
    try:
        for worker in workers:
            worker._inbox.put(None)
        _reap(idle, _EXIT_GRACE_SECONDS)
    finally:
        kill_families({process.pid for process in idle})
        kill_all(descendants)
    _reap(idle + busy, _REAP_SECONDS)


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"The worker process exited with code {code}."
    name = next((known.name for known in signal.Signals if known == -code), f"signal {-code}")
    meaning = "most often for lack of memory" if name == "SIGKILL" else signal.strsignal(-code)
    return f"The worker process was killed by {name} ({meaning})."


def _death(job: Job, code: int, duration: float | None) -> Outcome:
    cause = describe_exit(code)
    # These come from outside, as when a scheduler ends the whole job.
    return lost(job, cause) if -code in STOP_SIGNALS else failed(job, cause, duration)


def _reap(processes: Sequence["subprocess.Popen[bytes]"], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0, deadline - time.monotonic()))


def _inherited_settings() -> dict[str, Any]:
    """These go through the channel, since Linux takes no argument over 128 KiB."""
    return {
        "sys_path": list(map(str, sys.path)),
        "sys_argv": list(map(str, sys.argv)),
        "start_method": multiprocessing.get_start_method(allow_none=True),
    }


def _launch(handle: int, environment: dict[str, str]) -> "subprocess.Popen[bytes]":
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        handles = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})
        inheritance: dict[str, Any] = {"startupinfo": handles}
    else:
        inheritance: dict[str, Any] = {"pass_fds": [handle]}
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOTSTRAP, str(handle)],
        stdin=subprocess.DEVNULL,
        env={**os.environ, **environment},
        start_new_session=True,
        creationflags=OWN_GROUP_FLAGS,
        **inheritance,
    )
