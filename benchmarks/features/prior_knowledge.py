"""Regret on real models that start from good defaults, from bad ones, or from earlier studies.

    python -m benchmarks prior-knowledge benchmarks/recorded/real/*.jsonl.gz

The files set each task's scale, as for `score`. Defaults are placed around the best of one search
of 80 trials. The earlier studies are such searches of the family's other tables.
"""

from argparse import ArgumentParser, Namespace
from functools import cache
from pathlib import Path

import numpy as np

import dialin
from benchmarks import ours, suites, traces
from benchmarks.figures import Mean, print_table
from benchmarks.options import chosen_tasks, count
from benchmarks.task import Param, Params
from benchmarks.trials.regret import add_file_options, scales_seen

EARLIER_TRIALS, EARLIER_SEED = 80, 999
TRIALS = {"nothing": 30, "near defaults": 10, "far defaults": 40, "1 study": 25, "2 studies": 25}
MARKS = (10, 25, 30, 40)


@cache
def earlier(suite: str, name: str, data: Path | None) -> dialin.Study:
    task = suites.load(suite, name, data)
    space = ours.space_of(task.space)
    return dialin.minimize(task.loss, space, EARLIER_TRIALS, seed=EARLIER_SEED, progress=False)


def moved(p: Param, best: Params, is_near: bool, rng: np.random.Generator) -> object:
    """A number within a factor of 2 of the best, or 2 to 3 decades off on the side with more room.

    It stops at the bound. A choice is the best one.
    """
    value = best[p.name]
    if p.choices:
        return value
    if is_near:
        value *= 2 ** rng.uniform(-1, 1)
    else:
        is_up = p.high / value > value / p.low if p.log else p.high - value > value - p.low
        value *= 10 ** (rng.uniform(2, 3) * (1 if is_up else -1))
    value = min(max(value, p.low), p.high)
    return round(value) if p.kind == "int" else value


def best_losses(start: str, name: str, seed: int, args: Namespace) -> np.ndarray:
    task, rng = suites.load(args.suite, name, args.data), np.random.default_rng(seed)
    defaults, studies = {}, []
    if "defaults" in start:
        best, is_near = earlier(args.suite, name, args.data).best_params, "near" in start
        defaults = {p.name: moved(p, best, is_near, rng) for p in task.space if p.name in best}
    elif start != "nothing":
        names = suites.names(args.suite, args.data)
        others = [n for n in names if suites.family(n) == suites.family(name) and n != name]
        chosen = rng.permutation(others)[: int(start[0])].tolist()
        studies = [earlier(args.suite, other, args.data) for other in chosen]
    space, options = ours.space_of(task.space, defaults), {"warm_start": studies, "seed": seed}
    study = dialin.minimize(task.loss, space, TRIALS[start], progress=False, **options)
    return np.minimum.accumulate([trial.value for trial in study.trials])


def add_options(parser: ArgumentParser) -> None:
    add_file_options(parser)
    parser.add_argument("--seeds", type=count, default=5)


def main(args: Namespace) -> None:
    names, files = chosen_tasks(args), {traces.name_of(f): traces.read(f) for f in args.files}
    every_run = [run for runs in files.values() for run in runs]
    scales, _ = scales_seen(names, every_run, files[args.random])
    rows: list[list[object]] = [["start", *(f"@{mark}" for mark in MARKS)]]
    for start, n_trials in TRIALS.items():
        curves = np.array(
            [
                [scales[n].regret(best_losses(start, n, seed, args)) for seed in range(args.seeds)]
                for n in names
            ]
        )
        cells = [Mean.of_array(curves[..., m - 1]) if m <= n_trials else None for m in MARKS]
        rows.append([start, *cells])
    print_table(rows)
