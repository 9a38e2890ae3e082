"""What a person says about one trial, and the events that record it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dialin.cli.output import results_of
from dialin.errors import did_you_mean
from dialin.events import Added, Amended, Event, Started, ending, now
from dialin.history import History
from dialin.results import Result
from dialin.space.given import read_point
from dialin.space.labels import Labels, point_key
from dialin.space.space import Space
from dialin.trial import State, Trial

NO_CAUSE = "No cause was given"


@dataclass
class Entry:
    """`metrics` or an `error` end a trial. With neither, only its params are told."""

    params: dict[str, Any]
    metrics: dict[str, float] = field(default_factory=dict)
    error: str | None = None
    notes: dict[str, Any] | None = None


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
            raise ValueError(f"There is no value for {name!r}. {hint * hint.endswith('?')}".strip())
    return Result(tuple(metrics[goal] for goal in history.goals), metrics)


def additions(history: History, number: int, labels: Labels, entry: Entry) -> list[Event]:
    result = None if entry.error else result_of(history, entry.metrics)
    added = Added(number, labels, now(), not history.space.contains(labels))
    return [added, ending(number, 0, result, entry.error, notes=entry.notes)]


def changes(history: History, trial: Trial, entry: Entry) -> list[Event]:
    """The events that make a trial say what the entry does. What it leaves out stays."""
    number, attempt, events = trial.number, trial.attempt, list[Event]()
    labels = history.labels[number]
    if entry.params:
        labels = point_of(history.space, entry.params, labels)
    if point_key(labels) != point_key(history.labels[number]):
        events.append(Amended(number, now(), labels, not history.space.contains(labels)))
    known = results_of(history, trial) if trial.state is State.COMPLETE else {}
    result = (
        result_of(history, known | entry.metrics) if entry.metrics and not entry.error else None
    )
    if result is None and entry.error is None:
        return events
    if trial.state is State.RUNNING:
        return [*events, ending(number, attempt, result, entry.error, notes=entry.notes)]
    if result and not result.is_nan:
        amended = Amended(number, now(), values=result.values, metrics=result.metrics)
        return events if result.metrics == known else [*events, amended]
    failure = ending(number, attempt + 1, result, entry.error, trial.duration, trial.notes or None)
    if trial.state is State.FAILED and entry.error in (None, NO_CAUSE, trial.cause):
        return events
    # An amendment cannot fail a trial, so this is a further attempt that fails at once.
    return [*events, Started(number, labels, now(), attempt + 1), failure]
