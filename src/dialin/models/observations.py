"""A history sorted into what models can learn from, and cut down to a size they can afford."""

from dataclasses import dataclass

import numpy as np

from dialin.arrays import Bools, Floats, Ints
from dialin.history import History
from dialin.models.curves import final_losses
from dialin.models.warp import on_scale


@dataclass(frozen=True)
class Observations:
    """`scored` and `bad` are trial numbers; the other arrays are indexed by trial number.

    `scored` trials have a usable loss. `bad` ones failed or are off the scale.
    """

    points: Floats
    losses: Floats
    inside: Bools
    scored: Ints
    bad: Ints

    @classmethod
    def of(cls, history: History) -> "Observations":
        points, losses, inside = history.points, final_losses(history), history.inside
        usable = inside.copy()
        if history.outside:
            # After a change of space, trials far beyond the new bounds say nothing about it.
            usable[~inside] = ~(np.abs(points[~inside] - 0.5) > 1.5).any(axis=1)
        scored = on_scale(np.where(usable, losses, np.nan))
        bad = inside & ~scored & (history.failed | ~np.isnan(losses))
        return cls(points, losses, inside, np.flatnonzero(scored), np.flatnonzero(bad))

    @property
    def is_flat(self) -> bool:
        losses = self.losses[self.scored]
        return not len(losses) or bool(losses.min() == losses.max())

    def best(self, n: int) -> Ints:
        """The `n` best trials inside the space, best first."""
        numbers = self.scored[self.inside[self.scored]]
        return numbers[least(self.losses[numbers], n)]

    def thinned(self, numbers: Ints, size: int) -> Ints:
        """At most `size` of `numbers`: the best, the best's neighbours, the latest and a spread."""
        if len(numbers) <= size:
            return numbers
        losses = np.nan_to_num(self.losses[numbers], nan=np.inf)
        centre = self.points[self.scored[self.losses[self.scored].argmin()]]
        gaps = np.fmin(np.abs(self.points[numbers] - centre), 0.5)
        # Multiples of the golden ratio pick evenly, and nearly the same trials each time.
        spread = numbers.astype(np.float64) * 0.6180339887498949 % 1
        kept = np.zeros(len(numbers), dtype=bool)
        kept[-size // 4 :] = True
        kept[least(losses, size // 8)] = True
        kept[least(np.einsum("ij,ij->i", gaps, gaps), size // 4)] = True
        spread[kept] = -1
        return numbers[np.sort(least(spread, size))]


def least(values: Floats, n: int) -> Ints:
    """The positions of the `n` smallest values, smallest first."""
    head = np.argpartition(values, n)[:n] if n < len(values) else np.arange(len(values))
    return head[np.argsort(values[head], kind="stable")]
