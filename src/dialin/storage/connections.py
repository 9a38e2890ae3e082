"""One process's connections to a study file.

A writer saves the pages that it will change in a journal beside the file. SQLite takes a journal
with no lock behind it for that of a crash, and rolls it back. But where locks are local to each
host, its writer may be alive. So reading goes through a read-only connection, which cannot roll
back, and closing touches nothing.
"""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path, PurePath
from typing import TypeVar
from urllib.parse import quote

T = TypeVar("T")

_LOCK_WAIT_SECONDS = 0.02  # short, to leave room for Ctrl-C
_COMMIT_SECONDS = 0.05  # a live writer is usually done by then, which saves copying the file


def file_uri(path: PurePath) -> str:
    """SQLite takes no host in a URI, so the server of a network path stays part of the path."""
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{text}" if text.startswith("/") else f"file:///{text}"


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    return sqlite3.connect(
        f"{file_uri(path)}?mode={mode}",
        uri=True,
        timeout=_LOCK_WAIT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )


class Connections:
    """Each is opened on first use. The caller lets in one thread at a time."""

    def __init__(self, path: Path) -> None:
        self._path, self.pid = path, os.getpid()
        self._reader: sqlite3.Connection | None = None
        self._writer: sqlite3.Connection | None = None
        self._journal_mode: str | None = None
        self._snapshot: tuple[bytes, sqlite3.Connection] | None = None

    def close(self) -> None:
        if self.pid == os.getpid():
            self._drop_snapshot()
            for connection in filter(None, (self._reader, self._writer)):
                connection.close()
            self._reader = self._writer = self._journal_mode = None

    def read(self, action: Callable[[sqlite3.Connection], T]) -> T:
        """Run `action` on the file as of its last commit, and change nothing on the disk."""
        if self._reader is None:
            self._reader = _connect(self._path, "ro")
            self._reader.execute("PRAGMA writable_schema = ON")  # reads a file that was cut short
        while True:
            try:
                result = action(_without_cache(self._reader))
            except sqlite3.Error as error:
                if getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_READONLY_ROLLBACK:
                    raise
                if snapshot := self._rolled_back_copy():
                    return action(snapshot)
            else:
                self._drop_snapshot()
                return result

    def _journal(self) -> bytes:
        try:
            return Path(f"{self._path}-journal").read_bytes()
        except FileNotFoundError:
            return b""

    def _rolled_back_copy(self) -> sqlite3.Connection | None:
        """The file without the write that is under way or was cut off. None if it has ended.

        Each write's journal is unique. While it stays the same, it undoes all that a copy caught.
        """
        journal = self._journal()
        if not any(journal[:1]):  # a commit zeroes its header
            return None
        if self._snapshot and self._snapshot[0] == journal:
            return self._snapshot[1]
        self._drop_snapshot()
        deadline = time.monotonic() + _COMMIT_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.001)
            if self._journal() != journal:
                return None
        with tempfile.TemporaryDirectory(prefix="dialin-") as folder:
            copy = shutil.copyfile(self._path, Path(folder, "copy"))
            if self._journal() != journal:
                return None
            Path(f"{copy}-journal").write_bytes(journal)
            snapshot = sqlite3.connect(":memory:", check_same_thread=False)
            with closing(_connect(copy, "rw")) as connection:
                connection.backup(snapshot)
        self._snapshot = journal, snapshot
        return snapshot

    def _drop_snapshot(self) -> None:
        if self._snapshot:
            self._snapshot[1].close()
            self._snapshot = None

    def write(self, action: Callable[[sqlite3.Connection], T], keeps_journal: bool) -> T:
        """Run `action` in one transaction, which is on the disk when this returns."""
        if self._writer is None:
            self._writer = _connect(self._path, "rw")
        writer = _without_cache(self._writer)
        if self._journal_mode is None:
            writer.execute("PRAGMA synchronous = FULL")
            writer.execute("PRAGMA fullfsync = ON")
            (self._journal_mode,) = writer.execute("PRAGMA journal_mode").fetchone()
        # A rollback journal is safe on network file systems, where WAL is not. Keeping it between
        # commits saves creating and deleting a file for each. Another program's mode is left alone.
        wanted = "persist" if keeps_journal else "delete"
        if self._journal_mode not in (wanted, "wal"):
            (self._journal_mode,) = writer.execute(f"PRAGMA journal_mode = {wanted}").fetchone()
        with writer:
            writer.execute("BEGIN IMMEDIATE")
            return action(writer)


def _without_cache(connection: sqlite3.Connection) -> sqlite3.Connection:
    """SQLite trusts its cache while the file's count of commits holds, as another file's may."""
    connection.execute("PRAGMA shrink_memory")
    return connection
