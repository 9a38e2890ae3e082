"""Relative regret when starting cold, from five related studies, and from five unrelated ones.

    python -m benchmarks warm-start --data PATH --every 2

Related studies are 100-trial searches of other instances of the task's family, from the tuning
suite. Unrelated ones are the hard case: the same space, and a random bowl as the loss.
"""

from argparse import ArgumentParser, Namespace
from functools import cache
from pathlib import Path

import numpy as np

import dialin
from benchmarks import ours, suites
from benchmarks.figures import Mean, print_table
from benchmarks.options import add_suite_options, chosen_tasks, count
from benchmarks.task import Param, Params
from dialin.space.space import Space

N_EARLIER, EARLIER_TRIALS = 5, 100
TRIALS = {"cold": 60, "related": 25, "unrelated": 60}
MARKS = (10, 25, 50, 60)


@cache
def related(name: str, data: Path) -> dialin.Study:
    task = suites.load("tuning", name, data)
    space = ours.space_of(task.space)
    return dialin.minimize(task.loss, space, EARLIER_TRIALS, seed=0, progress=False)


def unrelated(params: list[Param], seed: int) -> dialin.Study:
    space = Space(ours.space_of(params))
    centre, weights = np.random.default_rng(seed).random((2, space.n_columns))

    def bowl(point: Params) -> float:
        gaps = np.nan_to_num(space.encode([point])[0][0], nan=0.5) - centre
        return float(weights @ gaps**2)

    return dialin.minimize(bowl, ours.space_of(params), EARLIER_TRIALS, seed=seed, progress=False)


_bowls: dict[str, list[dialin.Study]] = {}


def earlier(kind: str, name: str, data: Path, seed: int) -> list[dialin.Study]:
    family = suites.family(name)
    others = [n for n in suites.scales("tuning") if n.startswith(family) and n != name]
    if kind == "cold":
        return []
    if kind == "related":
        pool = [related(other, data) for other in others]
    else:
        if family not in _bowls:
            space = suites.load("tuning", others[0], data).space
            _bowls[family] = [unrelated(space, bowl) for bowl in range(3 * N_EARLIER)]
        pool = _bowls[family]
    rng = np.random.default_rng([seed, int(name.split("/")[1])])
    return [pool[index] for index in rng.choice(len(pool), N_EARLIER, replace=False)]


def regrets(kind: str, suite: str, name: str, data: Path, seed: int) -> np.ndarray:
    task, scale = suites.load(suite, name, data), suites.scales(suite)[name]
    options = {"seed": seed, "warm_start": earlier(kind, name, data, seed), "progress": False}
    study = dialin.minimize(task.loss, ours.space_of(task.space), TRIALS[kind], **options)
    best = np.minimum.accumulate([trial.value for trial in study.trials])
    return scale.regret(best)


def add_options(parser: ArgumentParser) -> None:
    add_suite_options(parser, ["heldout", "tuning"])
    parser.add_argument("--seeds", type=count, default=15)


def main(args: Namespace) -> None:
    rows = [["", *(f"@{mark}" for mark in MARKS)]]
    for kind, n_trials in TRIALS.items():
        curves = np.array(
            [
                [regrets(kind, args.suite, name, args.data, seed) for seed in range(args.seeds)]
                for name in chosen_tasks(args)
            ]
        )
        cells = [Mean.of_array(curves[..., m - 1]) if m <= n_trials else None for m in MARKS]
        rows.append([kind, *cells])
    print_table(rows)
