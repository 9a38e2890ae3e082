"""One host writes to a file at a time, since locks between hosts cannot be trusted."""

import sqlite3
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dialin.errors import StorageError
from dialin.owners import this_host
from dialin.storage.database import Database

RENEW_SECONDS = 3.0
LEASE_SECONDS = 30.0
_REMOVE = "DELETE FROM leases WHERE host = ? AND renewed = ?"


def foreign_leases(connection: sqlite3.Connection) -> list[tuple[str, float]]:
    query = "SELECT host, renewed FROM leases WHERE host != ? ORDER BY renewed DESC"
    return connection.execute(query, (this_host(),)).fetchall()


def wait_out(database: Database) -> None:
    """Remove other hosts' leases once they run out. Raise if one of them is renewed instead."""
    found = database.read(foreign_leases)
    if not found:
        return
    host, renewed = found[0]
    # The wait is capped in case the other host's clock is ahead.
    wait = min(renewed + LEASE_SECONDS - time.time(), LEASE_SECONDS)
    if wait > 0:
        print(f"dialin: waiting up to {wait:.0f} s to see if {host} is alive", file=sys.stderr)
    deadline = time.monotonic() + wait
    while (current := database.read(foreign_leases)) and set(current) <= set(found):
        if time.monotonic() >= deadline:
            database.write(lambda connection: connection.executemany(_REMOVE, found))
            return
        time.sleep(0.1)
    if current:
        raise database.error(
            f"a search on the host {current[0][0]} is using it, and two hosts cannot share a file"
            " safely. Stop that search, or run one driver and give it a cluster as its executor"
        )


@contextmanager
def renewing(database: Database, owner: str) -> Iterator[None]:
    """Hold a lease, from a thread of its own so that long trials do not let it lapse."""

    def renew(connection: sqlite3.Connection) -> bool:
        if foreign_leases(connection):
            return False
        now = time.time()
        connection.execute("DELETE FROM leases WHERE renewed < ?", (now - LEASE_SECONDS,))
        connection.execute("REPLACE INTO leases VALUES (?, ?, ?)", (owner, this_host(), now))
        return True

    def keep_renewing() -> None:
        while not done.wait(RENEW_SECONDS):
            with suppress(StorageError):  # the driver's next write meets it too, and reports it
                database.write(renew)

    while not database.write(renew):
        wait_out(database)
    done = threading.Event()
    thread = threading.Thread(target=keep_renewing, name="dialin-lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        with suppress(StorageError):
            database.write(lambda c: c.execute("DELETE FROM leases WHERE owner = ?", (owner,)))
