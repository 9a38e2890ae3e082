"""How format-1.db was made: `python make_format_1.py format-1.db`.

That file stands for the studies that users keep, so never make it again. A later format gets a
file and a script of its own.
"""

import itertools
import math
import os
import socket
import sys
import time
from contextlib import suppress

from scipy import stats

import dialin
from dialin import Choice, Float, Int, When

PLAIN = {
    "rate": Float(1e-4, 1, log=True),
    "share": Float(0, 1, step=0.25),
    "layers": Int(1, 4),
    "width": When({"layers": range(3, 5)}, Int(32, 96, step=32)),
    "kind": ["tree", "line"],
    "depth": When({"kind": ["tree"]}, [2, 4, 8]),
}
ODD_LABELS = [
    *(None, True, 1, 1.0, "1", math.inf, 10**30),
    *((1, (2.0, "x")), [1, [2]], {"a": None}, {0: 1.5}, {"$tuple": []}),
    *("<script>", "=1+1", 'é\n"日本'),
]
OBJECTS = [
    {
        "scale": Choice({"root": math.sqrt, "none": None}),
        "noise": stats.norm(),
        "mix": stats.dirichlet([1, 1]),
    },
    {"constant": "only"},
]
SQUARE = {"x": Float(-1, 1), "y": Float(-1, 1)}
N_TRIALS = {"auto": 16, "tpe": 12, "cmaes": 20, "nsga2": 24, "gradient": 6, "sobol": 3, "grid": 3}


def point(rate, **others):
    return {"rate": rate, "share": 0.5, "layers": 1, "kind": "line", **others}


def by_hand(path):
    study = dialin.Study(PLAIN, "maximize", seed=1, storage=path, name="by hand")
    study.annotate(data="v1", folds=[1, 2])
    study.enqueue(point(0.1, layers=3, width=64, kind="tree", depth=4))
    study.tell(study.ask(), {"value": 0.7, "size": 12, "remark": "cloudy"})
    study.enqueue(point(0.2))
    study.fail(study.ask(), "spoiled\nin the cellar")
    study.enqueue(point(0.3))
    trial = study.ask()
    study.report(trial, 0.9, 1, direction="minimize")
    study.report(trial, {"value": math.inf, "size": 3}, 2.5, pruner=None, direction="minimize")
    study.prune(trial)
    study.enqueue(point(5.0), outside=True)
    study.tell(study.ask(), 0.99)
    study.add(point(0.4), 0.1)
    study.amend(4, value={"value": 0.8, "size": 7}, params={"share": 0.75})
    study.add(point(7.0), -math.inf)
    study.add(point(0.5), 0.95)
    study.amend(6, params={"rate": 9.0})
    study.add(point(0.9), 0.85)
    study.enqueue(point(0.01))
    study.ask()
    study.enqueue(point(0.02))
    study.annotate(data="v2")
    narrower = PLAIN | {"rate": Float(1e-4, 0.5, log=True)}
    dialin.Study(narrower, "maximize", seed=2, storage=path, name="by hand")


def trade_offs(path):
    options = {"seed": 3, "storage": path, "name": "trade-offs é", "allow_repeats": True}
    misspelt = dialin.Study(SQUARE, {"acuracy": "maximize"}, **options)
    misspelt.enqueue({"x": 0.0, "y": 0.0})
    misspelt.fail(misspelt.ask(), "no such metric")
    goals = {"accuracy": "maximize", "latency": "minimize"}
    limits = {"memory": (None, 500), "recall": (0.5, None)}
    study = dialin.Study(SQUARE, goals, limits=limits, **options)
    for accuracy, latency, memory in [(0.9, 30, 1), (0.8, 10, 1), (0.7, 20, 1), (1, 1, 900)]:
        metrics = {"accuracy": accuracy, "latency": latency, "memory": memory, "recall": 0.6}
        study.add({"x": 0.5, "y": 0.5}, metrics)


def labels(path):
    study = dialin.Study({"odd": ODD_LABELS}, seed=4, storage=path, name="labels")
    for value, label in enumerate(ODD_LABELS[:-1]):
        study.add({"odd": label}, value)
    study = dialin.Study(OBJECTS, seed=5, storage=path, name="objects", constraint=bool)
    study.add({"scale": math.sqrt, "noise": -0.5, "mix": [0.25, 0.75]}, 1)
    study.add({"constant": "only"}, 2)


def bowl(params):
    x, y = params["x"] - 0.25, params["y"] + 0.5
    value = math.nan if x < -0.9 else x**2 + y**2
    return dialin.WithGradient(value, {"x": 2 * x, "y": 2 * y})


def samplers(path):
    for name, n_trials in N_TRIALS.items():
        options = {"sampler": name, "name": name, "storage": path, "seed": 6}
        dialin.minimize(bowl, SQUARE, n_trials, progress=False, **options)


def faulty(params):
    trial = dialin.current_trial()
    trial.notes["tried"] = trial.attempt + 1
    dialin.report(1.0, 1)
    match trial.number, trial.attempt:
        case 0, 0:
            raise KeyboardInterrupt
        case (1, 0) | (1, 1) | (4, 0):
            os._exit(0)
        case 2, _:
            raise dialin.Pruned
        case 3, _:
            return math.nan
    return trial.number + 0.5


def interrupted(path):
    """Ends as a driver that died, with its trial running and its lease in the file."""
    for _ in range(4):
        if not os.fork():
            options = {"sampler": "random", "name": "interrupted", "storage": path, "seed": 7}
            with suppress(KeyboardInterrupt):
                dialin.minimize(faulty, SQUARE, 5, progress=False, **options)
            os._exit(0)
        os.wait()


if __name__ == "__main__":
    socket.gethostname = lambda: "example-host"
    time.time = itertools.count(1_700_000_000.0).__next__
    for make in (by_hand, trade_offs, labels, samplers, interrupted):
        make(sys.argv[1])
