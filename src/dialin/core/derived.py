"""What is derived from a study's trials, and updated incrementally: counts and arrays."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dialin.arrays import Bools, Floats
from dialin.core.goals import Limits, as_losses, excess
from dialin.core.pareto import ParetoFront
from dialin.core.trial import State, Trial
from dialin.space.labels import Labels, point_key
from dialin.space.space import Space


class Derived:
    """Each method catches up with the trials that have begun or ended since it was last called.

    That holds while the history's lists only grow. After any other change, make a new one.
    """

    def __init__(
        self,
        trials: Sequence[Trial],
        labels: Sequence[Labels],
        ended: Sequence[int],
        signs: list[int],
        limits: Limits,
    ) -> None:
        self._trials, self._labels, self._ended = trials, labels, ended
        self.signs = signs
        self.cache: dict[str, Any] = {}
        self.distances = Distances()
        self._counts, self._front = StateCounts(), ParetoFront()
        self._arrays = TrialArrays(signs, limits)
        self._added = 0, 0  # how many trials were looked at, and how many of them were added
        self._visits: Counter[str] = Counter()
        self._n_visits = 0
        self._points: Floats = np.empty((0, 0))
        self._n_points = 0

    def n_added(self) -> int:
        n_seen, n_added = self._added
        new = self._trials[n_seen:]
        self._added = n_seen + len(new), n_added + sum(trial.added for trial in new)
        return self._added[1]

    def counts(self) -> "StateCounts":
        known = self._counts
        if new := [self._trials[number] for number in self._ended[known.states.total() :]]:
            states = known.states + Counter(trial.state for trial in new)
            self._counts = StateCounts(states, known.has_reports or any(t.n_reports for t in new))
        return self._counts

    def front(self, can_be_best: Callable[[Trial], bool]) -> ParetoFront:
        front, n_ended = self._front, len(self._ended)
        for position in range(front.n_seen, n_ended):
            trial = self._trials[self._ended[position]]
            if can_be_best(trial):
                front.add(as_losses(trial.values, self.signs), trial.number, position)
        front.n_seen = n_ended
        return front

    def arrays(self) -> "TrialArrays":
        self._arrays.update(self._trials, self._ended)
        return self._arrays

    def visits(self) -> Counter[str]:
        self._visits.update(map(point_key, self._labels[self._n_visits :]))
        self._n_visits = len(self._labels)
        return self._visits

    def points(self, space: Space) -> Floats:
        n = len(self._labels)
        if not self._n_points:
            self._points = np.empty((0, space.n_columns))
        if self._n_points < n:
            self._points = _with_room(self._points, n)
            self._points[self._n_points : n] = space.place(self._labels[self._n_points :])
            self._n_points = n
        return self._points[:n]


@dataclass(frozen=True)
class StateCounts:
    """Of the trials that have ended."""

    states: Counter[State] = field(default_factory=Counter)
    has_reports: bool = False


class TrialArrays:
    """Results as arrays for models, indexed by trial number. A row is NaN until its trial ends.

    The columns are: failed, duration, excess, a loss per goal, and a metric per limit.
    """

    def __init__(self, signs: list[int], limits: Limits) -> None:
        self._signs, self._limits = signs, limits
        self._rows: Floats = np.empty((0, 3 + len(signs) + len(limits)))
        self._n_rows = self._n_ended = 0

    def update(self, trials: Sequence[Trial], ended: Sequence[int]) -> None:
        new = ended[self._n_ended :]
        self._rows, self._n_rows = _with_room(self._rows, len(trials)), len(trials)
        for number in new:
            trial, row = trials[number], self._rows[number]
            row[:2] = trial.state is State.FAILED, trial.duration
            if trial.state is State.COMPLETE:
                metrics = trial.metrics
                row[2:] = [
                    excess(metrics, self._limits),
                    *as_losses(trial.values, self._signs),
                    *(metrics.get(name, math.nan) for name in self._limits),
                ]
        self._n_ended += len(new)

    @property
    def failed(self) -> Bools:
        return np.asarray(self._rows[: self._n_rows, 0] == 1)

    @property
    def durations(self) -> Floats:
        return self._rows[: self._n_rows, 1]

    @property
    def excess(self) -> Floats:
        return self._rows[: self._n_rows, 2]

    @property
    def losses(self) -> Floats:
        return self._rows[: self._n_rows, 3 : 3 + len(self._signs)]

    @property
    def limited(self) -> Floats:
        """(trials, limits): the metrics that have limits."""
        return self._rows[: self._n_rows, 3 + len(self._signs) :]


class Distances:
    """How far the points of a growing history lie from one of them, which seldom changes."""

    def __init__(self) -> None:
        self._known: tuple[int, Floats] = -1, np.empty(0)

    def to(self, centre: int, points: Floats) -> Floats:
        """Squared, with no column counting for more than half its range (NaN counts as that)."""
        known = self._known[1] if self._known[0] == centre else np.empty(0)
        gaps = points[len(known) :] - points[centre]
        np.fmin(np.abs(gaps, out=gaps), 0.5, out=gaps)
        self._known = centre, np.concatenate([known, np.einsum("ij,ij->i", gaps, gaps)])
        return self._known[1]


def _with_room(array: Floats, rows: int) -> Floats:
    """Doubling keeps the cost of growing an array constant per row. New rows are NaN."""
    if rows <= len(array):
        return array
    grown = np.full((2 * rows, array.shape[1]), np.nan)
    grown[: len(array)] = array
    return grown
