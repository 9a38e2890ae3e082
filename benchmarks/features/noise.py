"""The true regret of `study.recommend()` under noise, beside that of the best trial observed.

    python -m benchmarks noise --trials 50 --peer optuna_tpe --peer-trials 100

The surrogate suites get Gaussian noise of twice the regret of 100 random trials.
"""

from argparse import ArgumentParser, Namespace

import numpy as np

import dialin
from benchmarks import ours, suites, traces
from benchmarks.figures import Mean, print_table
from benchmarks.options import add_suite_options, chosen_tasks, count
from benchmarks.suites.noisy import with_gaussian_noise
from benchmarks.task import Loss, Param, Task
from benchmarks.trials.run import optimiser

ADDED_NOISE = 2


def our_search(name: str, task: Task, n_trials: int, seed: int) -> tuple[float, float, bool]:
    """The true losses of the best observed and the recommended, and whether the interval held."""
    study = dialin.Study(ours.space_of(task.space), seed=seed)

    def search(space: list[Param], loss: Loss, n_trials: int, seed: int) -> None:
        study.optimize(loss, n_trials, progress=False)

    observed = traces.record(search, name, task, n_trials, seed)["true_losses"][-1]
    advice = study.recommend()
    recommended = task.loss(advice.params)
    return observed, recommended, advice.interval[0] <= recommended <= advice.interval[1]


def add_options(parser: ArgumentParser) -> None:
    add_suite_options(parser, ["noisy", *suites.DRAWN])
    parser.add_argument("--seeds", type=count, default=15)
    parser.add_argument("--trials", type=count, default=50)
    parser.add_argument("--peer", metavar="OPTIMISER", help="also its best observed")
    parser.add_argument("--peer-trials", type=count, default=100)


def main(args: Namespace) -> None:
    names, scales = chosen_tasks(args), suites.scales(args.suite)
    observed, recommended, held, theirs = np.zeros((4, len(names), args.seeds))
    for row, name in enumerate(names):
        task, scale = suites.load(args.suite, name, args.data), scales[name]
        if not task.observe:
            task = with_gaussian_noise(task, ADDED_NOISE * scale.random_regret)
        for seed in range(args.seeds):
            *losses, held[row, seed] = our_search(name, task, args.trials, seed)
            observed[row, seed], recommended[row, seed] = scale.regret(np.array(losses))
            if args.peer:
                trace = traces.record(optimiser(args.peer), name, task, args.peer_trials, seed)
                theirs[row, seed] = scale.regret(trace["true_losses"][-1])
    rows = [
        ["", "trials", "true regret"],
        ["recommend()", args.trials, Mean.of_array(recommended)],
        ["best observed", args.trials, Mean.of_array(observed)],
        ["paired difference", args.trials, Mean.of_array(observed - recommended)],
    ]
    if args.peer:
        rows.append([f"{args.peer}, best observed", args.peer_trials, Mean.of_array(theirs)])
    print_table(rows)
    print(f"The 90% interval of recommend() held the truth in {held.mean():.0%} of runs")
