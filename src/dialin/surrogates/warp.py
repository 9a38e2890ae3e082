"""Output warping: losses made fit for a model, whatever their scale and their outliers."""

from dataclasses import dataclass

import numpy as np

from dialin.arrays import Floats

_OFFSET_QUANTILE = 0.5  # the scale is about linear among this share of the losses, then logarithmic
_FLOOR = 0.01  # of the offset: keeps the log finite below the least loss


@dataclass(frozen=True)
class Warp:
    """`log(loss - least + offset)`, standardised: fine near the best, coarse among the bad."""

    least: float
    offset: float
    centre: float
    spread: float

    @classmethod
    def fit(cls, losses: Floats, quantile: float = _OFFSET_QUANTILE) -> "Warp":
        """`losses` are finite and not all equal. The offset is a quantile of their gaps."""
        least = float(losses.min())
        gaps = np.sort(losses - least)
        offset = float(np.interp((len(gaps) - 1) * quantile, np.arange(len(gaps)), gaps))
        offset = offset or float(gaps[gaps > 0][0])
        logs = np.log(gaps + offset)
        return cls(least, offset, float(logs.mean()), float(logs.std()))

    def __call__(self, losses: Floats) -> Floats:
        """Losses far below the least that was seen all come out alike."""
        gaps = np.maximum(losses - self.least + self.offset, _FLOOR * self.offset)
        return np.asarray((np.log(gaps) - self.centre) / self.spread)

    def undo(self, warped: Floats) -> Floats:
        return np.exp(warped * self.spread + self.centre) - self.offset + self.least
