"""A study run in Mango's iterations, and its trials in the form of Mango's results."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from dialin.core.history import History
from dialin.core.trial import State, Trial
from dialin.engine.schedule import Batched
from dialin.errors import SpaceError, is_number
from dialin.executors import choose_executor
from dialin.space.params import Params
from dialin.study import Study
from dialin.tuner.batches import BatchCalls, BatchObjective
from dialin.tuner.sampling import EXPECTED_LOSS
from dialin.tuner.scheduler import PointByPoint

Results = dict[str, Any]


@dataclass(frozen=True)
class Iterations:
    """Mango's batches: the opening ones, of `opening_size`, and then one for each iteration."""

    n_opening: int  # the trials before the first iteration
    opening_size: int
    n_iterations: int
    batch_size: int

    @property
    def n_trials(self) -> int:
        return self.n_opening + self.n_iterations * self.batch_size

    def next_size(self, history: History) -> int:
        """The size of the next batch. After an interruption, that is the rest of the last one."""
        n_again, n = len(history.released), history.n_counted
        is_opening = n - n_again < self.n_opening
        size = self.opening_size if is_opening else self.batch_size
        n_unstarted = (self.n_opening - n) % size
        return min(n_again + n_unstarted, size) or size


def as_space(param_dict: Mapping[str, Any]) -> dict[str, Any]:
    """Mango reads a pair of numbers as two choices, where a `Study` refuses it as ambiguous."""
    if not isinstance(param_dict, Mapping):
        raise SpaceError(
            'param_dict must be a dict such as {"depth": range(3, 10)}, not'
            f" {type(param_dict).__name__} {str(param_dict)[:80]}."
        )
    space = dict(param_dict)
    for name, spec in param_dict.items():
        if isinstance(spec, tuple) and len(spec) == 2 and all(map(is_number, spec)):
            space[name] = list(spec)
            warnings.warn(
                f"Parameter {name!r}: as in Mango, {spec!r} means these two values only. Write"
                f" {list(spec)!r} to say so, or dialin.Float or dialin.Int for the range between.",
                stacklevel=3,
            )
    return space


def run_iterations(
    study: Study,
    objective: BatchObjective,
    iterations: Iterations,
    progress: bool,
    early_stopping: Callable[[Results], Any] | None = None,
) -> None:
    """`early_stopping` sees the results after each iteration, once there is a best."""
    function: Callable[..., Any] = objective
    if isinstance(objective, PointByPoint):
        function, executor = objective.function, choose_executor(n_jobs=objective.n_jobs)
    else:
        executor = BatchCalls(objective)
    is_checked = False  # of the latest batch, whose last trials may end together

    def next_size() -> int:
        nonlocal is_checked
        is_checked = False
        return iterations.next_size(study.history)

    def is_done() -> bool:
        history = study.history
        is_due = history.n_counted > iterations.n_opening and history.best and not history.n_running
        return bool(early_stopping and is_due and early_stopping(results_of(history, iterations)))

    def after_trial(study: Study, trial: Trial) -> bool:
        nonlocal is_checked
        if is_checked or study.history.n_running:
            return False
        is_checked = True
        return is_done()

    # A stored search that stopped early stays stopped.
    n_trials = 0 if is_done() else iterations.n_trials
    study.optimize(
        partial(_with_keywords, function),
        n_trials,
        executor=executor,
        schedule=Batched(next_size, proposes_jointly=False),
        callbacks=[after_trial] if early_stopping else [],
        progress=progress,
    )


def _with_keywords(function: Callable[..., Any], params: Params) -> Any:
    return function(**params)


def results_of(history: History, iterations: Iterations) -> Results:
    """Complete trials only, as Mango lists them, and every value with the objective's own sign."""
    best = history.best
    if best is None:
        raise ValueError(
            f"There is no best point: none of the {len(history.trials)} trials has a finite result"
            " inside the space."
        )
    counted = [trial.number for trial in history.trials if not trial.added]
    iterated = set(counted[iterations.n_opening :])
    trials = [trial for trial in history.trials if trial.state is State.COMPLETE]
    opening = [trial for trial in trials if trial.number not in iterated]
    return {
        "random_params": np.array([trial.params for trial in opening], dtype=object),
        "random_params_objective": np.array([trial.value for trial in opening], dtype=float),
        "params_tried": np.array([trial.params for trial in trials], dtype=object),
        "objective_values": np.array([trial.value for trial in trials], dtype=float),
        "surrogate_values": np.array([_expected(history, trial) for trial in trials], dtype=float),
        "best_objective": np.float64(best.value),
        "best_params": best.params,
    }


def _expected(history: History, trial: Trial) -> float | None:
    """What the model expected, or the value itself where no model chose the point."""
    loss = history.hints.get(trial.number, {}).get(EXPECTED_LOSS)
    return trial.value if loss is None else loss * history.signs[0]
