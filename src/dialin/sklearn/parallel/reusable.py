"""Worker processes that outlive a `fit`, as joblib's do.

A new worker takes longer to import scikit-learn than many a whole search takes.
"""

import atexit
import os
import sys
import threading
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from dialin.executors.base import Executor
from dialin.executors.job import Job, Objective, Outcome
from dialin.executors.process.executor import Processes
from dialin.executors.serialization import load_objective, new_key, pack_objective
from dialin.space.params import Params

MAX_OBJECTIVE_BYTES = 2**24  # of an objective and its data, which go with each job
_IDLE_SECONDS = 300  # as long as joblib keeps its workers


class _Idle(NamedTuple):
    pool: Processes
    setting: object
    timer: threading.Timer


_idle: dict[int, _Idle] = {}  # by process, so that a fork leaves its parent's workers alone
_lock = threading.Lock()


class ReusableProcesses(Executor):
    """Takes over the workers of the last search, if new ones would start just as those did."""

    def __init__(self, n_jobs: int) -> None:
        self._n_jobs = n_jobs
        self._pool = Processes(n_jobs)
        self._is_started, self._n_running = False, 0

    def start(self, objective: Objective, trial_timeout: float | None) -> None:
        self._search = {"key": new_key(), "packed_objective": pack_objective(objective)}
        self._setting = self._n_jobs, Path.cwd(), list(sys.path), dict(os.environ)
        idle = _swap(None)
        if idle and idle.setting == self._setting:
            self._pool = idle.pool
        else:
            _close(idle)
            self._pool = Processes(self._n_jobs)
            self._pool.start(_run, None)
        self._is_started, self._n_running = True, 0

    def free(self) -> int:
        return self._pool.free()

    def submit(self, job: Job) -> None:
        self._n_running += 1
        self._pool.submit(replace(job, params={"params": job.params, **self._search}))

    def poll(self, timeout: float) -> list[Outcome]:
        outcomes = self._pool.poll(timeout)
        self._n_running -= len(outcomes)
        return outcomes

    def close(self) -> None:
        pool, is_sound = self._pool, self._is_started and not self._n_running
        self._pool, self._is_started = Processes(self._n_jobs), False
        if is_sound:
            timer = threading.Timer(_IDLE_SECONDS, close_idle)
            timer.daemon = True
            timer.start()
            _close(_swap(_Idle(pool, self._setting, timer)))
        else:
            pool.close()


@atexit.register
def close_idle() -> None:
    _close(_swap(None))


def _swap(new: _Idle | None) -> _Idle | None:
    with _lock:
        if old := _idle.pop(os.getpid(), None):
            old.timer.cancel()
        if new:
            _idle[os.getpid()] = new
    return old


def _close(idle: _Idle | None) -> None:
    if idle:
        idle.pool.close()


def _run(message: Params) -> Any:
    return _objective(message["key"], message["packed_objective"])(message["params"])


@lru_cache(maxsize=1)
def _objective(key: str, packed_objective: bytes) -> Objective:
    """The key keeps a search from meeting the pipeline steps that an equal one has cached."""
    return load_objective(packed_objective, owns_process=True)
