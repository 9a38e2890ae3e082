"""`Study`, which every way in calls, and `load`. The engine decides what its methods write.

Samplers, pruners, executors and models load on first use, so that `dialin tell` starts quickly.
"""

from __future__ import annotations

import inspect
import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Union

from dialin.core.events import Event
from dialin.core.goals import Goals, Limits, direction_of, read_goals, read_limits, shown_limits
from dialin.core.history import History, Setup
from dialin.core.source_digest import source_digest
from dialin.core.trial import Trial
from dialin.engine import declaration, telling
from dialin.engine.audit_trail import LogEntry, log_entries
from dialin.engine.declaration import searchable_space
from dialin.errors import (
    ConflictError,
    StorageError,
    check_count,
    check_keywords,
    suggests_keywords,
)
from dialin.space.params import Params, detached
from dialin.space.space import Constraint, Space, SpaceSpec
from dialin.space.validation import read_point
from dialin.storage.journal import Journal
from dialin.storage.memory import MemoryStorage
from dialin.storage.sqlite import SqliteStorage

if TYPE_CHECKING:
    import pandas as pd

    from dialin.analysis.importance import Importance
    from dialin.analysis.recommendation import Recommendation
    from dialin.engine.schedule import Schedule
    from dialin.executors.job import Objective
    from dialin.pruners import Pruner
    from dialin.samplers import Sampler

DEFAULT_TRIALS = 100
Callback = Callable[["Study", Trial], Any]
Earlier = Union["Study", str, os.PathLike[str]]


