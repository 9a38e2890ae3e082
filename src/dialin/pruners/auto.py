import math
from itertools import pairwise

from dialin.history import History
from dialin.models.curves import Curves
from dialin.models.lines import Line
from dialin.pruners.comparing import Comparing
from dialin.trial import Trial

_FIRST_SHARE, _LAST_SHARE = 0.075, 0.75  # of a run: outside them, no trial is stopped
_SIGMAS = 2.0  # of the noise in reports, which a trial must trail by
_DOUBT_FROM, _DOUBT_EACH, _MAX_DOUBT = 4, 0.08, 0.6  # shares of the leader's gains still to come
_AUDIT_EVERY = 16
_BLIND_HANDICAP = 4


class Auto(Comparing):
    """Stops a trial that trails the best one, is not catching up, and is levelling off above it.

    It waits for evidence that reports rank trials as their results do, and stops nothing in a study
    with several goals. Some trials get longer before they are judged. If one of those wins after
    looking hopeless, all get that long.
    """

    def check(self, history: History) -> None:
        """Any study will do: this is the default."""

    def is_behind(self, curves: Curves, trial: Trial, line: Line) -> bool:
        if not (curves.leader and curves.are_telling):
            return False
        step, horizon = line.steps[-1], curves.horizon_of(trial)
        done, whole = step - line.steps[0], horizon - line.steps[0]
        # While the lead stands, wins get narrow, and early steps do not show them.
        n_since = len(curves.history.trials) - 1 - curves.leader.number
        doubt = min(_MAX_DOUBT, _DOUBT_EACH * max(0, n_since - _DOUBT_FROM))
        return (
            len(line.steps) >= self._grace(curves, trial.number)
            and _FIRST_SHARE * whole - 1 <= done <= _LAST_SHARE * whole
            and _is_hopeless(line, curves.line(curves.leader), step, horizon, doubt)
        )

    def bar(self, curves: Curves, number: int, n: int, step: float) -> float:
        """A bar cannot see a trial's pace, so it asks only for what the best did far sooner."""
        if not (curves.leader and curves.are_telling):
            return math.inf
        lead = curves.line(curves.leader)
        if n < max(self._grace(curves, number), len(lead.steps) / _BLIND_HANDICAP):
            return math.inf
        return max(lead.losses[(n - 1) // _BLIND_HANDICAP :]) + 2 * _SIGMAS * lead.noise

    def _grace(self, curves: Curves, number: int) -> float:
        """How many steps the trial has before it is judged."""
        assert curves.leader is not None
        length = len(curves.line(curves.leader).steps)
        grace = max(3 if length < 12 else 4, _FIRST_SHARE * length)
        turn, factor = number + 1, _AUDIT_EVERY
        while turn % factor == 0:
            grace, turn, factor = 3 * grace, turn // factor, 3
        return max(grace, min(self._latest_misjudgement(curves) + 1, length / 2))

    def _latest_misjudgement(self, curves: Curves) -> int:
        """The most steps after which a trial that went on to take the lead had looked hopeless."""
        known: dict[tuple[int, int, bool], int] = curves.history.cache.setdefault("misjudged", {})
        latest = 0
        for old, new in pairwise(curves.leaders):
            key = old.number, new.number, curves.is_flipped
            if key not in known:
                known[key] = _last_hopeless(curves.line(new), curves.line(old))
            latest = max(latest, known[key])
        return latest


def _is_hopeless(line: Line, lead: Line, step: float, horizon: float, doubt: float = 0) -> bool:
    slack, goal = _SIGMAS * lead.noise, lead.losses[-1]
    # A leader that overfitted is not held to the best of its reports, which was not its result.
    lag = line.best_at(step) - max(lead.best_at(step), goal)
    to_come = max(0.0, lead.best_at(step) - goal)
    is_trailing = min(lag, lag + line.drift(lead, step)) > slack + doubt * to_come
    return is_trailing and line.least_lag(lead, step, horizon, slack) > slack


def _last_hopeless(line: Line, lead: Line) -> int:
    n = len(line.steps) // 2
    while n >= 3 and not _is_hopeless(line, lead, line.steps[n - 1], line.steps[-1]):
        n = int(0.9 * n)
    return n if n >= 3 else 0
