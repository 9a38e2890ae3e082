"""The default pruner. It trusts early reports only as far as complete trials bear them out."""

import math

import numpy as np

from dialin.core.curve_forecast import Line
from dialin.core.history import History
from dialin.core.learning_curves import Curves
from dialin.core.trial import Trial
from dialin.pruners.comparing import Comparing

_FIRST_SHARE, _LAST_SHARE = 0.075, 0.75  # of a run: outside them, no trial is stopped
_DOUBT_FROM, _DOUBT_EACH, _MAX_DOUBT = 4, 0.08, 0.6  # shares of the leader's gains still to come
# How far a trial may outdo the complete ones: it may trail twice as far and still be like them, and
# may gain twice as much as they did, twice as late. Less misses late winners; more saves less.
_BEYOND = 2
_UNKNOWN_LENGTH = 4  # times the longest run so far: what a trial of unknown length may have
_MAX_OPTIONS = 8  # a choice among more would cost too many whole runs to try each option
_AUDIT_EVERY = 16  # survivors alone would never show that stopping the others was a mistake
_BLIND_HANDICAP = 4  # a bar asks for what the best trial did this many times sooner


class Auto(Comparing):
    """Stops a trial that is levelling off above the best one, if trials like it stayed behind.

    It stops nothing in a study with several goals, or until reports rank trials as results do.
    """

    def check(self, history: History) -> None:
        """Any study will do: this is the default."""

    def is_behind(self, curves: Curves, trial: Trial, line: Line) -> bool:
        if not (curves.leader and _is_judged(curves, trial, len(line.steps))):
            return False
        lead, step = curves.line(curves.leader), line.steps[-1]
        done, whole = step - line.steps[0], curves.horizon_of(trial) - line.steps[0]
        if not (whole > 0 and _FIRST_SHARE * whole - 1 <= done <= _LAST_SHARE * whole):
            return False
        horizon = _hopeful_horizon(curves, trial)
        # While the lead stands, wins get narrow, and early steps do not show them.
        n_since = len(curves.history.trials) - 1 - curves.leader.number
        doubt = min(_MAX_DOUBT, _DOUBT_EACH * max(0, n_since - _DOUBT_FROM))
        if not _is_hopeless(line, lead, step, horizon, doubt):
            return False
        if line.best_at(step) >= curves.divergence:
            return True
        hope = line.reach(step, horizon, lead.slack) - _allowance(curves, done / whole)
        return (
            hope > lead.losses[-1]
            and line.best_at(step) <= self.ceiling(curves, step)
            and _are_options_tried(curves.history, trial)
        )

    def bar(self, curves: Curves, number: int, n: int, step: float) -> float:
        """A bar cannot see a trial's pace, so it asks only for what the best did far sooner."""
        trial = curves.history.trials[number]
        if not (curves.leader and _is_judged(curves, trial, n)):
            return math.inf
        lead, share = curves.line(curves.leader), n / _hopeful_horizon(curves, trial)
        if share < 1 / _BLIND_HANDICAP or not _are_options_tried(curves.history, trial):
            return math.inf
        sooner = (min(n, math.ceil(share * len(lead.steps))) - 1) // _BLIND_HANDICAP
        return max(lead.losses[sooner:]) + 2 * lead.slack + _allowance(curves, share)

    def ceiling(self, curves: Curves, step: float) -> float:
        """A trial that trails far more than any complete one did is like none of them."""
        assert curves.leader is not None
        lead = curves.line(curves.leader).best_at(step)
        losses = (curves.line(trial).best_at(step) for trial in curves.complete)
        worst = max((loss for loss in losses if loss < curves.divergence), default=-math.inf)
        return lead + _BEYOND * (worst - lead) if math.isfinite(lead) else -math.inf


def _is_judged(curves: Curves, trial: Trial, n_steps: int) -> bool:
    assert curves.leader is not None
    length = len(curves.line(curves.leader).steps)
    # Extrapolation needs two doublings of the steps, which a short run cannot quite spare.
    grace = max(3 if length < 12 else 4, _FIRST_SHARE * length)
    return curves.are_telling and n_steps >= grace and (trial.number + 1) % _AUDIT_EVERY != 0


def _hopeful_horizon(curves: Curves, trial: Trial) -> float:
    return curves.known_horizon(trial) or _UNKNOWN_LENGTH * curves.horizon


def _is_hopeless(line: Line, lead: Line, step: float, horizon: float, doubt: float) -> bool:
    """Whether the line trails, is not catching up, and is levelling off above the leader's end."""
    # A leader that overfitted is not held to the best of its reports, which was not its result.
    lag = line.best_at(step) - max(lead.best_at(step), lead.losses[-1])
    to_come = max(0.0, lead.best_at(step) - lead.losses[-1])
    is_trailing = min(lag, lag + line.drift(lead, step)) > lead.slack + doubt * to_come
    return is_trailing and line.least_lag(lead, step, horizon, lead.slack) > lead.slack


def _allowance(curves: Curves, share: float) -> float:
    """What a trial may yet gain that its curve does not show, as a schedule's end brings."""
    return _BEYOND * curves.late_gain(share / _BEYOND)


def _are_options_tried(history: History, trial: Trial) -> bool:
    """Whether each of the trial's options, such as its kind of schedule, has run to an end."""
    if history.setup.space is None:
        return True
    space = history.setup.space
    points = history.points[:, ~space.is_ordered & (space.levels <= _MAX_OPTIONS)]
    own, finished = points[trial.number], points[~np.isnan(history.losses[:, 0])]
    return bool(((finished == own).any(axis=0) | np.isnan(own)).all())
