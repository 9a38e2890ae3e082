"""Events replayed into trials. All else that a study knows is derived from those."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from dialin.arrays import Bools, Floats
from dialin.core.derived import Derived, Distances, TrialArrays
from dialin.core.events import (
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
from dialin.core.goals import Goals, Limits, as_losses, excess
from dialin.core.source_digest import differ
from dialin.core.trial import SIGNS, Curve, State, Trial
from dialin.space.labels import Labels
from dialin.space.params import Params
from dialin.space.records import is_record_of, rebuild_space
from dialin.space.space import Space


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

    The attributes hold what the events say. The properties derive the rest, and what they keep for
    speed lives in one `Derived`, which is thrown away whenever an event changes the past.
    If the setup has no space, trials hold labels.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.n_events = 0
        self.goals: Goals = {}
        self.seed = 0
        self.scope: Scoped | None = None
        self.notes: dict[str, Any] = {}
        self.digest: str | None = None  # of today's objective
        self.trials: list[Trial] = []
        self.labels: list[Labels] = []
        self.ended: list[int] = []  # the trials that are not running, in the order they ended
        self.outside: set[int] = set()  # of today's space or constraint
        self.wanted_outside: set[int] = set()  # enqueued there on purpose
        self.queue: dict[int, Enqueued] = {}
        self.n_enqueued = 0
        self.owners: dict[int, str | None] = {}  # of the attempts under way
        self.released: set[int] = set()  # trials that wait to run again
        self.asked: set[int] = set()  # trials last handed out by `ask`, not run by a loop
        self.times_lost: Counter[int] = Counter()
        self.hints: dict[int, dict[str, Any]] = {}
        self.memory: dict[str, Any] = {}  # the latest of each hint
        self.gradients: dict[int, dict[str, float]] = {}  # of the value, not the loss
        self._digests: dict[int, str | None] = {}  # of the objective that ran each trial
        self._space = setup.space
        self._derived: Derived | None = None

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
        elif type(event) is Released:
            self._release(event)
        elif type(event) is Amended:
            self._amend(event)
        elif type(event) is Enqueued:
            self.queue[self.n_enqueued] = event
            self.n_enqueued += 1
        elif type(event) is Scoped:
            self.scope, self.outside = event, set(event.outside)
            self._space = self._derived = None
        elif type(event) is Noted:
            self._note(event)
        elif type(event) is Created:
            self.goals, self.seed, self._derived = event.goals, event.seed, None
        elif type(event) is Reseeded:
            self.seed = event.seed
        self.n_events += 1

    def _values(self, labels: Labels) -> Params:
        return self.setup.space.values(labels) if self.setup.space else labels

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
            self._restart(event)
        self.owners[number] = event.owner
        if event.owner:
            self.asked.discard(number)
            self._digests[number] = self.digest
        else:
            self.asked.add(number)
            self._digests.pop(number, None)
        if event.queued is not None:
            del self.queue[event.queued]
        if event.hints:
            self.hints[number] = event.hints
            self.memory.update(event.hints)

    def _restart(self, event: Started) -> None:
        """A further attempt replaces all that the one before it gave."""
        number, earlier = event.number, self.trials[event.number]
        self.trials[number] = Trial(
            number, earlier._params, started=event.time, attempt=event.attempt, added=earlier.added
        )
        self.released.discard(number)
        if earlier.state is not State.RUNNING:
            self.ended.remove(number)
            self.gradients.pop(number, None)
            self._derived = None

    def _report(self, event: Reported) -> None:
        trial = self.trials[event.number]
        if trial.state is State.RUNNING and trial.attempt == event.attempt:
            curve = trial._curve or Curve()
            event.add_to(curve)
            self.trials[event.number] = replace(trial, _curve=curve, n_reports=len(curve.steps))

    def _release(self, event: Released) -> None:
        if self.is_under_way(event.number, event.attempt):
            del self.owners[event.number]
            self.released.add(event.number)
            if event.lost:
                self.times_lost[event.number] += 1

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
            self.ended.append(number)
            if event.gradient is not None:
                self.gradients[number] = event.gradient

    def _amend(self, event: Amended) -> None:
        number, trial = event.number, self.trials[event.number]
        if event.params is not None:
            self.labels[number] = event.params
            trial = replace(trial, _params=self._values(event.params))
            if event.outside:
                self.outside.add(number)
            else:
                self.outside.discard(number)
        if event.values is not None:
            trial = replace(
                trial, state=State.COMPLETE, values=event.values, _metrics=event.metrics, error=None
            )
            self._digests.pop(number, None)
        self.trials[number] = trial
        self.gradients.pop(number, None)
        self._derived = None

    def _note(self, event: Noted) -> None:
        self.notes.update(event.notes)
        if event.objective:
            if self.digest is None:  # trials from before the first digest are taken to match it
                self._digests = dict.fromkeys(self._digests, event.objective)
            self.digest = event.objective

    @property
    def space(self) -> Space:
        """Today's space, which is the log's: the setup's own, unless another program changed it."""
        if self._space is None:
            assert self.scope is not None
            own, scope = self.setup.space, self.scope
            lacks_constraint = scope.constrained and own is not None and own.constraint is None
            if own is not None and not lacks_constraint and is_record_of(scope.space, own):
                self._space = own
            else:
                self._space = rebuild_space(scope.space)
        return self._space

    @property
    def limits(self) -> Limits:
        return (self.scope and self.scope.limits) or {}

    @property
    def allow_repeats(self) -> bool:
        return self.scope is not None and self.scope.allow_repeats

    @property
    def signs(self) -> list[int]:
        """What each value is multiplied by to make it a loss."""
        return [SIGNS[direction] for direction in self.goals.values()]

    @property
    def derived(self) -> Derived:
        if self._derived is None:
            self._derived = Derived(self.trials, self.labels, self.ended, self.signs, self.limits)
        return self._derived

    @property
    def cache(self) -> dict[str, Any]:
        """For models. Emptying it changes no answer."""
        return self.derived.cache

    @property
    def n_added(self) -> int:
        return self.derived.n_added()

    @property
    def n_failed(self) -> int:
        return self.derived.counts().states[State.FAILED]

    @property
    def n_pruned(self) -> int:
        return self.derived.counts().states[State.PRUNED]

    @property
    def n_counted(self) -> int:
        """The trials that count towards `n_trials`."""
        return len(self.trials) - self.n_added

    @property
    def n_running(self) -> int:
        return len(self.trials) - len(self.ended)

    @property
    def pending(self) -> list[int]:
        return sorted([*self.owners, *self.released])

    @property
    def has_reports(self) -> bool:
        return self.derived.counts().has_reports or any(
            self.trials[number].n_reports for number in self.pending
        )

    @property
    def has_results(self) -> bool:
        """Whether any trial is complete or pruned, which settles the study's goals."""
        return len(self.ended) > self.n_failed

    def is_under_way(self, number: int, attempt: int) -> bool:
        return number in self.owners and self.trials[number].attempt == attempt

    def predates_edit(self, number: int) -> bool:
        """Whether another version of the objective than today's ran this trial."""
        return differ(self._digests.get(number), self.digest)

    def is_eligible(self, trial: Trial) -> bool:
        """Whether it is complete, finite and within the limits, as a best trial must be."""
        return (
            trial.state is State.COMPLETE
            and all(map(math.isfinite, as_losses(trial.values, self.derived.signs)))
            and not (self.limits and excess(trial.metrics, self.limits))
        )

    def loss(self, trial: Trial) -> float:
        """The first value as a loss. A trial that is not eligible ranks worst."""
        return trial.values[0] * self.signs[0] if self.is_eligible(trial) else math.inf

    def _can_be_best(self, trial: Trial) -> bool:
        return trial.number not in self.outside and self.is_eligible(trial)

    @property
    def front(self) -> list[Trial]:
        """The Pareto front of the eligible trials in today's space, best first on the first goal.

        Of equals, only the one with the lowest number is kept.
        """
        return [self.trials[n] for _, n in self.derived.front(self._can_be_best).members]

    @property
    def best(self) -> Trial | None:
        """The one trial of the front. With several goals there is no such thing."""
        return next(iter(self.front), None) if len(self.goals) == 1 else None

    @property
    def ended_since_best(self) -> list[int]:
        """The trials that ended after the front last improved: all, if it is empty."""
        return self.ended[self.derived.front(self._can_be_best).improved_at + 1 :]

    @property
    def visits(self) -> Counter[str]:
        """How many trials each point has had, by `point_key`."""
        return self.derived.visits()

    @property
    def points(self) -> Floats:
        """(trials, columns), encoded in today's space."""
        return self.derived.points(self.space)

    @property
    def distances(self) -> Distances:
        return self.derived.distances

    @property
    def inside(self) -> Bools:
        inside = np.ones(len(self.trials), dtype=bool)
        inside[list(self.outside)] = False
        return inside

    @property
    def arrays(self) -> TrialArrays:
        return self.derived.arrays()

    @property
    def losses(self) -> Floats:
        """(trials, goals), all to be minimised: NaN unless complete, +inf if ranked worst."""
        return self.arrays.losses

    @property
    def excess(self) -> Floats:
        """How far each trial breaks the limits: 0 if it meets them, NaN unless complete."""
        return self.arrays.excess

    @property
    def failed(self) -> Bools:
        return self.arrays.failed

    def feasible_points(self) -> Floats:
        """Points known to meet the constraint: those tried and those enqueued."""
        queued = [entry.params for entry in self.queue.values()]
        waiting, _ = self.space.encode(list(filter(self.space.contains, queued)))
        return np.vstack([self.points[self.inside], waiting])
