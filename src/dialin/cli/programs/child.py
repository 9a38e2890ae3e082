"""One run of a program, inside a worker process, which the executor can kill with its family."""

import errno
import os
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue

from dialin.cli.programs.logs import harness_error, writing
from dialin.executors.process.watchdog import families, kill_all

CHUNK_BYTES = 1 << 16
_SHORTAGES = (errno.EAGAIN, errno.EMFILE, errno.ENFILE, errno.ENOMEM)
_TICK_SECONDS = 0.05  # the longest wait for output before the program is looked at again
_GRACE_SECONDS = 1.0  # for what outlives the program and still writes its output, such as `tee`


class ChildProcess:
    """Both of its streams share a pipe, which keeps their order, and go to `log`."""

    def __init__(self, words: Sequence[str], log: Path) -> None:
        with writing(log):
            self._path, self._log = log, log.open("wb")
        self._chunks: Queue[bytes] = Queue(maxsize=4)
        self._is_read = False
        try:
            self.process = _start(words)
            threading.Thread(target=self._pump, name="dialin-output", daemon=True).start()
        except (OSError, RuntimeError) as error:  # the latter if there can be no more threads
            self._log.close()
            if isinstance(error, OSError) and error.errno not in _SHORTAGES:
                raise
            _kill_descendants()
            raise harness_error("Cannot start a trial", error) from None

    def _pump(self) -> None:
        assert self.process.stdout is not None
        with self.process.stdout as pipe:
            while chunk := pipe.read(CHUNK_BYTES):
                self._chunks.put(chunk)
        self._chunks.put(b"")

    def output(self) -> Iterator[bytes]:
        """Chunks until the program ends, and an empty one whenever it is quiet for a moment."""
        for chunk in self._pipe_chunks():
            with writing(self._path):
                self._log.write(chunk)
                self._log.flush()
            yield chunk

    def _pipe_chunks(self) -> Iterator[bytes]:
        ended_at, is_alone = None, False
        while not self._is_read:
            try:
                chunk = self._chunks.get(timeout=_TICK_SECONDS)
                self._is_read = not chunk
            except Empty:  # once all are killed, only a daemon that broke away can hold the pipe
                chunk, self._is_read = b"", is_alone
            if ended_at is None and self.process.poll() is not None:
                ended_at = time.monotonic()
            if ended_at and not is_alone and time.monotonic() - ended_at > _GRACE_SECONDS:
                _kill_descendants()
                is_alone = True
            yield chunk
        self.process.wait()

    def close(self) -> None:
        """Kill the program if it still runs."""
        if self.process.poll() is None or not self._is_read:
            _kill_descendants()
            for chunk in self._pipe_chunks():
                with suppress(OSError):
                    self._log.write(chunk)
        with suppress(OSError):
            self._log.close()


def _start(words: Sequence[str]) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        words,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        # Python would otherwise hold back its output until a buffer fills.
        env={"PYTHONUNBUFFERED": "1", **os.environ},
    )


def _kill_descendants() -> None:
    """Again and again, since one may fork while it is being killed."""
    seen = {os.getpid()}
    while others := [process for process in families([os.getpid()]) if process.pid not in seen]:
        kill_all(others)
        seen.update(process.pid for process in others)
