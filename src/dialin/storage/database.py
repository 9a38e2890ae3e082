"""A study file: its format, waiting for its lock, and noticing what others do to it."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from dialin.errors import StorageError
from dialin.storage import faults
from dialin.storage.connections import Connections

T = TypeVar("T")

APPLICATION_ID = int.from_bytes(b"Dial")
FORMAT_VERSION = 1
MAX_WAIT_SECONDS = 120
# Where locks do not reach, a read that overlaps a write can look like damage. Real damage stays.
READS_BEFORE_DAMAGED = 5
PAUSE_SECONDS = 0.002
_SUSPICIOUS_WAIT_SECONDS = 1  # longer than a commit: time to ask whether locks work at all

_SCHEMA = (
    "CREATE TABLE studies (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)",
    "CREATE TABLE events (study INTEGER NOT NULL REFERENCES studies, position INTEGER NOT NULL,"
    " event TEXT NOT NULL, PRIMARY KEY (study, position)) WITHOUT ROWID",
    "CREATE TABLE leases (owner TEXT PRIMARY KEY, host TEXT NOT NULL, renewed REAL NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)

# One thread at a time uses a file, through whichever object: copying it ends in a `close`, and
# that drops every lock that the process holds on it.
_locks: dict[tuple[int, Path], threading.RLock] = {}


class Database:
    """Safe to share between threads, and to carry into another process.

    `n_outside_changes` grows when anything but this object changes the file.
    """

    def __init__(self, path: str | os.PathLike[str], create: bool) -> None:
        if "://" in str(path) or str(path) in ("", ":memory:"):
            raise StorageError(f'storage must be the path of a file, like "run.db", not {path!r}.')
        self.__setstate__({"path": Path(path).expanduser().resolve(), "n_outside_changes": 0})
        if self.path.is_dir():
            raise self.error("it is a folder. Give the path of a file in it")
        if not (self.path.parent if create else self.path).exists():
            raise self.error(
                f"{'its folder' if create else 'it'} does not exist", faults.MissingFileError
            )
        if not self.path.exists():
            try:
                with self._lock, suppress(FileExistsError):
                    self.path.touch(0o644, exist_ok=False)
            except OSError as error:
                raise self.error(faults.cause_of(error)) from error
        if not (self.path.stat().st_size and self.read(self._is_formatted)):
            if not create:
                raise self.error("it is empty")
            self.write(self._format)

    def __getstate__(self) -> dict[str, Any]:
        return {"path": self.path, "n_outside_changes": self.n_outside_changes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.path: Path = state["path"]
        self.n_outside_changes: int = state["n_outside_changes"]
        self._connections: Connections | None = None
        self._inode: int | None = None
        self._stamp: tuple[int, int] | None = None
        self._data_version: int | None = None

    @property
    def _lock(self) -> threading.RLock:
        return _locks.setdefault((os.getpid(), self.path), threading.RLock())

    def error(self, cause: str, kind: type[StorageError] = StorageError) -> StorageError:
        stop = "" if cause.endswith((".", "?")) else "."
        return kind(f"Cannot use {self.path}: {cause}{stop}")

    def _is_formatted(self, connection: sqlite3.Connection) -> bool:
        # One statement, so that another process cannot create the file between the answers.
        application, version, pages = connection.execute(
            "SELECT * FROM pragma_application_id, pragma_user_version, pragma_page_count"
        ).fetchone()
        if application != APPLICATION_ID:
            # SQLite takes a file of one byte for an empty one.
            pages_if_empty = 1 if connection.in_transaction else 0
            if pages > pages_if_empty or self.path.stat().st_size == 1:
                raise self.error(faults.NOT_A_STUDY)
            return False
        if version > FORMAT_VERSION:
            raise self.error(
                f"it has format {version}, and this Dialin reads up to format {FORMAT_VERSION}."
                " Upgrade Dialin to open it"
            )
        return True

    def _format(self, connection: sqlite3.Connection) -> None:
        if not self._is_formatted(connection):
            for statement in _SCHEMA:
                connection.execute(statement)

    def is_cut_short(self) -> bool:
        """Whether it is shorter than its header says. What is left of it can still be read."""
        query = "SELECT * FROM pragma_page_count, pragma_page_size, pragma_journal_mode"
        pages, page_size, mode = self.read(lambda c: c.execute(query).fetchone())
        self.refresh()
        return mode != "wal" and self._stamp is not None and self._stamp[0] < pages * page_size

    def read(self, action: Callable[[sqlite3.Connection], T]) -> T:
        """Run `action`, which cannot change anything on the disk."""
        return self._with_retries(lambda connections: connections.read(action))

    def write(self, action: Callable[[sqlite3.Connection], T], keeps_journal: bool = False) -> T:
        """Run `action` in one transaction. This rolls back any other that has no visible lock."""

        def noting_changes(connection: sqlite3.Connection) -> T:
            # The time of a change is too coarse to show one that came right after ours.
            (version,) = connection.execute("PRAGMA data_version").fetchone()
            if version != self._data_version:
                self._data_version = version
                self.n_outside_changes += 1
            return action(connection)

        def commit(connections: Connections) -> T:
            result = connections.write(noting_changes, keeps_journal)
            with suppress(OSError):  # the write is done, and the next use will tell of this
                status = self.path.stat()
                self._stamp = status.st_size, status.st_mtime_ns
            return result

        return self._with_retries(commit)

    def refresh(self) -> Connections:
        """Notice any change, and connect to the file that is at the path now."""
        with self._lock:
            try:
                status = self.path.stat()
            except (FileNotFoundError, NotADirectoryError):
                cause = faults.whereabouts(self.path, self._inode)
                raise self.error(cause, faults.MissingFileError) from None
            except OSError as error:
                raise self.error(faults.cause_of(error)) from error
            if self._connections is None or self._connections.pid != os.getpid():
                self._connections = Connections(self.path)
                weakref.finalize(self, self._connections.close)
            stamp = status.st_size, status.st_mtime_ns
            if status.st_ino != self._inode:
                self._connections.close()
            if (status.st_ino, stamp) != (self._inode, self._stamp):
                self._inode, self._stamp = status.st_ino, stamp
                self.n_outside_changes += 1
            return self._connections

    def _with_retries(self, use: Callable[[Connections], T]) -> T:
        """Try again while the file is locked, or seems damaged."""
        started, n_unreadable, has_probed = time.monotonic(), 0, False
        while True:
            try:
                with self._lock:
                    return use(self.refresh())
            except StorageError:
                raise
            except OSError as error:
                cause = f"a copy of it is needed to read it now, and that failed ({error})"
                raise self.error(cause) from error
            except sqlite3.Error as error:
                waited = time.monotonic() - started
                if faults.is_unreadable(error):
                    n_unreadable += 1
                    if n_unreadable == READS_BEFORE_DAMAGED:
                        raise self.error(faults.cause_of(error), faults.UnreadableError) from error
                elif faults.primary_code(error) != sqlite3.SQLITE_BUSY:
                    self.refresh()  # raises if the true cause is that the file has just gone
                    raise self.error(faults.cause_of(error)) from error
                elif waited > MAX_WAIT_SECONDS:
                    cause = f"another program has kept it locked for {MAX_WAIT_SECONDS} s"
                    raise self.error(cause) from error
                elif waited > _SUSPICIOUS_WAIT_SECONDS and not has_probed:
                    has_probed = True
                    if faults.lacks_locks(self.path):
                        raise self.error(faults.NO_LOCKS) from error
            time.sleep(PAUSE_SECONDS)
