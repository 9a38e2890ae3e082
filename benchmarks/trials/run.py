"""Run optimisers on every task of a suite, and append each one's traces to OUT/NAME.jsonl.

    python -m benchmarks trials default optuna_tpe random_search --suite real

An optimiser is a name in benchmarks/peers.py or benchmarks/ours.py, a sampler's name, or
module:function for your own `search(space, loss, n_trials, seed)`. They take turns on each task, so
that a change in the machine's load falls on all. Runs that a file already holds are skipped.
"""

import pkgutil
from argparse import ArgumentParser, Namespace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks import peers, suites, traces
from benchmarks.options import add_suite_options, chosen_tasks, count
from benchmarks.task import Search
from benchmarks.workers import map_in_workers

WARM_UP_TRIALS = 15  # past every sampler's random start


def optimiser(name: str) -> Search:
    if hasattr(peers, name):
        return getattr(peers, name)
    try:
        return pkgutil.resolve_name(name if ":" in name else f"benchmarks.ours:{name}")
    except (AttributeError, ModuleNotFoundError, ValueError) as error:
        raise SystemExit(f"No optimiser {name} ({error}). See `trials --help`.") from error


class Run(NamedTuple):
    """Everything by name, so that it can be sent to a worker."""

    search: str
    suite: str
    data: Path | None
    task: str
    n_trials: int
    seed: int

    def trace(self) -> traces.Trace:
        task = suites.load(self.suite, self.task, self.data)
        _warm_up(self.search, min(self.n_trials, WARM_UP_TRIALS))
        return traces.record(optimiser(self.search), self.task, task, self.n_trials, self.seed)


@cache
def _warm_up(search: str, n_trials: int) -> None:
    """A short search, so that lazy imports are not charged to the first run's trials."""
    task = suites.load("smooth", "smooth/mixed9")
    optimiser(search)(task.space, task.loss, n_trials, 0)


def _held(path: Path, n_trials: int) -> set[tuple[str, int]]:
    held = traces.read(path) if path.exists() else []
    length = max((len(trace["losses"]) for trace in held), default=n_trials)
    if length != n_trials:
        raise SystemExit(
            f"{path} holds runs of {length} trials, not {n_trials}: give another --out."
        )
    return {(trace["task"], trace["seed"]) for trace in held}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("searches", nargs="+", metavar="OPTIMISER")
    add_suite_options(parser)
    parser.add_argument("--out", type=Path, help="a folder (default: results/SUITE)")
    parser.add_argument("--seeds", type=count, default=10)
    parser.add_argument("--trials", type=count, default=100)
    parser.add_argument("--jobs", type=count, default=1, help="worker processes")


def main(args: Namespace) -> None:
    folder, tasks = args.out or Path("results", args.suite), chosen_tasks(args)
    paths = {search: folder / f"{search.split(':')[-1]}.jsonl" for search in args.searches}
    if len(set(paths.values())) < len(paths):
        raise SystemExit("Two optimisers have one name: run each with an --out of its own.")
    done = {search: _held(path, args.trials) for search, path in paths.items()}
    runs = [
        Run(search, args.suite, args.data, task, args.trials, seed)
        for seed in range(args.seeds)
        for task in tasks
        for search in paths
        if (task, seed) not in done[search]
    ]
    for run, trace in zip(runs, map_in_workers(Run.trace, runs, args.jobs), strict=True):
        traces.append(paths[run.search], trace)
    print(f"Added {len(runs)} runs to {folder}")
