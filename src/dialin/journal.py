"""The only writer of events. Each write is decided on the latest history, and retried if stale."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from dialin.errors import StorageError
from dialin.events import Event, Finished, Released, Reported
from dialin.history import History, Setup
from dialin.storage.base import Storage

E = TypeVar("E", bound=Event)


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
