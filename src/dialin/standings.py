"""Results kept in order as they come in: a table for models, and the trials that none beats."""

import math
from bisect import insort
from collections.abc import Sequence
from operator import le

import numpy as np

from dialin.arrays import Bools, Floats
from dialin.goals import Limits, excess
from dialin.trial import State, Trial


class Front:
    """`members` are pairs of losses and a trial number, in order."""

    def __init__(self) -> None:
        self.members: list[tuple[tuple[float, ...], int]] = []
        self.n_seen = self.improved_at = 0

    def offer(self, losses: tuple[float, ...], number: int, position: int) -> None:
        for index, (theirs, their_number) in enumerate(self.members):
            if all(map(le, theirs, losses)):
                if theirs == losses and number < their_number:
                    self.members[index] = losses, number
                return
        self.members = [member for member in self.members if not all(map(le, losses, member[0]))]
        insort(self.members, (losses, number))
        self.improved_at = position


class Table:
    """A row for each trial. `stale` lists the trials that changed after they had ended."""

    def __init__(self) -> None:
        self.stale: list[int] = []
        self._rows: Floats = np.empty((0, 0))
        self._n_rows = self._n_ended = self._n_goals = 0

    def update(
        self, trials: Sequence[Trial], ended: list[int], signs: list[int], limits: Limits
    ) -> None:
        if not self._n_rows:
            self._rows, self._n_goals = np.empty((0, 3 + len(signs) + len(limits))), len(signs)
        self._rows, self._n_rows = with_room(self._rows, len(trials)), len(trials)
        for number in ended[self._n_ended :] + self.stale:
            trial, row = trials[number], self._rows[number]
            row[:] = np.nan
            row[:2] = trial.state is State.FAILED, trial.duration
            if trial.state is State.COMPLETE:
                pairs, metrics = zip(trial.values, signs, strict=True), trial.metrics
                row[2:] = [
                    excess(metrics, limits),
                    *(math.inf if math.isinf(value) else value * sign for value, sign in pairs),
                    *(metrics.get(name, math.nan) for name in limits),
                ]
        self._n_ended, self.stale = len(ended), []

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
        return self._rows[: self._n_rows, 3 : 3 + self._n_goals]

    @property
    def limited(self) -> Floats:
        """(trials, limits): the metrics that have limits."""
        return self._rows[: self._n_rows, 3 + self._n_goals :]


class Distances:
    """How far the points of a growing history lie from one of them, which seldom changes."""

    def __init__(self) -> None:
        self._known: tuple[int, Floats] = -1, np.empty(0)

    def to(self, centre: int, points: Floats) -> Floats:
        """Squared, with no column counting for more than half its range."""
        known = self._known[1] if self._known[0] == centre else np.empty(0)
        gaps = points[len(known) :] - points[centre]
        np.fmin(np.abs(gaps, out=gaps), 0.5, out=gaps)
        self._known = centre, np.concatenate([known, np.einsum("ij,ij->i", gaps, gaps)])
        return self._known[1]


def with_room(array: Floats, rows: int) -> Floats:
    """Doubling keeps the cost of growing an array constant per row. New rows are NaN."""
    if rows <= len(array):
        return array
    grown = np.full((2 * rows, array.shape[1]), np.nan)
    grown[: len(array)] = array
    return grown
