"""The store of a study that has no file."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from dialin.core.events import Event


class MemoryStorage:
    """A log that lasts as long as its study object."""

    name = path = None

    def __init__(self) -> None:
        self._events: list[Event] = []

    def read(self, after: int) -> list[Event]:
        return self._events[after:]

    def append(self, events: Sequence[Event], expected: int) -> bool:
        if expected != len(self._events):
            return False
        self._events.extend(events)
        return True

    def driven_by(self, owner: str) -> AbstractContextManager[None]:
        return nullcontext()
