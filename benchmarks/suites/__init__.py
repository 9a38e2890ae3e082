"""The suites by name. There are several so that no single one steers the sampler."""

import json
import pkgutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.suites import recorded
from benchmarks.task import Task

CALIBRATION = Path(__file__).with_name("calibration.json")
TABLES = Path("results/tables/data")
RANDOM_TRIALS = 100  # a relative regret of 1 is the expected best of this many random points

REAL = ("real", "real-tuning")  # models that are really trained; scaled by the runs being scored
DRAWN = ("tuning", "heldout")  # surrogates, dealt out by `calibrate`
LISTED = ("shared", "lab")  # whatever the data's tasks.json lists
# Imported on demand, like `real`: scikit-learn would swell the memory measured on other suites.
BUILT_IN = {"smooth": "synthetic:SMOOTH", "noisy": "noisy:NOISY", "wide": "synthetic:WIDE"}
SUITES = (*REAL, *DRAWN, *LISTED, *BUILT_IN)


class Scale(NamedTuple):
    """The least loss known, and how far above it the best of 100 random points is expected."""

    optimum: float
    random_regret: float

    @classmethod
    def of(cls, optimum: float, random_losses: np.ndarray) -> "Scale":
        return cls(optimum, expected_best(random_losses - optimum, RANDOM_TRIALS))

    def regret(self, losses: np.ndarray) -> np.ndarray:
        return (losses - self.optimum) / self.random_regret


def expected_best(losses: np.ndarray, draws: int) -> float:
    """The mean of the least of `draws` values, drawn from `losses` with replacement."""
    none_below = np.linspace(1, 0, len(losses) + 1) ** draws
    return float(np.sort(losses) @ -np.diff(none_below))


def names(suite: str, data: Path | None = None) -> list[str]:
    if suite in REAL:
        from benchmarks.suites import real

        return real.names(suite)
    return list(scales(suite, data))


def family(task: str) -> str:
    return task.split("/")[0]


def scales(suite: str, data: Path | None = None) -> dict[str, Scale]:
    """Each task's stored scale. The real suites have none, and only the listed ones need `data`."""
    if suite in LISTED:
        figures = recorded.manifest(data)["tasks"]
    else:
        figures = json.loads(CALIBRATION.read_text())[suite]
    return {name: Scale(**scale) for name, scale in figures.items()}


def built_in(suite: str) -> dict[str, Task]:
    return pkgutil.resolve_name(f"{__name__}.{BUILT_IN[suite]}")


def tables(folder: Path | None) -> Path:
    """The folder of real tables, once it is known to hold some."""
    folder = folder or TABLES
    if not any(folder.glob("*.csv.gz")):
        raise SystemExit(
            f"{folder} has no tables. Run `python -m benchmarks tables`, or give --data."
        )
    return folder


@cache
def load(suite: str, name: str, data: Path | None = None) -> Task:
    if suite in REAL:
        from benchmarks.suites import real

        return real.load(name, tables(data))
    if suite in BUILT_IN:
        return built_in(suite)[name]
    return recorded.load(name, data)
