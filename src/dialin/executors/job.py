"""One call of the objective, wherever it runs: what goes out and what comes back."""

import signal
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from dialin.core.current_trial import CurrentTrial, Pruned, running
from dialin.core.events import Reported
from dialin.core.json_values import as_json, printable
from dialin.core.redaction import redact_error, redact_notes
from dialin.core.reports import ReportError
from dialin.core.results import Result, read_result
from dialin.errors import HarnessError, ResultError, worded
from dialin.executors.reporter import Channel, PruningPolicy, Reporter
from dialin.executors.signals import heeding_interrupts
from dialin.space.params import Params

Objective = Callable[[Params], Any]

MAX_ERROR_LENGTH = 20_000  # characters of a stored traceback
_MAX_CAUSE_LENGTH = 500  # and of the line above it


@dataclass(frozen=True)
class Job:
    """One attempt of a trial. Its result must have the metrics `goals` and `limited`."""

    number: int
    attempt: int
    params: Params
    seed: int
    goals: tuple[str, ...]
    limited: tuple[str, ...] = ()
    pruning_policy: PruningPolicy = field(default_factory=PruningPolicy)


@dataclass(frozen=True)
class Outcome:
    """A `result`, or an `error` with its cause on the first line, or neither if `is_pruned`.

    `reported` has the reports that did not reach the driver while the trial ran.
    `is_lost`: the machine went away, not the trial's fault, so it may run again.
    `is_malformed`: the objective returned something that is not a result.
    `is_fatal`: Dialin itself could not run the trial, so the search stops and it runs again later.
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
    is_pruned: bool = False
    reported: Reported | None = None
    is_fatal: bool = False


def run_job(
    objective: Objective, job: Job, channel: Channel | None = None, keep_exception: bool = False
) -> Outcome:
    """Call the objective. Whatever `Exception` it raises becomes the outcome's error."""
    reporter = Reporter(job.number, job.attempt, job.goals, job.pruning_policy, channel)
    trial = CurrentTrial(job.number, job.seed, job.attempt, reporter.report)
    start = time.perf_counter()
    try:
        with heeding_interrupts(), running(trial):
            returned = objective(job.params)
    except Exception as error:
        # Kept in a variable, the error would tie this frame to the objective's, and to its model.
        outcome = _ending(job, None, error, time.perf_counter() - start, trial.notes, reporter)
        if keep_exception and outcome.error:
            _release_frames(error)
            return replace(outcome, exception=error)
        return outcome
    except BaseException:
        reporter.close()
        raise
    return _ending(job, returned, None, time.perf_counter() - start, trial.notes, reporter)


def _ending(
    job: Job,
    returned: Any,
    raised: Exception | None,
    duration: float,
    notes: dict[str, Any],
    reporter: Reporter,
) -> Outcome:
    reported = reporter.close()
    if fault := _find(HarnessError, raised):
        return replace(failed(job, printable(str(fault))), is_fatal=True)
    if reporter.stop or _find(Pruned, raised):
        # Whatever follows the call to stop comes of a cut run, so it is no result and no failure.
        notes = {**notes, **_parting_notes(returned, raised, reporter.stop)}
        outcome = Outcome(job.number, job.attempt, duration=duration, is_pruned=True)
    elif raised is None:
        outcome = outcome_of(job, returned, duration, notes)
        return replace(outcome, reported=reported) if reported else outcome
    elif malformed := _find(ReportError, raised):
        outcome = replace(failed(job, printable(str(malformed)), duration), is_malformed=True)
    else:
        outcome = failed(job, describe_error(raised), duration)
    return replace(outcome, notes=_storable(notes), reported=reported)


def _storable(notes: dict[str, Any]) -> dict[str, Any] | None:
    """Masked here as well as by the driver, since a worker's environment has its own secrets."""
    return redact_notes(as_json(notes)) if notes else None


def _release_frames(error: BaseException) -> None:
    """An error that is kept must not keep the model that ran out of memory."""
    for linked in _linked_errors(error):
        traceback.clear_frames(linked.__traceback__)


def _find(kind: type[Exception], error: BaseException | None) -> BaseException | None:
    """An error of this kind, even if a library has wrapped it in one of its own."""
    return next((linked for linked in _linked_errors(error) if isinstance(linked, kind)), None)


def _linked_errors(error: BaseException | None) -> Iterator[BaseException]:
    waiting, seen = [error], set()
    while waiting:
        error = waiting.pop()
        if error is not None and id(error) not in seen:
            yield error
            seen.add(id(error))
            waiting += [error.__cause__, error.__context__]
            waiting += error.exceptions if isinstance(error, BaseExceptionGroup) else ()


def _parting_notes(returned: Any, raised: Exception | None, stop: str | None) -> dict[str, Any]:
    if raised is None:
        return {} if returned is None else {"returned": returned}
    if not isinstance(raised, Pruned):
        return {"raised": describe_error(raised).partition("\n")[0]}
    return {"pruned": str(raised)} if str(raised) not in ("", stop) else {}


def run_in_worker(objective: Objective, job: Job, channel: Channel | None = None) -> Outcome:
    """Like `run_job`, but the objective cannot shut its worker down. Only SIGTERM's handler can."""
    try:
        return run_job(objective, job, channel)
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
    seconds = worded(f"trial_timeout={limit:g}", f"{limit:g}")
    return failed(job, f"Timed out: killed after {seconds} seconds.", limit)


def outcome_of(job: Job, returned: Any, duration: float, notes: dict[str, Any]) -> Outcome:
    """The outcome of a call that returned."""
    result, error = None, None
    try:
        result = read_result(returned, job.goals, "The objective returned", job.limited)
        notes, result = {**notes, **(result.extras or {})}, result._replace(extras=None)
    except ResultError as malformed:
        error = printable(str(malformed))
    kept = _storable(notes)
    return Outcome(job.number, job.attempt, result, error, duration, kept, is_malformed=not result)


def describe_error(error: BaseException) -> str:
    """The cause in one line, then the traceback from the objective down."""
    frames = error.__traceback__ and (error.__traceback__.tb_next or error.__traceback__)
    report = traceback.TracebackException(type(error), error, frames)
    message = _both_ends(" ".join(redact_error(str(report)).split()), _MAX_CAUSE_LENGTH)
    text = _both_ends(redact_error("".join(report.format())), MAX_ERROR_LENGTH)
    cause = f"{type(error).__name__}: {message}" if message else type(error).__name__
    return printable(f"{cause}\n{text}".rstrip())


def _both_ends(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2]} [...] {text[-length // 2 :]}"
