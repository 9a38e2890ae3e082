"""Regret against epochs trained, on lcbench. Only a trial that reaches the last epoch is a result.

    python -m benchmarks.pruning auto none optuna --suite heldout --data PATH --seeds 15

A method is `optuna` (TPE with Hyperband), or a pruner of Dialin's with an optional sampler, as in
`hyperband:tpe`.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import dialin
from benchmarks.options import count, parser_with_data
from benchmarks.ours import space_of
from benchmarks.peers import _suggest
from benchmarks.suites import recorded, scales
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
        for epoch, loss in training.epochs(_suggest(trial, training.surrogate.space, flat=False)):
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


def regrets(method: str, suite: str, data: Path, seeds: int, budget: int) -> np.ndarray:
    """(tasks, seeds, epochs) of relative regret."""
    tasks = {name: scale for name, scale in scales(suite, data).items() if "lcbench/" in name}
    table = np.empty((len(tasks), seeds, budget))
    for row, (name, scale) in zip(table, tasks.items(), strict=True):
        for seed in range(seeds):
            training = Training(recorded.surrogate(name, data), budget)
            if method == "optuna":
                optuna_hyperband(training, seed)
            else:
                ours(method, training, seed)
            row[seed] = (np.array(training.best[:budget]) - scale.optimum) / scale.random_regret
    return table


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--suite", choices=["shared", "tuning", "heldout"], default="heldout")
    parser.add_argument("--seeds", type=count, default=15)
    parser.add_argument("--epochs", type=count, default=MARKS[-1])
    parser.add_argument("--out", type=Path, help="a folder for each method's array of regrets")
    options = parser.parse_args()
    for method in options.methods:
        table = regrets(method, options.suite, options.data, options.seeds, options.epochs)
        if options.out:
            np.save(options.out / f"{options.suite}-{method.replace(':', '-')}.npy", table)
        errors = np.sqrt(table.var(axis=1, ddof=1).sum(axis=0) / options.seeds) / len(table)
        cells = [
            f"{mark}: {table[..., mark - 1].mean():.2f} ({errors[mark - 1]:.2f})"
            for mark in MARKS
            if mark <= options.epochs
        ]
        print(f"{method:16}", *cells, sep="   ", flush=True)


if __name__ == "__main__":
    main()
