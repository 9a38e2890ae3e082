"""One named study's log in a SQLite file."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager

import msgspec

from dialin.errors import did_you_mean
from dialin.events import Event
from dialin.storage import codec, leases
from dialin.storage.database import Database

DEFAULT_NAME = "default"
_EVENTS = "FROM events WHERE study = (SELECT id FROM studies WHERE name = ?) AND position >= ?"


class SqliteStorage:
    def __init__(self, path: str | os.PathLike[str], name: str | None, create: bool) -> None:
        if not (name is None or isinstance(name, str)):
            raise TypeError(f"name must be text, not {name!r}.")
        self._database = Database(path, create)
        rows = self._database.read(lambda c: c.execute("SELECT name FROM studies").fetchall())
        self.name = self._choose(name, [row[0] for row in rows], create)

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
        problem = "several studies, so give a name" if name is None else f"no study {name!r}"
        raise self._database.error(f"it holds {problem}. {did_you_mean(name or '', names)}")

    def __str__(self) -> str:
        return f"the study {self.name!r} in {self._database.path}"

    def read(self, after: int) -> list[Event]:
        query = f"SELECT position, event {_EVENTS} ORDER BY position"
        rows = self._database.read(lambda c: c.execute(query, (self.name, after)).fetchall())
        if rows and rows[-1][0] != after + len(rows) - 1:
            raise self._database.error("it is damaged: an event is missing from its log")
        try:
            return codec.decode([text for _, text in rows])
        except (msgspec.DecodeError, TypeError, ValueError) as error:
            raise self._database.error(f"an event in it is damaged ({error})") from error

    def append(self, events: Sequence[Event], expected: int) -> bool:
        texts = [codec.encode(event) for event in events]

        def insert(connection: sqlite3.Connection) -> bool | None:
            if leases.foreign_leases(connection):
                return None
            if connection.execute(f"SELECT 1 {_EVENTS} LIMIT 1", (self.name, expected)).fetchone():
                return False
            if not expected:
                connection.execute("INSERT OR IGNORE INTO studies (name) VALUES (?)", (self.name,))
            connection.executemany(
                "INSERT INTO events SELECT id, ?, ? FROM studies WHERE name = ?",
                [(position, text, self.name) for position, text in enumerate(texts, expected)],
            )
            return True

        while (appended := self._database.write(insert)) is None:
            leases.wait_out(self._database)
        return appended

    def driven_by(self, owner: str) -> AbstractContextManager[None]:
        return leases.renewing(self._database, owner)
