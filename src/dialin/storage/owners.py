"""Who runs a trial: a run, in a process, on a host. And whether that run is still alive."""

import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

_START_TOLERANCE = 2  # seconds: start times are rounded, and drift with the system's clock
_live_here: set[str] = set()


@cache
def this_host() -> str:
    return socket.gethostname()


@contextmanager
def new_owner() -> Iterator[str]:
    """`pid:process start time:run@host`, alive until the block ends."""
    import psutil

    owner = (
        f"{os.getpid()}:{psutil.Process().create_time():.0f}:{secrets.token_hex(3)}@{this_host()}"
    )
    _live_here.add(owner)
    try:
        yield owner
    finally:
        _live_here.discard(owner)


def is_alive(owner: str) -> bool:
    """Another host's owner counts as dead: while its lease lasts, storage refuses our writes."""
    import psutil

    process_part, _, host = owner.partition("@")
    pid, started, _ = process_part.split(":")
    if host != this_host() or int(pid) == os.getpid():
        return owner in _live_here
    try:
        process = psutil.Process(int(pid))
        is_same = abs(process.create_time() - float(started)) < _START_TOLERANCE
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True
