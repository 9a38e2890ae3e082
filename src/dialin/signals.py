"""SIGTERM ends a search as Ctrl-C does, so that it stops its workers and shows its best."""

import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_EXIT_CODE = 128 + signal.SIGTERM
_GRACE_SECONDS = 1.2


class Terminated(SystemExit):
    """Raised in the main thread on SIGTERM. Uncaught, it ends the program quietly."""


@contextmanager
def terminating_cleanly(last_words: Callable[[], None]) -> Iterator[None]:
    """Leaves a program's own handler alone.

    Python runs handlers only between bytecodes, so an objective in native code would sit out the
    signal. A thread then calls `last_words` and ends the process, as SIGTERM alone would have.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    handled = threading.Event()
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    earlier_fd = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)

    def handle(*_: Any) -> None:
        handled.set()
        raise Terminated(_EXIT_CODE)

    def watch() -> None:
        with reader:
            while received := reader.recv(64):
                if earlier_fd != -1:  # an event loop was listening before us
                    os.write(earlier_fd, received)
                if signal.SIGTERM in received and not handled.wait(_GRACE_SECONDS):
                    last_words()
                    os._exit(_EXIT_CODE)

    def restore() -> None:
        _undo.clear()
        signal.set_wakeup_fd(earlier_fd)
        if signal.getsignal(signal.SIGTERM) is handle:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        writer.close()

    _undo.append(restore)
    threading.Thread(target=watch, name="dialin-sigterm", daemon=True).start()
    signal.signal(signal.SIGTERM, handle)
    try:
        yield
    finally:
        handled.set()
        restore()


_undo: list[Callable[[], None]] = []

if hasattr(os, "register_at_fork"):
    # An objective's forked children, such as a pool's, are routinely ended with SIGTERM.
    os.register_at_fork(after_in_child=lambda: [restore() for restore in _undo[:]])
