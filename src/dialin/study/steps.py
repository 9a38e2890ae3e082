"""The part of a study that is driven step by step: asking, telling and correcting."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from dialin.analysis.recommendation import leaders
from dialin.core.events import (
    Added,
    Amended,
    Enqueued,
    Event,
    Finished,
    Noted,
    Started,
    ending,
    now,
)
from dialin.core.history import History
from dialin.core.json_values import as_json, printable
from dialin.core.redaction import redact_notes
from dialin.core.results import Result, read_result
from dialin.core.trial import State, Trial
from dialin.engine.by_hand import prune_by_hand, report_by_hand
from dialin.engine.dispatch import next_starts, random_stream, recoveries
from dialin.errors import SpaceError, SpaceExhaustedError, check_count
from dialin.executors.job import describe_error
from dialin.pruners import Pruner, get_pruner
from dialin.samplers import Sampler
from dialin.space.labels import Labels, point_key
from dialin.space.records import is_exact
from dialin.space.space import Space
from dialin.space.validation import completions, read_point
from dialin.study.findings import Findings


class Steps(Findings):
    sampler: Sampler

    def ask(self) -> Trial:
        """The next trial to run. It stays open until `tell` or `fail`."""
        return self.ask_batch(1)[0]

    def ask_batch(self, n: int) -> list[Trial]:
        """`n` trials to run side by side, or as many as the space has left."""
        self._required_space()
        check_count("n", n, required=True)
        self._journal.write(recoveries)
        numbers: list[int] = []

        def decide(history: History) -> list[Started]:
            self._space_of(history)
            return next_starts(history, self.sampler, n - len(numbers), owner=None)

        while len(numbers) < n and (starts := self._journal.write(decide)):
            numbers += [start.number for start in starts]
        if not numbers:
            raise SpaceExhaustedError(
                "The space is exhausted: no untried point is left."
                " Widen it, enqueue a point, or set allow_repeats=True."
            )
        trials = self._history.trials
        return [trials[number] for number in numbers]

    def tell(self, trial: Trial | int, value: Any) -> Trial:
        """Record the result of an open trial: a number or a dict of metrics. NaN fails it."""
        return self._close(trial, self._result(value, "tell"), None)

    def fail(self, trial: Trial | int, error: str | BaseException = "No cause was given") -> Trial:
        """Record that an open trial gave no result, and why."""
        text = describe_error(error) if isinstance(error, BaseException) else printable(str(error))
        return self._close(trial, None, text)

    def report(
        self,
        trial: Trial | int,
        value: Any,
        step: float | None = None,
        *,
        pruner: str | Pruner | None = "auto",
        direction: str | None = None,
    ) -> bool:
        """Record an open trial's progress. True if it has been closed as pruned."""
        find = partial(_find, trial=trial)
        return report_by_hand(self._journal, get_pruner(pruner), find, value, step, direction)

    def prune(self, trial: Trial | int) -> Trial:
        """Close an open trial with no result and no failure."""
        return prune_by_hand(self._journal, partial(_find, trial=trial))

    def _close(self, trial: Trial | int, result: Result | None, error: str | None) -> Trial:
        def decide(history: History) -> list[Finished]:
            known = _find(history, trial)
            if known.state is not State.RUNNING:
                raise ValueError(
                    f"Trial {known.number} is already {known.state}."
                    f" To correct it, use study.amend({known.number}, value=...)."
                )
            duration = max(0.0, now() - (known.started or 0))
            return [ending(known.number, known.attempt, result, error, duration, _notes(result))]

        (event,) = self._journal.write(decide)
        return self._history.trials[event.number]

    def enqueue(
        self, params: Mapping[str, Any], *, once: bool = False, outside: bool = False
    ) -> None:
        """Try this point next. Params left out come from the best trial, or else at random.

        With `once`, do nothing if such a point was tried or enqueued before. With `outside`,
        its numbers may lie beyond the bounds: it then runs, but is never named best.
        """

        def decide(history: History) -> list[Enqueued]:
            labels = self._completed(history, params, outside)
            earlier = chain(history.labels, (entry.params for entry in history.queue.values()))
            given = {name: labels[name] for name in params if name in labels}
            is_outside = outside and not self._space_of(history).contains(labels)
            return [] if once and _any_has(earlier, given) else [Enqueued(labels, is_outside)]

        self._journal.write(decide)

    def _completed(self, history: History, params: Mapping[str, Any], outside: bool) -> Labels:
        rng = random_stream(history.seed, history.n_enqueued, 1)
        starts = rng.random((1024, self._space_of(history).n_columns))
        if best := history.best:
            point = history.points[best.number]
            starts[0] = np.where(np.isnan(point), starts[0], point)
        for labels in completions(self._space_of(history), params, starts, outside):
            return labels
        raise SpaceError(f"The point {dict(params)} does not meet the constraint.")

    def enqueue_leaders(self, n: int = 3, repeats: int = 3) -> int:
        """Queue `repeats` more runs of the `n` points believed best. Returns how many that is."""
        check_count("n", n, required=True)
        check_count("repeats", repeats, required=True)
        self._required_space()
        self._required_best()

        def decide(history: History) -> list[Enqueued]:
            return [Enqueued(history.labels[number]) for number in leaders(history, n)] * repeats

        return len(self._journal.write(decide))

    def add(self, params: Mapping[str, Any], value: Any, *, once: bool = False) -> Trial:
        """Record a result from elsewhere. It guides the search but does not count as a trial run.

        A point outside the space or the constraint is never named best. With `once`, a point that
        already has a trial is not added again, and that trial is returned.
        """
        labels, result = read_point(self._required_space(), params), self._result(value, "add")
        key = point_key(labels)

        def decide(history: History) -> list[Event]:
            if once and history.visits[key]:
                return []
            number, outside = len(history.trials), not self._space_of(history).contains(labels)
            end = ending(number, 0, result, notes=_notes(result))
            return [Added(number, labels, now(), outside), end]

        with self._journal.lock:
            self._journal.write(decide)
            history = self._history
            numbers = reversed(range(len(history.trials)))
            return history.trials[next(n for n in numbers if point_key(history.labels[n]) == key)]

    def amend(
        self, trial: Trial | int, *, value: Any = None, params: Mapping[str, Any] | None = None
    ) -> Trial:
        """Correct a trial's result, some of its params, or both. The log keeps what it said."""
        if value is None and params is None:
            raise TypeError("amend needs a value, params or both.")
        result = None if value is None else self._result(value, "amend")
        if result and result.is_nan:
            raise ValueError("A result cannot be corrected to NaN. Use inf to rank it worst.")

        def decide(history: History) -> list[Amended]:
            known = _find(history, trial)
            if result and known.state is State.RUNNING:
                raise ValueError(f"Trial {known.number} has no result yet. Use study.tell.")
            labels = None
            if params is not None:
                labels = read_point(self._space_of(history), params, history.labels[known.number])
            outside = labels is not None and not self._space_of(history).contains(labels)
            values, metrics = result[:2] if result else (None, None)
            return [Amended(known.number, now(), labels, outside, values, metrics)]

        (event,) = self._journal.write(decide)
        return self._history.trials[event.number]

    def annotate(self, **notes: Any) -> None:
        """Save JSON notes on the whole study, such as the version of its data."""
        new = redact_notes(as_json(notes))
        self._journal.write(lambda history: [Noted(new)] * (history.notes | new != history.notes))

    def _result(self, value: Any, method: str) -> Result:
        history, source = self._history, f"study.{method} was given"
        return read_result(value, list(history.goals), source, list(history.limits))

    def _required_space(self) -> Space:
        return self._space_of(self._history)

    def _space_of(self, history: History) -> Space:
        """Today's space, if this study knows enough of it to place a point in it."""
        own, scope = history.setup.space, history.scope
        if history.space is own:
            return history.space
        is_stored_whole = scope is not None and not scope.constrained and is_exact(scope.space)
        if own and (own.constraint or history.setup.related or not is_stored_whole):
            raise ValueError(
                "Another program has changed this study's space. To search on, open the study"
                " again with the space that you want."
            )
        if not is_stored_whole:
            raise ValueError(
                "This study's space has a constraint, objects or distributions, which a file cannot"
                " hold. To search on, use dialin.load(path, space=...)."
            )
        return history.space


def _find(history: History, trial: Trial | int) -> Trial:
    number = trial.number if isinstance(trial, Trial) else trial
    if not isinstance(number, Integral) or isinstance(number, bool):
        raise TypeError(f"A Trial or its number is wanted, not {trial!r}.")
    if not 0 <= number < len(history.trials):
        raise ValueError(
            f"There is no trial {number}: the study has {len(history.trials)}, from 0."
        )
    known = history.trials[number]
    if (
        isinstance(trial, Trial)
        and trial.attempt == known.attempt
        and trial.started != known.started
    ):
        raise ValueError(f"{trial!r} is from another study. Use study.add to bring in its result.")
    return known


def _notes(result: Result | None) -> dict[str, Any] | None:
    return as_json(result.extras) if result and result.extras else None


def _any_has(points: Iterable[Labels], part: Labels) -> bool:
    key = point_key(part)
    return any(point_key({n: v for n, v in p.items() if n in part}) == key for p in points)
