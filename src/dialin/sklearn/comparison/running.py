"""`compare`: a study whose trials are whole searches, so workers and storage come with it."""

import inspect
import os
import sys
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from sklearn.utils import check_random_state, indexable

from dialin.analysis.text import shown, shown_time
from dialin.core.trial import State, Trial
from dialin.errors import check_count, check_keywords, is_number
from dialin.sklearn.comparison.methods import SHARED_OPTIONS, read_methods
from dialin.sklearn.comparison.nesting import nested_folds
from dialin.sklearn.comparison.outer_folds import OuterFoldEvaluation
from dialin.sklearn.comparison.resuming import stored_labels
from dialin.sklearn.comparison.wording import cause
from dialin.sklearn.resuming.naming import study_name
from dialin.storage.sqlite import study_names
from dialin.study import Study, load

if TYPE_CHECKING:
    from dialin.sklearn.comparison.result import Comparison


def compare(
    model: Any,
    space: Any,
    X: Any,
    y: Any = None,
    samplers: Any = ("random", "tpe", "gp"),
    *,
    n_iter: int | None = 50,
    outer_cv: Any = 5,
    inner_cv: Any = 5,
    scoring: Any = None,
    groups: Any = None,
    params: Mapping[str, Any] | None = None,
    confidence: float = 0.95,
    random_state: Any = 0,
    n_jobs: int | None = None,
    executor: object = None,
    storage: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **options: Any,
) -> "Comparison":
    """Judge search methods by nested cross-validation, on rows that their searches never saw.

    On each outer fold, each method tunes `model` over `space` on the same inner folds. Its choice
    is fitted to the outer training rows and scored on the outer test rows.

    Example:
        print(dialin.compare(SVR(), {"C": dialin.Float(0.1, 100, log=True)}, X, y, n_iter=20))

    Args:
        model: The scikit-learn estimator to tune.
        space: The search space, as for `SearchCV`. `None` is the model's built-in space.
        X: The features, a row for each sample.
        y: The targets, if the model takes any.
        samplers: A list of methods, or a dict of them by name. A method is a sampler, a search
            such as a `GridSearchCV`, or a dict with its own `sampler`, `space`, `n_iter`,
            `estimator`, `random_state` or options.
        n_iter: The candidates in each search.
        outer_cv: The folds that judge: a number, a splitter or a list of splits.
        inner_cv: The folds that each search tunes on: a number or a splitter.
        scoring: One metric's name, or a scorer. By default the model's own `score`.
        groups: Each row's group. With a number of folds, a group's rows stay together.
        params: For each search's `fit`, such as `sample_weight`.
        confidence: The level of the intervals and the tests.
        random_state: Seeds the searches, and any splitter that shuffles without a seed.
        n_jobs: How many searches run at once; -1 is one for each core.
        executor: Where they run in place of worker processes, as for `Study.optimize`.
        storage: The path of a file that keeps each finished search, so that the same call goes on
            where it was stopped.
        progress: Whether to print a line as each search ends.
        **options: `SearchCV`'s `racing`, `timeout`, `trial_timeout` and `error_score`.

    Returns:
        A `Comparison`. Print it for a table and a verdict.
    """
    # Workers import this module too, and have no use for pandas.
    from dialin.sklearn.comparison.result import Comparison
    from dialin.sklearn.comparison.tables import Tables

    known = [*inspect.signature(compare).parameters][:-1]
    check_keywords("compare", options, [*known, *SHARED_OPTIONS])
    _check(model, scoring, confidence)
    params, seed = dict(params or {}), _seed(random_state, storage)
    X, y, groups = indexable(X, y, params.pop("groups", groups))
    nests = nested_folds(model, X, y, groups, outer_cv, inner_cv, seed)
    shared = {"estimator": model, "space": space, "n_iter": n_iter, "scoring": scoring, **options}
    searches = read_methods(samplers, shared, nests[0].inner)

    evaluation = OuterFoldEvaluation(
        searches, nests, X, y, params, seed, is_stored=storage is not None
    )
    workers = {"n_jobs": n_jobs, "executor": executor}
    title, names = None, {name: name for name in searches}
    if storage is not None:
        title = f"compare-{study_name(model, X, y, params, nests, seed)}"
        stored = load(storage, title).trials if title in study_names(storage) else []
        names = {
            label: name for name, label in stored_labels(evaluation, stored, **workers).items()
        }
    evaluation.names = names
    study = Study(
        {"method": list(names), "fold": range(len(nests))},
        "maximize",
        sampler="grid",
        seed=0,
        storage=storage,
        name=title,
    )
    _finish(study, evaluation, names, progress, **workers)

    ended = {(names[t.params["method"]], t.params["fold"]): t for t in _trials(study, names)}
    trials = {name: [ended.get((name, fold)) for fold in range(len(nests))] for name in searches}
    metric = scoring if isinstance(scoring, str) else "score"
    comparison = Comparison(Tables(trials, [nest.outer for nest in nests], metric, confidence))
    for failure in comparison.failures:
        warnings.warn(failure, stacklevel=2)
    return comparison


def _finish(
    study: Study,
    evaluation: OuterFoldEvaluation,
    names: dict[str, str],
    progress: bool,
    **workers: Any,
) -> None:
    n_searches = len(names) * len(evaluation.nests)

    def tell(study: Study, trial: Trial) -> None:
        n_ended = sum(trial.state is not State.RUNNING for trial in _trials(study, names))
        outcome = f"{shown(trial.value)} in {shown_time(trial.duration or 0)}"
        outcome = f"failed, {cause(trial.error)}" if trial.error else outcome
        where = f"{names[trial.params['method']]} on fold {trial.params['fold']}"
        print(f"dialin: {n_ended}/{n_searches} searches, {where}: {outcome}", file=sys.stderr)

    if n_found := sum(trial.state is State.COMPLETE for trial in _trials(study, names)):
        print(f"dialin: found {n_found} of {n_searches} searches finished", file=sys.stderr)
    study._is_resumed = False  # the engine's own notice would name a best method and fold
    if n_found < n_searches:
        callbacks = [tell] if progress else []
        quiet: dict[str, Any] = {"pruner": None, "progress": False}
        study.optimize(evaluation, callbacks=callbacks, retry_failed=True, **quiet, **workers)


def _trials(study: Study, names: dict[str, str]) -> list[Trial]:
    """The file may also hold methods that this call does not ask for."""
    return [trial for trial in study.trials if trial.params["method"] in names]


def _check(model: Any, scoring: Any, confidence: Any) -> None:
    if isinstance(model, type) or not hasattr(model, "fit"):
        raise TypeError(f"model must be an estimator, such as SVR(), not {model!r}.")
    if isinstance(scoring, list | tuple | set | dict):
        raise ValueError(f"compare takes one metric, not {scoring!r}. Call it once for each.")
    if not (is_number(confidence) and 0 < confidence < 1):
        raise ValueError(f"confidence must lie between 0 and 1, like 0.95, not {confidence!r}.")


def _seed(random_state: Any, storage: object) -> int:
    if is_number(random_state):
        check_count("random_state", random_state, least=0)
        return int(random_state)
    if random_state is None and storage is not None:
        return 0  # with a new seed, the next call would find nothing to resume
    return int(check_random_state(random_state).randint(2**31 - 1))
