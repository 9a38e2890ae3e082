"""Events folded into trials, and into the arrays that samplers read."""

import math
from collections import Counter
from typing import Any

import numpy as np
from msgspec.structs import replace

from dialin.arrays import Bools, Floats
from dialin.events import (
    Added,
    Amended,
    Created,
    Direction,
    Enqueued,
    Event,
    Finished,
    Released,
    Reseeded,
    Scoped,
    Started,
)
from dialin.space.labels import Labels, point_key
from dialin.space.space import Space
from dialin.trial import State, Trial


class History:
    """A study as its log describes it. Lists and arrays are indexed by trial number.

    Without a space, trials hold labels and there are no points.
    """

    def __init__(self, space: Space | None, allow_repeats: bool = False) -> None:
        self.space, self.allow_repeats = space, allow_repeats
        self.n_events = 0
        self.goals: dict[str, Direction] = {}
        self.seed = 0
        self.scope: Scoped | None = None
        self.trials: list[Trial] = []
        self.labels: list[Labels] = []
        self.outside: set[int] = set()  # of today's space or constraint
        self.queue: dict[int, Enqueued] = {}
        self.owners: dict[int, str | None] = {}  # of the attempts under way
        self.released: set[int] = set()  # trials that wait to run again
        self.asked: set[int] = set()  # trials last handed out by `ask`, not run by a loop
        self.times_lost: Counter[int] = Counter()
        self.hints: dict[int, dict[str, Any]] = {}
        self.gradients: dict[int, dict[str, float]] = {}  # of the value, not the loss
        self.memory: dict[str, Any] = {}  # the latest of each hint
        self.n_added = self.n_failed = self.n_enqueued = 0
        self.ended: list[int] = []  # trial numbers, in the order their results came
        self._best: int | None = None
        self._n_ranked = self._best_at = 0
        self._forget_points()
        self._losses, self._n_tabulated = np.empty((0, 0)), 0
        self._failed: Bools = np.empty(0, dtype=bool)
        self._corrected: list[int] = []

    def _forget_points(self) -> None:
        self._visits: Counter[str] = Counter()
        self._points = np.empty((0, self.space.n_columns if self.space else 0))
        self._n_visits = self._n_points = 0

    def apply(self, event: Event) -> None:
        # Most common first: this runs for every event whenever a file is opened.
        if type(event) is Started:
            self._start(event)
        elif type(event) is Finished:
            self._finish(event)
        elif type(event) is Added:
            self._append(event, added=True)
            self.owners[event.number] = None
            self.n_added += 1
        elif type(event) is Released:
            if self.is_under_way(event.number, event.attempt):
                del self.owners[event.number]
                self.released.add(event.number)
                self.times_lost[event.number] += event.lost
        elif type(event) is Amended:
            self._amend(event)
        elif type(event) is Enqueued:
            self.queue[self.n_enqueued] = event
            self.n_enqueued += 1
        elif type(event) is Scoped:
            self.scope, self.outside = event, set(event.outside)
            self._best, self._n_ranked = None, 0
        elif type(event) is Created:
            self.goals, self.seed = event.goals, event.seed
        elif type(event) is Reseeded:
            self.seed = event.seed
        self.n_events += 1

    def is_under_way(self, number: int, attempt: int) -> bool:
        return number in self.owners and self.trials[number].attempt == attempt

    def _append(self, event: Started | Added, added: bool) -> None:
        params = self.space.values(event.params) if self.space else event.params
        self.trials.append(Trial(event.number, params, started=event.time, added=added))
        self.labels.append(event.params)
        if event.outside:
            self.outside.add(event.number)

    def _start(self, event: Started) -> None:
        number = event.number
        if number == len(self.trials):
            self._append(event, added=False)
        else:
            earlier = self.trials[number]
            self.n_failed -= earlier.state is State.FAILED
            self.trials[number] = Trial(
                number, earlier._params, started=event.time, attempt=event.attempt
            )
            self.released.discard(number)
            self._corrected.append(number)
        self.owners[number] = event.owner
        (self.asked.discard if event.owner else self.asked.add)(number)
        if event.queued is not None:
            del self.queue[event.queued]
        if event.hints:
            self.hints[number] = event.hints
            self.memory.update(event.hints)

    def _finish(self, event: Finished) -> None:
        number = event.number
        trial = self.trials[number]
        # The first final event of an attempt wins.
        if trial.state is State.RUNNING and trial.attempt == event.attempt:
            self.trials[number] = replace(
                trial,
                state=event.state,
                values=event.values,
                _metrics=event.metrics,
                error=event.error,
                duration=event.duration,
                _notes=event.notes,
            )
            self.owners.pop(number, None)
            self.released.discard(number)
            self.times_lost.pop(number, None)
            self.n_failed += event.state is State.FAILED
            self.ended.append(number)
            if event.gradient is not None:
                self.gradients[number] = event.gradient

    def _amend(self, event: Amended) -> None:
        number, trial = event.number, self.trials[event.number]
        if event.params is not None:
            self.labels[number] = event.params
            params = self.space.values(event.params) if self.space else event.params
            trial = replace(trial, _params=params)
            (self.outside.add if event.outside else self.outside.discard)(number)
            self._forget_points()
        if event.values is not None:
            self.n_failed -= trial.state is State.FAILED
            trial = replace(
                trial, state=State.COMPLETE, values=event.values, _metrics=event.metrics, error=None
            )
        self.trials[number] = trial
        self.gradients.pop(number, None)
        self._corrected.append(number)
        self._best, self._n_ranked = None, 0

    @property
    def n_counted(self) -> int:
        """The trials that count towards `n_trials`."""
        return len(self.trials) - self.n_added

    @property
    def n_running(self) -> int:
        return len(self.owners) + len(self.released)

    @property
    def signs(self) -> list[int]:
        """What each value is multiplied by to make it a loss."""
        return [1 if direction == "minimize" else -1 for direction in self.goals.values()]

    def loss(self, trial: Trial) -> float:
        """The first value as a loss. No result, and either infinity, rank worst."""
        has_value = trial.state is State.COMPLETE and math.isfinite(trial.values[0])
        return trial.values[0] * self.signs[0] if has_value else math.inf

    @property
    def best(self) -> Trial | None:
        """The best complete trial in today's space. Of equals, the one with the lowest number."""
        least = (math.inf, 0) if self._best is None else self._rank(self._best)
        for position in range(self._n_ranked, len(self.ended)):
            number = self.ended[position]
            if number not in self.outside and (rank := self._rank(number)) < least:
                self._best_at = position if rank[0] < least[0] else self._best_at
                self._best, least = number, rank
        self._n_ranked = len(self.ended)
        return None if self._best is None else self.trials[self._best]

    def _rank(self, number: int) -> tuple[float, int]:
        return self.loss(self.trials[number]), number

    @property
    def ended_since_best(self) -> list[int]:
        """With no best, every trial that ended: none of them was an improvement."""
        return self.ended[self._best_at + 1 if self.best else 0 :]

    @property
    def visits(self) -> Counter[str]:
        """How many trials each point has had, by `point_key`."""
        self._visits.update(map(point_key, self.labels[self._n_visits :]))
        self._n_visits = len(self.labels)
        return self._visits

    @property
    def points(self) -> Floats:
        """(trials, columns), encoded in today's space."""
        assert self.space is not None
        n = len(self.trials)
        if self._n_points < n:
            self._points = _with_room(self._points, n, np.nan)
            self._points[self._n_points : n] = self.space.encode(self.labels[self._n_points :])[0]
            self._n_points = n
        return self._points[:n]

    @property
    def inside(self) -> Bools:
        inside = np.ones(len(self.trials), dtype=bool)
        inside[list(self.outside)] = False
        return inside

    @property
    def losses(self) -> Floats:
        """(trials, goals), all to be minimised: NaN unless complete, +inf for either infinity."""
        self._tabulate()
        return self._losses[: len(self.trials)]

    @property
    def failed(self) -> Bools:
        self._tabulate()
        return self._failed[: len(self.trials)]

    @property
    def pending(self) -> list[int]:
        return sorted([*self.owners, *self.released])

    def _tabulate(self) -> None:
        if not self._losses.size:
            self._losses = np.empty((0, len(self.goals)))
        self._losses = _with_room(self._losses, len(self.trials), np.nan)
        self._failed = _with_room(self._failed, len(self.trials), False)
        signs = self.signs
        for number in self.ended[self._n_tabulated :] + self._corrected:
            trial = self.trials[number]
            self._failed[number] = trial.state is State.FAILED
            self._losses[number] = np.nan
            if trial.state is State.COMPLETE:
                pairs = zip(trial.values, signs, strict=True)
                self._losses[number] = [math.inf if math.isinf(v) else v * s for v, s in pairs]
        self._n_tabulated, self._corrected = len(self.ended), []

    def feasible_points(self) -> Floats:
        """Points known to meet the constraint: those tried and those enqueued."""
        assert self.space is not None
        queued = [entry.params for entry in self.queue.values()]
        waiting, _ = self.space.encode(list(filter(self.space.contains, queued)))
        return np.vstack([self.points[self.inside], waiting])


def _with_room(array: Any, rows: int, fill: float) -> Any:
    """Doubling keeps the cost of growing an array constant per row."""
    if rows <= len(array):
        return array
    grown = np.full((2 * rows, *array.shape[1:]), fill, dtype=array.dtype)
    grown[: len(array)] = array
    return grown
