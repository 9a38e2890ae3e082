"""A whole log from what is left of a damaged one. Trials keep their numbers; nothing is guessed."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from dialin.core.events import (
    Added,
    Amended,
    Created,
    Enqueued,
    Event,
    Finished,
    Noted,
    Released,
    Reported,
    Scoped,
    Started,
)
from dialin.core.goals import Goals
from dialin.core.trial import State
from dialin.errors import is_number
from dialin.space.labels import Labels, point_key
from dialin.space.records import is_exact, rebuild_space, record_space
from dialin.space.space import Space
from dialin.space.specs import Choice, Float, Int

_OF_A_TRIAL = (Started, Added, Reported, Finished, Released, Amended)
_MAX_LISTED = 10


def listed(noun: str, runs: Iterable[range]) -> str:
    """As in "trials 3, 7 to 9"."""
    runs = list(runs)
    parts = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    more = " and others" if len(parts) > _MAX_LISTED else ""
    plural = "s" if sum(map(len, runs)) > 1 else ""
    return f"{noun}{plural} {', '.join(parts[:_MAX_LISTED])}{more}"


def _trials(numbers: Iterable[int]) -> str:
    runs: list[range] = []
    for number in sorted(numbers):
        start = runs.pop().start if runs and runs[-1].stop == number else number
        runs.append(range(start, number + 1))
    return listed("trial", runs)


class Repair:
    """`events` is the whole log, and `notices` say what it lacks.

    `declared` is how the program at hand would create the study. It serves if the log's own
    first event is lost. Without either, `has_goals` is false and no trial can be named best.
    """

    def __init__(self, readable: Mapping[int, Event], declared: Created | None = None) -> None:
        self.events: list[Event] = []
        self.notices: list[str] = []
        self._labels: list[Labels] = []
        self._attempts: list[int] = []
        self._open: set[int] = set()
        self._queue: dict[int, str] = {}
        self._n_enqueued = 0
        self._without_params: set[int] = set()
        # Retries and corrections repeat a trial's parameters.
        self._repeats = {
            event.number: event
            for event in readable.values()
            if isinstance(event, Started | Amended) and event.params is not None
        }
        self._results = {
            event.number: event.values for event in readable.values() if isinstance(event, Finished)
        }
        survivors = [readable[position] for position in sorted(readable)]
        self._create(survivors, declared)
        n_positions = max(readable, default=0) + 1
        for event in survivors:
            if not isinstance(event, _OF_A_TRIAL):
                self._keep(event)
            elif 0 <= event.number < n_positions:
                self._keep_of_a_trial(event)
        self._scope()
        if self._without_params:
            self.notices.append(f"Lost, and shown as failed: {_trials(self._without_params)}.")
        if self._open:
            self.notices.append(f"With no result, lost or still to come: {_trials(self._open)}.")
        self.notices.append("A correction, a note or a change of space or limits may be lost too.")
        # The note goes wherever the study does: into a repaired copy, a report or an export.
        self.events.append(Noted({"damage": " ".join(["Its file was damaged.", *self.notices])}))

    def _create(self, survivors: list[Event], declared: Created | None) -> None:
        created = next((event for event in survivors if isinstance(event, Created)), None)
        n_goals = max(map(len, self._results.values()), default=0)
        unknown: Goals = {f"unknown_{n + 1}": "minimize" for n in range(n_goals or 1)}
        if declared and declared.goals != unknown and n_goals in (0, len(declared.goals)):
            created = created or declared
        self.has_goals = created is not None
        if not self.has_goals:
            self.notices.append("The study's direction is lost, so no trial is named best.")
        if not survivors or survivors[0] is not created:
            self.events.append(created or Created(unknown, 0))

    def _keep(self, event: Event) -> None:
        if isinstance(event, Enqueued):
            self._queue[self._n_enqueued] = point_key(event.params)
            self._n_enqueued += 1
        self.events.append(event)

    def _keep_of_a_trial(
        self, event: Started | Added | Reported | Finished | Released | Amended
    ) -> None:
        number = event.number
        while len(self._labels) < number:
            self._add_placeholder(len(self._labels))
        if isinstance(event, Started | Added):
            self._begin(event)
            return
        if number == len(self._labels):
            self._add_placeholder(number)
        if number in self._without_params:
            return
        if isinstance(event, Amended):
            if event.values is not None and number in self._open:
                self._fail(number, "Its first result was lost from the study file")
        else:
            if event.attempt > self._attempts[number]:
                self._begin(Started(number, self._labels[number], self._last_time(), event.attempt))
            if not isinstance(event, Reported):
                self._open.discard(number)
        self.events.append(event)

    def _begin(self, event: Started | Added) -> None:
        if event.number == len(self._labels):
            self._labels.append(event.params)
            self._attempts.append(0)
        if isinstance(event, Started):
            self._attempts[event.number] = event.attempt
            if event.queued is not None:  # places in the queue shift if an entry is lost
                key = point_key(event.params)
                place = next((place for place, own in self._queue.items() if own == key), None)
                if place is not None:
                    del self._queue[place]
                event = replace(event, queued=place)
        self._open.add(event.number)
        self.events.append(event)

    def _add_placeholder(self, number: int) -> None:
        """For a trial whose first event is lost."""
        if repeat := self._repeats.get(number):
            self._begin(Started(number, repeat.params or {}, repeat.time, outside=repeat.outside))
        else:
            # As an added trial it is never retried, and another takes its place in the budget.
            self._begin(Added(number, {}, self._last_time(), outside=True))
            values = ", ".join(map(str, self._results.get(number, ())))
            gave = f". It gave {values}" if values else ""
            self._fail(number, f"Its parameters were lost from the study file{gave}")
            self._without_params.add(number)

    def _last_time(self) -> float:
        starts = (event for event in reversed(self.events) if isinstance(event, Started | Added))
        later = (event.time for event in self._repeats.values())
        return next((event.time for event in starts), None) or next(later, 0.0)

    def _fail(self, number: int, error: str) -> None:
        self.events.append(Finished(number, self._attempts[number], State.FAILED, error=error))
        self._open.discard(number)

    def _scope(self) -> None:
        """End with a space that holds the trials, if the record of it is lost."""
        scope, outside = None, set(self._without_params)
        since: list[Any] = []
        for event in self.events:
            if isinstance(event, Scoped):
                scope, outside, since = event, {*event.outside, *self._without_params}, []
            elif isinstance(event, Started | Added | Amended) and event.params:
                if event.outside:
                    outside.add(event.number)
                elif not getattr(event, "attempt", 0):
                    outside.discard(event.number)
                    since.append(event.params)
        if scope is None or not _holds(scope, since):
            self.notices.append("The record of the space is lost, with any limits that it had.")
            # As constrained, it must be given again before the search can go on.
            space = record_space(_space_of([*self._labels, *since]))
            scope = Scoped(space, constrained=True, limits=scope.limits if scope else None)
        elif self.has_goals:
            return
        unranked = outside if self.has_goals else range(len(self._labels))
        self.events.append(replace(scope, outside=tuple(sorted(unranked))))


def _holds(scope: Scoped, points: list[Labels]) -> bool:
    if not (points and is_exact(scope.space)):
        return True
    space = rebuild_space(scope.space)
    names = {name for point in points for name in point}
    return names <= set(space.names) and bool(space.encode(points)[1].all())


def _space_of(points: list[Labels]) -> Space:
    """The least space that holds these points, with an alternative for each set of names."""
    groups: dict[frozenset[str], list[Labels]] = {}
    for point in filter(None, points):
        groups.setdefault(frozenset(point), []).append(point)
    alternatives = [
        {name: _span([point[name] for point in group]) for name in group[0]}
        for group in groups.values()
    ]
    return Space(alternatives or {"unknown": Float(0, 1)})


def _span(values: list[Any]) -> Choice | Float | Int:
    if all(map(is_number, values)) and min(values) < max(values):
        kind = Int if all(type(value) is int for value in values) else Float
        return kind(min(values), max(values))
    return Choice(list({repr(value): value for value in values}.values()))
