"""A user's script, for tests to start, signal and kill: driver.py FOLDER OPTIONS_AS_JSON."""

import ctypes
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import dialin
from dialin.storage import leases

folder, options = Path(sys.argv[1]), json.loads(sys.argv[2])
seconds, hang_from = options.pop("seconds", 0), options.pop("hang_from", None)
hang_in = options.pop("hang_in", "python")
if behind := options.pop("behind", 0):
    true_time = time.time
    time.time = lambda: true_time() - behind
if host := options.pop("host", None):
    socket.gethostname = lambda: host
    leases.RENEW_SECONDS, leases.LEASE_SECONDS = 0.1, 3


def note(name, text):
    with (folder / name).open("a") as file:
        file.write(f"{text}\n")


def objective(params):
    number = dialin.current_trial().number
    note("calls", number)
    if hang_from is not None and number >= hang_from:
        note("hanging", number)
        if hang_in == "segfault":
            ctypes.string_at(0)
        while hang_in == "native":  # as training code does: no GIL, and no look at signals
            mutex = ctypes.create_string_buffer(64)
            for _ in range(2):
                ctypes.CDLL(None).pthread_mutex_lock(mutex)
        subprocess.run(["sleep", "600"], check=False)
    time.sleep(seconds)
    return (params["x"] - 0.3) ** 2 + params["n"] / 100


space = {"x": dialin.Float(0, 1, step=0.01), "n": range(5)}
try:
    dialin.minimize(
        objective,
        space,
        storage=folder / "run.db",
        callbacks=[lambda study, trial: note("recorded", trial.number)],
        progress=False,
        **options,
    )
except KeyboardInterrupt as interruption:
    print("best", interruption.study.best_value, os.getpid())
