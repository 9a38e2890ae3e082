"""One named study's log in a SQLite file."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from dialin.core.events import Event
from dialin.errors import StorageError, did_you_mean, worded
from dialin.storage import codec, leases, rows
from dialin.storage.base import BrokenLogError
from dialin.storage.checksum import LogChecksum
from dialin.storage.database import PAUSE_SECONDS, READS_BEFORE_DAMAGED, Database
from dialin.storage.faults import DAMAGED, MissingFileError, UnreadableError
from dialin.storage.repair import listed

DEFAULT_NAME = "default"
# Every use compares the log's tail with what was seen. After a change by others all of it is
# compared: always if it is short, and else so seldom that this takes a twentieth of the time.
_SHORT_LOG = 500
_REST_PER_CHECK = 20


def study_names(path: str | os.PathLike[str]) -> list[str]:
    """The names of the studies in a file, the latest first. A missing file is created, empty."""
    return _names_in(Database(path, create=True))


def _names_in(database: Database) -> list[str]:
    query = "SELECT name FROM studies ORDER BY id DESC"
    names = [name for (name,) in database.read(lambda c: c.execute(query).fetchall())]
    if not all(isinstance(name, str) for name in names):
        raise database.error(DAMAGED)
    return names


class SqliteStorage:
    """The log of the study `name`, which may be `None` if the file leaves no doubt."""

    def __init__(self, path: str | os.PathLike[str], name: str | None, create: bool) -> None:
        if not (name is None or isinstance(name, str)):
            raise TypeError(f"name must be text, not {name!r}.")
        self._database = Database(path, create)
        names = sorted(_names_in(self._database))
        self.name = self._choose(name, names, create)
        self._had_events = self.name in names  # a study's name comes with its first event
        self._seen = LogChecksum()
        self._is_broken = False
        self._n_changes_checked, self._checked_at, self._check_seconds = 0, 0.0, 0.0
        self._n_searches = 0

    def _choose(self, name: str | None, names: list[str], create: bool) -> str:
        if name is not None and (create or name in names):
            return name
        if name is None and len(names) == 1:
            return names[0]
        # A script that gave no name must still resume after others have joined its file.
        if name is None and create and (not names or DEFAULT_NAME in names):
            return DEFAULT_NAME
        if not names:
            raise self._database.error("it holds no study yet")
        problem = f"no study {name!r}"
        if name is None:
            problem = f"several studies, so give {worded('a name', '--name')}"
        raise self._database.error(f"it holds {problem}. {did_you_mean(name or '', names)}")

    def __str__(self) -> str:
        return f"the study {self.name!r} in {self._database.path}"

    @property
    def path(self) -> Path:
        return self._database.path

    def read(self, after: int) -> list[Event]:
        for _ in range(READS_BEFORE_DAMAGED):
            with suppress(MissingFileError, UnreadableError, codec.UndecodableError):
                if (events := self._read_if_sound(after)) is not None:
                    return events
            time.sleep(PAUSE_SECONDS)
        try:
            return self._diagnose()[after:]
        except BrokenLogError:
            self._is_broken = True
            raise

    def _read_if_sound(self, after: int) -> list[Event] | None:
        self._database.refresh()
        seen, n_changes, began = self._seen, self._database.n_outside_changes, time.monotonic()
        has_rested = abs(began - self._checked_at) > _REST_PER_CHECK * self._check_seconds
        is_due = n_changes != self._n_changes_checked and (seen.n_events < _SHORT_LOG or has_rested)
        start = 0 if is_due else min(after, seen.tail_start)
        texts = rows.contiguous(self._database, self.name, start)
        if texts is None or not seen.fits(texts, start):
            return None
        if start == 0:
            if (self._had_events and not texts) or self._database.is_cut_short():
                return None
            self._n_changes_checked, self._checked_at = n_changes, time.monotonic()
            self._check_seconds = self._checked_at - began if seen.n_events else 0.0
        events = codec.decode(texts[after - start :])
        self._seen = seen.extended(texts[seen.n_events - start :])
        return events

    def _diagnose(self) -> list[Event]:
        """Find out what is wrong with the log. Returns its events if, after all, nothing is."""
        seen = self._seen
        try:
            texts, has_end = self._database.read(partial(rows.readable, self.name))
            is_cut_short = self._database.is_cut_short()
        except MissingFileError as error:
            raise BrokenLogError(str(error)) from None
        except UnreadableError as error:
            cause = (
                "it was overwritten or damaged" if self.path.stat().st_size else "it was emptied"
            )
            raise self._broken(f"{cause} while in use" if seen.n_events else DAMAGED) from error
        events: dict[int, Event] = {}
        for position, text in texts.items():
            with suppress(codec.UndecodableError):
                (events[position],) = codec.decode([text])
        n_events = max(texts, default=-1) + 1
        damage = []
        if lost := _missing(sorted(events), n_events):
            damage.append(f"its log has lost {listed('event', lost)}")
        if is_cut_short or not has_end or (self._had_events and not (texts or seen.n_events)):
            damage.append(f"it was cut short, and any event from {n_events} on is lost")
        if seen.fits([texts.get(position, "") for position in range(seen.n_events)], 0):
            if damage:
                raise self._broken(f"it is damaged: {', and '.join(damage)}", events)
            self._seen = LogChecksum().extended(list(texts.values()))
            return list(events.values())
        if damage:
            raise self._broken(f"it was damaged while in use: {', and '.join(damage)}")
        if not n_events:
            raise self._broken("it was replaced or edited while in use: this study is not in it")
        if n_events < seen.n_events:
            raise self._broken(
                "it was replaced by an older copy or another study, or lost its latest events,"
                f" while in use: this study had {seen.n_events} events, and now has {n_events}"
            )
        raise self._broken("it was replaced or edited while in use: its events are not the same")

    def _broken(self, cause: str, readable: dict[int, Event] | None = None) -> BrokenLogError:
        return BrokenLogError(str(self._database.error(cause)), readable)

    def append(self, events: Sequence[Event], expected: int) -> bool:
        texts = [codec.encode(event) for event in events]
        if expected > self._seen.n_events:
            self.read(expected)
        seen = self._seen

        def insert(connection: sqlite3.Connection) -> bool:
            if rows.chunk(self.name, seen.tail_start, connection) != list(seen.tail):
                return False
            if not expected:
                connection.execute("INSERT OR IGNORE INTO studies (name) VALUES (?)", (self.name,))
            connection.executemany(
                "INSERT INTO events SELECT id, ?, ? FROM studies WHERE name = ?",
                [(position, text, self.name) for position, text in enumerate(texts, expected)],
            )
            return True

        if expected != seen.n_events or not self._write(insert):
            return False
        self._seen = seen.extended(texts)
        return True

    def _write(self, action: Callable[[sqlite3.Connection], bool]) -> bool:
        try:
            while (done := leases.try_to_write(self._database, action, self._is_driven)) is None:
                leases.wait_out(self._database)
        except (MissingFileError, UnreadableError):
            self.read(self._seen.n_events)  # raises with the cause, if the log is broken
            raise
        return done

    @property
    def _is_driven(self) -> bool:
        return self._n_searches > 0

    @contextmanager
    def driven_by(self, owner: str) -> Iterator[None]:
        def if_ours(change: Callable[[str, sqlite3.Connection], bool]) -> None:
            """A file that has taken the place of ours is left as it is, as is a damaged one."""

            def checked(connection: sqlite3.Connection) -> bool:
                seen = self._seen
                texts = rows.chunk(self.name, seen.tail_start, connection) or []
                return seen.fits(texts, seen.tail_start) and change(owner, connection)

            if not self._is_broken:
                leases.try_to_write(self._database, checked, self._is_driven)

        self._write(partial(leases.renew, owner))
        self._n_searches += 1
        try:
            with leases.renewing(partial(if_ours, leases.renew)):
                yield
        finally:
            self._n_searches -= 1  # so the last write takes its journal away with it
            with suppress(StorageError):
                if_ours(leases.release)


def _missing(positions: list[int], n_events: int) -> list[range]:
    gaps = zip([-1, *positions], [*positions, n_events], strict=True)
    return [range(before + 1, after) for before, after in gaps if after > before + 1]
