"""Pickling objectives and parameters, lambdas included, for workers in other processes."""

import io
import pickle
import threading
import uuid
from collections.abc import Callable
from dataclasses import replace
from types import FunctionType
from typing import Any

from dialin.executors.job import Job, Objective, Outcome, describe_error, failed
from dialin.executors.preemption import run_unless_preempted
from dialin.executors.reporter import Channel

_MAX_LOADED = 2  # a shared worker outlives searches, and must not keep the data of them all
_loaded: dict[str, Objective] = {}
_loading = threading.Lock()


class LoadError(RuntimeError):
    """A worker could not rebuild the objective."""


def new_key() -> str:
    return f"dialin-{uuid.uuid4().hex}"


def pack_objective(objective: Objective) -> bytes:
    """The objective, then the functions and classes of the user's script that it reaches."""
    import cloudpickle

    from_script: dict[str, Any] = {}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: Any) -> Any:
            if isinstance(item, type | FunctionType) and item.__module__ == "__main__":
                from_script[item.__qualname__] = item
            return super().reducer_override(item)

    file = io.BytesIO()
    try:
        # A tuple is pickled in order, so the dict is full by the time its turn comes.
        Pickler(file).dump((objective, from_script))
    except Exception as error:
        raise TypeError(
            f"The objective cannot be pickled for the workers: {error}. Create locks, open files"
            " and connections inside the objective, or run it in threads with"
            " executor=ThreadPoolExecutor()."
        ) from error
    return file.getvalue()


def load_objective(packed_objective: bytes, owns_process: bool = False) -> Objective:
    try:
        contents: tuple[Objective, dict[str, Any]] = pickle.loads(packed_objective)
    except (Exception, SystemExit) as error:
        raise LoadError(_why_unloadable("the objective", error)) from None
    objective, from_script = contents
    if owns_process:
        from dialin.executors.main_script import adopt

        adopt(from_script)
    return objective


def load_once(key: str, fetch: Callable[[], bytes]) -> Objective:
    with _loading:
        objective = _loaded.pop(key) if key in _loaded else load_objective(fetch())
        _loaded[key] = objective
        if len(_loaded) > _MAX_LOADED:
            del _loaded[next(iter(_loaded))]
        return objective


def unload(key: str) -> None:
    _loaded.pop(key, None)


def pack_job(job: Job) -> bytes:
    """The parameters are pickled apart, so that a worker that cannot load them can say whose."""
    import cloudpickle

    try:
        params = cloudpickle.dumps(job.params)
    except Exception as error:
        raise TypeError(
            f"The parameters {job.params} cannot be pickled for the workers: {error}. Put a name"
            " in the space, and build the object from it inside the objective."
        ) from error
    return pickle.dumps((replace(job, params={}), params))


def run_packed(
    objective: Objective,
    packed_job: bytes,
    channel: Channel | None = None,
    on_begin: Callable[[], object] = lambda: None,
) -> Outcome:
    job = load_job(packed_job)
    on_begin()
    return job if isinstance(job, Outcome) else run_unless_preempted(objective, job, channel)


def load_job(packed_job: bytes) -> Job | Outcome:
    """The job, or the end of the search if this worker cannot rebuild one of its choices."""
    contents: tuple[Job, bytes] = pickle.loads(packed_job)
    job, params = contents
    try:
        return replace(job, params=pickle.loads(params))
    except Exception as error:
        message = _why_unloadable(f"the parameters of trial {job.number}", error)
        return replace(failed(job, message), is_fatal=True)


def _why_unloadable(what: str, error: BaseException) -> str:
    cause, _, trace = describe_error(error).partition("\n")
    return (
        f"A worker could not load {what}: {cause}. Every module in use must be importable in the"
        f" workers, and all data must survive pickling.\n{trace}"
    )
