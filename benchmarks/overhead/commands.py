"""The cost of `ask`, `tell` and `best` beside Optuna's, and what `dialin run` adds to a trial."""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import dialin
from benchmarks.figures import print_table

N_TRIALS = 100
REPEATS, RUN_REPEATS = 9, 3
NAMES = ("a", "b", "c")
SHORT_RUN, LONG_RUN = 10, 110


def loss(params):
    return sum((params[name] - 0.3) ** 2 for name in NAMES)


class Shell:
    """Runs commands in `folder`, and keeps the wall and CPU seconds of each under a title."""

    def __init__(self, folder):
        self.folder, self.times = folder, defaultdict(list)
        # Both tools get compiled bytecode, as after an ordinary `pip install`.
        self.environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
        self.environment.setdefault("PYTHONPYCACHEPREFIX", str(folder / "bytecode"))

    def __call__(self, title, line, *words):
        program, *rest = [*line.split(), *words]
        path = Path(sys.executable).with_name(program)
        cpu, wall = cpu_of_children(), time.perf_counter()
        done = subprocess.run(
            [path if path.exists() else program, *rest],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            check=True,
        )
        self.times[title].append((time.perf_counter() - wall, cpu_of_children() - cpu))
        return done.stdout

    def milliseconds(self, title):
        """Medians, leaving out the first call, which compiles."""
        return [1000 * statistics.median(each) for each in zip(*self.times[title][1:], strict=True)]


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def by_hand(folder):
    import optuna

    shell = Shell(folder)
    space = {name: dialin.Float(0, 1) for name in NAMES}
    dialin.minimize(
        loss, space, n_trials=N_TRIALS, storage=shell.folder / "ours.db", progress=False
    )
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(storage=f"sqlite:///{shell.folder}/theirs.db", study_name="s")
    study.optimize(lambda t: loss({n: t.suggest_float(n, 0, 1) for n in NAMES}), N_TRIALS)
    theirs = "--storage sqlite:///theirs.db --study-name s"
    uniform = {"name": "FloatDistribution", "attributes": {"low": 0, "high": 1}}
    their_space = json.dumps(dict.fromkeys(NAMES, uniform))
    for _ in range(REPEATS + 1):
        (trial,) = json.loads(shell("dialin ask", "dialin ask ours.db --json"))
        shell("dialin tell", f"dialin tell ours.db {trial['number']} {loss(trial['params'])}")
        shell("dialin best", "dialin best ours.db --json")
        trial = json.loads(shell("optuna ask", f"optuna ask {theirs} --search-space", their_space))
        result = f"--trial-number {trial['number']} --values {loss(trial['params'])}"
        shell("optuna tell", f"optuna tell {theirs} {result}")
        shell("optuna best", f"optuna best-trial {theirs} --format json")
    rows = [[f"ms, on {N_TRIALS} trials", "dialin, wall", "CPU", "optuna, wall", "CPU"]]
    for command in ("ask", "tell", "best"):
        times = shell.milliseconds(f"dialin {command}") + shell.milliseconds(f"optuna {command}")
        rows.append([command, *map(round, times)])
    print_table(rows)


def run(folder):
    """A long run less a short one, so start-up drops out. The time of `echo` itself stays in."""
    shell = Shell(folder)
    rows = [["dialin run, ms a trial", "wall", "CPU"]]
    for sampler in ("random", "auto"):
        for seed in range(RUN_REPEATS + 1):
            for n in (SHORT_RUN, LONG_RUN):
                options = f"--minimize loss --trials {n} --sampler {sampler} --seed {seed}"
                program = "echo loss={a:0.0..1} {b:0.0..1} {c:0.0..1}"
                shell((sampler, n), f"dialin run {sampler}{n}-{seed}.db {options} -- {program}")
        short, long = (shell.milliseconds((sampler, n)) for n in (SHORT_RUN, LONG_RUN))
        wall, cpu = ((b - a) / (LONG_RUN - SHORT_RUN) for a, b in zip(short, long, strict=True))
        rows.append([sampler, f"{wall:.1f}", f"{cpu:.1f}"])
    print_table(rows)
