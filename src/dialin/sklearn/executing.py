"""Where the candidates of a search run."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from joblib.parallel import ThreadingBackend, effective_n_jobs, get_active_backend

from dialin.executors import choose_executor
from dialin.executors.base import Executor
from dialin.executors.inline import Inline
from dialin.executors.job import Outcome
from dialin.samplers import Grid
from dialin.sklearn.by_fold import ByFold
from dialin.sklearn.candidate import CrossValidation
from dialin.sklearn.ordered import InOrder
from dialin.sklearn.plan import Plan
from dialin.sklearn.steps import size_of
from dialin.sklearn.workers import MAX_BYTES, KeptProcesses

if TYPE_CHECKING:
    from dialin.sklearn.search import SearchCV


def executor_for(
    search: "SearchCV",
    plan: Plan,
    objective: CrossValidation,
    save_held: Callable[[list[Outcome]], None],
) -> Executor:
    n_jobs, limit = search.n_jobs, search.trial_timeout
    if search.executor is not None:
        executor = choose_executor(search.executor, n_jobs, None, limit)
    else:
        n_jobs = effective_n_jobs(n_jobs)  # it knows of an enclosing `parallel_config`
        n_candidates = plan.n_candidates or n_jobs
        if limit is not None:  # it holds for a whole candidate, in a worker that has loaded all
            n_jobs = min(n_jobs, n_candidates)
            executor = choose_executor(None, n_jobs, None, limit)
        elif n_jobs > n_candidates:
            n_fits = n_candidates * len(objective.folds)
            return ByFold(_workers(min(n_jobs, n_fits), objective), objective)
        else:
            executor = _workers(n_jobs, objective)
    is_steered = plan.pruner is not None or not isinstance(plan.sampler, Grid)
    must_repeat = plan.seed is not None and search.timeout is None
    if is_steered and must_repeat and not isinstance(executor, Inline):
        n_workers = n_jobs if n_jobs and n_jobs > 0 else None
        return InOrder(executor, n_workers, save_held if search.storage else lambda held: None)
    return executor


def _workers(n_jobs: int, objective: CrossValidation) -> Executor:
    if n_jobs == 1:
        return Inline()
    # As in a worker of a parallel `cross_validate`, where processes would multiply.
    if isinstance(get_active_backend()[0], ThreadingBackend):
        return choose_executor(ThreadPoolExecutor(n_jobs))
    if size_of(objective) <= MAX_BYTES:
        return KeptProcesses(n_jobs)
    return choose_executor(n_jobs=n_jobs)
