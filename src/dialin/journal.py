"""The only writer of events. Each write is decided on the latest history, and retried if stale."""

import secrets
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from dialin.errors import StorageError
from dialin.events import Created, Event, Finished, Released, Reported, Reseeded, Scoped
from dialin.goals import Goals, Limits, direction_of
from dialin.history import History, Setup
from dialin.results import Result
from dialin.space.records import record_space
from dialin.storage.base import Storage
from dialin.trial import State

E = TypeVar("E", bound=Event)

_FRESH = "or start a new study with another name= or file"


class Journal:
    def __init__(self, storage: Storage, setup: Setup) -> None:
        self.storage = storage
        self._history = History(setup)
        self._is_whole = True
        self._unsaved: list[Event] = []
        self.lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=threading.RLock())

    @property
    def history(self) -> History:
        """As of the last read or write."""
        return self._history if self._is_whole else self.read()

    def read(self) -> History:
        """The history, with whatever other processes have written."""
        with self.lock:
            if not self._is_whole:
                self._history = History(self._history.setup)
            self._fold(self.storage.read(self._history.n_events))
            return self._history

    def _fold(self, events: Sequence[Event]) -> None:
        # Ctrl-C can land inside `apply`. The next read then starts again from the log.
        self._is_whole = False
        for event in events:
            self._history.apply(event)
        self._is_whole = True

    def write(self, decide: Callable[[History], Sequence[E]]) -> Sequence[E]:
        """Append the events that `decide` returns, and return them."""
        with self.lock:
            while True:
                history = self.read()
                events = decide(history)
                if not events or self.storage.append(events, history.n_events):
                    self._fold(events)
                    return events

    def settle(self, endings: Sequence[Reported | Finished | Released] = ()) -> None:
        """Record how attempts ended. If that fails or is interrupted, the next call does it."""
        with self.lock:
            self._unsaved.extend(endings)
            try:
                self.write(lambda _: self._unsaved[:])
            except StorageError as error:
                for event in self._unsaved:
                    if isinstance(event, Finished) and event.values:
                        values = ", ".join(map(str, event.values))
                        error.add_note(f"Not saved yet: trial {event.number} gave {values}.")
                raise
            self._unsaved.clear()

    def declare(self, goals: Goals, seed: int | None, limits: Limits, allow_repeats: bool) -> None:
        """Create the study, or check that it is the one in the log, and record today's space."""

        def decide(history: History) -> list[Event]:
            events: list[Event] = []
            if not history.n_events:
                events.append(Created(goals, secrets.randbits(32) if seed is None else seed))
            else:
                if _can_rename(history, goals):
                    events.append(Created(goals, history.seed))
                else:
                    self._check_direction(history, goals)
                self._check_space(history)
                events += [Reseeded(seed)] if seed is not None and seed != history.seed else []
            scope = _scope(history, limits, allow_repeats)
            earlier = history.scope and replace(
                history.scope, outside=tuple(sorted(history.outside))
            )
            return events if _same(scope, earlier) else [*events, scope]

        self.write(decide)

    def _check_direction(self, history: History, goals: Goals) -> None:
        if list(goals.items()) != list(history.goals.items()):
            raise ValueError(
                f"Cannot resume {self.storage} with direction={direction_of(goals)!r}."
                f" Go on with direction={direction_of(history.goals)!r}, as it began, {_FRESH}."
            )

    def _check_space(self, history: History) -> None:
        if history.labels and history.scope:
            names = dict.fromkeys(name for group in history.scope.space for name in group)
            if names.keys().isdisjoint(history.space.names):
                raise ValueError(
                    f"Cannot resume {self.storage}: it searches other parameters altogether"
                    f" ({', '.join(names)}). Give it that space, {_FRESH}."
                )


def _can_rename(history: History, goals: Goals) -> bool:
    """A misspelt metric fails every trial, and must not poison the file."""
    is_renamed = bool(history.trials) and list(goals) != list(history.goals)
    return is_renamed and not history.has_results


def _scope(history: History, limits: Limits, allow_repeats: bool) -> Scoped:
    space, earlier = history.space, history.scope
    records, is_constrained = record_space(space), space.constraint is not None
    # A constraint is code, so it may have changed without a trace.
    if earlier and _same(earlier.space, records) and not (earlier.constrained or is_constrained):
        outside = sorted(history.outside)
    else:
        _, fits = space.encode(history.labels)
        outside = [
            number
            for number, labels in enumerate(history.labels)
            if not (fits[number] and space.is_feasible(labels))
        ]
    return Scoped(records, is_constrained, tuple(outside), limits or None, allow_repeats)


def _same(first: object, second: object) -> bool:
    """Unlike `==`, this tells `True` from 1, and takes NaN for itself."""
    return repr(first) == repr(second)


def ending(
    number: int,
    attempt: int,
    result: Result | None,
    error: str | None = None,
    duration: float | None = None,
    notes: dict[str, Any] | None = None,
) -> Finished:
    """The final event for a result or an error. A result of NaN is a failure."""
    failure = Finished(number, attempt, State.FAILED, error=error, duration=duration, notes=notes)
    if result is None:
        return failure
    if result.is_nan:
        return replace(failure, error="The result was NaN", metrics=result.metrics)
    values, metrics, _, gradient = result
    return Finished(
        number, attempt, State.COMPLETE, values, metrics, None, duration, notes, gradient
    )


def now() -> float:
    return round(time.time(), 3)
