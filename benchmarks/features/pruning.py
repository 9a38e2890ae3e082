"""Regret against epochs trained, on lcbench. Only a trial that reaches the last epoch is a result.

    python -m benchmarks pruning auto none optuna --data PATH

A method is `optuna` (TPE with Hyperband), or a pruner of Dialin's with an optional sampler, as in
`hyperband:tpe`.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

import numpy as np

import dialin
from benchmarks.figures import Mean, print_table
from benchmarks.options import add_suite_options, chosen_tasks, count
from benchmarks.ours import space_of
from benchmarks.peers import suggest_all
from benchmarks.suites import family, recorded, scales
from benchmarks.task import Params

EPOCHS = 52
MARKS = (200, 350, 520, 1040)


class Training:
    """Hands out losses epoch by epoch, and notes the best result after each epoch spent."""

    def __init__(self, surrogate: recorded.Surrogate, budget: int) -> None:
        self.surrogate, self.budget = surrogate, budget
        self.best: list[float] = []

    @property
    def is_spent(self) -> bool:
        return len(self.best) >= self.budget

    def epochs(self, params: Params) -> Iterator[tuple[int, float]]:
        for epoch, loss in enumerate(self.surrogate.curve(params, EPOCHS).tolist(), 1):
            self.best.append(self.best[-1] if self.best else 1.0)
            yield epoch, loss
        self.best[-1] = min(self.best[-1], loss)


def ours(method: str, training: Training, seed: int) -> None:
    def objective(params: Params) -> float:
        for epoch, loss in training.epochs(params):
            dialin.report(loss, epoch)
        return loss

    pruner, _, sampler = method.partition(":")
    dialin.minimize(
        objective,
        space_of(training.surrogate.space),
        n_trials=training.budget,
        callbacks=[lambda study, trial: training.is_spent],
        pruner=pruner,
        sampler=sampler or "auto",
        seed=seed,
        progress=False,
    )


def optuna_hyperband(training: Training, seed: int) -> None:
    import optuna

    def objective(trial: optuna.Trial) -> float:
        for epoch, loss in training.epochs(
            suggest_all(trial, training.surrogate.space, flat=False)
        ):
            trial.report(loss, epoch)
            if epoch < EPOCHS and trial.should_prune():
                raise optuna.TrialPruned
        return loss

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        study_name=f"seed-{seed}",  # Hyperband draws its brackets from the name
        sampler=optuna.samplers.TPESampler(seed=seed),
        pruner=optuna.pruners.HyperbandPruner(max_resource=EPOCHS),
    )
    while not training.is_spent:
        study.optimize(objective, n_trials=1)


def regrets(method: str, args: Namespace) -> np.ndarray:
    """(tasks, seeds, epochs) of relative regret."""
    names = [name for name in chosen_tasks(args) if family(name) == "lcbench"]
    if not names:
        raise SystemExit("Only the lcbench tasks have learning curves.")
    table = np.empty((len(names), args.seeds, args.epochs))
    for row, name in zip(table, names, strict=True):
        scale = scales(args.suite, args.data)[name]
        for seed in range(args.seeds):
            training = Training(recorded.surrogate(name, args.data), args.epochs)
            if method == "optuna":
                optuna_hyperband(training, seed)
            else:
                ours(method, training, seed)
            row[seed] = scale.regret(np.array(training.best[: args.epochs]))
    return table


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("methods", nargs="+")
    add_suite_options(parser, ["heldout", "tuning", "shared"])
    parser.add_argument("--seeds", type=count, default=15)
    parser.add_argument("--epochs", type=count, default=MARKS[-1])


def main(args: Namespace) -> None:
    marks = [*(mark for mark in MARKS if mark < args.epochs), args.epochs]
    rows = [["epochs", *marks]]
    for method in args.methods:
        table = regrets(method, args)
        rows.append([method, *(Mean.of_array(table[..., mark - 1]) for mark in marks)])
    print_table(rows)
