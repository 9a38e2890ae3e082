"""What a person says about one trial, and the events that record it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import structs

from dialin.cli.output import results_of
from dialin.core.events import Added, Amended, Event, Finished, Started, ending, now
from dialin.core.history import History
from dialin.core.results import Result
from dialin.core.trial import State, Trial
from dialin.errors import did_you_mean
from dialin.space.labels import Labels, point_key
from dialin.space.space import Space
from dialin.space.validation import read_point

NO_CAUSE = "No cause was given"


@dataclass
class Entry:
    """`metrics`, an `error` or `is_pruned` end a trial. With none, only its params are told."""

    params: dict[str, Any]
    metrics: dict[str, float] = field(default_factory=dict)
    error: str | None = None
    notes: dict[str, Any] | None = None
    is_pruned: bool = False

    @property
    def state(self) -> State:
        if self.is_pruned:
            return State.PRUNED
        if self.error:
            return State.FAILED
        return State.COMPLETE if self.metrics else State.RUNNING


def point_of(space: Space, params: Mapping[str, Any], earlier: Labels | None = None) -> Labels:
    """Like `read_point`, but a value for an inactive parameter is an error, not dropped."""
    labels = read_point(space, params, earlier)
    if unused := [name for name in params if name not in labels]:
        raise ValueError(f"{unused[0]!r} has a value, but does not apply to these settings.")
    return labels


def result_of(history: History, metrics: dict[str, float]) -> Result:
    for name in [*history.goals, *history.limits]:
        if name not in metrics:
            others = [other for other in metrics if other not in history.goals | history.limits]
            hint = did_you_mean(others[0], [name]) if others else ""
            missing = f"There is no value for {name!r}."
            raise ValueError(f"{missing} {hint}" if hint.endswith("?") else missing)
    return Result(tuple(metrics[goal] for goal in history.goals), metrics)


def additions(history: History, number: int, labels: Labels, entry: Entry) -> list[Event]:
    result = result_of(history, entry.metrics) if entry.state is State.COMPLETE else None
    added = Added(number, labels, now(), not history.space.contains(labels))
    return [added, _ending(number, 0, result, entry)]


def changes(history: History, trial: Trial, entry: Entry) -> list[Event]:
    """The events that make a trial say what the entry does. What it leaves out stays."""
    number, attempt, events = trial.number, trial.attempt, list[Event]()
    labels = history.labels[number]
    if entry.params:
        labels = point_of(history.space, entry.params, labels)
    if point_key(labels) != point_key(history.labels[number]):
        events.append(Amended(number, now(), labels, not history.space.contains(labels)))
    known = results_of(history, trial) if trial.state is State.COMPLETE else {}
    if entry.state is State.RUNNING:
        return events
    result = result_of(history, known | entry.metrics) if entry.state is State.COMPLETE else None
    if trial.state is State.RUNNING:
        return [*events, _ending(number, attempt, result, entry)]
    if result and not result.is_nan:
        amended = Amended(number, now(), values=result.values, metrics=result.metrics)
        return events if result.metrics == known else [*events, amended]
    notes = trial.notes | (entry.notes or {})
    last = _ending(number, attempt + 1, result, replace(entry, notes=notes or None), trial.duration)
    if trial.state is last.state and entry.error in (None, NO_CAUSE, trial.cause):
        return events
    # An amendment cannot fail or prune a trial, so this is a further attempt that ends at once.
    return [*events, Started(number, labels, now(), attempt + 1), last]


def _ending(
    number: int, attempt: int, result: Result | None, entry: Entry, duration: float | None = None
) -> Finished:
    event = ending(number, attempt, result, entry.error, duration, entry.notes)
    return structs.replace(event, state=State.PRUNED) if entry.is_pruned else event
