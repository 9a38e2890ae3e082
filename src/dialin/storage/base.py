from collections.abc import Sequence
from typing import Protocol

from dialin.events import Event


class Storage(Protocol):
    """The log of one study."""

    def read(self, after: int) -> list[Event]:
        """Every event but the first `after`."""

    def append(self, events: Sequence[Event], expected: int) -> bool:
        """Add all the events or none. False if the log is no longer `expected` events long."""
