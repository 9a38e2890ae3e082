"""Trials that the user runs: handing them out, queueing points, and answering their reports."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from dialin.analysis.recommendation import most_promising
from dialin.core.events import Enqueued, Reported, Started
from dialin.core.history import History
from dialin.core.reports import is_asked, read_report
from dialin.core.trial import Curve, State, Trial
from dialin.engine import telling
from dialin.engine.declaration import searchable_space
from dialin.engine.dispatch import next_starts, random_stream, recoveries
from dialin.errors import SpaceError, SpaceExhaustedError, worded
from dialin.executors.reporter import PruningPolicy
from dialin.pruners.base import Pruner
from dialin.samplers.base import Sampler
from dialin.space.labels import Labels, point_key
from dialin.space.validation import completions
from dialin.storage.journal import Journal

_COMPLETIONS_TRIED = 1024  # of a partial point, in search of one that meets the constraint
_ENQUEUE_STREAM = 1  # keeps these random numbers apart from the samplers'


def ask(journal: Journal, sampler: Sampler, n: int) -> list[Trial]:
    """Start `n` trials that no process owns, or as many as the space has left."""
    journal.write(recoveries)
    numbers: list[int] = []

    def decide(history: History) -> list[Started]:
        searchable_space(history)
        return next_starts(history, sampler, n - len(numbers), owner=None)

    while len(numbers) < n and (starts := journal.write(decide)):
        numbers += [start.number for start in starts]
    if not numbers:
        way_on = worded(
            "Widen it, enqueue a point, or set allow_repeats=True.",
            "Widen it, or use --allow-repeats.",
        )
        raise SpaceExhaustedError(f"The space is exhausted: no untried point is left. {way_on}")
    trials = journal.history.trials
    return [trials[number] for number in numbers]


def enqueue(journal: Journal, params: Mapping[str, Any], once: bool, outside: bool) -> None:
    def decide(history: History) -> list[Enqueued]:
        labels = _completed(history, params, outside)
        earlier = chain(history.labels, (entry.params for entry in history.queue.values()))
        given = {name: labels[name] for name in params if name in labels}
        if once and _any_has(earlier, given):
            return []
        return [Enqueued(labels, outside and not history.space.contains(labels))]

    journal.write(decide)


def _completed(history: History, params: Mapping[str, Any], outside: bool) -> Labels:
    """A feasible point with these params. The rest come from the best trial, or else at random."""
    space = searchable_space(history)
    rng = random_stream(history.seed, history.n_enqueued, _ENQUEUE_STREAM)
    starts = space.from_uniform(rng.random((_COMPLETIONS_TRIED, space.n_columns)))
    if best := history.best:
        point = history.points[best.number]
        starts[0] = np.where(np.isnan(point), starts[0], point)
    for labels in completions(space, params, starts, outside):
        return labels
    raise SpaceError(f"The point {dict(params)} does not meet the constraint.")


def _any_has(points: Iterable[Labels], part: Labels) -> bool:
    key = point_key(part)
    return any(point_key({n: v for n, v in p.items() if n in part}) == key for p in points)


def enqueue_leaders(journal: Journal, n: int, repeats: int) -> int:
    def decide(history: History) -> list[Enqueued]:
        return [Enqueued(history.labels[number]) for number in most_promising(history, n)] * repeats

    return len(journal.write(decide))


def report(
    journal: Journal,
    pruner: Pruner | None,
    trial: Trial | int,
    value: Any,
    step: float | None,
    direction: str | None,
) -> bool:
    """Record an open trial's report, and say whether the pruner has closed the trial."""

    def decide(history: History) -> list[Reported]:
        known = telling.find_trial(history, trial)
        if known.state is not State.RUNNING:
            raise ValueError(f"Trial {known.number} is already {known.state}.")
        if pruner:
            pruner.check(history)
        goal, curve = next(iter(history.goals)), known._curve or Curve()
        read_step, number, metrics = read_report(value, step, direction, goal, curve)
        place = known.number, known.attempt, known.n_reports
        return [
            Reported(*place, (read_step,), (number,), [metrics] if metrics else None, direction)
        ]

    with journal.lock:
        (event,) = journal.write(decide)
        if pruner is None or not _should_stop(pruner, journal.history, event.number):
            return False
        telling.tell(journal, trial, telling.Told(is_pruned=True), params=None, timed=True)
        return True


def _should_stop(pruner: Pruner, history: History, number: int) -> bool:
    trial = history.trials[number]
    assert trial._curve is not None
    if (bars := pruner.bars(history)) is not None:
        return PruningPolicy(history.signs[0], bars).is_missed_by(trial._curve)
    return is_asked(trial.n_reports, pruner.spacing) and pruner.should_stop(trial, history)
