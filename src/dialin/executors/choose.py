"""From the options of a search to the executor that honours them."""

import concurrent.futures
import copy
import sys
from collections.abc import Sequence

from dialin.executors.base import Executor
from dialin.executors.celery.executor import Celery
from dialin.executors.dask.executor import Dask
from dialin.executors.futures import Futures
from dialin.executors.inline import Inline
from dialin.executors.pool import Pool, check_n_jobs
from dialin.executors.process.executor import Processes
from dialin.executors.resources import Device, checked_devices


def choose_executor(
    executor: object = None,
    n_jobs: int | None = None,
    devices: Sequence[Device] | None = None,
    trial_timeout: float | None = None,
) -> Executor:
    """The executor for these options of `Study.optimize`. Refuses any that it cannot honour.

    It starts nothing, and leaves `executor` as it is.

    Args:
        executor: An `Executor`, a Dask client, a Celery app or a `concurrent.futures` pool.
        n_jobs: The most trials at once.
        devices: The GPUs to share out among worker processes.
        trial_timeout: Seconds after which a trial must be killed.
    """
    check_n_jobs(n_jobs)
    chosen: Executor
    if executor is not None:
        chosen = _with_options(_wrapped(executor), n_jobs, devices)
    elif devices is not None:
        chosen = Processes(n_jobs, devices)
    elif n_jobs in (None, 1) and trial_timeout is None:
        chosen = Inline()
    else:
        chosen = Processes(n_jobs or 1)
    chosen.check_trial_timeout(trial_timeout)
    return chosen


def _wrapped(executor: object) -> Executor:
    if isinstance(executor, Executor):
        return executor
    if _is_instance(executor, "distributed", "Client"):
        return Dask(executor)
    if _is_instance(executor, "celery", "Celery"):
        return Celery(executor)
    if isinstance(executor, concurrent.futures.Executor):
        return Futures(executor)
    raise TypeError(
        "executor must be a Dask Client, a concurrent.futures.Executor, or an object from"
        f" dialin.executors such as Ray() or Celery(app), not {executor!r}. For worker processes"
        " on this machine, use n_jobs= instead."
    )


def _with_options(
    executor: Executor, n_jobs: int | None, devices: Sequence[Device] | None
) -> Executor:
    name = type(executor).__name__
    if devices is not None:
        if not isinstance(executor, Processes):
            raise ValueError(
                f"devices cannot be honoured: the workers of {name} are not Dialin's to set up."
                " Drop executor=, or let the engine assign GPUs, as Ray(num_gpus=1) does."
            )
        executor = copy.copy(executor)
        executor.devices = checked_devices(devices)
    if n_jobs is None or (n_jobs == 1 and isinstance(executor, Inline)):
        return executor
    if not isinstance(executor, Pool):
        raise ValueError(
            f"n_jobs={n_jobs} cannot be honoured: {name} sets its own number of trials at once."
            " Drop n_jobs= or executor=."
        )
    executor = copy.copy(executor)
    executor.n_jobs = n_jobs
    return executor


def _is_instance(value: object, module: str, name: str) -> bool:
    """Without importing the module: if it is not loaded, the value cannot be from it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
