"""Results that the user brings: the events that `tell`, `add` and `amend` write.

`dialin tell` starts by loading this, so it imports no sampler, pruner or executor.
"""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

from msgspec.structs import replace

from dialin.core.events import Added, Amended, Event, Finished, Started, ending, now
from dialin.core.history import History
from dialin.core.json_values import as_json, printable
from dialin.core.results import Result, read_result
from dialin.core.trial import State, Trial
from dialin.engine.declaration import searchable_space
from dialin.errors import worded
from dialin.space.labels import Labels, point_key
from dialin.space.validation import read_point
from dialin.storage.journal import Journal

NO_CAUSE = "No cause was given"


class Told(NamedTuple):
    """How the user says that a trial ended: with a `result`, an `error`, or pruned."""

    result: Result | None = None
    error: str | None = None
    is_pruned: bool = False
    notes: dict[str, Any] | None = None

    def event(self, number: int, attempt: int, duration: float | None = None) -> Finished:
        finished = ending(number, attempt, self.result, self.error, duration, self.notes or None)
        return replace(finished, state=State.PRUNED) if self.is_pruned else finished


def read_told(
    history: History,
    method: str,
    value: Any,
    failed: str | BaseException | None,
    pruned: bool,
    notes: Mapping[str, Any] | None,
) -> Told:
    """Check the arguments that `tell`, `add` and `amend` share."""
    if [value is not None, failed is not None, bool(pruned)].count(True) > 1:
        raise TypeError(f"study.{method} takes one of value, failed and pruned, not several.")
    if not isinstance(notes, Mapping | None):
        raise TypeError(f'notes must be a dict, such as {{"operator": "Ana"}}, not {notes!r}.')
    notes = as_json(notes or {})
    if pruned:
        return Told(is_pruned=True, notes=notes)
    if failed is not None:
        return Told(error=_error_text(failed), notes=notes)
    source = f"study.{method} was given"
    result = read_result(value, list(history.goals), source, list(history.limits))
    return Told(result, notes=as_json(result.extras or {}) | notes)


def _error_text(failed: str | BaseException) -> str:
    if isinstance(failed, BaseException):
        from dialin.executors.job import describe_error

        return describe_error(failed)
    if not isinstance(failed, str):
        raise TypeError(f'failed takes the cause, as in failed="spoiled", not {failed!r}.')
    return printable(failed)


def tell(
    journal: Journal, trial: Trial | int, told: Told, params: Mapping[str, Any] | None, timed: bool
) -> Trial:
    """Close an open trial. `params` are those that were really used."""

    def decide(history: History) -> list[Event]:
        known = find_trial(history, trial)
        if known.state is not State.RUNNING:
            way_on = worded(
                f"To correct it, use study.amend({known.number}, value=...).",
                "Add --amend to correct it.",
            )
            raise ValueError(f"Trial {known.number} is already {known.state}. {way_on}")
        duration = max(0.0, now() - (known.started or 0)) if timed else None
        finished = told.event(known.number, known.attempt, duration)
        return [*_new_params(history, known.number, params), finished]

    journal.write(decide)
    return find_trial(journal.history, trial)


def add(journal: Journal, labels: Labels, told: Told, once: bool) -> Trial:
    """Record a trial that ran elsewhere. With `once`, a trial at that point is returned instead."""

    def decide(history: History) -> list[Added | Finished]:
        if once and history.visits[point_key(labels)]:
            return []
        number, outside = len(history.trials), not searchable_space(history).contains(labels)
        return [Added(number, labels, now(), outside), told.event(number, 0)]

    events = journal.write(decide)
    history = journal.history
    if events:
        return history.trials[events[0].number]
    key = point_key(labels)
    return next(t for t in reversed(history.trials) if point_key(history.labels[t.number]) == key)


def amend(
    journal: Journal, trial: Trial | int, told: Told | None, params: Mapping[str, Any] | None
) -> Trial:
    """Correct how a trial ended, its params, or both."""
    if told and told.result and told.result.is_nan:
        raise ValueError(
            'A result cannot be corrected to NaN. Use failed="why", or inf to rank it worst.'
        )

    def decide(history: History) -> list[Event]:
        known = find_trial(history, trial)
        number = known.number
        if told and known.state is State.RUNNING:
            raise ValueError(f"Trial {number} has no result yet. Use study.tell.")
        moves = _new_params(history, number, params)
        if told is None:
            return [*moves]
        if result := told.result:
            return [*moves, Amended(number, now(), values=result.values, metrics=result.metrics)]
        # An `Amended` cannot fail or prune a trial, so this is a further attempt that ends at once.
        labels = (moves and moves[0].params) or history.labels[number]
        attempt, notes = known.attempt + 1, known.notes | (told.notes or {})
        finished = told._replace(notes=notes).event(number, attempt, known.duration)
        return [*moves, Started(number, labels, now(), attempt), finished]

    journal.write(decide)
    return find_trial(journal.history, trial)


def _new_params(history: History, number: int, params: Mapping[str, Any] | None) -> list[Amended]:
    """The event that gives a trial these params, unless it has them already."""
    if params is None:
        return []
    space, earlier = searchable_space(history), history.labels[number]
    labels = read_point(space, params, earlier)
    if point_key(labels) == point_key(earlier):
        return []
    return [Amended(number, now(), labels, not space.contains(labels))]


def find_trial(history: History, trial: Trial | int) -> Trial:
    """The latest record of a trial that is given by an earlier record, or by its number."""
    number = trial.number if isinstance(trial, Trial) else trial
    if not isinstance(number, Integral) or isinstance(number, bool):
        raise TypeError(f"A Trial or its number is wanted, not {trial!r}.")
    n_trials = len(history.trials)
    if not 0 <= number < n_trials:
        last = f"the last is {n_trials - 1}" if n_trials else "ask for one first"
        hint = worded(f"the study has {n_trials}, from 0", last)
        raise ValueError(f"There is no trial {number}: {hint}.")
    known = history.trials[number]
    if (
        isinstance(trial, Trial)
        and trial.attempt == known.attempt
        and trial.started != known.started
    ):
        raise ValueError(f"{trial!r} is from another study. Use study.add to bring in its result.")
    return known
