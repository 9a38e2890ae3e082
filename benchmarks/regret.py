"""Relative regret: 1 is as good as 100 random trials, and 0 is the optimum."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from benchmarks.suites import Scale
from benchmarks.traces import Trace, ms_per_trial


@dataclass(frozen=True)
class Regret:
    """One optimiser's results. Means are over seeds and then over tasks."""

    by_task: dict[str, np.ndarray]
    """A (seeds, trials) array for each task."""
    ms_per_trial: float

    @classmethod
    def of(cls, traces: list[Trace], scales: dict[str, Scale]) -> Self:
        runs = [trace for trace in traces if trace["task"] in scales]
        if missing := scales.keys() - {run["task"] for run in runs}:
            raise ValueError(f"no run of {min(missing)}")
        n_trials = max(len(run["losses"]) for run in runs)
        by_task = {}
        for name, scale in scales.items():
            losses = np.array([_incumbent(run, n_trials) for run in runs if run["task"] == name])
            by_task[name] = (losses - scale.optimum) / scale.random_regret
        return cls(by_task, ms_per_trial(runs))

    @property
    def seeds(self) -> int:
        return min(map(len, self.by_task.values()))

    @property
    def n_trials(self) -> int:
        return len(self.curve())

    def curve(self, tasks: Iterable[str] | None = None) -> np.ndarray:
        """The mean after each trial, over all tasks unless some are named."""
        return np.mean([self.by_task[name].mean(axis=0) for name in tasks or self.by_task], axis=0)

    def standard_error(self) -> float:
        """Of the mean after the last trial. The tasks are fixed: only seeds count as chance."""
        if self.seeds < 2:
            return np.nan
        variance = sum(r[:, -1].var(ddof=1) / len(r) for r in self.by_task.values())
        return float(np.sqrt(variance)) / len(self.by_task)

    def trials_to_reach(self, level: float) -> int | None:
        reached = np.flatnonzero(self.curve() <= level)
        return int(reached[0]) + 1 if len(reached) else None


def _incumbent(trace: Trace, n_trials: int) -> np.ndarray:
    """The loss of the best point so far. A run that ended early keeps its last value."""
    losses = trace.get("true_losses") or np.minimum.accumulate(trace["losses"])
    return np.pad(losses, (0, n_trials - len(losses)), "edge")
