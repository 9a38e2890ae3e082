"""Losses made fit for a model, whatever their scale and however bad the worst are."""

from dataclasses import dataclass

import numpy as np

from dialin.arrays import Bools, Floats

_OFF_SCALE = 1e6
_HUGE = 1e300  # sums of anything larger may overflow


def on_scale(losses: Floats) -> Bools:
    """Which losses are on the same scale as the good ones.

    The others are NaN, infinities and stand-ins such as 1e30, which do not say how bad.
    """
    is_finite = np.abs(losses) < _HUGE
    ordered = np.sort(losses[is_finite])
    if not len(ordered) or (ordered[-1] - ordered[0]) / _OFF_SCALE <= abs(ordered[0]):
        return is_finite
    gaps = ordered - ordered[0]
    reach = np.maximum(gaps[:-1], abs(ordered[0]))
    # A few tiny losses under many ordinary ones are a success, so demand far more of that jump.
    is_minority = np.arange(1, len(ordered)) < len(ordered) / 2
    limit = np.where(is_minority, _OFF_SCALE**3, _OFF_SCALE)
    jumps = np.flatnonzero((reach > 0) & (gaps[1:] / limit > reach))
    return is_finite & (losses <= ordered[jumps[0]]) if len(jumps) else is_finite


@dataclass(frozen=True)
class Warp:
    """`log(loss - least + offset)`, standardised: fine near the best, coarse among the bad."""

    least: float
    offset: float
    centre: float
    spread: float

    @classmethod
    def fit(cls, losses: Floats, quantile: float = 0.4) -> "Warp":
        """`losses` are finite and not all equal. The offset is a quantile of their gaps."""
        least = float(losses.min())
        gaps = np.sort(losses - least)
        offset = float(np.interp((len(gaps) - 1) * quantile, np.arange(len(gaps)), gaps))
        offset = offset or float(gaps[gaps > 0][0])
        logs = np.log(gaps + offset)
        return cls(least, offset, float(logs.mean()), float(logs.std()))

    def __call__(self, losses: Floats) -> Floats:
        """Losses far below the least that was seen all come out alike."""
        gaps = np.maximum(losses - self.least + self.offset, 0.01 * self.offset)
        return np.asarray((np.log(gaps) - self.centre) / self.spread)

    def undo(self, warped: Floats) -> Floats:
        return np.exp(warped * self.spread + self.centre) - self.offset + self.least
