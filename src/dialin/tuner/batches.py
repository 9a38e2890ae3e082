"""Calling an objective that takes a list of points, and finding each point's result."""

import inspect
import reprlib
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from dialin.errors import ResultError
from dialin.executors.base import Executor
from dialin.executors.job import Job, Objective, Outcome, describe_error, failed, outcome_of
from dialin.space.params import Params, detached
from dialin.tuner.matching import UntraceableError, positions_of
from dialin.tuner.scheduler import CeleryTasks

BatchObjective = Callable[[list[Params]], Any]

_UNTRACEABLE = (
    "dialin: the objective returned params so altered that its results cannot be matched to the"
    " batch, so from now on each point runs alone. To keep batches, return the dicts as they came."
)


class NoResultError(Exception):
    """The objective returned `(params, values)` without this point."""


def check_batch_objective(objective: BatchObjective) -> None:
    if not callable(objective):
        raise TypeError(f"The objective must be a function of a list of dicts, not {objective!r}.")
    try:
        signature = inspect.signature(objective, follow_wrapped=False)
    except ValueError:  # native functions may have none
        return
    try:
        signature.bind([])
    except TypeError:
        raise TypeError(
            f"The objective gets one list of dicts, but its arguments are {signature}."
            " If it takes the parameters of one point, decorate it with @scheduler.serial."
        ) from None


def values_of(objective: BatchObjective, points: list[Params]) -> list[Any]:
    """A value for each point, or the exception that stands in its place."""
    if isinstance(objective, CeleryTasks):
        return objective.values_or_errors(points)
    handed = detached(points)
    returned = objective(handed[:])
    if not (isinstance(returned, tuple) and len(returned) == 2 and _is_listed(returned[0])):
        return _listed(returned, len(points))
    finished = list(returned[0])
    values: list[Any] = [NoResultError("The objective returned no value for this point")]
    values *= len(points)
    results = _listed(returned[1], len(finished))
    for position, value in zip(positions_of(finished, handed, points), results, strict=True):
        values[position] = value
    return values


def _is_listed(value: Any) -> bool:
    is_scalar = isinstance(value, str | bytes | Mapping) or getattr(value, "ndim", 1) == 0
    return isinstance(value, Iterable) and not is_scalar


def _listed(returned: Any, n: int) -> list[Any]:
    values = list(returned) if _is_listed(returned) else None
    if values is None or len(values) != n:
        shown = reprlib.repr(returned if values is None else values)
        raise ResultError(
            f"The objective returned {shown}, but a list of length {n} is wanted: one value for"
            " each point. To leave points out, return (params, values) for those that finished."
        )
    return values


class BatchCalls(Executor):
    """Runs all the jobs that wait in one call. If that raises, it runs each of them alone."""

    def __init__(self, objective: BatchObjective) -> None:
        self._objective = objective
        self._jobs: list[Job] = []
        self._is_split = False
        self._runs_singly = False  # for good, once a batch's results could not be told apart

    def start(self, objective: Objective, trial_timeout: float | None) -> None:
        pass

    def free(self) -> int:
        return int(not self._is_split)

    def submit(self, job: Job) -> None:
        self._jobs.append(job)

    def poll(self, timeout: float) -> list[Outcome]:
        if not (timeout and self._jobs):  # running the jobs is the waiting
            return []
        outcomes = self._run(self._jobs[:1] if self._is_split or self._runs_singly else self._jobs)
        del self._jobs[: len(outcomes)]
        self._is_split = bool(self._jobs)
        return outcomes

    def _run(self, jobs: list[Job]) -> list[Outcome]:
        start = time.perf_counter()
        try:
            values = values_of(self._objective, [job.params for job in jobs])
        except ResultError as error:
            return [replace(failed(job, str(error)), is_malformed=True) for job in jobs]
        except UntraceableError:
            self._runs_singly = True
            print(_UNTRACEABLE, file=sys.stderr, flush=True)
            return []
        except Exception as error:
            if len(jobs) > 1:
                cause = textwrap.shorten(describe_error(error).partition("\n")[0], 120)
                news = f"dialin: a batch of {len(jobs)} raised, so each point runs alone: {cause}"
                print(news, file=sys.stderr, flush=True)
                return []
            values = [error]
        share = (time.perf_counter() - start) / len(jobs)
        return [
            replace(failed(job, describe_error(value), share), exception=value)
            if isinstance(value, Exception)
            else outcome_of(job, value, share, {})
            for job, value in zip(jobs, values, strict=True)
        ]

    def close(self) -> None:
        self._jobs, self._is_split = [], False
