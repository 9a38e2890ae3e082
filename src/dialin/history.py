"""Events folded into trials, and into the arrays that samplers read."""

import math
from collections import Counter
from dataclasses import dataclass
from operator import mul
from typing import Any

import numpy as np
from msgspec.structs import replace

from dialin.arrays import Bools, Floats
from dialin.events import (
    Added,
    Amended,
    Created,
    Enqueued,
    Event,
    Finished,
    Noted,
    Released,
    Reported,
    Reseeded,
    Scoped,
    Started,
)
from dialin.fingerprint import differ
from dialin.goals import Goals, Limits, excess
from dialin.space.labels import Labels, point_key
from dialin.space.records import rebuild_space
from dialin.space.space import Space
from dialin.standings import Distances, Front, Table, with_room
from dialin.trial import SIGNS, Curve, Params, State, Trial


@dataclass
class Setup:
    """What the program at hand brings to a study, and its log does not hold.

    `related` has the points, encoded in today's space, and the losses of each earlier study to
    start from. `weighs_time` says that the budget is in seconds, so durations may steer.
    """

    space: Space | None
    related: tuple[tuple[Floats, Floats], ...] = ()
    weighs_time: bool = False


class History:
    """A study as its log describes it. Lists and arrays are indexed by trial number.

    If the setup has no space, trials hold labels, and `space` is rebuilt from the log.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup, self._space = setup, setup.space
        self.n_events = 0
        self.goals: Goals = {}
        self.limits: Limits = {}
        self.allow_repeats = False
        self.notes: dict[str, Any] = {}
        self.seed = 0
        self.scope: Scoped | None = None
        self.trials: list[Trial] = []
        self.labels: list[Labels] = []
        self.outside: set[int] = set()  # of today's space or constraint
        self.wanted_outside: set[int] = set()  # enqueued there on purpose
        self.queue: dict[int, Enqueued] = {}
        self.owners: dict[int, str | None] = {}  # of the attempts under way
        self.released: set[int] = set()  # trials that wait to run again
        self.asked: set[int] = set()  # trials last handed out by `ask`, not run by a loop
        self.times_lost: Counter[int] = Counter()
        self.hints: dict[int, dict[str, Any]] = {}
        self.gradients: dict[int, dict[str, float]] = {}  # of the value, not the loss
        self.memory: dict[str, Any] = {}  # the latest of each hint
        self.digest: str | None = None  # of today's objective
        self._digests: dict[int, str | None] = {}  # of the objective that ran each trial
        self.n_added = self.n_failed = self.n_enqueued = 0
        self.n_pruned = 0
        self.has_reports = False
        self.cache: dict[str, Any] = {}  # for models; emptying it changes no answer
        self.ended: list[int] = []  # trial numbers, in the order their results came
        self._front = Front()
        self._table = Table()
        self._forget_points()

    @property
    def space(self) -> Space:
        if self._space is None:
            assert self.scope is not None
            self._space = rebuild_space(self.scope.space)
        return self._space

    def _forget_points(self) -> None:
        self._visits: Counter[str] = Counter()
        self._points = np.empty((0, 0))
        self.distances = Distances()
        self._n_visits = self._n_points = 0

    def apply(self, event: Event) -> None:
        # Most common first: this runs for every event whenever a file is opened.
        if type(event) is Started:
            self._start(event)
        elif type(event) is Finished:
            self._finish(event)
        elif type(event) is Reported:
            self._report(event)
        elif type(event) is Added:
            self._append(event, added=True)
            self.owners[event.number] = None
            self.n_added += 1
        elif type(event) is Released:
            if self.is_under_way(event.number, event.attempt):
                del self.owners[event.number]
                self.released.add(event.number)
                self.times_lost[event.number] += event.lost
        elif type(event) is Amended:
            self._amend(event)
        elif type(event) is Enqueued:
            self.queue[self.n_enqueued] = event
            self.n_enqueued += 1
        elif type(event) is Scoped:
            self._rescope(event)
        elif type(event) is Noted:
            self.notes.update(event.notes)
            if event.objective and not self.digest:  # earlier trials are taken to be the same's
                self._digests = dict.fromkeys(self._digests, event.objective)
            self.digest = event.objective or self.digest
        elif type(event) is Created:
            self.goals, self.seed, self._table = event.goals, event.seed, Table()
        elif type(event) is Reseeded:
            self.seed = event.seed
        self.n_events += 1

    def _rescope(self, event: Scoped) -> None:
        self.scope, self.outside, self._space = event, set(event.outside), self.setup.space
        self.limits, self.allow_repeats = event.limits or {}, event.allow_repeats
        self._front, self._table = Front(), Table()
        self._forget_points()

    def _values(self, labels: Labels) -> Params:
        return self.setup.space.values(labels) if self.setup.space else labels

    def is_under_way(self, number: int, attempt: int) -> bool:
        return number in self.owners and self.trials[number].attempt == attempt

    def _append(self, event: Started | Added, added: bool) -> None:
        params = self._values(event.params)
        self.trials.append(Trial(event.number, params, started=event.time, added=added))
        self.labels.append(event.params)
        if event.outside:
            self.outside.add(event.number)

    def _start(self, event: Started) -> None:
        number = event.number
        if number == len(self.trials):
            self._append(event, added=False)
            if event.outside:
                self.wanted_outside.add(number)
        else:
            earlier = self.trials[number]
            self.n_failed -= earlier.state is State.FAILED
            self.trials[number] = Trial(
                number, earlier._params, started=event.time, attempt=event.attempt
            )
            self.released.discard(number)
            self._table.stale.append(number)
        self.owners[number] = event.owner
        if event.owner:
            self._digests[number] = self.digest
        (self.asked.discard if event.owner else self.asked.add)(number)
        if event.queued is not None:
            del self.queue[event.queued]
        if event.hints:
            self.hints[number] = event.hints
            self.memory.update(event.hints)

    def _report(self, event: Reported) -> None:
        trial = self.trials[event.number]
        if trial.state is State.RUNNING and trial.attempt == event.attempt:
            curve = trial._curve or Curve()
            event.add_to(curve)
            self.trials[event.number] = replace(trial, _curve=curve, n_reports=len(curve.steps))
            self.has_reports = True

    def _finish(self, event: Finished) -> None:
        number = event.number
        trial = self.trials[number]
        # The first final event of an attempt wins.
        if trial.state is State.RUNNING and trial.attempt == event.attempt:
            self.trials[number] = replace(
                trial,
                state=event.state,
                values=event.values,
                _metrics=event.metrics,
                error=event.error,
                duration=event.duration,
                _notes=event.notes,
            )
            self.owners.pop(number, None)
            self.released.discard(number)
            self.times_lost.pop(number, None)
            self.n_failed += event.state is State.FAILED
            self.n_pruned += event.state is State.PRUNED
            self.ended.append(number)
            if event.gradient is not None:
                self.gradients[number] = event.gradient

    def _amend(self, event: Amended) -> None:
        number, trial = event.number, self.trials[event.number]
        if event.params is not None:
            self.labels[number] = event.params
            trial = replace(trial, _params=self._values(event.params))
            (self.outside.add if event.outside else self.outside.discard)(number)
            self._forget_points()
        if event.values is not None:
            self.n_failed -= trial.state is State.FAILED
            trial = replace(
                trial, state=State.COMPLETE, values=event.values, _metrics=event.metrics, error=None
            )
        self.trials[number] = trial
        self.gradients.pop(number, None)
        self._table.stale.append(number)
        self._front = Front()

    @property
    def n_counted(self) -> int:
        """The trials that count towards `n_trials`."""
        return len(self.trials) - self.n_added

    @property
    def n_running(self) -> int:
        return len(self.owners) + len(self.released)

    @property
    def has_results(self) -> bool:
        """Whether any trial is complete or pruned, which settles the study's goals."""
        return any(trial.state in (State.COMPLETE, State.PRUNED) for trial in self.trials)

    @property
    def signs(self) -> list[int]:
        """What each value is multiplied by to make it a loss."""
        return [SIGNS[direction] for direction in self.goals.values()]

    def is_eligible(self, trial: Trial) -> bool:
        """Whether it is complete, finite and within the limits, as a best trial must be."""
        return (
            trial.state is State.COMPLETE
            and all(map(math.isfinite, trial.values))
            and not (self.limits and excess(trial.metrics, self.limits))
        )

    def predates_edit(self, number: int) -> bool:
        """Whether another version of the objective than today's ran this trial."""
        return differ(self._digests.get(number), self.digest)

    def loss(self, trial: Trial) -> float:
        """The first value as a loss. A trial that is not eligible ranks worst."""
        return trial.values[0] * self.signs[0] if self.is_eligible(trial) else math.inf

    @property
    def front(self) -> list[Trial]:
        """The eligible trials in today's space that no other beats, best first on the first goal.

        Of equals, only the one with the lowest number is kept.
        """
        front, signs = self._front, self.signs
        for position in range(front.n_seen, len(self.ended)):
            trial = self.trials[self.ended[position]]
            if trial.number not in self.outside and self.is_eligible(trial):
                front.offer(tuple(map(mul, trial.values, signs)), trial.number, position)
        front.n_seen = len(self.ended)
        return [self.trials[number] for _, number in front.members]

    @property
    def best(self) -> Trial | None:
        """The one trial of the front. With several goals there is no such thing."""
        return next(iter(self.front), None) if len(self.goals) == 1 else None

    @property
    def ended_since_best(self) -> list[int]:
        """The trials that ended after the front last improved: all, if it is empty."""
        return self.ended[self._front.improved_at + 1 if self.front else 0 :]

    @property
    def visits(self) -> Counter[str]:
        """How many trials each point has had, by `point_key`."""
        self._visits.update(map(point_key, self.labels[self._n_visits :]))
        self._n_visits = len(self.labels)
        return self._visits

    @property
    def points(self) -> Floats:
        """(trials, columns), encoded in today's space."""
        n = len(self.trials)
        if not self._n_points:
            self._points = np.empty((0, self.space.n_columns))
        if self._n_points < n:
            self._points = with_room(self._points, n)
            self._points[self._n_points : n] = self.space.place(self.labels[self._n_points :])
            self._n_points = n
        return self._points[:n]

    @property
    def inside(self) -> Bools:
        inside = np.ones(len(self.trials), dtype=bool)
        inside[list(self.outside)] = False
        return inside

    @property
    def table(self) -> Table:
        self._table.update(self.trials, self.ended, self.signs, self.limits)
        return self._table

    @property
    def losses(self) -> Floats:
        """(trials, goals), all to be minimised: NaN unless complete, +inf for either infinity."""
        return self.table.losses

    @property
    def excess(self) -> Floats:
        """How far each trial breaks the limits: 0 if it meets them, NaN unless complete."""
        return self.table.excess

    @property
    def failed(self) -> Bools:
        return self.table.failed

    @property
    def pending(self) -> list[int]:
        return sorted([*self.owners, *self.released])

    def feasible_points(self) -> Floats:
        """Points known to meet the constraint: those tried and those enqueued."""
        queued = [entry.params for entry in self.queue.values()]
        waiting, _ = self.space.encode(list(filter(self.space.contains, queued)))
        return np.vstack([self.points[self.inside], waiting])
