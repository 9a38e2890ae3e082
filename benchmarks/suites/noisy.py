"""The `noisy` suite: the optimiser sees noise about as large as the task's `random_regret`."""

from dataclasses import replace

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

from benchmarks.suites import scales
from benchmarks.suites.synthetic import SMOOTH
from benchmarks.task import Param, Params, Task

TRAINING_ROWS = 60
REFERENCE_SPLITS = 16
VALIDATION_ROWS = 5  # few enough to make the noise comparable to `random_regret`


def with_gaussian_noise(task: Task, deviation: float) -> Task:
    return replace(task, observe=lambda params, rng: rng.normal(task.loss(params), deviation))


def _noisy_function(name: str) -> Task:
    return with_gaussian_noise(SMOOTH[name], scales("smooth")[name].random_regret)


def _kernel_ridge() -> Task:
    """Each call draws a fresh split. The true loss averages all held-out rows of fixed ones."""
    X, y = map(scale, make_friedman1(400, 7, noise=1.0, random_state=0))
    weights = [Param(f"weight{i}", "float", 1e-2, 3, log=True) for i in range(X.shape[1])]

    def on_split(params: Params, split: int, rows: int | None = None) -> float:
        weighted = X * [params[p.name] for p in weights]
        X_train, X_test, y_train, y_test = train_test_split(
            weighted, y, train_size=TRAINING_ROWS, random_state=split
        )
        model = KernelRidge(params["alpha"], kernel="rbf", gamma=0.5).fit(X_train, y_train)
        return float(np.mean((model.predict(X_test[:rows]) - y_test[:rows]) ** 2))

    return Task(
        [*weights, Param("alpha", "float", 1e-4, 10, log=True)],
        lambda params: float(np.mean([on_split(params, i) for i in range(REFERENCE_SPLITS)])),
        observe=lambda params, rng: on_split(params, int(rng.integers(2**32)), VALIDATION_ROWS),
        slow=True,
    )


NOISY = {
    f"gaussian/{name}": _noisy_function(f"smooth/{name}")
    for name in ("branin2", "rosenbrock4", "hartmann6", "mixed9", "levy10")
} | {"resplit/kernel_ridge": _kernel_ridge()}
