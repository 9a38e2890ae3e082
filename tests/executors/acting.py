"""An objective that does what its parameters say, and helpers to drive an executor by hand."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

import dialin
from dialin.executors.job import Job

DEADLINE = 90
SLEEPER = [sys.executable, "-c", "import time; time.sleep(600)"]


def act(params):
    if "log" in params:
        pids = [os.getpid()]
        for is_detached in params.get("children", ()):
            pids += [subprocess.Popen(SLEEPER, start_new_session=is_detached).pid]
        with Path(params["log"]).open("a") as log:
            log.write("".join(f"{pid}\n" for pid in pids))
    if "until" in params:
        wait_for(Path(params["until"]).exists)
    trial = dialin.current_trial()
    trial.notes.update(seed=trial.seed, attempt=trial.attempt, params=repr(params))
    trial.notes.update(pid=os.getpid(), **{name: os.getenv(name) for name in params.get("env", ())})
    for step, value in enumerate(params.get("reports", ()), 1):
        dialin.report(value, step)
    if "then_until" in params:
        wait_for(Path(params["then_until"]).exists)
    match params.get("do"):
        case "raise":
            raise ValueError("bad luck")
        case "hang":
            # A deadlock that keeps the GIL, and that no signal handler can interrupt.
            libc, mutex = ctypes.PyDLL(None), ctypes.create_string_buffer(256)
            libc.pthread_mutex_init(mutex, None)
            libc.pthread_mutex_lock(mutex)
            libc.pthread_mutex_lock(mutex)
        case "sys.exit":
            sys.exit(3)
        case "swallow" | "flag":
            _train_until_signalled(params["do"], signal.Signals[params["signal"]])
        case "os._exit":
            os._exit(4)
        case str(name):
            os.kill(os.getpid(), signal.Signals[name])
            time.sleep(600)
    return params.get("value", 1.0)


def _train_until_signalled(way, number):
    """Returns as if all were well: after a bare `except`, or with a handler of its own."""
    if way == "flag":
        earlier = signal.signal(number, lambda *_: None)
        signal.raise_signal(number)
        signal.signal(number, earlier)
    else:
        with suppress(BaseException):
            signal.raise_signal(number)
            time.sleep(600)


class Counted:
    """Stands for large data, and logs which process pickles or unpickles it."""

    def __init__(self, folder):
        self.folder, self.data = folder, bytes(1_000_000)

    def __getstate__(self):
        self._log("dumps")
        return vars(self)

    def __setstate__(self, state):
        vars(self).update(state)
        self._log("loads")

    def _log(self, name):
        with (self.folder / name).open("a") as log:
            log.write(f"{os.getpid()}\n")


class Unloadable:
    def __reduce__(self):
        return __import__, ("a_module_only_the_driver_has",)


@contextmanager
def started(executor, objective=act, trial_timeout=None):
    try:
        executor.start(objective, trial_timeout)
        yield executor
    finally:
        executor.close()


def job(number=0, **params):
    params = {name: str(v) if isinstance(v, Path) else v for name, v in params.items()}
    return Job(number, 1, params, 2**40 + number, ("value",))


def run(executor, *jobs, n_outcomes=None):
    """The outcomes in order of number, with the jobs handed out as the loop would."""
    waiting, outcomes, deadline = list(jobs), [], time.monotonic() + DEADLINE
    while len(outcomes) < (n_outcomes or len(jobs)):
        assert time.monotonic() < deadline, f"only these came back: {outcomes}"
        while waiting and executor.free():
            executor.submit(waiting.pop(0))
        outcomes += executor.poll(0.25)
    return sorted(outcomes, key=lambda outcome: outcome.number)


def wait_for(condition):
    deadline = time.monotonic() + DEADLINE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def logged(path, at_least=1):
    wait_for(lambda: path.exists() and len(path.read_text().split()) >= at_least)
    return [int(pid) for pid in path.read_text().split()]


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def wait_until_gone(pids):
    wait_for(lambda: not any(map(is_alive, pids)))
