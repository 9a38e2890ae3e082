"""The cost of a search: starting it, running it for long, and spreading it over workers."""

import random
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import dialin
from benchmarks import traces
from benchmarks.overhead.storage import SPACE, bowl, timed
from benchmarks.trials.run import Run
from benchmarks.workers import map_in_workers

# A bare `import dialin` loads nothing, so name what a search needs.
IMPORTS = {"dialin": "from dialin import minimize", "optuna": "import optuna"}
N_IMPORTS = 9
LONG_TASK, LENGTHS = "smooth/hartmann6", (100, 10_000)
N_WORKERS, BUSY_SECONDS = 64, 90


def importing(folder: Path) -> None:
    def seconds(statement: str) -> float:
        code = f"from time import perf_counter as now; t = now(); {statement}; print(now() - t)"
        return float(subprocess.check_output([sys.executable, "-c", code]))

    # Interleaved, so that a change in the machine's load falls on both.
    pairs = [list(map(seconds, IMPORTS.values())) for _ in range(N_IMPORTS)]
    print(f"Import time, median of {N_IMPORTS}")
    for name, times in zip(IMPORTS, zip(*pairs, strict=True), strict=True):
        print(f"  {name}  {1000 * statistics.median(times):.0f} ms")


def _cost(run: Run) -> tuple[float, float]:
    """CPU ms a trial, and the process's peak megabytes."""
    ms = traces.ms_per_trial([run.trace()])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return ms, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def long_run(folder: Path) -> None:
    print(f"The default sampler on {LONG_TASK}, each in a new process")
    for n_trials in LENGTHS:
        run = Run("default", "smooth", None, LONG_TASK, n_trials, seed=0)
        ((ms, megabytes),) = map_in_workers(_cost, [run])
        print(f"  {n_trials:6,} trials  {ms:.2f} ms CPU a trial  {megabytes:.0f} MB at most")


def busy(folder: Path) -> None:
    def sleeper(params: dict[str, float]) -> dict[str, float]:
        began = time.time()
        time.sleep(random.uniform(5, 15))
        return {"value": bowl(params), "began": began, "ended": time.time()}

    began = time.time()
    options = {"n_jobs": N_WORKERS, "storage": folder / "busy.db", "progress": False}
    study = dialin.minimize(sleeper, SPACE, 10_000, timeout=BUSY_SECONDS, **options)
    spans = np.array([[t.metrics["began"], t.metrics["ended"]] for t in study.trials]) - began
    ready = spans[:N_WORKERS, 0].max()
    print(f"{N_WORKERS} workers for {BUSY_SECONDS} s, {len(spans)} trials of 5-15 s")
    for label, start in (("from the call", 0), (f"once all had started, at {ready:.1f} s", ready)):
        worked = np.diff(spans.clip(start, BUSY_SECONDS)).sum()
        print(f"  {worked / N_WORKERS / (BUSY_SECONDS - start):.1%} busy {label}")


def speedup(folder: Path) -> None:
    def burner(params: dict[str, float]) -> float:
        end = time.process_time() + 1
        while time.process_time() < end:
            pass
        return bowl(params)

    serial, parallel = (
        timed(lambda n=n: dialin.minimize(burner, SPACE, 20, n_jobs=n, progress=False))[1]
        for n in (1, 2)
    )
    print(
        f"20 trials of 1 s of CPU: n_jobs=2 runs at {serial / parallel:.2f} times the serial rate"
    )
