"""Error against log training time: the hypervolume of Dialin's front beside Optuna's default.

    python -m benchmarks goals --data PATH --every 2

The reference point is the 90th percentiles of random points. Each task's hypervolume is given as
a share of the mean that Optuna has after 100 trials.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

import moocore
import numpy as np

import dialin
from benchmarks import ours, peers
from benchmarks.figures import Mean, print_table
from benchmarks.options import add_suite_options, chosen_tasks, count
from benchmarks.suites import recorded
from benchmarks.task import Param, Params, from_unit

Objectives = Callable[[Params], list[float]]
MARKS = (25, 50, 100)


def error_and_time(surrogate: recorded.Surrogate, batch: list[Params]) -> np.ndarray:
    outputs = surrogate.outputs(batch)
    seconds = outputs["time" if "time" in outputs else "timetrain"]
    return np.column_stack([surrogate.losses(batch), np.log(np.maximum(seconds, 1e-3))])


def run_dialin(space: list[Param], objectives: Objectives, n_trials: int, seed: int) -> np.ndarray:
    goals = {"error": "minimize", "time": "minimize"}
    study = dialin.Study(ours.space_of(space), goals, seed=seed)
    study.optimize(lambda p: dict(zip(goals, objectives(p), strict=True)), n_trials, progress=False)
    return np.array([trial.values for trial in study.trials])


def run_optuna(space: list[Param], objectives: Objectives, n_trials: int, seed: int) -> np.ndarray:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    goals = ["minimize", "minimize"]
    default = type(optuna.create_study(directions=goals).sampler)
    study = optuna.create_study(directions=goals, sampler=default(seed=seed))
    study.optimize(lambda t: objectives(peers.suggest_all(t, space, flat=False)), n_trials=n_trials)
    return np.array([trial.values for trial in study.trials])


def hypervolumes(run: Callable[..., np.ndarray], name: str, data: Path, seeds: int, n: int):
    """(seeds, marks)"""
    surrogate = recorded.surrogate(name, data)
    points = np.random.default_rng(0).random((2000, len(surrogate.space)))
    random = error_and_time(surrogate, [from_unit(surrogate.space, point) for point in points])
    reference = np.percentile(random, 90, axis=0)

    def objectives(params: Params) -> list[float]:
        return error_and_time(surrogate, [params])[0].tolist()

    runs = [run(surrogate.space, objectives, n, seed) for seed in range(seeds)]
    marks = [mark for mark in MARKS if mark <= n]
    return np.array(
        [[moocore.hypervolume(r[:mark], ref=reference) for mark in marks] for r in runs]
    )


def add_options(parser: ArgumentParser) -> None:
    add_suite_options(parser, ["heldout", "tuning"])
    parser.add_argument("--seeds", type=count, default=15)


def main(args: Namespace) -> None:
    names = chosen_tasks(args)
    theirs, own = (
        np.array([hypervolumes(run, name, args.data, args.seeds, n) for name in names])
        for run, n in ((run_optuna, 100), (run_dialin, 50))
    )
    level = theirs[:, :, -1].mean(axis=1)[:, None, None]
    rows = [["", *(f"@{mark}" for mark in MARKS)]]
    for label, volumes in (("dialin", own / level), ("optuna", theirs / level)):
        cells = [Mean.of_array(volumes[..., mark]) for mark in range(volumes.shape[2])]
        rows.append([label, *cells, *["-"] * (len(MARKS) - len(cells))])
    print_table(rows)
    n_ahead = (own[:, :, -1].mean(axis=1) >= level.ravel()).sum()
    print(
        f"Dialin at 50 is level with or ahead of Optuna at 100 on {n_ahead} of {len(names)} tasks"
    )
