"""A history sorted into what models can learn from, and cut down to a size they can afford."""

from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from dialin.arrays import Bools, Floats, Ints, on_scale
from dialin.core.derived import Distances
from dialin.core.history import History
from dialin.core.learning_curves import final_losses

RECENT = 15  # trials among which failures are counted
_MAX_DISTANCE = 1.5  # from the centre of a range: one whole range beyond its bound
_LIMIT_STEP = 0.01  # of the span of the losses: between the worst loss and any broken limit
_GOLDEN_RATIO = 0.6180339887498949


@dataclass(frozen=True)
class Observations:
    """`scored` and `bad` are trial numbers; the other arrays are indexed by trial number.

    `scored` trials have a usable result. `bad` ones failed or are off the scale. `measured` has
    each goal's loss. `losses` ranks the trials: by their loss, but with those that are not within
    the limits last. With several goals it only puts the Pareto front first.
    """

    points: Floats
    losses: Floats
    measured: Floats
    inside: Bools
    is_within: Bools
    scored: Ints
    bad: Ints
    distances: Distances = field(default_factory=Distances)

    @classmethod
    def of(cls, history: History) -> "Observations":
        points, losses, inside = history.points, final_losses(history), history.inside
        is_several = len(history.goals) > 1
        measured = history.losses if is_several else losses[:, None]
        scored = _are_scored(points, measured, inside)
        bad = inside & ~scored & (history.failed | ~np.isnan(losses))
        if is_several:
            losses = 1 + _low_discrepancy(np.arange(len(points)))
            losses[[trial.number for trial in history.front]] -= 1
        # A pruned trial's metrics are unknown.
        is_within = history.excess == 0 if history.limits else scored
        if history.limits and scored.any():
            losses = _infeasible_last(losses, scored, history.excess)
        numbers = np.flatnonzero(scored), np.flatnonzero(bad)
        return cls(points, losses, measured, inside, is_within, *numbers, history.distances)

    @classmethod
    def given(cls, points: Floats, losses: Floats) -> "Observations":
        """Results from elsewhere, some of which may lie beyond the bounds."""
        scored = _are_scored(points, losses[:, None], np.zeros(len(points), dtype=bool))
        numbers = np.flatnonzero(scored)
        return cls(points, losses, losses[:, None], scored, scored, numbers, numbers[:0])

    @property
    def is_flat(self) -> bool:
        losses = self.losses[self.scored]
        return not len(losses) or bool(losses.min() == losses.max())

    @property
    def n_results(self) -> int:
        return len(self.scored) + len(self.bad)

    @property
    def n_recent_failures(self) -> int:
        """How many of the latest `RECENT` results are bad."""
        recent = np.sort(np.concatenate([self.scored[-RECENT:], self.bad[-RECENT:]]))[-RECENT:]
        return int((self.bad[-RECENT:] >= recent[0]).sum())

    def best(self, n: int) -> Ints:
        """The `n` best trials inside the space, best first."""
        numbers = self.scored[self.inside[self.scored]]
        return numbers[least(self.losses[numbers], n)]

    def thinned(self, numbers: Ints, size: int) -> Ints:
        """At most `size` of `numbers`: the best, the best's neighbours, the latest and a spread."""
        if len(numbers) <= size:
            return numbers
        losses = np.fmin(self.losses[numbers], np.inf)  # NaN ranks last
        centre = self.scored[self.losses[self.scored].argmin()]
        spread = _low_discrepancy(numbers)
        kept = np.zeros(len(numbers), dtype=bool)
        kept[-size // 4 :] = True
        kept[least(losses, size // 8)] = True
        kept[least(self.distances.to(centre, self.points)[numbers], size // 4)] = True
        spread[kept] = -1
        return numbers[np.sort(least(spread, size))]

    def thinned_results(self, size: int) -> tuple[Floats, Floats]:
        """The points and losses of at most `size` scored trials."""
        numbers = self.thinned(self.scored, size)
        return self.points[numbers], self.losses[numbers]

    def thinned_outcomes(self, size: int) -> tuple[Floats, Floats]:
        """The points of at most `size` scored trials, and of at most `size` bad ones."""
        scored, bad = self.thinned(self.scored, size), self.thinned(self.bad, size)
        return self.points[scored], self.points[bad]


def least(values: Floats, n: int) -> Ints:
    """The positions of the `n` smallest values, smallest first."""
    head = np.argpartition(values, n)[:n] if n < len(values) else np.arange(len(values))
    return head[np.argsort(values[head], kind="stable")]


def _are_scored(points: Floats, measured: Floats, inside: Bools) -> Bools:
    if not inside.all():
        # After a change of space, trials far beyond the new bounds say nothing about it.
        is_far = ~inside
        is_far[~inside] = (np.abs(points[~inside] - 0.5) > _MAX_DISTANCE).any(axis=1)
        measured = np.where(is_far[:, None], np.nan, measured)
    return reduce(np.logical_and, map(on_scale, measured.T))


def _infeasible_last(losses: Floats, scored: Bools, excess: Floats) -> Floats:
    worst, span = losses[scored].max(), np.ptp(losses[scored]) or 1.0
    return np.where(
        scored & (excess > 0), worst + span * (1 + _LIMIT_STEP - 1 / (1 + excess)), losses
    )


def _low_discrepancy(numbers: Ints) -> Floats:
    """Multiples of the golden ratio: the least of them pick evenly, and alike each time."""
    multiples = numbers.astype(np.float64) * _GOLDEN_RATIO
    return np.subtract(multiples, np.floor(multiples), out=multiples)
