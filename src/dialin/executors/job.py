"""One call of the objective, wherever it runs: what goes out and what comes back."""

import signal
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from dialin.context import CurrentTrial, running
from dialin.errors import ResultError
from dialin.results import Result, as_json, printable, read_result
from dialin.trial import Params

Objective = Callable[[Params], Any]

MAX_ERROR_LENGTH = 20_000


@dataclass(frozen=True)
class Job:
    number: int
    attempt: int
    params: Params
    seed: int
    goals: tuple[str, ...]
    limited: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outcome:
    """A `result`, or an `error` with its cause on the first line.

    `is_lost`: the machine went away, not the trial's fault, so it may run again.
    `is_malformed`: the objective returned something that is not a result.
    `exception` is set only in the driver's own process.
    """

    number: int
    attempt: int
    result: Result | None = None
    error: str | None = None
    duration: float | None = None
    notes: dict[str, Any] | None = None
    is_lost: bool = False
    is_malformed: bool = False
    exception: BaseException | None = None


def run_job(objective: Objective, job: Job, keep_exception: bool = False) -> Outcome:
    """Call the objective. Whatever `Exception` it raises becomes the outcome's error."""
    trial = CurrentTrial(job.number, job.seed, job.attempt)
    token, start = running.set(trial), time.perf_counter()
    try:
        returned = objective(job.params)
    except Exception as error:
        return Outcome(
            job.number,
            job.attempt,
            error=describe_error(error),
            duration=time.perf_counter() - start,
            notes=as_json(trial.notes) or None,
            exception=error if keep_exception else None,
        )
    finally:
        running.reset(token)
    return outcome_of(job, returned, time.perf_counter() - start, trial.notes)


def run_in_worker(objective: Objective, job: Job) -> Outcome:
    """Like `run_job`, but the objective cannot shut its worker down. Only SIGTERM's handler can."""
    try:
        return run_job(objective, job)
    except KeyboardInterrupt:
        return lost(job, "The worker was interrupted.")
    except SystemExit as error:
        if _is_from_sigterm_handler(error):
            raise
        return failed(job, printable(f"The objective called sys.exit({error.code!r})."))
    except BaseException as error:
        return failed(job, describe_error(error))


def _is_from_sigterm_handler(error: SystemExit) -> bool:
    """Celery and Ray stop a worker with a handler that exits from inside the objective."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    # A handler is known by its arguments: the signal's number and the frame it interrupted.
    for interrupted, frame in pairwise(frames):
        values = list(frame.f_locals.values())
        if any(value is interrupted for value in values):
            return signal.SIGTERM in [value for value in values if isinstance(value, int)]
    return False


def failed(job: Job, cause: str, duration: float | None = None) -> Outcome:
    return Outcome(job.number, job.attempt, error=cause, duration=duration)


def lost(job: Job, cause: str) -> Outcome:
    return Outcome(job.number, job.attempt, error=cause, is_lost=True)


def timed_out(job: Job, limit: float) -> Outcome:
    return failed(job, f"Timed out: killed after trial_timeout={limit:g} seconds.", limit)


def outcome_of(job: Job, returned: Any, duration: float, notes: dict[str, Any]) -> Outcome:
    """The outcome of a call that returned."""
    result, error = None, None
    try:
        result = read_result(returned, job.goals, "The objective returned", job.limited)
        notes, result = {**notes, **(result.extras or {})}, result._replace(extras=None)
    except ResultError as malformed:
        error = printable(str(malformed))
    kept = as_json(notes) if notes else None
    return Outcome(job.number, job.attempt, result, error, duration, kept, is_malformed=not result)


def describe_error(error: BaseException) -> str:
    """The cause in one line, then the traceback from the objective down."""
    frames = error.__traceback__ and (error.__traceback__.tb_next or error.__traceback__)
    report = traceback.TracebackException(type(error), error, frames)
    message = " ".join(str(report).split())[:500]
    text = "".join(report.format())
    if len(text) > MAX_ERROR_LENGTH:
        text = f"{text[: MAX_ERROR_LENGTH // 2]}\n[...]\n{text[-MAX_ERROR_LENGTH // 2 :]}"
    return printable(f"{type(error).__name__}{': ' * bool(message)}{message}\n{text}".rstrip())
