"""What the partial curves of pruned trials say about how they would have ended."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from statistics import median_high
from typing import Any

import numpy as np

from dialin.arrays import Floats, on_scale
from dialin.core.history import History
from dialin.core.loss_curve import SHARES, LossCurve
from dialin.core.trial import State, Trial

_MAX_COMPARED = 60  # the latest complete trials, which bounds the cost in a long study
_MIN_AGREEMENT = 0.6  # the rank correlation of last reports with results
_MIN_SIGMAS = 1.75  # its size against chance: five trials at the least
_DIVERGED = 25  # times the largest report of a typical trial: more than a schedule takes back
_SAME_LENGTH = 0.05  # runs that end on a time limit differ by up to this share


class StudyCurves:
    """The learning curves of a study's trials, and whether they say anything of its results."""

    def __init__(self, history: History) -> None:
        self.history, self.n_events = history, history.n_events
        self._sign = history.signs[0]
        self._loss_curves: dict[tuple[int, int, bool], tuple[Trial, LossCurve]]
        self._loss_curves = history.cache.setdefault("loss_curves", {})

    @classmethod
    def of(cls, history: History) -> "StudyCurves":
        curves: StudyCurves | None = history.cache.get("curves")
        if curves is None or curves.n_events != history.n_events:
            curves = history.cache["curves"] = cls(history)
        return curves

    def curve(self, trial: Trial) -> LossCurve:
        """Of a trial that has reported, turned over if the reports run against the goal."""
        return self._cached_curve(
            trial, -self._sign if self.is_flipped else self._sign, self.is_counted
        )

    def _cached_curve(self, trial: Trial, sign: int, is_counted: bool = True) -> LossCurve:
        key = trial.number, sign, is_counted
        known = self._loss_curves.get(key)
        if known is None or known[0] is not trial:
            known = self._loss_curves[key] = trial, LossCurve(trial, sign, is_counted)
        return known[1]

    @cached_property
    def is_counted(self) -> bool:
        """Whether curves are aligned by their count of reports, and not by the steps they gave.

        A step may be a batch or a second, of which an epoch has more in one trial than in another.
        Progress is whichever of the two the complete trials agree on better at their ends.
        """
        counts = [range(len(steps)) for steps in self._given_steps]
        return _variation(counts) <= _variation(self._given_steps)

    def is_aligned(self, curve: LossCurve) -> bool:
        """False for the first trial with steps of its own: which way to align it is not known."""
        shared = self._shared_steps
        return shared is None or curve.given_steps == shared[: len(curve.steps)]

    @cached_property
    def _given_steps(self) -> list[list[float]]:
        return [self._cached_curve(trial, self._sign).given_steps for trial in self.complete]

    @cached_property
    def _shared_steps(self) -> list[float] | None:
        runs = self._given_steps
        return runs[0] if runs and all(steps == runs[0] for steps in runs) else None

    @cached_property
    def _results(self) -> Floats:
        """The loss of each trial that could be named best, and NaN for the others."""
        history = self.history
        losses = np.where(history.inside & (history.excess == 0), history.losses[:, 0], np.nan)
        return np.where(on_scale(losses), losses, np.nan)

    @cached_property
    def complete(self) -> list[Trial]:
        """The latest trials that have both reports and a result that could be named best."""
        trials = (self.history.trials[n] for n in np.flatnonzero(~np.isnan(self._results))[::-1])
        return list(islice((trial for trial in trials if trial.n_reports), _MAX_COMPARED))

    @cached_property
    def n_complete(self) -> int:
        is_cut = len(self.complete) == _MAX_COMPARED
        return int(np.isfinite(self._results).sum()) if is_cut else len(self.complete)

    @cached_property
    def incumbent(self) -> Trial | None:
        """The best trial that has reports."""
        if not self.history.has_reports:
            return None
        ranked = np.argsort(self._results, kind="stable")[: np.isfinite(self._results).sum()]
        return next((trial for n in ranked if (trial := self.history.trials[n]).n_reports), None)

    @cached_property
    def horizon(self) -> float:
        """The last step that complete trials have reached."""
        return max((self.curve(trial).steps[-1] for trial in self.complete), default=math.inf)

    def horizon_of(self, trial: Trial) -> float:
        """The step at which the trial is likely to end."""
        return self.known_horizon(trial) or self.horizon

    def known_horizon(self, trial: Trial) -> float | None:
        """The trial's last step, if a parameter has set it so far, or it has not varied."""
        if self._length_param:
            name, scale = self._length_param
            length = trial._params.get(name)
            return scale * length if type(length) is int else None
        return self.horizon if self._has_one_length else None

    @cached_property
    def _has_one_length(self) -> bool:
        return _variation([self.curve(trial).steps for trial in self.complete]) <= _SAME_LENGTH

    @cached_property
    def _length_param(self) -> tuple[str, float] | None:
        """A parameter that sets the last step, as a number of trees does, and its scale."""
        lasts = [self.curve(trial).steps[-1] for trial in self.complete]
        for name in self.complete[0]._params if self.complete else ():
            lengths: list[Any] = [trial._params.get(name) for trial in self.complete]
            if all(type(length) is int and 0 < length < 2**63 for length in lengths):
                scale = 1.0 if self._has_one_length else max(lasts) / max(lengths)
                if np.abs(scale * np.array(lengths) - lasts).max() <= 1:
                    return name, scale
        return None

    @cached_property
    def divergence(self) -> float:
        """A loss that only a diverged trial reports. One complete trial is too few to tell."""
        sizes = [size for curve in map(self.curve, self.complete) if (size := curve.size)]
        return _DIVERGED * median_high(sizes) if len(sizes) > 1 else math.inf

    def late_gain(self, share: float) -> float:
        """The most by which a good trial beat its extrapolation from this share of its run."""
        return float(np.interp(share, SHARES, self._late_gains))

    @cached_property
    def _late_gains(self) -> Floats:
        assert self.incumbent is not None
        target, most = self.curve(self.incumbent).losses[-1], np.zeros(len(SHARES))
        for curve in map(self.curve, self.complete):
            gains, left = curve.late_gains, curve.losses[-1] - target
            if left > 0:
                # A gain that left the trial far behind all the same says little of who wins.
                gains = gains * (gains / (gains + left)) ** 2
            most = np.maximum(most, gains)
        return most

    @cached_property
    def are_results(self) -> bool:
        """Whether the reports are of the goal itself: each result is the last or the best one."""

        def is_reported(trial: Trial) -> bool:
            curve, loss = self._cached_curve(trial, self._sign), self.history.loss(trial)
            ends = curve.losses[-1], curve.bests[-1]
            return any(math.isclose(loss, end, rel_tol=1e-6) for end in ends)

        if not (self.complete and all(map(is_reported, self.complete))):
            return False
        # One match may be chance: an error of 0.5 is also an accuracy of 0.5.
        first = self._cached_curve(self.complete[0], self._sign).losses
        return first[-1] < first[0] or len({trial.value for trial in self.complete}) > 1

    @cached_property
    def _agreement(self) -> int:
        """1 if last reports rank complete trials as their results do, -1 if in reverse, or 0."""
        if self.are_results:
            return 1
        ends = np.array(
            [self._cached_curve(trial, self._sign).losses[-1] for trial in self.complete]
        )
        results = self._results[[trial.number for trial in self.complete]]
        is_finite = np.isfinite(ends)
        first, second = _centred_ranks(ends[is_finite]), _centred_ranks(results[is_finite])
        if not (first.any() and second.any()):
            return 0
        correlation = first @ second / math.sqrt((first @ first) * (second @ second))
        needed = max(_MIN_AGREEMENT, _MIN_SIGMAS / math.sqrt(len(first) - 1))
        return int(np.sign(correlation)) if abs(correlation) >= needed else 0

    @cached_property
    def is_flipped(self) -> bool:
        """Whether the reports run against the goal, as a loss does when accuracy is maximised.

        They must also move that way as trials go on. A training loss that falls as the result gets
        worse shows overfitting, not a mistaken direction.
        """
        if self._agreement >= 0 or any(t._curve and t._curve.sign for t in self.complete):
            return False
        curves = [self._cached_curve(trial, self._sign) for trial in self.complete]
        return 2 * sum(curve.losses[-1] > curve.losses[0] for curve in curves) > len(curves)

    @property
    def are_predictive(self) -> bool:
        return self._agreement > 0 or self.is_flipped

    @cached_property
    def estimates(self) -> Floats:
        """Losses by trial number, with a pruned trial's put above the incumbent's by its lag."""
        history, losses = self.history, self.history.losses[:, 0].copy()
        if not on_scale(losses).any():
            return losses
        pruned = np.array([trial.number for trial in history.trials if trial.state is State.PRUNED])
        if len(history.goals) == 1 and self.incumbent and (self._agreement >= 0 or self.is_flipped):
            losses[pruned] = history.loss(self.incumbent) + self._scale * self._lags(
                pruned.tolist()
            )
        # Those that diverged, or whose reports do not cover the goals, are avoided as failures are.
        losses[pruned[np.isnan(losses[pruned])]] = np.inf
        return losses

    def _lags(self, numbers: list[int]) -> Floats:
        assert self.incumbent is not None
        best, cache, trials = self.curve(self.incumbent), self.history.cache, self.history.trials
        basis = best, self.horizon, self._length_param
        if cache.get("lags", [None])[0] != basis:
            cache["lags"] = basis, {}
        lags: dict[int, float] = cache["lags"][1]
        for number in set(numbers).difference(lags):
            if (trial := trials[number]).n_reports:
                lags[number] = self.curve(trial).final_lag(best, self.horizon_of(trial))
        return np.array([lags.get(number, math.inf) for number in numbers])

    @cached_property
    def _scale(self) -> float:
        """The change of the result for each unit of the reports."""
        ends = np.array([self.curve(trial).losses[-1] for trial in self.complete])
        if self.are_results or not (is_usable := on_scale(ends)).any():
            return 1.0
        results = self._results[[trial.number for trial in self.complete]][is_usable]
        spreads = _spread(results), _spread(ends[is_usable])
        return spreads[0] / spreads[1] if all(spreads) else 1.0


def _variation(runs: Sequence[Sequence[float]]) -> float:
    """How far apart the runs' last steps are, as a share of the longest run."""
    longest = max((steps[-1] - steps[0] for steps in runs), default=0)
    lasts = [steps[-1] for steps in runs]
    return (max(lasts) - min(lasts)) / longest if longest else 0.0


def _spread(values: Floats) -> float:
    """The standard deviation, even of values whose squares would overflow."""
    largest = np.abs(values).max() or 1.0
    return float(largest * (values / largest).std())


def final_losses(history: History) -> Floats:
    """The first goal's loss by trial number: measured, or estimated if pruned, or else NaN."""
    return StudyCurves.of(history).estimates if history.n_pruned else history.losses[:, 0]


def _centred_ranks(values: Floats) -> Floats:
    """Ties share a rank."""
    return np.asarray(np.sign(values[:, None] - values).sum(axis=1))
