"""Decorators that turn a function of one point into an objective that takes a list of them.

Each result can be called with a list of dicts. Its `batch_size`, if any, overrides the option.
"""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from dialin.errors import check_count, check_seconds
from dialin.space.params import Params

Function = Callable[..., Any]


class _Scheduled(ABC):
    def __init__(self, function: Function, batch_size: int | None) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        if batch_size is not None:
            self.batch_size = batch_size

    @abstractmethod
    def __call__(self, params_batch: list[Params]) -> Any: ...


class PointByPoint(_Scheduled):
    """`Tuner` runs each point as a job of its own, so a failure or a kill spares the others."""

    def __init__(self, function: Function, n_jobs: int | None) -> None:
        super().__init__(function, n_jobs)
        self.n_jobs = n_jobs or 1

    def __call__(self, params_batch: list[Params]) -> list[Any]:
        from joblib import Parallel, delayed

        calls = (delayed(self.function)(**params) for params in params_batch)
        return list(Parallel(self.n_jobs)(calls))


class CeleryTasks(_Scheduled):
    def __init__(self, function: Function, n_jobs: int, timeout: float | None) -> None:
        super().__init__(function, n_jobs)
        self.timeout = timeout

    def __call__(self, params_batch: list[Params]) -> tuple[list[Params], list[Any]]:
        values = self.values_or_errors(params_batch)
        kept = [i for i, value in enumerate(values) if not isinstance(value, Exception)]
        return [params_batch[i] for i in kept], [values[i] for i in kept]

    def values_or_errors(self, params_batch: list[Params]) -> list[Any]:
        tasks = [self.function(**params) for params in params_batch]
        return [self._value_or_error(task) for task in tasks]

    def _value_or_error(self, task: Any) -> Any:
        try:
            return task.get(timeout=self.timeout)
        except Exception as error:
            return error


class WholeBatch(_Scheduled):
    def __call__(self, params_batch: list[Params]) -> Any:
        return self.function(params_batch)


def serial(func: Function) -> PointByPoint:
    """Run one point after another, in this process.

    Args:
        func: Takes `**params`, and returns a value.
    """
    return PointByPoint(func, None)


def parallel(n_jobs: int) -> Callable[[Function], PointByPoint]:
    """Call the decorated `func(**params)` in worker processes.

    Args:
        n_jobs: The number of workers, and the batch size; -1 is one for each core.
    """
    from joblib import cpu_count

    n_jobs = cpu_count() if n_jobs == -1 else n_jobs
    _check_n_jobs("parallel", n_jobs)
    return lambda func: PointByPoint(func, n_jobs)


def celery(n_jobs: int, timeout: float | None = None) -> Callable[[Function], CeleryTasks]:
    """The decorated `func(**params)` sends a Celery task, and returns its `AsyncResult`.

    Args:
        n_jobs: How many tasks are sent at a time.
        timeout: The seconds to wait for a task. It fails if it takes longer, or raises.
    """
    _check_n_jobs("celery", n_jobs)
    check_seconds("timeout", timeout)
    return lambda func: CeleryTasks(func, n_jobs, timeout)


def custom(n_jobs: int) -> Callable[[Function], WholeBatch]:
    """The decorated `func(params_batch)` runs a list of points wherever it likes.

    Args:
        n_jobs: The number of points in the list.
    """
    _check_n_jobs("custom", n_jobs)
    return lambda func: WholeBatch(func, n_jobs)


def _check_n_jobs(name: str, n_jobs: object) -> None:
    if n_jobs is None or callable(n_jobs):
        raise TypeError(f"Say how many points run at once: @scheduler.{name}(n_jobs=4).")
    check_count("n_jobs", n_jobs)
