"""Killing workers with their descendants, also once the driver itself has been killed.

A worker stuck in native code cannot notice that its driver is gone, so this file also runs as a
process of its own that does. It imports nothing of Dialin's, to start fast and stay small.
"""

import os
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
# Ctrl-C goes to the terminal's process group. Helpers stay out of it: the driver decides.
OWN_GROUP_FLAGS = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
_CHECK_SECONDS = 0.2  # between looks at whether the driver lives


class Watchdog:
    """The driver's handle on the process that kills the watched workers if the driver dies."""

    def __init__(self) -> None:
        # All that it imports. The whole of `sys.path` may be too long for one variable.
        folders = [Path(os.__file__).parent, Path(psutil.__file__).parents[1]]
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, folders))},
            start_new_session=True,
            creationflags=OWN_GROUP_FLAGS,
        )

    def watch(self, pid: int) -> None:
        self._tell(pid)

    def forget(self, pid: int) -> None:
        self._tell(-pid)

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def _tell(self, number: int) -> None:
        assert self._process.stdin is not None
        with suppress(OSError, ValueError):  # without its watchdog, a search still runs
            self._process.stdin.write(b"%d\n" % number)


def families(leaders: Collection[int]) -> list[psutil.Process]:
    """These session leaders, the orphans left in their sessions, and the descendants of both."""
    found: list[psutil.Process] = []
    others: defaultdict[int, list[psutil.Process]] = defaultdict(list)
    for pid in psutil.pids() if leaders else ():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            session = pid if sys.platform == "win32" else os.getsid(pid)
            (found if session in leaders else others[process.ppid()]).append(process)
    parents = [*leaders, *(process.pid for process in found)]
    while parents:
        children = others.pop(parents.pop(), [])
        found += children
        parents += [child.pid for child in children]
    return found


def kill_families(leaders: Collection[int]) -> None:
    if sys.platform != "win32":
        for leader in leaders:
            with suppress(OSError):
                os.killpg(leader, signal.SIGSTOP)  # no forking while the family is being listed
    kill_all(families(leaders))


def kill_all(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def _watch(driver: int) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    watched: set[int] = set()

    def listen() -> None:
        for number in map(int, sys.stdin):
            if number > 0:
                watched.add(number)
            else:
                watched.discard(-number)

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    # The pipe outlives a driver whose forked children hold it too, hence the second test.
    while listener.is_alive() and (sys.platform == "win32" or os.getppid() == driver):
        listener.join(_CHECK_SECONDS)
    listener.join(_CHECK_SECONDS)
    kill_families(set(watched))
    os._exit(0)


if __name__ == "__main__":
    _watch(int(sys.argv[1]))
