"""Relative regret from trace files: 1 is as good as 100 random trials, and 0 is the optimum."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from benchmarks import suites, traces
from benchmarks.figures import Mean
from benchmarks.options import add_suite_options, chosen_tasks
from benchmarks.suites import Scale
from benchmarks.traces import Trace


@dataclass(frozen=True)
class Regret:
    """One optimiser's regret after each trial, by task and then by seed."""

    curves: dict[str, dict[int, np.ndarray]]
    n_trials: int

    @classmethod
    def of(cls, runs: list[Trace], scales: dict[str, Scale], on_test_rows: bool = False) -> Self:
        if missing := scales.keys() - {run["task"] for run in runs}:
            raise ValueError(f"no run of {min(missing)}")
        n_trials = max(len(run["losses"]) for run in runs)
        curves: dict[str, dict[int, np.ndarray]] = {task: {} for task in scales}
        for run in runs:
            if on_test_rows:
                losses = run["test_losses"]
            else:
                losses = run.get("true_losses") or np.minimum.accumulate(run["losses"])
            # A run that ended early keeps its last value.
            losses = np.pad(losses, (0, n_trials - len(losses)), "edge")
            curves[run["task"]][run["seed"]] = scales[run["task"]].regret(losses)
        return cls(curves, n_trials)

    @property
    def n_seeds(self) -> int:
        return min(map(len, self.curves.values()))

    def mean(self, first: int, last: int, tasks: Iterable[str] | None = None) -> Mean | None:
        """Over trials `first` to `last`, counted from 1. `None` if the runs are shorter."""
        if last > self.n_trials:
            return None
        return Mean.of(
            [
                {seed: curve[first - 1 : last].mean() for seed, curve in self.curves[task].items()}
                for task in tasks or self.curves
            ]
        )

    def curve(self) -> np.ndarray:
        by_task = [np.mean(list(seeds.values()), axis=0) for seeds in self.curves.values()]
        return np.mean(by_task, axis=0)

    def trials_to_match(self, other: "Regret") -> int | None:
        """How many trials reach the regret at which `other` ends."""
        reached = np.flatnonzero(self.curve() <= other.curve()[-1])
        return int(reached[0]) + 1 if len(reached) else None


@dataclass(frozen=True)
class Result:
    """What one trace file shows."""

    regret: Regret
    test_regret: Regret | None
    ms_per_trial: float


def scales_seen(
    tasks: list[str], runs: list[Trace], random_runs: list[Trace]
) -> tuple[dict[str, Scale], dict[str, Scale]]:
    """For validation and for test rows: each from its least loss in any run, in one unit."""
    validation, test = {}, {}
    for task in tasks:
        pooled = [loss for run in random_runs if run["task"] == task for loss in run["losses"]]
        if not pooled:
            raise SystemExit(f"Random search sets the unit, and has no run of {task}.")
        own = [run for run in runs if run["task"] == task]
        scale = Scale.of(min(min(run["losses"]) for run in own), np.array(pooled))
        if scale.random_regret <= 0:
            raise SystemExit(f"{task} has no unit: every random point is as good as the best.")
        validation[task] = scale
        test[task] = scale._replace(optimum=min(min(run["test_losses"]) for run in own))
    return validation, test


def add_file_options(parser: ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", help="each is named by its stem")
    add_suite_options(parser)
    parser.add_argument(
        "--random",
        default="random_search",
        metavar="NAME",
        help="the file that sets the unit of the real suites (default: %(default)s)",
    )


def read_results(args: Namespace) -> dict[str, Result]:
    """By name, in the order given. A file that lacks a task only helps to find the optima."""
    tasks, files = chosen_tasks(args), {}
    for path in args.files:
        name = str(path) if traces.name_of(path) in files else traces.name_of(path)
        try:
            files[name] = [run for run in traces.read(path) if run["task"] in tasks]
        except (OSError, ValueError) as error:
            raise SystemExit(f"Cannot read {path}: {error}") from error
    if not any(files.values()):
        raise SystemExit(f"No file has a run of the suite {args.suite}. Name theirs with --suite.")

    if args.suite in suites.REAL:
        if args.random not in files:
            raise SystemExit(
                f"Random search sets the unit: add {args.random}.jsonl, or give --random."
            )
        every_run = [run for runs in files.values() for run in runs]
        scales, test_scales = scales_seen(tasks, every_run, files[args.random])
    else:
        stored = suites.scales(args.suite, args.data)
        scales, test_scales = {task: stored[task] for task in tasks}, None

    results = {}
    for name, runs in files.items():
        try:
            regret = Regret.of(runs, scales)
        except ValueError as error:
            print(f"Left out {name}: {error}. --tasks scores a part.", file=sys.stderr)
            continue
        test_regret = Regret.of(runs, test_scales, on_test_rows=True) if test_scales else None
        results[name] = Result(regret, test_regret, traces.ms_per_trial(runs))
    if not results:
        raise SystemExit(f"No file covers the suite {args.suite}.")
    return results
