"""Trials on a `concurrent.futures` pool."""

import concurrent.futures
from functools import partial
from typing import Any

from dialin.executors.base import refuse_trial_timeout
from dialin.executors.job import Job, Objective, Outcome, lost, run_in_worker
from dialin.executors.pool import Pool
from dialin.executors.resources import usable_cores
from dialin.executors.serialization import load_once, new_key, pack_job, pack_objective, run_packed


class Futures(Pool):
    """Any `concurrent.futures.Executor`.

    Args:
        pool: It stays the caller's, and is never shut down.
        n_jobs: The most trials at once. By default as many as the pool can run; a negative
            number counts back from that.
    """

    _call: Any

    def __init__(self, pool: concurrent.futures.Executor, n_jobs: int | None = None) -> None:
        super().__init__(n_jobs)
        self.pool = pool
        self._futures: set[concurrent.futures.Future[Outcome]] = set()
        self._shares_memory = isinstance(pool, concurrent.futures.ThreadPoolExecutor)
        self.carries_reports = self._shares_memory

    def check_trial_timeout(self, trial_timeout: float | None) -> None:
        refuse_trial_timeout(trial_timeout, f"a {type(self.pool).__name__}")

    def close(self) -> None:
        futures, self._futures, self._call = self._futures, set(), None
        for future in futures:
            future.cancel()

    def _open(self, objective: Objective, trial_timeout: float | None) -> None:
        self._call = (
            partial(run_in_worker, objective, channel=self.on_report)
            if self._shares_memory
            else partial(_run, new_key(), pack_objective(objective))
        )

    def _capacity(self) -> int:
        # The interface has no size, but the standard pools and most others keep it here.
        return getattr(self.pool, "_max_workers", None) or usable_cores()

    def _send(self, job: Job) -> None:
        argument = job if self._shares_memory else pack_job(job)
        try:
            future = self.pool.submit(self._call, argument)
        except RuntimeError as error:  # raised by `poll`, after the results that came before it
            self._ended.put(self._explained(error))
            return
        self._futures = {future, *(other for other in self._futures if not other.done())}
        # The queue is bound now, so that a late result cannot reach a later search.
        ended = self._ended
        future.add_done_callback(lambda done: ended.put(self._ending(job, done)))

    def _ending(self, job: Job, future: concurrent.futures.Future[Outcome]) -> Outcome | Exception:
        if future.cancelled():
            return lost(job, "The pool cancelled the trial.")
        error = future.exception()
        return future.result() if error is None else self._explained(error)

    def _explained(self, error: BaseException) -> Exception:
        message = f"The {type(self.pool).__name__} could not run a trial: {error}"
        if isinstance(error, concurrent.futures.BrokenExecutor):
            message = (
                f"The {type(self.pool).__name__} is broken, as happens when one of its workers"
                " dies. It cannot tell which trial was at fault, so none was marked as failed. Go"
                " on with a new pool, or with n_jobs= and no executor=, where a crash fails one"
                " trial."
            )
        explained = RuntimeError(message)
        explained.__cause__ = error
        return explained


def _run(key: str, packed_objective: bytes, packed_job: bytes) -> Outcome:
    return run_packed(load_once(key, lambda: packed_objective), packed_job)
