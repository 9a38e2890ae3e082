"""The only writer of events. Each write is decided on the latest history, and retried if stale.

That is optimistic concurrency control: no lock on the file is held while deciding.
If the log breaks, reading goes on from memory, and the next write saves the study to a new file.
"""

import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from dialin.core.events import Created, Event, Finished, Released, Reported, Started
from dialin.core.history import History, Setup
from dialin.errors import StorageError
from dialin.storage.base import BrokenLogError, Storage
from dialin.storage.repair import Repair
from dialin.storage.rescue import Salvaged, save_copy

E = TypeVar("E", bound=Event)
Decide = Callable[[History], Sequence[E]]

_NO_ROOM = (
    "No copy could be saved beside it, in the home folder or in the temporary one. Make room in"
    " one of them and try again before this program ends."
)


class Journal:
    """A study's store, and the history that is kept in step with it."""

    def __init__(self, storage: Storage, setup: Setup) -> None:
        self.storage = storage
        self._history = History(setup)
        self._events: list[Event] = []  # all of the history's, for a rescue
        self._is_whole = True
        self._has_written = False
        self._unsaved: list[Event] = []
        self._remains: dict[int, Event] | None = None  # of a log that was damaged when opened
        self.lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=threading.RLock())

    def with_setup(self, setup: Setup) -> "Journal":
        """The same log, as another program would see it."""
        other = Journal(self.storage, setup)
        other._replay(self._events)
        return other

    @property
    def history(self) -> History:
        """As of the last read or write."""
        return self._history if self._is_whole else self.read()

    @property
    def fault(self) -> str | None:
        """Why the history no longer follows its file, if it does not."""
        return self.storage.fault if isinstance(self.storage, Salvaged) else None

    def read(self) -> History:
        """The history, with whatever other processes have written."""
        with self.lock:
            try:
                self._catch_up()
            except BrokenLogError as error:
                self._salvage(error)
                if self._remains is not None:
                    state = "The rest can be read. Resuming it makes a repaired copy."
                elif self._has_written:  # this may be all that is left of its results
                    state = _way_on(save_copy(self.storage, self._events))
                else:
                    state = "This is the study as it was before. Load it again to see the file."
                warnings.warn(f"{self.fault} {state}", stacklevel=4)
            return self._history

    def _catch_up(self) -> None:
        if not self._is_whole:
            self._history, events, self._events = History(self._history.setup), self._events, []
            self._replay(events)
        self._replay(self.storage.read(len(self._events)))

    def _replay(self, events: Sequence[Event]) -> None:
        # Ctrl-C can land inside `apply`. The next read then starts again from the first event.
        self._is_whole = False
        self._events.extend(events)
        for event in events:
            self._history.apply(event)
        self._is_whole = True

    def _salvage(self, error: BrokenLogError) -> None:
        events, fault = self._events, str(error)
        if not (events or error.readable):
            raise error
        if error.readable:
            repair = Repair(error.readable)
            if not events:
                self._remains = error.readable
            events, fault = repair.events, " ".join([fault, *repair.notices])
        self._follow(Salvaged(self.storage, events, fault))

    def _follow(self, storage: Storage) -> None:
        self.storage, self._events, self._is_whole = storage, storage.read(0), False
        self._catch_up()

    def write(self, decide: Decide[E]) -> Sequence[E]:
        """Append the events that `decide` returns, and return them."""
        with self.lock:
            while self.fault is None:
                try:
                    self._catch_up()
                    events = decide(self._history)
                    if not events or self.storage.append(events, len(self._events)):
                        self._has_written |= bool(events)
                        self._replay(events)
                        return events
                except BrokenLogError as error:
                    self._salvage(error)
            if self._remains is not None:
                raise self._refusal(self._remains, decide)
            raise self._rescue(decide)

    def _rescue(self, decide: Decide[E]) -> StorageError:
        """Move to a new file, with what was to be written, but for trials that will not start."""
        fault = self.fault
        events = decide(self.history)
        if all(isinstance(event, Started) for event in events):
            events = []
        if copy := save_copy(self.storage, [*self._events, *events]):
            self._follow(copy)
        return StorageError(f"{fault} {_way_on(copy)}")

    def _refusal(self, remains: dict[int, Event], decide: Decide[E]) -> StorageError:
        """Leave it to the user whether to go on without what is lost."""
        repair, setup = Repair(remains), self._history.setup
        if not repair.has_goals and setup.space:  # then `decide` declares the study
            declared = (event for event in decide(History(setup)) if isinstance(event, Created))
            repair = Repair(remains, next(declared, None))
        if not repair.has_goals:
            way_on = "For a repaired copy, call dialin.load(path, space=..., direction=...)."
        elif copy := save_copy(self.storage, repair.events):
            way_on = f"To go on, use the repaired copy {copy.path} in its place."
        else:
            way_on = _NO_ROOM
        return StorageError(f"{self.fault} Nothing was written to it. {way_on}")

    def settle(self, endings: Sequence[Reported | Finished | Released] = ()) -> None:
        """Record how attempts ended. If that fails or is interrupted, the next call does it."""
        with self.lock:
            self._unsaved.extend(endings)
            storage = self.storage
            try:
                self.write(lambda _: self._unsaved[:])
            except StorageError as error:
                if self.storage is not storage and self.fault is None:  # they are in the new file
                    self._unsaved.clear()
                self._account_for_unsaved(error)
                raise
            self._unsaved.clear()

    def _account_for_unsaved(self, error: StorageError) -> None:
        results = [event for event in self._unsaved if isinstance(event, Finished)]
        for event in results:
            if event.values:
                values = ", ".join(map(str, event.values))
                error.add_note(f"Not saved yet: trial {event.number} gave {values}.")
        # The log is sound, but takes nothing for now, as when its disk is full.
        if results and self.fault is None:
            error.add_note(_way_on(save_copy(self.storage, [*self._events, *self._unsaved])))


def _way_on(copy: Storage | None) -> str:
    if copy is None:
        return _NO_ROOM
    return f"The whole study, with its latest results, was saved to {copy.path} and resumes there."