class Study:
    """A search and its results. Run it with `optimize`, or step by step with `ask` and `tell`.

    Example:
        study = dialin.Study({"x": dialin.Float(-5, 5)}, storage="search.db")
        study.optimize(lambda params: abs(params["x"] - 2), n_trials=30)
        print(study.best_params)

    Args:
        space: The search space: a dict with the range or the choices of each parameter.
        direction: "minimize" or "maximize". For an objective that returns named metrics,
            `{metric: direction}`, with up to four for multi-objective optimisation.
        sampler: The search method: a name or an object from `dialin.samplers`.
        seed: Makes the search repeatable. By default one is drawn.
        storage: The path of a file that keeps the study, and resumes it if it is there already.
            Its `limits` and `allow_repeats` then hold until others are given.
        name: Tells the studies in one file apart.
        constraint: Only points for which `constraint(params)` is true are tried.
        limits: Bounds on metrics (outcome constraints), as in `{"memory": (None, 500)}`.
        allow_repeats: Lets the sampler try a point more than once.
        warm_start: Earlier studies of related tasks, or their paths (transfer learning). They
            guide the search for as long as their advice holds.

    Attributes:
        stop_reason: Why the last `optimize` ended, unless it used up its trials.
    """

    stop_reason: str | None = None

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
        allow_repeats: bool | None = None,
        warm_start: Earlier | Iterable[Earlier] = (),
    ) -> None:
        from dialin.engine.warm_start import related_results

        check_count("seed", seed, least=0)
        goals, bounds = read_goals(direction), None if limits is None else read_limits(limits)
        parsed = Space(space, constraint)
        self.sampler = _checked_sampler(sampler, parsed, goals)
        if storage is not None:
            parsed.check_storable()
        related = related_results(_histories(warm_start, self.sampler), parsed, goals)
        log = MemoryStorage() if storage is None else SqliteStorage(storage, name, create=True)
        self._journal = Journal(log, Setup(parsed, related))
        seed = None if seed is None else int(seed)
        allow_repeats = None if allow_repeats is None else bool(allow_repeats)
        declaration.declare(self._journal, goals, seed, bounds, allow_repeats)
        self._is_resumed = self.history.n_counted > 0

    @classmethod
    def _without_space(cls, storage: SqliteStorage) -> Self:
        study = cls.__new__(cls)
        study._journal = Journal(storage, Setup(None))
        study._is_resumed = study.history.n_counted > 0
        return study

    @cached_property
    def sampler(self) -> Sampler:
        """The search method. A study that was loaded without one has the default."""
        from dialin.samplers import get_sampler

        return get_sampler("auto")

    # Running a search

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
        schedule: Schedule | None = None,
        trial_timeout: float | None = None,
        pruner: str | Pruner | None = "auto",
        progress: bool = True,
    ) -> Self:
        """Run trials until a stop rule holds, and return the study.

        With none of `n_trials`, `more_trials`, `timeout`, `target` and `patience`, the study's
        total is 100 trials, or the whole grid.

        Example:
            study.optimize(train, timeout=3600, n_jobs=4)

        Args:
            objective: Gets a dict of params, and returns a number or a dict of metrics.
            n_trials: The study's total, earlier runs included.
            more_trials: How many to add to what is there.
            timeout: The seconds after which no trial starts.
            target: Stop at a value this good.
            patience: Stop after this many trials with no new best.
            min_gain: Stop sooner, once the model expects to gain less than this in all.
            callbacks: Each `callback(study, trial)` sees every trial end. `True` stops the search.
            retry_failed: Run failed trials again. By default, only if none has succeeded.
            n_jobs: How many trials run at once, in worker processes or on `executor`. -1 means
                one per core.
            executor: Where trials run: one of `dialin.executors`, a pool or a cluster's client.
            devices: GPUs, of which each trial sees one.
            batch_size: Run whole batches in turn. By default a free worker gets a point at once.
            schedule: In place of `batch_size`, one from `dialin.engine.schedule`, as `SearchCV` and
                `Tuner` use.
            trial_timeout: The seconds after which a trial is killed.
            pruner: Early stopping, for an objective that calls `dialin.report`: a name, an object
                from `dialin.pruners`, or `None`.
            progress: Show the search's progress.
        """
        from dialin.engine.loop import Loop
        from dialin.engine.progress import Progress
        from dialin.engine.schedule import choose_schedule
        from dialin.engine.stopping import StopRules
        from dialin.executors import choose_executor
        from dialin.pruners import get_pruner

        searchable_space(self.history)
        _check_objective(objective)
        schedule = choose_schedule(schedule, batch_size)
        callbacks = [callbacks] if callable(callbacks) else list(callbacks or ())
        if not all(map(callable, callbacks)):
            raise TypeError(f"callbacks must be functions of (study, trial), not {callbacks!r}.")
        check_count("more_trials", more_trials, least=0)
        if more_trials is not None:
            if n_trials is not None:
                raise ValueError("Give n_trials (the study's total) or more_trials, not both.")
            n_trials = self.history.n_counted + more_trials
        rules = StopRules(n_trials, timeout, target, patience, min_gain)
        rules.check(self.history)
        if rules.is_endless and not (self.sampler.is_finite and not self.history.allow_repeats):
            rules = replace(rules, n_trials=DEFAULT_TRIALS)
        loop = Loop(
            self._journal,
            self.sampler,
            choose_executor(executor, n_jobs, devices, trial_timeout),
            rules,
            Progress(rules, progress, self._is_resumed),
            [partial(callback, self) for callback in callbacks],
            schedule,
            trial_timeout,
            retry_failed,
            get_pruner(pruner),
        )
        self._is_resumed = False
        if (digest := source_digest(objective)) is not None:
            self.note_objective(digest)
        self.history.setup.weighs_time = timeout is not None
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

    def confirm(
        self, objective: Objective, n: int = 3, repeats: int = 3, **options: Any
    ) -> Recommendation:
        """Run the leading points again, and then recommend one.

        Args:
            objective: As for `optimize`.
            n: How many of the points believed best to run.
            repeats: How many more runs each gets.
            **options: Keywords of `optimize`, but for the number of trials.
        """
        from dialin.engine.dispatch import runnable_queue

        # What is enqueued stays so, and a mistaken call must leave nothing behind.
        known = inspect.signature(self.optimize).parameters.keys() - {"n_trials", "more_trials"}
        check_keywords("Study.confirm", options, ["n", "repeats", *sorted(known)])
        _check_objective(objective)
        waiting = len(list(runnable_queue(self.history)))
        more_trials = waiting + self.enqueue_leaders(n, repeats)
        options = {"pruner": None, **options}
        return self.optimize(objective, more_trials=more_trials, **options).recommend()

    # Step by step

    def ask(self) -> Trial:
        """The next trial to run. It stays open until `tell`, `fail` or `prune`.

        Example:
            trial = study.ask()
            study.tell(trial, measure(**trial.params))
        """
        return self.ask_batch(1)[0]

    def ask_batch(self, n: int) -> list[Trial]:
        """Trials to run side by side.

        Args:
            n: How many. Fewer come if the space has no more left.
        """
        from dialin.engine import by_hand

        searchable_space(self.history)
        check_count("n", n, required=True)
        return by_hand.ask(self._journal, self.sampler, n)

    def tell(
        self,
        trial: Trial | int,
        value: Any = None,
        *,
        failed: str | BaseException | None = None,
        pruned: bool = False,
        params: Mapping[str, Any] | None = None,
        notes: Mapping[str, Any] | None = None,
        timed: bool = True,
    ) -> Trial:
        """Record how an open trial ended, and return it.

        Args:
            trial: The trial, or its number.
            value: Its result: a number or a dict of metrics. NaN fails it.
            failed: In place of a value, why it gave none.
            pruned: In place of a value, that it was stopped early.
            params: The settings that were really used, where they differ from the trial's.
            notes: JSON values to keep with it.
            timed: Whether the time since `ask` counts as its duration.
        """
        told = telling.read_told(self.history, "tell", value, failed, pruned, notes)
        return telling.tell(self._journal, trial, told, params, timed)

    def fail(self, trial: Trial | int, error: str | BaseException = telling.NO_CAUSE) -> Trial:
        """Record that an open trial gave no result.

        Args:
            trial: The trial, or its number.
            error: Why, as text or an exception.
        """
        return self.tell(trial, failed=error if isinstance(error, BaseException) else str(error))

    def prune(self, trial: Trial | int) -> Trial:
        """Close an open trial with no result and no failure.

        Args:
            trial: The trial, or its number.
        """
        return self.tell(trial, pruned=True)

    def report(
        self,
        trial: Trial | int,
        value: Any,
        step: float | None = None,
        *,
        pruner: str | Pruner | None = "auto",
        direction: str | None = None,
    ) -> bool:
        """Record an open trial's progress. True if it has been closed as pruned.

        Args:
            trial: The trial, or its number.
            value: Its intermediate result: a number or a dict of metrics.
            step: How far it has come, such as the epoch. By default the reports are counted.
            pruner: What judges it: a name, an object from `dialin.pruners`, or `None`.
            direction: Which way `value` is better, if not as for the study's goal.
        """
        from dialin.engine import by_hand
        from dialin.pruners import get_pruner

        return by_hand.report(self._journal, get_pruner(pruner), trial, value, step, direction)

    def enqueue(
        self, params: Mapping[str, Any], *, once: bool = False, outside: bool = False
    ) -> None:
        """Try this point next.

        Args:
            params: The point. Params left out come from the best trial, or else at random.
            once: Do nothing if such a point was tried or enqueued before.
            outside: Let its numbers lie beyond the bounds. It then runs, but is never named best.
        """
        from dialin.engine import by_hand

        by_hand.enqueue(self._journal, params, once, outside)

    def enqueue_leaders(self, n: int = 3, repeats: int = 3) -> int:
        """Queue more runs of the points believed best, and return how many that is.

        Args:
            n: How many points.
            repeats: How many more runs each gets.
        """
        from dialin.engine import by_hand

        check_count("n", n, required=True)
        check_count("repeats", repeats, required=True)
        searchable_space(self.history)
        _required_best(self.history)
        return by_hand.enqueue_leaders(self._journal, n, repeats)

    def add(
        self,
        params: Mapping[str, Any],
        value: Any = None,
        *,
        failed: str | BaseException | None = None,
        pruned: bool = False,
        notes: Mapping[str, Any] | None = None,
        once: bool = False,
    ) -> Trial:
        """Record a trial from elsewhere. It guides the search but does not count as a trial run.

        Args:
            params: Its point. One outside the space or the constraint is never named best.
            value: Its result: a number or a dict of metrics.
            failed: In place of a value, why it gave none.
            pruned: In place of a value, that it was stopped early.
            notes: JSON values to keep with it.
            once: If the point has a trial already, add nothing and return that trial.
        """
        history = self.history
        labels = read_point(searchable_space(history), params)
        told = telling.read_told(history, "add", value, failed, pruned, notes)
        return telling.add(self._journal, labels, told, once)

    def amend(
        self,
        trial: Trial | int,
        *,
        value: Any = None,
        failed: str | BaseException | None = None,
        pruned: bool = False,
        params: Mapping[str, Any] | None = None,
        notes: Mapping[str, Any] | None = None,
    ) -> Trial:
        """Correct how a trial ended, some of its params, or both. `log` keeps what it said.

        Args:
            trial: The trial, or its number.
            value: Its right result.
            failed: In place of a value, why its result does not count.
            pruned: In place of a value, that it was stopped early.
            params: The right values of some of its params.
            notes: JSON values to add to its notes. They need `failed` or `pruned`.
        """
        if notes and failed is None and not pruned:
            raise TypeError("amend takes notes only with failed or pruned.")
        told = None
        if value is not None or failed is not None or pruned:
            told = telling.read_told(self.history, "amend", value, failed, pruned, notes)
        elif params is None:
            raise TypeError("amend needs a value, params or both. Or give failed or pruned.")
        return telling.amend(self._journal, trial, told, params)

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """Make many changes in one write: all of them, or none if the block raises.

        The block gets a draft of the study, in memory, and makes its changes to that.

        Example:
            with study.transaction() as draft:
                for params, value in rows:
                    draft.add(params, value)

        Raises:
            ConflictError: The study itself changed meanwhile, so nothing was written.
        """
        draft, log, earlier = object.__new__(type(self)), MemoryStorage(), self._events()
        vars(draft).update(vars(self))
        log.append(earlier, 0)
        draft._journal = Journal(log, self._journal.history.setup)

        def decide(history: History) -> list[Event]:
            changes = log.read(len(earlier))
            if changes and history.n_events != len(earlier):
                raise ConflictError(
                    "The study changed during the transaction, so none of that was written. Make"
                    " every change to the draft. If another program wrote, run the block again."
                )
            return changes

        try:
            yield draft
            self._journal.write(decide)
        finally:
            draft._journal = self._journal  # so that nothing told to it later is lost

    # The study as a whole

    def annotate(self, unmasked: Mapping[str, Any] | None = None, /, **notes: Any) -> None:
        """Save notes on the whole study, such as the version of its data.

        Args:
            unmasked: A dict of notes to save exactly as they are, such as text masked already.
            **notes: JSON values, saved with any secrets masked. Each replaces one of its name.
        """
        declaration.annotate(self._journal, unmasked or {}, notes)

    def set_direction(self, direction: str | Mapping[str, str]) -> None:
        """Change what is optimised, for as long as no trial has a result and no search is running.

        Args:
            direction: As for `Study`.
        """
        goals = read_goals(direction)
        _check_goals(self.sampler, goals)
        declaration.set_goals(self._journal, goals)

    def note_objective(self, digest: str) -> None:
        """Record which version of the objective runs from here on. `optimize` does so itself.

        Args:
            digest: "METHOD:VERSION". Results from another version, by the same method, are flagged.
        """
        declaration.note_objective(self._journal, digest)

    # Results

    @property
    def history(self) -> History:
        """All that the log says, as samplers see it, with the latest writes. Only read it."""
        return self._journal.read()

    @property
    def seed(self) -> int:
        """The seed that was given, or else drawn. It reproduces this search."""
        return self.history.seed

    @property
    def direction(self) -> str | Goals:
        """The direction, or `{metric: direction}` if the metrics have names."""
        return direction_of(self.history.goals)

    @property
    def limits(self) -> Limits:
        """The `(lowest, highest)` of each bounded metric."""
        return dict(self.history.limits)

    @property
    def notes(self) -> dict[str, Any]:
        """What `annotate` has saved."""
        return dict(detached(self.history.notes))

    @property
    def location(self) -> str | None:
        """The study's name and file, in words. `None` if it is only in memory."""
        storage = self._journal.storage
        return None if storage.path is None else str(storage)

    @property
    def fault(self) -> str | None:
        """Why the study no longer follows its file, if that is damaged, replaced or gone."""
        self._journal.read()
        return self._journal.fault

    @property
    def trials(self) -> list[Trial]:
        """Every trial, in the order of their numbers."""
        return self.history.trials[:]

    @property
    def best_trial(self) -> Trial:
        """The complete trial with the best value, among those in today's space and limits."""
        return _required_best(self.history)

    @property
    def best_trials(self) -> list[Trial]:
        """The Pareto front: of the trials within the limits, those that no other beats."""
        return self.history.front

    @property
    def best_params(self) -> Params:
        """The params of `best_trial`."""
        return self.best_trial.params

    @property
    def best_value(self) -> float:
        """The value of `best_trial`."""
        return self.best_trial.values[0]

    def log(self, trial: Trial | int | None = None) -> list[LogEntry]:
        """Each start, ending and correction, in order.

        Args:
            trial: Only those of this trial, given as a `Trial` or its number.
        """
        entries = log_entries(self._events(), self.history.goals)
        if trial is None:
            return list(entries)
        number = telling.find_trial(self.history, trial).number
        return [entry for entry in entries if entry.number == number]

    def _events(self) -> list[Event]:
        n_events = self.history.n_events
        return self._journal.storage.read(0)[:n_events]

    def recommend(self) -> Recommendation:
        """The settings that a model of all the results believes best, with what to expect of them.

        Where results are noisy, these are a better bet than `best_params`.
        """
        from dialin.analysis.recommendation import recommend

        _required_best(self.history)
        return recommend(self.history)

    def importance(self, goal: str | None = None) -> Importance:
        """How much each parameter matters, with uncertainty.

        Args:
            goal: The metric to explain. By default the first that is optimised.
        """
        from dialin.analysis.importance import importance

        return importance(self.history, goal)

    def to_frame(self) -> pd.DataFrame:
        """A row for each trial, with a column for each parameter and metric."""
        from dialin.analysis.frame import to_frame

        return to_frame(self.history)

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML page on the study, which works offline.

        Args:
            path: The file to write.
        """
        from dialin.visualization.report import write_report

        write_report(self.history, path)

    def __str__(self) -> str:
        from dialin.analysis.summary import summarise

        return summarise(self.history, self.stop_reason)

    def __repr__(self) -> str:
        history = self.history
        best = history.best and history.best.value
        return f"<Study: {self.direction}, {len(history.trials)} trials, best value {best}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def __getstate__(self) -> bytes:
        from dialin.engine.pickling import dump_state

        return dump_state(vars(self))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))


def load(
    storage: str | os.PathLike[str],
    name: str | None = None,
    space: SpaceSpec | None = None,
    **options: Any,
) -> Study:
    """Open a stored study.

    Example:
        print(dialin.load("search.db").best_params)

    Args:
        storage: The path of its file.
        name: Which study, if the file holds several.
        space: Its search space. Without one, opening writes nothing and choices come as labels,
            and the search can go on if the file could hold it all: ranges and plain choices.
        **options: The other keywords of `Study`. All but `sampler` need a `space`.
    """
    check_keywords("load", options, inspect.signature(Study).parameters)
    log = SqliteStorage(storage, name, create=False)
    if space is not None:
        stored = Journal(log, Setup(None)).read()
        if stored.scope and stored.scope.constrained and "constraint" not in options:
            raise ValueError(
                f"Cannot load {log} with a space alone: it has a constraint, which a file cannot"
                " hold. Pass constraint= too, or constraint=None to do without."
            )
        options = {"direction": stored.goals, **options}
        return Study(space, storage=storage, name=log.name, **options)
    if others := options.keys() - {"sampler"}:
        raise TypeError(f"load() needs a space as well if it is given {', '.join(others)}.")
    study = Study._without_space(log)
    if (sampler := options.get("sampler")) is not None:
        study.sampler = _checked_sampler(sampler, study.history.space, study.history.goals)
    return study


def resumable(storage: str | os.PathLike[str], name: str | None) -> Study | None:
    """The study that `Study(storage=storage, name=name)` would resume, if any. No file is made."""
    if not Path(storage).expanduser().is_file():
        return None
    study = Study._without_space(SqliteStorage(storage, name, create=True))
    if study.fault:
        study._journal.write(lambda _: [])  # refuses, and names the repaired copy
    return study if study.history.n_events else None


def _required_best(history: History) -> Trial:
    if len(history.goals) > 1:
        raise ValueError(
            "With several goals no one trial is best. study.best_trials has the trade-offs."
        )
    if history.best is not None:
        return history.best
    if not history.trials:
        raise ValueError("There is no best trial: the study has no trials yet.")
    wanted = "a finite result"
    if history.outside:
        wanted += " inside today's space"
    if history.limits:
        wanted += f" that meets {shown_limits(history.limits)}"
    raise ValueError(
        f"There is no best trial: none of the {len(history.trials)} trials has {wanted}."
    )


def _histories(warm_start: Earlier | Iterable[Earlier], sampler: Sampler) -> list[History]:
    from dialin.engine.warm_start import MAX_STUDIES

    if isinstance(warm_start, str) or not isinstance(warm_start, Iterable | None):
        warm_start = [warm_start]
    given = list(warm_start or ())
    if given and not sampler.learns:
        raise ValueError(f"warm_start cannot guide {type(sampler).__name__}: it ignores results.")
    if len(given) > MAX_STUDIES:
        raise ValueError(f"warm_start takes up to {MAX_STUDIES} studies, not {len(given)}.")
    return [_opened(item).history for item in given]


def _opened(earlier: Earlier) -> Study:
    if not isinstance(earlier, Study | str | os.PathLike):
        raise TypeError(f"warm_start takes studies or their paths, not {earlier!r}.")
    try:
        return earlier if isinstance(earlier, Study) else load(earlier)
    except StorageError as error:
        error.add_note("warm_start takes a file of one study, or dialin.load(path, name).")
        raise


def _checked_sampler(given: str | Sampler, space: Space, goals: Goals) -> Sampler:
    from dialin.samplers import get_sampler

    sampler = get_sampler(given)
    _check_goals(sampler, goals)
    sampler.check(space)
    return sampler


def _check_goals(sampler: Sampler, goals: Goals) -> None:
    if len(goals) > 1 and not sampler.takes_several_goals:
        raise ValueError(
            f"The {type(sampler).__name__} sampler takes one goal, not {len(goals)}."
            ' Use the default, or "nsga2" for thousands of trials.'
        )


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
