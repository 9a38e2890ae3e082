"""Keeping a study whose store has failed it: in memory, and in a new file."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from dialin.core.events import Event
from dialin.storage import codec
from dialin.storage.base import Storage
from dialin.storage.sqlite import SqliteStorage

_MAX_COPIES_IN_A_FOLDER = 100


class Salvaged:
    """Stands in for a broken log. It has what is known of it, and takes no more."""

    def __init__(self, broken: Storage, events: Sequence[Event], fault: str) -> None:
        self.name, self.path, self._text = broken.name, broken.path, str(broken)
        self._events, self.fault = list(events), fault

    def __str__(self) -> str:
        return self._text

    def read(self, after: int) -> list[Event]:
        return self._events[after:]

    def append(self, events: Sequence[Event], expected: int) -> bool:
        return False

    def driven_by(self, owner: str) -> AbstractContextManager[None]:
        return nullcontext()


def save_copy(origin: Storage, events: Sequence[Event]) -> Storage | None:
    """A study file with these events, in the first folder that takes one. None if none does."""
    for folder in _folders(origin):
        with suppress(OSError):
            for number in range(1, _MAX_COPIES_IN_A_FOLDER + 1):
                stem = origin.path.stem if origin.path else "study"
                path = folder / (f"{stem}-rescued-{number}.db")
                if copy := _saved_at(path, origin.name, events):
                    return copy
    return None


def _folders(origin: Storage) -> Iterator[Path]:
    if origin.path:
        yield origin.path.parent
    with suppress(RuntimeError):  # a user with no home
        yield Path.home()
    with suppress(OSError):
        yield Path(tempfile.gettempdir())


def _saved_at(path: Path, name: str | None, events: Sequence[Event]) -> Storage | None:
    if os.path.lexists(path):
        return _brought_up_to_date(path, name, events)
    try:
        path.touch(0o600, exist_ok=False)  # private, since its folder may be anyone's
    except FileExistsError:
        return None
    try:
        copy = SqliteStorage(path, name, create=True)
        return copy if copy.append(events, 0) else None
    except OSError:
        path.unlink()
        Path(f"{path}-journal").unlink(missing_ok=True)
        raise


def _brought_up_to_date(path: Path, name: str | None, events: Sequence[Event]) -> Storage | None:
    """An earlier copy of the same log serves again, so that a job that restarts makes only one."""
    with suppress(OSError):
        copy = SqliteStorage(path, name, create=False)
        held = copy.read(0)
        pairs = zip(held, events, strict=False)
        is_same = held and all(codec.encode(old) == codec.encode(new) for old, new in pairs)
        if is_same and (len(held) >= len(events) or copy.append(events[len(held) :], len(held))):
            return copy
    return None
