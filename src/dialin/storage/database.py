"""A connection to a study file: its format, its transactions, and its faults in plain words."""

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

T = TypeVar("T")

APPLICATION_ID = int.from_bytes(b"Dial")
FORMAT_VERSION = 1
MAX_WAIT_SECONDS = 120

_SCHEMA = (
    "CREATE TABLE studies (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)",
    "CREATE TABLE events (study INTEGER NOT NULL REFERENCES studies, position INTEGER NOT NULL,"
    " event TEXT NOT NULL, PRIMARY KEY (study, position)) WITHOUT ROWID",
    "CREATE TABLE leases (owner TEXT PRIMARY KEY, host TEXT NOT NULL, renewed REAL NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_NOT_A_STUDY = "it is not a Dialin study file. It was left as it is; choose another path"
_CAUSES = {
    sqlite3.SQLITE_NOTADB: _NOT_A_STUDY,
    sqlite3.SQLITE_FULL: "the disk is full. What was saved is safe: free some space and run again",
    sqlite3.SQLITE_IOERR: "the disk is full, over quota or failing. What was saved is safe",
    sqlite3.SQLITE_READONLY: "the file or its folder is read-only, or the file was moved",
    sqlite3.SQLITE_CANTOPEN: "the file or its folder is read-only or cannot be opened",
    sqlite3.SQLITE_CORRUPT: "the file is damaged or was copied only in part",
    sqlite3.SQLITE_BUSY: f"another program has kept it locked for {MAX_WAIT_SECONDS} s",
}


class Database:
    """Safe to share between threads, and to carry into another process."""

    def __init__(self, path: str | os.PathLike[str], create: bool) -> None:
        if "://" in str(path) or str(path) in ("", ":memory:"):
            raise StorageError(f'storage must be the path of a file, like "run.db", not {path!r}.')
        self.path = Path(path).expanduser().resolve()
        if self.path.is_dir():
            raise self.error("it is a folder. Give the path of a file in it")
        if not (self.path.parent if create else self.path).exists():
            raise MissingFileError(
                f"Cannot use {self.path}: {'its folder' if create else 'it'} does not exist."
            )
        self._mode, self._pid = "rwc" if create else "rw", 0
        if not self.read(self._is_formatted):
            if not create:
                raise self.error("it is empty")
            self.write(self._format)
        self._mode = "rw"

    def __getstate__(self) -> dict[str, Any]:
        return {"path": self.path, "_mode": self._mode, "_pid": 0}

    def error(self, cause: str) -> StorageError:
        return StorageError(f"Cannot use {self.path}: {cause}" + "." * (cause[-1] not in ".?"))

    def _is_formatted(self, connection: sqlite3.Connection) -> bool:
        # One statement, so that another process cannot create the file between the answers.
        application, version, pages = connection.execute(
            "SELECT * FROM pragma_application_id, pragma_user_version, pragma_page_count"
        ).fetchone()
        if application != APPLICATION_ID:
            # SQLite takes a file of one byte for an empty one.
            if pages > connection.in_transaction or self.path.stat().st_size == 1:
                raise self.error(_NOT_A_STUDY)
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

    def read(self, action: Callable[[sqlite3.Connection], T]) -> T:
        """Run `action`, again if the file was locked. Short waits leave room for Ctrl-C."""
        deadline = time.monotonic() + MAX_WAIT_SECONDS
        while True:
            try:
                if self._pid != os.getpid():
                    self._connect()
                with self._lock:
                    return action(self._connection)
            except sqlite3.Error as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if code != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise self.error(_CAUSES.get(code, str(error))) from error

    def write(self, action: Callable[[sqlite3.Connection], T]) -> T:
        """Run `action` in one transaction, which is on the disk when this returns."""

        def in_transaction(connection: sqlite3.Connection) -> T:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                return action(connection)

        return self.read(in_transaction)

    def _connect(self) -> None:
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?mode={self._mode}",
            uri=True,
            timeout=0.02,
            isolation_level=None,
            check_same_thread=False,
        )
        weakref.finalize(self, _close, connection, os.getpid())
        # A rollback journal is safe on network file systems, where WAL is not. Keeping it between
        # commits saves creating and deleting a file for each. Another program's mode is left alone.
        if connection.execute("PRAGMA journal_mode").fetchone() == ("delete",):
            connection.execute("PRAGMA journal_mode = PERSIST")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA fullfsync = ON")
        self._connection, self._lock, self._pid = connection, threading.RLock(), os.getpid()


class MissingFileError(StorageError, FileNotFoundError):
    pass


def _close(connection: sqlite3.Connection, pid: int) -> None:
    if pid == os.getpid():
        with suppress(sqlite3.Error):
            if connection.execute("PRAGMA journal_mode").fetchone() == ("persist",):
                connection.execute("PRAGMA journal_mode = DELETE")  # removes the idle journal
        connection.close()
