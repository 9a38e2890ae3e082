"""What the plots and the report both need to know of a history, each thing worked out once."""

from collections.abc import Callable
from enum import StrEnum
from functools import cache, cached_property, partial

import numpy as np

from dialin.analysis.axes import ALTERNATIVE, Axis, Scale, columns_by_name
from dialin.analysis.effects_model import EffectsModel, NoModelError
from dialin.analysis.importance import Importance, importance_in
from dialin.arrays import Floats, Ints
from dialin.core.history import History
from dialin.core.trial import State, Trial
from dialin.errors import did_you_mean


class Status(StrEnum):
    """A trial's state, with the reasons why a complete one cannot be best told apart."""

    BEST = "best"
    FRONT = "on the front"
    COMPLETE = "complete"
    OVER_LIMIT = "breaks a limit"
    OUTSIDE = "outside the space"
    PRUNED = "pruned"
    FAILED = "failed"
    RUNNING = "running"
    INTERRUPTED = "interrupted"


class PlotData:
    """Goals are known by their position. `model` and `importance` may raise `NoModelError`."""

    def __init__(self, history: History) -> None:
        self.history, self.goals = history, list(history.goals)
        self.columns = columns_by_name(history.space)
        self.axis: Callable[[str], Axis] = cache(self._axis)
        self.model: Callable[[int], EffectsModel] = cache(partial(EffectsModel, history))
        self.importance: Callable[[int], Importance] = cache(
            lambda goal: importance_in(self.model(goal), history.space, self.goals[goal])
        )

    @cached_property
    def statuses(self) -> list[Status]:
        statuses = list(map(self._status, self.history.trials))
        for trial in self.history.front:
            statuses[trial.number] = Status.BEST if len(self.goals) == 1 else Status.FRONT
        return statuses

    def _status(self, trial: Trial) -> Status:
        if trial.number in self.history.released:
            return Status.INTERRUPTED
        if trial.state is State.COMPLETE and trial.number in self.history.outside:
            return Status.OUTSIDE
        if trial.state is State.COMPLETE and self.history.excess[trial.number] > 0:
            return Status.OVER_LIMIT
        return Status(trial.state.value)

    def having(self, *statuses: Status) -> Ints:
        return np.flatnonzero([status in statuses for status in self.statuses])

    @cached_property
    def values(self) -> Floats:
        """(trials, goals), and NaN unless complete: a pruned trial's last report is no result."""
        missing = (np.nan,) * len(self.goals)
        rows = [t.values if t.state is State.COMPLETE else missing for t in self.history.trials]
        return np.array(rows, dtype=float).reshape(-1, len(self.goals))

    def scale(self, goal: int) -> Scale:
        sign = self.history.signs[goal]
        return Scale.of(self.history.losses[:, goal] * sign, sign)

    def ranked(self, goal: int) -> Ints:
        """The trials that could be named best, best first."""
        numbers = self.having(Status.BEST, Status.FRONT, Status.COMPLETE)
        numbers = numbers[np.isfinite(self.history.losses[numbers]).all(axis=1)]
        return numbers[np.argsort(self.history.losses[numbers, goal], kind="stable")]

    @cached_property
    def drawable(self) -> list[str]:
        """The parameters that vary and fit on one axis, which vectors do not."""
        vectors = {p.name for p in self.history.space.parameters if p.dimension.width > 1}
        return [name for name in self.columns if name not in {ALTERNATIVE, *vectors}]

    def _axis(self, name: str) -> Axis:
        if name not in self.drawable:
            raise ValueError(
                f"Cannot plot {name!r}: it is not a number or a choice that this study varies."
                f" {did_you_mean(name, self.drawable)}"
            )
        return Axis.of(self.history, name)

    def leading(self, goal: int, most: int) -> list[str]:
        """Parameters to draw: by importance, or in their own order while there is no model."""
        try:
            return [name for name in self.importance(goal) if name in self.drawable][:most]
        except NoModelError:
            return self.drawable[:most]
