"""Fetching one study's encoded events from a file that may be in use, or damaged."""

import sqlite3
from functools import partial

from dialin.storage.database import Database
from dialin.storage.faults import is_unreadable

_EVENTS = "FROM events WHERE study = (SELECT id FROM studies WHERE name = ?) AND position"
_TEXT = "ifnull(CAST(event AS TEXT), '')"
_CHUNK_ROWS = 2000  # about a millisecond, so that readers and writers hardly meet
_MAX_UNREADABLE_RUN = 20_000  # all the events under a lost inner page of the table


def chunk(name: str, start: int, connection: sqlite3.Connection) -> list[str] | None:
    """Some events from `start` on, or None if there is a gap among them."""
    query = f"SELECT position, {_TEXT} {_EVENTS} >= ? ORDER BY position LIMIT {_CHUNK_ROWS}"
    rows = connection.execute(query, (name, start)).fetchall()
    if [position for position, _ in rows] != list(range(start, start + len(rows))):
        return None
    return [text for _, text in rows]


def contiguous(database: Database, name: str, start: int) -> list[str] | None:
    """All events from `start` on, or None if there is a gap or the file was swapped meanwhile."""
    texts = latest = database.read(partial(chunk, name, start))
    while texts and latest and len(latest) == _CHUNK_ROWS:
        latest = database.read(partial(chunk, name, start + len(texts) - 1))
        if not latest or latest[0] != texts[-1]:
            return None
        texts.extend(latest[1:])
    return texts


def readable(name: str, connection: sqlite3.Connection) -> tuple[dict[int, str], bool]:
    """Each event that can be fetched, by position, and whether the log's end was among them."""
    # One at a time, since a scan cannot step over a damaged page.
    following = f"SELECT position, {_TEXT} {_EVENTS} >= ? ORDER BY position LIMIT 1"
    connection.execute("SELECT 1 FROM studies, leases LIMIT 0")  # raises if it is no study file
    found: dict[int, str] = {}
    position = n_unreadable = 0
    while n_unreadable < _MAX_UNREADABLE_RUN:
        try:
            row = connection.execute(following, (name, position)).fetchone()
        except sqlite3.Error as error:
            if not is_unreadable(error):
                raise
            row = (None, "")
        if row is None:
            return found, not n_unreadable
        if type(row[0]) is int and row[0] >= position:
            position, n_unreadable = row[0], 0
            found[position] = row[1]
        else:
            n_unreadable += 1
        position += 1
    return found, False
