"""Losses made fit for a model, whatever their scale and however bad the worst are."""

from dataclasses import dataclass

import numpy as np

from dialin.arrays import Floats

_OFF_SCALE = 1e6


def ceiling(losses: Floats) -> float:
    """The worst loss that is on the same scale as the good ones.

    Beyond it lie infinities and stand-ins such as 1e30, which say "bad" but not how bad.
    """
    ordered = np.sort(losses[np.isfinite(losses)])
    if not len(ordered):
        return -np.inf
    gaps = ordered / 2 - ordered[0] / 2  # halves cannot overflow
    reach = np.maximum(gaps[:-1], abs(ordered[0]))
    # A few tiny losses under many ordinary ones are a success, so demand far more of that jump.
    is_minority = np.arange(1, len(ordered)) < len(ordered) / 2
    limit = np.where(is_minority, _OFF_SCALE**3, _OFF_SCALE)
    jumps = np.flatnonzero((reach > 0) & (gaps[1:] / limit > reach))
    return float(ordered[jumps[0] if len(jumps) else -1])


@dataclass(frozen=True)
class Warp:
    """`log(loss - least + offset)`, standardised: fine near the best, coarse among the bad."""

    least: float
    offset: float
    centre: float
    spread: float

    @classmethod
    def fit(cls, losses: Floats, quantile: float = 0.25) -> "Warp":
        """`losses` are finite and not all equal. The offset is a quantile of their gaps."""
        least = float(losses.min())
        gaps = np.sort(losses - least)
        offset = float(np.interp((len(gaps) - 1) * quantile, np.arange(len(gaps)), gaps))
        offset = offset or float(gaps[gaps > 0][0])
        logs = np.log(gaps + offset)
        return cls(least, offset, float(logs.mean()), float(logs.std()))

    def __call__(self, losses: Floats) -> Floats:
        return (np.log(losses - self.least + self.offset) - self.centre) / self.spread

    def undo(self, warped: Floats) -> Floats:
        return np.exp(warped * self.spread + self.centre) - self.offset + self.least
