"""What a person says about one trial, and which call of `Study` records it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from dialin.cli.output import needed_metrics, results_of
from dialin.core.history import History
from dialin.core.trial import State, Trial
from dialin.engine.telling import NO_CAUSE
from dialin.errors import did_you_mean
from dialin.space.labels import Labels, point_key
from dialin.space.space import Space
from dialin.space.validation import read_point
from dialin.study import Study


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


def check_metrics(history: History, metrics: Mapping[str, float]) -> None:
    needed = needed_metrics(history)
    for name in needed:
        if name not in metrics:
            others = [other for other in metrics if other not in needed]
            hint = did_you_mean(others[0], [name]) if others else ""
            missing = f"There is no value for {name!r}."
            raise ValueError(f"{missing} {hint}" if hint.endswith("?") else missing)


def what_is_new(history: History, trial: Trial, entry: Entry) -> Entry | None:
    """The entry, less what the trial says already. Metrics that it leaves out stay as they are."""
    labels = history.labels[trial.number]
    if entry.params and point_key(point_of(history.space, entry.params, labels)) == point_key(
        labels
    ):
        entry = replace(entry, params={})
    only_params = Entry(entry.params) if entry.params else None
    if entry.state is State.RUNNING:
        return only_params
    if entry.state is State.COMPLETE:
        known = results_of(history, trial) if trial.state is State.COMPLETE else {}
        entry = replace(entry, metrics=known | entry.metrics)
        check_metrics(history, entry.metrics)
        is_nan = any(math.isnan(entry.metrics[goal]) for goal in history.goals)
        if trial.state is State.RUNNING or not is_nan:
            return only_params if entry.metrics == known else entry
        if trial.state is State.FAILED:
            return only_params
        return replace(entry, metrics={}, error="The result was NaN")
    is_known = trial.state is entry.state and entry.error in (None, NO_CAUSE, trial.cause)
    return only_params if is_known else entry


def record(study: Study, trial: Trial | None, entry: Entry) -> Trial:
    """Close or correct a trial as the entry says. With no trial, add one."""
    ending: dict[str, Any] = {}
    if entry.state is State.COMPLETE:
        ending = {"value": entry.metrics}
    elif entry.state is State.FAILED:
        ending = {"failed": entry.error}
    elif entry.state is State.PRUNED:
        ending = {"pruned": True}
    if trial is None:
        return study.add(entry.params, **ending, notes=entry.notes)
    params = entry.params or None
    if ending and trial.state is State.RUNNING:
        # Results are typed in whenever it suits, so the time since `ask` means nothing.
        return study.tell(trial, **ending, params=params, notes=entry.notes, timed=False)
    notes = entry.notes if entry.state in (State.FAILED, State.PRUNED) else None
    return study.amend(trial, **ending, params=params, notes=notes)
