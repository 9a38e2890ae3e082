"""Ctrl-C and SIGTERM end a search, whatever the objective does with them."""

import _thread
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_EXIT_CODE = 128 + signal.SIGTERM
_GRACE_SECONDS = 1.2  # for the main thread to take SIGTERM, before it counts as stuck
_FIRST_REMINDER_SECONDS = 1.0  # for code that caught an interrupt to tidy up and return
_REMINDER_SECONDS = 0.02
_RELAY_SECONDS = 0.005  # for the thread that watches signals to take its turn
_MAX_REMINDERS = 500  # ten seconds of them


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
                if signal.SIGINT in received:
                    for listener in _listeners:
                        listener.has_seen_sigint.set()
                if signal.SIGTERM in received and not handled.wait(_GRACE_SECONDS):
                    last_words()
                    os._exit(_EXIT_CODE)

    def restore() -> None:
        if restore not in _undo:
            return
        _undo.remove(restore)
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


@contextmanager
def heeding_interrupts() -> Iterator[None]:
    """Raise Ctrl-C or SIGTERM again if the block swallowed it, as `MLPClassifier.fit` does.

    What the block computed is then cut short, and must not pass for a result.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    is_outermost = not _listeners
    listener = _Listener() if is_outermost else _listeners[0]
    try:
        listener.raise_heard()
        yield
    finally:
        try:
            listener.raise_heard()
        finally:
            if is_outermost:
                listener.close()


class _Listener:
    """Wraps the signals' handlers to learn what they raise, and repeats it until it is obeyed."""

    def __init__(self) -> None:
        self._heard: BaseException | None = None
        self._is_reminding = False
        self._closed = threading.Event()
        self.has_seen_sigint = threading.Event()  # whichever handler took it
        self._reminder: threading.Thread | None = None
        self._handlers: dict[int, Callable[[int, FrameType | None], Any]] = {}
        for number in (signal.SIGINT, signal.SIGTERM):
            if callable(handler := signal.getsignal(number)):
                self._handlers[number] = handler
                signal.signal(number, self._handle)
        _listeners.append(self)
        _undo.append(self._restore)

    def raise_heard(self) -> None:
        # An objective may put a handler of its own in place, which only sets a flag.
        if self._heard is None and self._handlers.get(signal.SIGINT) is signal.default_int_handler:
            is_replaced = signal.getsignal(signal.SIGINT) != self._handle
            if self.has_seen_sigint.wait(_RELAY_SECONDS if is_replaced else 0):
                self._heard = KeyboardInterrupt()
        if self._heard is not None:
            raise self._heard

    def close(self) -> None:
        self._closed.set()
        try:
            if self._reminder:
                self._reminder.join()
        finally:
            self._restore()

    def _restore(self) -> None:
        if self in _listeners:
            _listeners.remove(self)
            _undo.remove(self._restore)
            for number, handler in self._handlers.items():
                if signal.getsignal(number) == self._handle:
                    signal.signal(number, handler)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self._is_reminding:
            self._is_reminding = False
            # An `except` or `finally` block at work on the interrupt may be saving a checkpoint.
            if not (self._closed.is_set() or sys.exception()):
                self.raise_heard()
            return
        try:
            self._handlers[number](number, frame)
        except (KeyboardInterrupt, SystemExit) as interrupt:
            if self._heard is None and not self._closed.is_set():
                self._heard = interrupt
                reminder = threading.Thread(target=self._remind, args=[number], daemon=True)
                reminder.start()
                self._reminder = reminder
            raise

    def _remind(self, number: int) -> None:
        for wait in [_FIRST_REMINDER_SECONDS, *[_REMINDER_SECONDS] * _MAX_REMINDERS]:
            if self._closed.wait(wait) or signal.getsignal(number) != self._handle:
                return
            self._is_reminding = True
            if hasattr(signal, "pthread_kill"):  # a real signal also ends a sleep
                signal.pthread_kill(threading.main_thread().ident or 0, number)
            else:
                _thread.interrupt_main(signal.Signals(number))


_listeners: list[_Listener] = []
_undo: list[Callable[[], None]] = []


def _restore_all() -> None:
    for restore in _undo[::-1]:
        restore()


if hasattr(os, "register_at_fork"):
    # An objective's forked children, such as a pool's, are routinely ended with SIGTERM.
    os.register_at_fork(after_in_child=_restore_all)
