"""The protocol that every store of a study's log follows."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from dialin.core.events import Event
from dialin.errors import StorageError


class Storage(Protocol):
    """The log of one study. `path` is where it lies, if it lies on a disk."""

    @property
    def name(self) -> str | None: ...

    @property
    def path(self) -> Path | None: ...

    def read(self, after: int) -> list[Event]:
        """Every event but the first `after`. May raise `BrokenLogError`."""

    def append(self, events: Sequence[Event], expected: int) -> bool:
        """Add all the events or none. False if the log is no longer `expected` events long.

        May raise `BrokenLogError`.
        """

    def driven_by(self, owner: str) -> AbstractContextManager[None]:
        """Mark the log as in use by a search on this host, or raise if another host has it."""


class BrokenLogError(StorageError):
    """The log is damaged, or no longer holds the events that this object has read or written.

    `readable` has, by position, the events that can be trusted to belong with those.
    """

    def __init__(self, message: str, readable: dict[int, Event] | None = None) -> None:
        super().__init__(message)
        self.readable = readable or {}
