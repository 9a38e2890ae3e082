"""The `noisy` suite: the optimiser sees noise about as large as the task's `random_regret`."""

from dataclasses import replace

import numpy as np
from sklearn.kernel_ridge import KernelRidge

from benchmarks.suites import scales
from benchmarks.suites.live import friedman, holdout_loss, rmse
from benchmarks.suites.synthetic import SMOOTH
from benchmarks.task import Param, Params, Task

REFERENCE_SPLITS = 16
VALIDATION_ROWS = 5  # few enough to make the noise comparable to `random_regret`


def _with_gaussian_noise(name: str) -> Task:
    task, deviation = SMOOTH[name], scales("smooth")[name].random_regret
    return replace(task, observe=lambda params, rng: rng.normal(task.loss(params), deviation))


def _kernel_ridge() -> Task:
    """Each call draws a fresh split. The true loss averages all held-out rows of fixed ones."""
    X, y = friedman(400, 7)
    weights = [Param(f"weight{i}", "float", 1e-2, 3, log=True) for i in range(X.shape[1])]

    def on_split(params: Params, split: int, rows: int | None = None) -> float:
        def squared_error(model: KernelRidge, X: np.ndarray, y: np.ndarray) -> float:
            return rmse(model, X[:rows], y[:rows]) ** 2

        model = KernelRidge(params["alpha"], kernel="rbf", gamma=0.5)
        data = X * [params[p.name] for p in weights], y
        return holdout_loss(model, data, 60, squared_error, split)

    return Task(
        [*weights, Param("alpha", "float", 1e-4, 10, log=True)],
        lambda params: float(np.mean([on_split(params, i) for i in range(REFERENCE_SPLITS)])),
        observe=lambda params, rng: on_split(params, int(rng.integers(2**32)), VALIDATION_ROWS),
        slow=True,
    )


NOISY = {
    f"gaussian/{name}": _with_gaussian_noise(f"smooth/{name}")
    for name in ("branin2", "rosenbrock4", "hartmann6", "mixed9", "levy10")
} | {"resplit/kernel_ridge": _kernel_ridge()}
