"""Measure what Dialin itself costs, beside Optuna: CPU per trial, memory and import time.

    python -m benchmarks.overhead [--data PATH]

Each measurement has a fresh process. CPU time does not carry over between machines; ratios do.
"""

import resource
import statistics
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from benchmarks import traces
from benchmarks.options import count, parser_with_data
from benchmarks.trials.run import Run
from benchmarks.workers import map_in_workers

OURS = "benchmarks.ours:default"
# Each peer with the package that it cannot run without.
PEERS = {"optuna_tpe": "optuna", "optuna_gp": "torch"}
TASKS = {
    "shared": ("lcbench/167168", "rbv2_xgboost/12", "hpolib/protein_structure"),
    "smooth": ("smooth/hartmann6", "smooth/mixed9", "smooth/levy10"),
}
TRIALS = 100
WARM_UP_TRIALS = 15
# A bare `import dialin` loads nothing, so name what a search needs.
IMPORTS = ("from dialin import minimize", "import optuna")
PARTS = ("trials", "long", "import")


class Cost(NamedTuple):
    ms_per_trial: float
    peak_mb: float


def measure(runs: list[Run]) -> Cost:
    (cost,) = map_in_workers(_measure_here, [runs])
    return cost


def _measure_here(runs: list[Run]) -> Cost:
    # Past every sampler's random start, so that lazy imports are not charged to the trials.
    runs[0]._replace(n_trials=WARM_UP_TRIALS).trace()
    ms = traces.ms_per_trial(run.trace() for run in runs)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(ms, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def import_seconds(statement: str) -> float:
    code = f"from time import perf_counter as now; t = now(); {statement}; print(now() - t)"
    return float(subprocess.check_output([sys.executable, "-c", code]))


def _runs(search: str, data: Path | None) -> list[Run]:
    suite = "shared" if data else "smooth"
    return [Run(search, suite, data, task, TRIALS, seed=0) for task in TASKS[suite]]


def report_trials(data: Path | None) -> None:
    runs = _runs(OURS, data)
    print(f"CPU per trial over {TRIALS} trials of {', '.join(run.task for run in runs)}")
    ours = measure(runs).ms_per_trial
    print(f"  {'dialin':14}{ours:8.2f} ms")
    for peer, package in PEERS.items():
        if find_spec(package) is None:
            print(f"  {peer:14}needs {package}")
            continue
        theirs = measure(_runs(f"benchmarks.peers:{peer}", data)).ms_per_trial
        print(f"  {peer:14}{theirs:8.2f} ms  {theirs / ours:.2f} x Dialin's")


def report_long(data: Path | None, n_trials: int) -> None:
    run = _runs(OURS, data)[0]
    print(f"Dialin on a long run of {run.task}")
    short, long = measure([run]), measure([run._replace(n_trials=n_trials)])
    for trials, cost in ((TRIALS, short), (n_trials, long)):
        print(f"  {f'{trials:,} trials':14}{cost.ms_per_trial:8.2f} ms  {cost.peak_mb:.0f} MB peak")
    cpu, memory = long.ms_per_trial / short.ms_per_trial, long.peak_mb / short.peak_mb
    print(f"  {cpu:.2f} x the CPU per trial, {memory:.2f} x the memory")


def report_import(repeats: int) -> None:
    print(f"Import time, median of {repeats}")
    # Interleaved, so that a change in the machine's load falls on both.
    pairs = [tuple(map(import_seconds, IMPORTS)) for _ in range(repeats)]
    ours, theirs = (1000 * statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"  {'dialin':14}{ours:8.2f} ms")
    print(f"  {'optuna':14}{theirs:8.2f} ms  {theirs / ours:.2f} x Dialin's")


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--long-trials", type=count, default=10_000)
    parser.add_argument("--imports", type=count, default=9, help="times to import each library")
    args = parser.parse_args()

    if "trials" in args.only:
        report_trials(args.data)
    if "long" in args.only:
        report_long(args.data, args.long_trials)
    if "import" in args.only:
        report_import(args.imports)


if __name__ == "__main__":
    main()
