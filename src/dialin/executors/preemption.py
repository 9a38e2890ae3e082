"""Noticing that a worker was told to stop, when the objective's own handler took the signal.

Training loops often set a flag on SIGTERM, save a checkpoint and return, with no exception.
"""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dialin.executors.job import Job, Objective, Outcome, lost, run_in_worker
from dialin.executors.reporter import Channel

_STOP_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")
_MAX_SIGNALS = 2**16  # read at once, a byte each
_earlier_fds: list[int] = []


def run_unless_preempted(objective: Objective, job: Job, channel: Channel | None = None) -> Outcome:
    """Like `run_in_worker`, but a trial that a stop signal may have cut short is lost."""
    if threading.current_thread() is not threading.main_thread():  # no handler can be set there
        return run_in_worker(objective, job, channel)
    with _noting_signals() as received:
        outcome = run_in_worker(objective, job, channel)
    for name in _STOP_NAMES:
        if getattr(signal, name, None) in received:
            return lost(job, f"The worker got {name} while the trial ran.")
    return outcome


@contextmanager
def _noting_signals() -> Iterator[set[int]]:
    """Whichever Python handler a signal has, its number is written to the wakeup socket."""
    received: set[int] = set()
    reader, writer = socket.socketpair()
    with reader, writer:
        reader.setblocking(False)
        writer.setblocking(False)
        _earlier_fds.append(signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False))
        try:
            yield received
        finally:
            _stop_noting()
        with suppress(BlockingIOError):
            received.update(reader.recv(_MAX_SIGNALS))


def _stop_noting() -> None:
    if _earlier_fds:
        signal.set_wakeup_fd(_earlier_fds.pop())


if hasattr(os, "register_at_fork"):
    # An objective's forked children, such as a pool's, are routinely ended with SIGTERM.
    os.register_at_fork(after_in_child=_stop_noting)
