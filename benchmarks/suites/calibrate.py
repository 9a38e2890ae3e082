"""Measure each task's `optimum` and `random_regret`, and store them in `calibration.json`.

    python -m benchmarks calibrate smooth noisy wide
    python -m benchmarks calibrate tuning heldout --data PATH

Unless it is known exactly, `optimum` is the best loss found by 20,000 random points and then an
evolutionary search. `random_regret` is the expected best of 100 random points, less the optimum.
Tasks that train a model get a tenth of the points, so an optimiser may score below zero.
`noisy` takes its noise from `smooth`'s figures, so it comes after it.
"""

import json
from argparse import ArgumentParser, Namespace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks import suites
from benchmarks.options import count
from benchmarks.suites import Scale, recorded
from benchmarks.task import Task, from_unit
from benchmarks.workers import map_in_workers

RANDOM_POINTS = 20_000
GENERATIONS = 40
OFFSPRING = 400
RESTARTS = 8
SLOW_DIVISOR = 10
FAMILIES = ("lcbench", "rbv2_xgboost")
PER_FAMILY = 16
# Below a tenth of a point of accuracy, relative regret would only magnify the surrogate's error.
LEAST_RANDOM_REGRET = 1e-3


def calibrate(suite: str, name: str, data: Path | None) -> Scale:
    task, rng = suites.load(suite, name, data), np.random.default_rng(0)
    divisor = SLOW_DIVISOR if task.slow else 1
    points = rng.random((RANDOM_POINTS // divisor, len(task.space)))
    losses = _evaluate(task, points)
    optimum = task.optimum
    if optimum is None:
        # One population can settle in the wrong branch of a conditional space.
        shares = np.array_split(np.arange(len(points)), 1 if task.slow else RESTARTS)
        offspring = OFFSPRING // divisor
        optimum = min(_evolve(task, points[i], losses[i], offspring, rng) for i in shares)
    return Scale(*(float(f"{figure:.6g}") for figure in Scale.of(optimum, losses)))


def _evaluate(task: Task, points: np.ndarray) -> np.ndarray:
    batch = [from_unit(task.space, point) for point in points.tolist()]
    return task.batch_loss(batch) if task.batch_loss else np.array(list(map(task.loss, batch)))


def _evolve(
    task: Task, points: np.ndarray, losses: np.ndarray, offspring: int, rng: np.random.Generator
) -> float:
    """The least loss of a (mu + lambda) search that mutates at many scales at once."""
    for _ in range(GENERATIONS):
        elite = np.argsort(losses, kind="stable")[: offspring // 4]
        children = points[rng.choice(elite, offspring)]
        steps = 10 ** rng.uniform(-2, 0, (offspring, 1)) * rng.normal(size=children.shape)
        children = np.clip(children + steps * (rng.random(children.shape) < 0.4), 0, 1)
        points = np.concatenate([points[elite], children])
        losses = np.concatenate([losses[elite], _evaluate(task, children)])
    return float(losses.min())


def _draw(suite: str, data: Path | None, family: str) -> dict[str, Scale]:
    """Deal a family's shuffled instances among the drawn suites, and keep the first sound ones."""
    taken = suites.scales("shared", data)
    names = [name for name in recorded.instances(family, data) if name not in taken]
    shuffled = np.random.RandomState(0).permutation(names).tolist()
    hand = shuffled[suites.DRAWN.index(suite) :: len(suites.DRAWN)]
    measured = ((name, calibrate(suite, name, data)) for name in hand)
    sound = (pair for pair in measured if pair[1].random_regret >= LEAST_RANDOM_REGRET)
    return dict(sorted(islice(sound, PER_FAMILY)))


def _calibrate_suite(suite: str, data: Path | None, jobs: int) -> dict[str, Scale]:
    if suite in suites.DRAWN:
        families = map_in_workers(partial(_draw, suite, data), FAMILIES, jobs)
        return {name: scale for family in families for name, scale in family.items()}
    names = list(suites.built_in(suite))
    scales = map_in_workers(partial(calibrate, suite, data=data), names, jobs)
    return dict(zip(names, scales, strict=True))


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("suites", nargs="+", choices=[*suites.DRAWN, *suites.BUILT_IN])
    parser.add_argument("--data", type=Path, help="the folder with tasks.json and data/")
    parser.add_argument("--jobs", type=count, default=1, help="worker processes")


def main(args: Namespace) -> None:
    for suite in args.suites:
        scales = _calibrate_suite(suite, args.data, args.jobs)
        stored = json.loads(suites.CALIBRATION.read_text())
        stored[suite] = {name: scale._asdict() for name, scale in scales.items()}
        suites.CALIBRATION.write_text(json.dumps(stored, indent=1) + "\n")
        print(f"{suite}: {len(scales)} tasks", flush=True)
