from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from dialin.events import Event


class Storage(Protocol):
    """The log of one study."""

    def read(self, after: int) -> list[Event]:
        """Every event but the first `after`."""

    def append(self, events: Sequence[Event], expected: int) -> bool:
        """Add all the events or none. False if the log is no longer `expected` events long."""

    def driven_by(self, owner: str) -> AbstractContextManager[None]:
        """Mark the log as in use by a search on this host, or raise if another host has it."""
