"""One host writes to a file at a time, since locks between hosts cannot be trusted.

The time in a lease is its own host's. Other hosts only watch whether it changes.
"""

import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from dialin.errors import StorageError
from dialin.storage.database import Database
from dialin.storage.owners import this_host

T = TypeVar("T")

RENEW_SECONDS = 3.0
LEASE_SECONDS = 30.0  # ten renewals, so that a busy host is not taken for a dead one
_WATCH_SECONDS = 0.1
_REMOVE = "DELETE FROM leases WHERE host = ? AND renewed = ?"


def _foreign(connection: sqlite3.Connection) -> list[tuple[str, float]]:
    query = "SELECT host, renewed FROM leases WHERE host != ?"
    return connection.execute(query, (this_host(),)).fetchall()


def try_to_write(
    database: Database, action: Callable[[sqlite3.Connection], T], keeps_journal: bool
) -> T | None:
    """The result of `action`, or None if another host has a lease."""
    # Even to begin a transaction would roll back one of that host's, so a read comes first.
    if database.read(_foreign):
        return None
    return database.write(lambda c: None if _foreign(c) else action(c), keeps_journal)


def wait_out(database: Database) -> None:
    """Remove other hosts' leases once they have stood still. Raise if one is renewed instead."""
    found = database.read(_foreign)
    if not found:
        return
    print(
        f"dialin: waiting up to {LEASE_SECONDS:.0f} s to see if {found[0][0]} is alive",
        file=sys.stderr,
    )
    deadline = time.monotonic() + LEASE_SECONDS
    while (current := database.read(_foreign)) and set(current) <= set(found):
        if time.monotonic() >= deadline:
            database.write(lambda connection: connection.executemany(_REMOVE, found))
            return
        time.sleep(_WATCH_SECONDS)
    if current:
        raise database.error(
            f"a search on the host {current[0][0]} is using it, and two hosts cannot share a file"
            " safely. Stop that search, or run one driver and give it a cluster as its executor"
        )


def renew(owner: str, connection: sqlite3.Connection) -> bool:
    now, host = time.time(), this_host()
    lapsed = "DELETE FROM leases WHERE host = ? AND renewed < ?"
    connection.execute(lapsed, (host, now - LEASE_SECONDS))
    connection.execute("REPLACE INTO leases VALUES (?, ?, ?)", (owner, host, now))
    return True


def release(owner: str, connection: sqlite3.Connection) -> bool:
    connection.execute("DELETE FROM leases WHERE owner = ?", (owner,))
    return True


@contextmanager
def renewing(renew_lease: Callable[[], object]) -> Iterator[None]:
    """Renew from a thread of its own, so that long trials do not let a lease lapse."""

    def keep_renewing() -> None:
        while not done.wait(RENEW_SECONDS):
            with suppress(StorageError):  # the driver's next write meets it too, and reports it
                renew_lease()

    done = threading.Event()
    thread = threading.Thread(target=keep_renewing, name="dialin-lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
