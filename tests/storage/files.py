import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import dialin

SPACE = {"x": dialin.Float(0, 1)}


def sql(path, statement):
    with closing(sqlite3.connect(path, uri=True)) as connection, connection:
        return connection.execute(statement).fetchall()


def make_study(path, n_trials=3, objective=lambda p: p["x"], **options):
    return dialin.minimize(
        objective, SPACE, n_trials, storage=path, sampler="random", progress=False, **options
    )


def copy_named_in(message):
    return Path(re.search(r"\S+-rescued-\d+\.db", str(message))[0])


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)
