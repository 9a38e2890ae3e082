"""A search and its results."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self, Union

import numpy as np

from dialin.analysis.frame import to_frame
from dialin.analysis.recommendation import Recommendation, leaders, recommend
from dialin.analysis.summary import summarise
from dialin.dispatch import next_starts, random_stream, recoveries, runnable_queue
from dialin.errors import (
    SpaceError,
    SpaceExhaustedError,
    check_count,
    check_keywords,
    suggests_keywords,
)
from dialin.events import Added, Amended, Enqueued, Event, Finished, Noted, Started
from dialin.executors import choose_executor
from dialin.executors.job import Objective, describe_error
from dialin.goals import Goals, Limits, direction_of, read_goals, read_limits, shown_limits
from dialin.history import History, Setup
from dialin.journal import Journal, ending, now
from dialin.loop import Loop
from dialin.monitor import prune_by_hand, report_by_hand
from dialin.progress import Progress
from dialin.pruners import Pruner, get_pruner
from dialin.results import Result, as_json, printable, read_result
from dialin.samplers import Sampler, get_sampler
from dialin.space.given import completions, read_point
from dialin.space.labels import Labels, point_key
from dialin.space.records import is_exact
from dialin.space.space import Constraint, Space, SpaceSpec
from dialin.stopping import StopRules
from dialin.storage.memory import MemoryStorage
from dialin.storage.sqlite import SqliteStorage
from dialin.trial import Params, State, Trial, detached
from dialin.warm_start import MAX_STUDIES, related_results

if TYPE_CHECKING:
    import pandas as pd

    from dialin.analysis.importance import Importance

DEFAULT_TRIALS = 100
Callback = Callable[["Study", Trial], Any]
Earlier = Union["Study", str, os.PathLike[str]]


class Study:
    """A search over `space`. Run it with `optimize`, or step by step with `ask` and `tell`.

    `direction` is "minimize" or "maximize", or `{metric: direction}` for an objective that returns
    named metrics, of which up to four can be optimised at once. `limits` bounds others, as in
    `{"memory": (None, 500)}`. `sampler` is a name or an object from `dialin.samplers`. Only points
    for which `constraint(params)` is true are tried, each once unless `allow_repeats` is set.

    `storage` is the path of a file that keeps the study, and resumes it if it is there already.
    `name` tells the studies in one file apart. `warm_start` lists earlier studies of related tasks,
    or their paths. They guide the search for as long as their advice holds.
    """

    stop_reason: str | None = None  # why the last `optimize` ended, unless it used up its trials

    @suggests_keywords
    def __init__(
        self,
        space: SpaceSpec,
        direction: str | Mapping[str, str] = "minimize",
        *,
        sampler: str | Sampler = "auto",
        seed: int | None = None,
        storage: str | os.PathLike[str] | None = None,
        name: str | None = None,
        constraint: Constraint | None = None,
        limits: Mapping[str, tuple[float | None, float | None]] | None = None,
        allow_repeats: bool = False,
        warm_start: Earlier | Iterable[Earlier] = (),
    ) -> None:
        check_count("seed", seed, least=0)
        goals, bounds = read_goals(direction), read_limits(limits)
        parsed = Space(space, constraint)
        self.sampler = _checked_sampler(sampler, parsed, goals)
        if storage is not None:
            parsed.check_storable()
        related = related_results(_histories(warm_start, self.sampler), parsed, goals)
        log = MemoryStorage() if storage is None else SqliteStorage(storage, name, create=True)
        self._journal = Journal(log, Setup(parsed, related))
        self._journal.declare(
            goals, None if seed is None else int(seed), bounds, bool(allow_repeats)
        )
        self._is_resumed = self._history.n_counted > 0

    @classmethod
    def _without_space(cls, storage: SqliteStorage, sampler: str | Sampler | None = None) -> Self:
        study = cls.__new__(cls)
        study._journal = Journal(storage, Setup(None))
        history = study._history
        study._is_resumed = history.n_counted > 0
        study.sampler = (
            get_sampler("auto")
            if sampler is None
            else _checked_sampler(sampler, history.space, history.goals)
        )
        return study

    @suggests_keywords
    def optimize(
        self,
        objective: Objective,
        n_trials: int | None = None,
        *,
        more_trials: int | None = None,
        timeout: float | None = None,
        target: float | None = None,
        patience: int | None = None,
        min_gain: float | None = None,
        callbacks: Iterable[Callback] = (),
        retry_failed: bool | None = None,
        n_jobs: int | None = None,
        executor: object = None,
        devices: Sequence[int | str] | None = None,
        batch_size: int | None = None,
        trial_timeout: float | None = None,
        pruner: str | Pruner | None = "auto",
        progress: bool = True,
    ) -> Self:
        """Run `objective(params)` until a stop rule holds.

        `n_trials` is the study's total; `more_trials` adds to what is there. `timeout` is the
        seconds after which no trial starts, `target` a value that is good enough, and `patience`
        the trials to go on for without a new best. With none of them, the total is 100, or the
        whole grid. `min_gain` stops sooner once the model expects to gain less than that in all.
        Each `callback(study, trial)` sees every trial end; a true result stops.
        `retry_failed` runs failed trials again; by default, only if none has succeeded.

        `n_jobs` trials run at once, in worker processes (-1: one per core) or on `executor`, each
        with one of `devices` visible. A free worker gets a new point at once, unless `batch_size`
        asks for whole batches in turn. A trial is killed after `trial_timeout` seconds.

        `pruner` stops hopeless trials of an objective that calls `dialin.report`, unless `None`.
        """
        self._required_space()
        _check_objective(objective)
        check_count("batch_size", batch_size)
        callbacks = [callbacks] if callable(callbacks) else list(callbacks or ())
        if not all(map(callable, callbacks)):
            raise TypeError(f"callbacks must be functions of (study, trial), not {callbacks!r}.")
        check_count("more_trials", more_trials, least=0)
        if more_trials is not None:
            if n_trials is not None:
                raise ValueError("Give n_trials (the study's total) or more_trials, not both.")
            n_trials = self._history.n_counted + more_trials
        rules = StopRules(n_trials, timeout, target, patience, min_gain)
        rules.check(self._history)
        if rules.is_endless and not (self.sampler.is_finite and not self._history.allow_repeats):
            rules = replace(rules, n_trials=DEFAULT_TRIALS)
        loop = Loop(
            self._journal,
            self.sampler,
            choose_executor(executor, n_jobs, devices, trial_timeout),
            rules,
            Progress(rules, progress, self._is_resumed),
            [partial(callback, self) for callback in callbacks],
            batch_size,
            trial_timeout,
            retry_failed,
            get_pruner(pruner),
        )
        self._is_resumed = False
        self._history.setup.weighs_time = timeout is not None
        try:
            loop.run(objective)
        except BaseException as error:
            # `minimize` returns nothing when it raises, and the results so far must not be lost.
            error.study = self  # type: ignore[attr-defined]
            raise
        finally:
            self.stop_reason = loop.stop_reason
            self._journal.history.setup.weighs_time = False
        return self

    def ask(self) -> Trial:
        """The next trial to run. It stays open until `tell` or `fail`."""
        return self.ask_batch(1)[0]

    def ask_batch(self, n: int) -> list[Trial]:
        """`n` trials to run side by side, or as many as the space has left."""
        self._required_space()
        check_count("n", n or 0)
        self._journal.write(recoveries)
        numbers: list[int] = []

        def decide(history: History) -> list[Started]:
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
            is_outside = outside and not self._required_space().contains(labels)
            return [] if once and _any_has(earlier, given) else [Enqueued(labels, is_outside)]

        self._journal.write(decide)

    def _completed(self, history: History, params: Mapping[str, Any], outside: bool) -> Labels:
        rng = random_stream(history.seed, history.n_enqueued, 1)
        starts = rng.random((1024, self._required_space().n_columns))
        if best := history.best:
            point = history.points[best.number]
            starts[0] = np.where(np.isnan(point), starts[0], point)
        for labels in completions(self._required_space(), params, starts, outside):
            return labels
        raise SpaceError(f"The point {dict(params)} does not meet the constraint.")

    def add(self, params: Mapping[str, Any], value: Any, *, once: bool = False) -> Trial:
        """Record a result from elsewhere. It guides the search but does not count as a trial run.

        A point outside the space or the constraint is never named best. With `once`, a point that
        already has a trial is not added again, and that trial is returned.
        """
        labels, result = read_point(self._required_space(), params), self._result(value, "add")
        key, outside = point_key(labels), not self._required_space().contains(labels)

        def decide(history: History) -> list[Event]:
            if once and history.visits[key]:
                return []
            number = len(history.trials)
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
                labels = read_point(self._required_space(), params, history.labels[known.number])
            outside = labels is not None and not self._required_space().contains(labels)
            values, metrics = result[:2] if result else (None, None)
            return [Amended(known.number, now(), labels, outside, values, metrics)]

        (event,) = self._journal.write(decide)
        return self._history.trials[event.number]

    def _result(self, value: Any, method: str) -> Result:
        history, source = self._history, f"study.{method} was given"
        return read_result(value, list(history.goals), source, list(history.limits))

    def annotate(self, **notes: Any) -> None:
        """Save JSON notes on the whole study, such as the version of its data."""
        new = as_json(notes)
        self._journal.write(lambda history: [Noted(new)] * (history.notes | new != history.notes))

    def _required_space(self) -> Space:
        history = self._journal.history
        scope = history.scope
        if not history.setup.space and scope and (scope.constrained or not is_exact(scope.space)):
            raise ValueError(
                "This study's space has a constraint, objects or distributions, which a file cannot"
                " hold. To search on, use dialin.load(path, space=...)."
            )
        return history.space

    @property
    def _history(self) -> History:
        return self._journal.read()

    @property
    def seed(self) -> int:
        """The seed that was given, or else drawn. It reproduces this search."""
        return self._history.seed

    @property
    def direction(self) -> str | Goals:
        return direction_of(self._history.goals)

    @property
    def limits(self) -> Limits:
        return dict(self._history.limits)

    @property
    def notes(self) -> dict[str, Any]:
        return dict(detached(self._history.notes))

    @property
    def trials(self) -> list[Trial]:
        return self._history.trials[:]

    @property
    def best_trial(self) -> Trial:
        """The complete trial with the best value, among those in today's space and limits."""
        return self._required_best()

    def _required_best(self) -> Trial:
        history = self._history
        if len(history.goals) > 1:
            raise ValueError(
                "With several goals no one trial is best. study.best_trials has the trade-offs."
            )
        if history.best is None:
            where = " inside today's space" * bool(history.outside)
            where += f" that meets {shown_limits(history.limits)}" * bool(history.limits)
            raise ValueError(
                f"There is no best trial: none of the {len(history.trials)} trials has a finite"
                f" result{where}."
            )
        return history.best

    @property
    def best_trials(self) -> list[Trial]:
        """The Pareto front: of the trials within the limits, those that no other beats."""
        return self._history.front

    @property
    def best_params(self) -> Params:
        return self.best_trial.params

    @property
    def best_value(self) -> float:
        return self.best_trial.values[0]

    def recommend(self) -> Recommendation:
        """The settings that a model of all the results believes best, with what to expect of them.

        Where results are noisy, these are a better bet than `best_params`.
        """
        self._required_best()
        return recommend(self._history)

    def enqueue_leaders(self, n: int = 3, repeats: int = 3) -> int:
        """Queue `repeats` more runs of the `n` points believed best. Returns how many that is."""
        check_count("n", n or 0)
        check_count("repeats", repeats or 0)
        self._required_best()

        def decide(history: History) -> list[Enqueued]:
            return [Enqueued(history.labels[number]) for number in leaders(history, n)] * repeats

        return len(self._journal.write(decide))

    def confirm(
        self, objective: Objective, n: int = 3, repeats: int = 3, **options: Any
    ) -> Recommendation:
        """Run the leaders again, with the `options` of `optimize`, and then recommend one."""
        waiting = len(list(runnable_queue(self._history)))
        more_trials = waiting + self.enqueue_leaders(n, repeats)
        options = {"pruner": None, **options}
        return self.optimize(objective, more_trials=more_trials, **options).recommend()

    def to_frame(self) -> "pd.DataFrame":
        """A row for each trial, with a column for each parameter and metric."""
        return to_frame(self._history)

    def importance(self, goal: str | None = None) -> "Importance":
        """How much each parameter matters to `goal` (by default the first), with uncertainty."""
        from dialin.analysis.importance import importance

        return importance(self._history, goal)

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML page on the study, which works offline."""
        from dialin.analysis.report import write_report

        write_report(self._history, path)

    def __str__(self) -> str:
        return summarise(self._history, self.stop_reason)

    def __repr__(self) -> str:
        history = self._history
        best = history.best and history.best.value
        return f"<Study: {self.direction}, {len(history.trials)} trials, best value {best}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def load(
    storage: str | os.PathLike[str],
    name: str | None = None,
    space: SpaceSpec | None = None,
    **options: Any,
) -> Study:
    """Open a stored study. Without `space`, opening writes nothing and choices come as labels.

    The search can go on with no `space` if the file could hold all of it: ranges and plain choices.
    `options` are the other keywords of `Study`. All but `sampler` need a `space`.
    """
    check_keywords("load", options, inspect.signature(Study).parameters)
    log = SqliteStorage(storage, name, create=False)
    if space is not None:
        stored = Journal(log, Setup(None)).read()
        kept: dict[str, Any] = {"limits": stored.limits, "allow_repeats": stored.allow_repeats}
        return Study(space, stored.goals, storage=storage, name=log.name, **kept | options)
    if others := options.keys() - {"sampler"}:
        raise TypeError(f"load() needs a space as well if it is given {', '.join(others)}.")
    return Study._without_space(log, **options)


def _histories(warm_start: Earlier | Iterable[Earlier], sampler: Sampler) -> list[History]:
    is_one = isinstance(warm_start, Study | str | os.PathLike)
    given: list[Any] = [warm_start] if is_one else list(warm_start or ())  # type: ignore[arg-type]
    if given and not sampler.learns:
        raise ValueError(f"warm_start cannot guide {type(sampler).__name__}: it ignores results.")
    if len(given) > MAX_STUDIES:
        raise ValueError(f"warm_start takes up to {MAX_STUDIES} studies, not {len(given)}.")
    for item in given:
        if not isinstance(item, Study | str | os.PathLike):
            raise TypeError(f"warm_start takes studies or their paths, not {item!r}.")
    return [(item if isinstance(item, Study) else load(item))._history for item in given]


def _checked_sampler(given: str | Sampler, space: Space, goals: Goals) -> Sampler:
    sampler = get_sampler(given)
    if len(goals) > 1 and not sampler.takes_several_goals:
        raise ValueError(
            f"The {type(sampler).__name__} sampler takes one goal, not {len(goals)}."
            ' Use the default, or "nsga2" for thousands of trials.'
        )
    sampler.check(space)
    return sampler


def _check_objective(objective: Objective) -> None:
    if not callable(objective):
        raise TypeError(f"The objective must be a function of the params, not {objective!r}.")
    try:
        signature = inspect.signature(objective, follow_wrapped=False)
    except (TypeError, ValueError):  # native functions may have none
        return
    try:
        signature.bind({})
    except TypeError:
        raise TypeError(
            f"The objective gets one dict of params, but its arguments are {signature}."
            " Wrap it, as in lambda params: objective(**params)."
        ) from None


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
