"""One trial's learning curve as losses over steps, and its extrapolation."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from dialin.arrays import Floats, on_scale
from dialin.core.trial import Trial

# The first two are rounded least-squares fits to pairs of curves from the tuning suite.
_DRIFT = 2.0  # the change of a lag still to come, over its change in the last quarter of the steps
_LAG_DECAY = 0.2  # a lag seen after a share s of the steps ends as s**_LAG_DECAY of itself
# A curve that was stopped while ahead was never seen to win: it trails by this share of its lead.
_AHEAD_PENALTY = 0.2
SHARES = np.linspace(0, 1, 21)  # of a run: where extrapolation is checked against the run's end
_SIGMAS = 2.0  # of the noise in reports: a smaller difference may be chance
_SECOND_DIFFERENCE = 1.95  # the mean size of one, in standard deviations of white noise
_DRIFT_WINDOW = 4 / 3  # the last quarter of the steps
_GAP_WINDOW = 1.5  # the last third


class LossCurve:
    """The reports that pruners compare, as losses. One that is not finite is the worst there is.

    `sign` makes losses of reports that did not state their direction. If `is_counted`, the
    steps are the reports' places, from 1, and not the steps that they gave.
    """

    def __init__(self, trial: Trial, sign: int, is_counted: bool) -> None:
        reported = trial._curve
        assert reported is not None
        judged = reported.judged[: bisect_left(reported.judged, trial.n_reports)]
        sign = reported.sign or sign
        self.given_steps = [reported.steps[position] for position in judged]
        self.steps: Sequence[float] = range(1, len(judged) + 1) if is_counted else self.given_steps
        values = (reported.values[position] for position in judged)
        self.losses = [value * sign if math.isfinite(value) else math.inf for value in values]

    @cached_property
    def bests(self) -> list[float]:
        """The least loss up to each step."""
        return list(accumulate(self.losses, min))

    @cached_property
    def size(self) -> float:
        """The largest finite loss, whatever its sign."""
        return max(map(abs, filter(math.isfinite, self.losses)), default=0.0)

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
        """The standard deviation of a report around the trend, from the curve's second half."""
        late = np.array(self.losses[len(self.losses) // 2 :])
        bends = np.diff(late[on_scale(late)], 2)
        return float(np.abs(bends).mean() / _SECOND_DIFFERENCE) if len(bends) else 0.0

    @property
    def noise_margin(self) -> float:
        """The largest difference that noise explains."""
        return _SIGMAS * self.noise

    @cached_property
    def late_gains(self) -> Floats:
        """At each of `SHARES`, how much better the curve ended than any forecast then or later."""
        first, last = self.steps[0], self.steps[-1]
        forecasts = (
            self.extrapolate(first + s * (last - first), last, self.noise_margin)
            for s in SHARES.tolist()
        )
        gains = (forecast - self.losses[-1] - self.noise_margin for forecast in forecasts)
        known = [gain if 0 < gain < math.inf else 0.0 for gain in gains]
        return np.maximum.accumulate(known[::-1])[::-1]

    def final_lag(self, best: "LossCurve", horizon: float) -> float:
        """How far behind the end of `best` this curve would have been at `horizon`.

        This is the mean of two forecasts, which err on different curves: that the lag follows its
        drift, and that each curve keeps closing in on that end at its own pace.
        """
        step, target = self.steps[-1], best.losses[-1]
        same = max(step, best.steps[0])
        drifted = self.losses[-1] - best.at(same) + self.drift(best, step)
        drifted *= min(1, len(self.steps) / len(best.steps)) ** _LAG_DECAY
        closed = self._gap(target, step, horizon) - best._gap(target, same, best.steps[-1])
        least = self.least_lag(best, step, horizon) + self.losses[-1] - self.bests[-1]
        lag = max((drifted + closed) / 2, least)
        return float(max(lag, -_AHEAD_PENALTY * lag))

    def least_lag(self, best: "LossCurve", now: float, horizon: float, noise: float = 0) -> float:
        """How far behind the end of `best` this curve will be at `horizon`, at least."""
        # What extrapolation would have missed of the gains of `best`, it may miss of this curve's.
        target = max(best.losses[-1], best.extrapolate(now, best.steps[-1], noise))
        return self.extrapolate(now, horizon, noise) - target

    def _gap(self, target: float, now: float, horizon: float) -> float:
        """The gap to `target` that is left at `horizon`, if it shrinks as a power of steps."""
        early, late = (
            self.best_at(self._back(now, _GAP_WINDOW)) - target,
            self.best_at(now) - target,
        )
        rate = late / early if late > 0 and early < math.inf else 1.0
        return float((self.at(now) - target) * rate ** self._growths(now, horizon, _GAP_WINDOW))

    def drift(self, other: "LossCurve", step: float) -> float:
        """How much further it is likely to fall behind `other`, from how the two moved lately."""
        before = self._back(step, _DRIFT_WINDOW)
        gains = [curve.best_at(before) - curve.best_at(step) for curve in (other, self)]
        return _DRIFT * (gains[0] - gains[1]) if all(map(math.isfinite, gains)) else 0.0

    def extrapolate(self, now: float, horizon: float, noise: float) -> float:
        """An optimistic loss at `horizon`, from the gains of the last two doublings of the steps.

        This is Aitken's extrapolation on a log scale of steps, which is exact for a power law. A
        lower learning rate only shifts a curve along that scale. `noise` is taken in its favour.
        """
        early, middle, late = (self.best_at(self._back(now, factor)) for factor in (4, 2, 1))
        if math.isinf(early):
            return late if math.isinf(late) else -math.inf
        earlier_gain, gain = early - middle, max(0.0, middle - late) + noise
        # At best the curve runs straight on, and at worst it levels off as 1 / step does.
        rate = max(0.5, gain / earlier_gain) if gain < 2 * earlier_gain else 2.0
        n = self._growths(now, horizon, 2)
        return late - gain * (n if math.isclose(rate, 1) else rate * (1 - rate**n) / (1 - rate))

    def _age(self, step: float) -> float:
        """Training began one stride before the first report."""
        return step - self.steps[0] + (self.steps[1] - self.steps[0] if self.steps[1:2] else 1)

    def _back(self, step: float, factor: float) -> float:
        """The step by which training had gone on `factor` times less long, or the first one."""
        return max(self.steps[0], step - self._age(step) * (1 - 1 / factor))

    def _growths(self, now: float, horizon: float, factor: float) -> float:
        """How many times the training up to `now` grows by `factor` before `horizon`."""
        return math.log(1 + max(0, horizon - now) / self._age(max(now, self.steps[0])), factor)
