"""A running checksum, to tell whether a store still holds the log that was read from it."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

# Two studies can end with the same result. One of three events has a time or a duration as well.
_TAIL_EVENTS = 3


class LogChecksum(NamedTuple):
    """Of a log's encoded events. The tail is quick to compare, and the checksum covers them all."""

    n_events: int = 0
    checksum: int = 0
    tail: tuple[str, ...] = ()

    @property
    def tail_start(self) -> int:
        return self.n_events - len(self.tail)

    def extended(self, texts: Sequence[str]) -> "LogChecksum":
        checksum = zlib.crc32("".join(texts).encode(), self.checksum)
        tail = (*self.tail, *texts[-_TAIL_EVENTS:])[-_TAIL_EVENTS:]
        return LogChecksum(self.n_events + len(texts), checksum, tail)

    def fits(self, texts: Sequence[str], start: int) -> bool:
        """Whether a log with these events from `start` on is the one seen, or continues it."""
        if start == 0:
            return LogChecksum().extended(texts[: self.n_events]) == self
        return tuple(texts[self.tail_start - start : self.n_events - start]) == self.tail
