"""One trial's reports as a line of losses over steps, and where that line is heading."""

import math
from bisect import bisect_left
from functools import cached_property
from itertools import accumulate

import numpy as np

from dialin.models.warp import on_scale
from dialin.trial import Trial

# These two are rounded least-squares fits to pairs of curves from the tuning suite.
_DRIFT = 2.0  # the change of a lag still to come, over its change in the last quarter of the steps
_FADING = 0.2  # a lag seen after a share s of the steps ends as s**_FADING of itself

_AHEAD = 0.2


class Line:
    """The reports that pruners compare, as losses. One that is not finite is the worst there is.

    `sign` makes losses of reports that did not state their direction.
    """

    def __init__(self, trial: Trial, sign: int) -> None:
        curve = trial._curve
        assert curve is not None
        judged = curve.judged[: bisect_left(curve.judged, trial.n_reports)]
        sign = curve.sign or sign
        self.steps = [curve.steps[position] for position in judged]
        values = (curve.values[position] for position in judged)
        self.losses = [value * sign if math.isfinite(value) else math.inf for value in values]

    @cached_property
    def bests(self) -> list[float]:
        """The least loss up to each step."""
        return list(accumulate(self.losses, min))

    def at(self, step: float) -> float:
        return self._read(self.losses, step)

    def best_at(self, step: float) -> float:
        return self._read(self.bests, step)

    def _read(self, losses: list[float], step: float) -> float:
        """Straight between reports, the worst before the first, and level after the last."""
        steps, after = self.steps, bisect_left(self.steps, step)
        if after == len(steps):
            return losses[-1]
        if steps[after] == step:
            return losses[after]
        if not after:
            return math.inf
        share = (step - steps[after - 1]) / (steps[after] - steps[after - 1])
        return losses[after - 1] * (1 - share) + losses[after] * share

    @cached_property
    def noise(self) -> float:
        """The standard deviation of a report around the trend, from the second half of the line."""
        late = np.array(self.losses[len(self.losses) // 2 :])
        bends = np.diff(late[on_scale(late)], 2)
        # For white noise, the mean size of a second difference is 1.95 standard deviations.
        return float(np.abs(bends).mean() / 1.95) if len(bends) else 0.0

    def final_lag(self, lead: "Line") -> float:
        """How far behind `lead` this line would have ended.

        One that was stopped while ahead counts as a little behind: it was never seen to win.
        """
        step = self.steps[-1]
        lag = self.losses[-1] - lead.at(max(step, lead.steps[0])) + self.drift(lead, step)
        lag *= min(1, len(self.steps) / len(lead.steps)) ** _FADING
        return float(max(lag, -_AHEAD * lag))

    def drift(self, other: "Line", step: float) -> float:
        """How much further it is likely to fall behind `other`, from how the two moved lately."""
        start = max(self.steps[0], other.steps[0])
        before = step - _span(self, step)
        if before <= start:
            return 0.0
        gains = [line.best_at(before) - line.best_at(step) for line in (other, self)]
        return _DRIFT * (gains[0] - gains[1]) if all(map(math.isfinite, gains)) else 0.0

    def reach(self, now: float, horizon: float, noise: float) -> float:
        """The loss at `horizon`, if the gains of the steps up to `now` keep fading at their rate.

        This is Aitken's extrapolation, which is exact for exponential decay. Gains that are not
        fading go on undiminished. `noise` is taken in the line's favour.
        """
        span = _span(self, now)
        if span <= 0:
            return -math.inf
        early, middle = self.best_at(max(now - 2 * span, self.steps[0])), self.best_at(now - span)
        late = self.best_at(now)
        if math.isinf(early):
            return late if math.isinf(late) else -math.inf
        earlier_gain, gain = early - middle, max(0.0, middle - late) + noise
        spans_left = max(0.0, horizon - now) / span
        if gain >= earlier_gain:
            return late - gain * spans_left
        rate = gain / earlier_gain
        return float(late - gain * rate * (1 - rate**spans_left) / (1 - rate))


def _span(line: Line, step: float) -> float:
    """The stretch of steps over which recent gains are measured."""
    steps = line.steps
    run, stride = step - steps[0], (steps[-1] - steps[0]) / max(1, len(steps) - 1)
    return min(max(stride, run / 4), run / 2)
