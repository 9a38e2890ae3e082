"""Means with their standard errors, and printed tables of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np


class Mean(NamedTuple):
    """A mean over seeds and then over tasks. The tasks are fixed: only seeds count as chance."""

    value: float
    error: float

    @classmethod
    def of(cls, tasks: Sequence[Mapping[int, float]]) -> Self:
        """From each task's figures by seed.

        One seed gives alike tasks alike points, so the error is clustered by seed. When all tasks
        have the same seeds, it is the standard error of the seeds' means.
        """
        means = [float(np.mean(list(task.values()))) for task in tasks]
        if min(map(len, tasks)) < 2:
            return cls(float(np.mean(means)), np.nan)
        deviations: dict[int, float] = defaultdict(float)
        for task, mean in zip(tasks, means, strict=True):
            for seed, figure in task.items():
                deviations[seed] += (figure - mean) / np.sqrt(len(task) * (len(task) - 1))
        error = np.linalg.norm(list(deviations.values())) / len(tasks)
        return cls(float(np.mean(means)), float(error))

    @classmethod
    def of_array(cls, figures: np.ndarray) -> Self:
        """From a (tasks, seeds) array."""
        return cls.of([dict(enumerate(row)) for row in figures])

    def over(self, other: "Mean") -> "Mean":
        """The ratio of two independent means, with its error by the delta method."""
        if not other.value:
            return Mean(np.nan, np.nan)
        ratio = self.value / other.value
        return Mean(ratio, float(np.hypot(self.error, ratio * other.error)) / abs(other.value))

    def __str__(self) -> str:
        if np.isnan(self.error):
            return f"{self.value:.3f}"
        return f"{self.value:.3f} ({self.error:.3f})"


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """The first row is the header. `None` shows as a dash."""
    texts = [["-" if cell is None else str(cell) for cell in row] for row in rows]
    first, *rest = (max(map(len, column)) for column in zip(*texts, strict=True))
    for label, *cells in texts:
        print(label.ljust(first), *map(str.rjust, cells, rest), sep="  ")
    print(flush=True)
