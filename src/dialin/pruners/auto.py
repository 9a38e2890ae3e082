"""The default pruner. It trusts early reports only as far as complete trials bear them out."""

import math

import numpy as np

from dialin.core.history import History
from dialin.core.learning_curves import StudyCurves
from dialin.core.loss_curve import LossCurve
from dialin.core.trial import Trial
from dialin.pruners.curve_pruner import CurvePruner

_FIRST_SHARE, _LAST_SHARE = 0.075, 0.75  # of a run: outside them, no trial is stopped
# The longer the incumbent stands, the narrower wins get, and early steps do not show them. So a
# trial must trail by a margin, as a share of the incumbent's gains still to come.
_MARGIN_AFTER, _MARGIN_PER_TRIAL, _MAX_MARGIN = 4, 0.08, 0.6
# Extrapolation needs two doublings of the steps, which a short run cannot quite spare.
_MIN_STEPS, _MIN_STEPS_IF_SHORT, _SHORT_RUN = 4, 3, 12
# How far a trial may outdo the complete ones: it may trail twice as far and still be like them, and
# may gain twice as much as they did, twice as late. Less misses late winners; more saves less.
_SAFETY_FACTOR = 2
_UNKNOWN_LENGTH = 4  # times the longest run so far: what a trial of unknown length may have
_MAX_OPTIONS = 8  # a choice among more would cost too many whole runs to try each option
_AUDIT_EVERY = 16  # survivors alone would never show that stopping the others was a mistake
_BAR_HANDICAP = 4  # a bar asks for what the best trial did this many times sooner


class Auto(CurvePruner):
    """The default pruner: early stopping by learning-curve extrapolation. It takes no arguments.

    It stops a trial that is levelling off above the best one, if trials like it stayed behind. It
    stops nothing in a study with several goals, or until reports rank trials as results do.
    """

    def check(self, history: History) -> None:
        """Any study will do: this is the default."""

    def is_behind(self, curves: StudyCurves, trial: Trial, curve: LossCurve) -> bool:
        if not (curves.incumbent and _is_judged(curves, trial, len(curve.steps))):
            return False
        best, step = curves.curve(curves.incumbent), curve.steps[-1]
        done, whole = step - curve.steps[0], curves.horizon_of(trial) - curve.steps[0]
        if not (whole > 0 and _FIRST_SHARE * whole - 1 <= done <= _LAST_SHARE * whole):
            return False
        horizon = _longest_horizon(curves, trial)
        n_since = len(curves.history.trials) - 1 - curves.incumbent.number
        margin = min(_MAX_MARGIN, _MARGIN_PER_TRIAL * max(0, n_since - _MARGIN_AFTER))
        if not _cannot_catch_up(curve, best, step, horizon, margin):
            return False
        if curve.best_at(step) >= curves.divergence:
            return True
        optimistic = curve.extrapolate(step, horizon, best.noise_margin) - _late_gain_allowance(
            curves, done / whole
        )
        return (
            optimistic > best.losses[-1]
            and curve.best_at(step) <= self.ceiling(curves, step)
            and _are_options_tried(curves.history, trial)
        )

    def bar(self, curves: StudyCurves, number: int, n: int, step: float) -> float:
        """A bar cannot see a trial's pace, so it asks only for what the best did far sooner."""
        trial = curves.history.trials[number]
        if not (curves.incumbent and _is_judged(curves, trial, n)):
            return math.inf
        best, share = curves.curve(curves.incumbent), n / _longest_horizon(curves, trial)
        if share < 1 / _BAR_HANDICAP or not _are_options_tried(curves.history, trial):
            return math.inf
        sooner = (min(n, math.ceil(share * len(best.steps))) - 1) // _BAR_HANDICAP
        return (
            max(best.losses[sooner:]) + 2 * best.noise_margin + _late_gain_allowance(curves, share)
        )

    def ceiling(self, curves: StudyCurves, step: float) -> float:
        """A trial that trails far more than any complete one did is like none of them."""
        assert curves.incumbent is not None
        best = curves.curve(curves.incumbent).best_at(step)
        losses = (curves.curve(trial).best_at(step) for trial in curves.complete)
        worst = max((loss for loss in losses if loss < curves.divergence), default=-math.inf)
        return best + _SAFETY_FACTOR * (worst - best) if math.isfinite(best) else -math.inf


def _is_judged(curves: StudyCurves, trial: Trial, n_steps: int) -> bool:
    assert curves.incumbent is not None
    length = len(curves.curve(curves.incumbent).steps)
    grace = max(_MIN_STEPS_IF_SHORT if length < _SHORT_RUN else _MIN_STEPS, _FIRST_SHARE * length)
    return curves.are_predictive and n_steps >= grace and (trial.number + 1) % _AUDIT_EVERY != 0


def _longest_horizon(curves: StudyCurves, trial: Trial) -> float:
    return curves.known_horizon(trial) or _UNKNOWN_LENGTH * curves.horizon


def _cannot_catch_up(
    curve: LossCurve, best: LossCurve, step: float, horizon: float, margin: float
) -> bool:
    """Whether the curve trails, is not gaining, and is levelling off above the end of `best`."""
    # An incumbent that overfitted is not held to its best report, which was not its result.
    lag = curve.best_at(step) - max(best.best_at(step), best.losses[-1])
    to_come = max(0.0, best.best_at(step) - best.losses[-1])
    is_trailing = min(lag, lag + curve.drift(best, step)) > best.noise_margin + margin * to_come
    return (
        is_trailing and curve.least_lag(best, step, horizon, best.noise_margin) > best.noise_margin
    )


def _late_gain_allowance(curves: StudyCurves, share: float) -> float:
    """What a trial may yet gain that its curve does not show, as a schedule's end brings."""
    return _SAFETY_FACTOR * curves.late_gain(share / _SAFETY_FACTOR)


def _are_options_tried(history: History, trial: Trial) -> bool:
    """Whether each of the trial's options, such as its kind of schedule, has run to an end."""
    if history.setup.space is None:
        return True
    space = history.setup.space
    points = history.points[:, ~space.is_ordered & (space.levels <= _MAX_OPTIONS)]
    own, finished = points[trial.number], points[~np.isnan(history.losses[:, 0])]
    return bool(((finished == own).any(axis=0) | np.isnan(own)).all())
