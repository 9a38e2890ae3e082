"""From the arguments of a search to its executor and its schedule."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from joblib.parallel import (
    LokyBackend,
    MultiprocessingBackend,
    ThreadingBackend,
    effective_n_jobs,
    get_active_backend,
)

from dialin.engine.schedule import Ordered, Schedule
from dialin.executors import choose_executor
from dialin.executors.base import Executor
from dialin.executors.dask.executor import Dask
from dialin.executors.inline import Inline
from dialin.executors.job import Outcome
from dialin.executors.resources import usable_cores
from dialin.samplers import Grid
from dialin.sklearn.evaluation.objective import CrossValidation
from dialin.sklearn.evaluation.step_cache import size_of
from dialin.sklearn.parallel.fold_schedule import FoldSchedule
from dialin.sklearn.parallel.reusable import MAX_OBJECTIVE_BYTES, ReusableProcesses
from dialin.sklearn.plan import Arguments, Plan

_PLACEMENT = ("resources", "priority", "workers", "allow_other_workers")


class Workers(NamedTuple):
    """`n_jobs` is their number, if it is known. `by_fold`: they outnumber the candidates."""

    executor: Executor
    n_jobs: int | None
    by_fold: bool = False


def workers_for(search: Arguments, plan: Plan, objective: CrossValidation) -> Workers:
    n_jobs, limit, backend = search.n_jobs, search.trial_timeout, get_active_backend()[0]
    if search.executor is not None:
        return Workers(choose_executor(search.executor, n_jobs, None, limit), n_jobs)
    if type(backend).__name__ == "DaskDistributedBackend":  # importing it would load Dask
        return _dask_workers(backend, n_jobs, limit)
    n_jobs = _n_local_jobs(backend, n_jobs)
    n_candidates = plan.n_candidates or n_jobs
    if limit is not None:  # it holds for a whole candidate, in a worker that has loaded all
        n_jobs = min(n_jobs, n_candidates)
        return Workers(choose_executor(None, n_jobs, None, limit), n_jobs)
    by_fold = n_jobs > n_candidates
    n_jobs = min(n_jobs, n_candidates * len(objective.folds))
    return Workers(_local(n_jobs, objective), n_jobs, by_fold)


def schedule_for(
    workers: Workers,
    search: Arguments,
    plan: Plan,
    objective: CrossValidation,
    save_held: Callable[[list[Outcome]], None],
) -> Schedule:
    executor, n_jobs, by_fold = workers
    if by_fold:
        return FoldSchedule(objective)
    is_steered = plan.pruner is not None or not isinstance(plan.sampler, Grid)
    must_repeat = plan.seed is not None and search.timeout is None
    if is_steered and must_repeat and not isinstance(executor, Inline):
        n_workers = n_jobs if n_jobs and n_jobs > 0 else None
        return Ordered(n_workers, save_held if search.storage else None)
    return Schedule()


def _dask_workers(backend: Any, n_jobs: int | None, trial_timeout: float | None) -> Workers:
    from distributed import get_worker

    try:
        get_worker()
    except ValueError:
        given = backend.submit_kwargs
        cluster = Dask(backend.client, **{k: given[k] for k in _PLACEMENT if k in given})
        if trial_timeout is not None:
            raise ValueError(
                "trial_timeout cannot be honoured under joblib's Dask backend, as Dask cannot kill"
                " a running fit. Drop it, or fit outside that backend."
            ) from None
        return Workers(choose_executor(cluster, n_jobs), n_jobs)
    # In a task, as of `cross_validate`, waiting for others could take the cluster's last thread.
    return Workers(choose_executor(trial_timeout=trial_timeout), 1)


def _n_local_jobs(backend: Any, n_jobs: int | None) -> int:
    wanted: int = effective_n_jobs(n_jobs)  # it knows of an enclosing `parallel_config`
    if wanted == 1 or isinstance(backend, ThreadingBackend | LokyBackend | MultiprocessingBackend):
        return wanted
    warnings.warn(
        f"SearchCV cannot use joblib's {type(backend).__name__}, so it runs on this machine. For a"
        " cluster, pass executor=.",
        stacklevel=5,
    )
    return min(wanted, usable_cores())  # the backend counted its cluster's cores


def _local(n_jobs: int, objective: CrossValidation) -> Executor:
    if n_jobs == 1:
        return Inline()
    # As in a worker of a parallel `cross_validate`, where processes would multiply.
    if isinstance(get_active_backend()[0], ThreadingBackend):
        return choose_executor(ThreadPoolExecutor(n_jobs))
    if size_of(objective) <= MAX_OBJECTIVE_BYTES:
        return ReusableProcesses(n_jobs)
    return choose_executor(n_jobs=n_jobs)
