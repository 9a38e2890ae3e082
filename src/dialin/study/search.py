"""Creating or opening a study, and running its search."""

import inspect
import os
import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self, Union

from dialin.analysis.recommendation import Recommendation
from dialin.core.goals import Goals, read_goals, read_limits
from dialin.core.history import History, Setup
from dialin.core.source_digest import source_digest
from dialin.core.trial import Trial
from dialin.engine.declaration import declare, note_objective
from dialin.engine.dispatch import runnable_queue
from dialin.engine.loop import Loop
from dialin.engine.progress import Progress
from dialin.engine.stopping import StopRules
from dialin.engine.warm_start import MAX_STUDIES, related_results
from dialin.errors import StorageError, check_count, check_keywords, suggests_keywords
from dialin.executors import choose_executor
from dialin.executors.job import Objective
from dialin.pruners import Pruner, get_pruner
from dialin.samplers import Sampler, get_sampler
from dialin.space.space import Constraint, Space, SpaceSpec
from dialin.storage.journal import Journal
from dialin.storage.memory import MemoryStorage
from dialin.storage.sqlite import SqliteStorage
from dialin.study.steps import Steps

DEFAULT_TRIALS = 100
Callback = Callable[["Study", Trial], Any]
Earlier = Union["Study", str, os.PathLike[str]]


class Study(Steps):
    """A search over `space`. Run it with `optimize`, or step by step with `ask` and `tell`.

    `direction` is "minimize" or "maximize", or `{metric: direction}` for an objective that returns
    named metrics, of which up to four can be optimised at once. `limits` bounds others, as in
    `{"memory": (None, 500)}`. `sampler` is a name or an object from `dialin.samplers`. Only points
    for which `constraint(params)` is true are tried, each once unless `allow_repeats` is set.

    `storage` is the path of a file that keeps the study, and resumes it if it is there already.
    Its `limits` and `allow_repeats` then hold until others are given.
    `name` tells the studies in one file apart. `warm_start` lists earlier studies of related tasks,
    or their paths. They guide the search for as long as their advice holds.
    """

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
        declare(self._journal, goals, seed, bounds, allow_repeats)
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

    def __getstate__(self) -> bytes:
        from dialin.engine.pickling import dump_state

        return dump_state(vars(self))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))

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
        Each `callback(study, trial)` sees every trial end; `True` stops the search.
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
        note_objective(self._journal, source_digest(objective))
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

    def confirm(
        self, objective: Objective, n: int = 3, repeats: int = 3, **options: Any
    ) -> Recommendation:
        """Run the leaders again, with the `options` of `optimize`, and then recommend one."""
        # What is enqueued stays so, and a mistaken call must leave nothing behind.
        known = inspect.signature(self.optimize).parameters.keys() - {"n_trials", "more_trials"}
        check_keywords("Study.confirm", options, ["n", "repeats", *sorted(known)])
        _check_objective(objective)
        waiting = len(list(runnable_queue(self._history)))
        more_trials = waiting + self.enqueue_leaders(n, repeats)
        options = {"pruner": None, **options}
        return self.optimize(objective, more_trials=more_trials, **options).recommend()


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
        if stored.scope and stored.scope.constrained and "constraint" not in options:
            raise ValueError(
                f"Cannot load {log} with a space alone: it has a constraint, which a file cannot"
                " hold. Pass constraint= too, or constraint=None to do without."
            )
        options = {"direction": stored.goals, **options}
        return Study(space, storage=storage, name=log.name, **options)
    if others := options.keys() - {"sampler"}:
        raise TypeError(f"load() needs a space as well if it is given {', '.join(others)}.")
    return Study._without_space(log, **options)


def _histories(warm_start: Earlier | Iterable[Earlier], sampler: Sampler) -> list[History]:
    if isinstance(warm_start, str) or not isinstance(warm_start, Iterable | None):
        warm_start = [warm_start]
    given = list(warm_start or ())
    if given and not sampler.learns:
        raise ValueError(f"warm_start cannot guide {type(sampler).__name__}: it ignores results.")
    if len(given) > MAX_STUDIES:
        raise ValueError(f"warm_start takes up to {MAX_STUDIES} studies, not {len(given)}.")
    return [_opened(item)._history for item in given]


def _opened(earlier: Earlier) -> Study:
    if not isinstance(earlier, Study | str | os.PathLike):
        raise TypeError(f"warm_start takes studies or their paths, not {earlier!r}.")
    try:
        return earlier if isinstance(earlier, Study) else load(earlier)
    except StorageError as error:
        error.add_note("warm_start takes a file of one study, or dialin.load(path, name).")
        raise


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
