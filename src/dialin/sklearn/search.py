"""The estimator that stands in for `RandomizedSearchCV` and `GridSearchCV`."""

import copy
import os
import time
from numbers import Integral
from typing import Any, NoReturn, Self

import numpy as np
import sklearn
from sklearn.base import clone, is_classifier
from sklearn.model_selection import RandomizedSearchCV, check_cv
from sklearn.utils import get_tags, indexable
from sklearn.utils.metadata_routing import process_routing

from dialin.errors import suggests_keywords
from dialin.executors.signals import heeding_interrupts
from dialin.pruners.racing import Racing
from dialin.samplers import Sampler
from dialin.sklearn.evaluation.failures import tell_failures
from dialin.sklearn.evaluation.objective import CrossValidation, configured
from dialin.sklearn.evaluation.scoring import Scoring
from dialin.sklearn.evaluation.step_cache import StepCache
from dialin.sklearn.folds import Data, Fold, fixed_folds
from dialin.sklearn.gain import Gain
from dialin.sklearn.plan import Plan
from dialin.sklearn.results import CvResults
from dialin.sklearn.running import run_study
from dialin.sklearn.spaces.given import rows_of
from dialin.space.space import Space


class SearchCV(RandomizedSearchCV):  # type: ignore[misc]
    """A cross-validated search that learns from each candidate and drops hopeless ones early.

    It takes the arguments of `RandomizedSearchCV` and `GridSearchCV`, and has their attributes and
    methods.

    Example:
        search = dialin.SearchCV(SVC(), {"C": dialin.Float(0.01, 100, log=True)}, n_iter=20)
        search.fit(X, y).best_params_

    Args:
        estimator: The scikit-learn estimator or pipeline to tune.
        space: The search space: a dict from parameter names to ranges, distributions or lists, or
            a list of such dicts. Without one, common models have a built-in space.
        param_distributions: The space, under `RandomizedSearchCV`'s name.
        param_grid: The space, under `GridSearchCV`'s name.
        n_iter: The number of candidates. By default 50, or the whole grid if `param_grid` or
            `sampler="grid"` asks for one.
        scoring: A metric's name, a scorer, or a list or dict of them. By default the estimator's
            own `score`.
        n_jobs: How many candidates run at once; -1 is one for each core.
        refit: Whether to fit the best candidate to all the data. With several metrics, the name of
            the one to optimise. A callable gets `cv_results_` and returns `best_index_`.
        cv: A number of folds, a splitter, or a list of splits. By default 5 folds.
        verbose: 1 shows progress, and 2 a line for each candidate.
        pre_dispatch: Accepted, and has no effect.
        random_state: A seed, which repeats the search for the same `n_jobs` if `timeout` is unset.
        error_score: The score of a fit that fails, or "raise" to stop at the first.
        return_train_score: Whether `cv_results_` has scores on the training rows too.
        sampler: How candidates are chosen: a name, or an object from `dialin.samplers`.
        racing: Whether to drop a candidate when its first folds show that it will not win, or a
            `Racing` pruner. "auto" races unless `sampler="grid"`, or `refit` leaves open which
            metric decides.
        timeout: Seconds after which no candidate starts, unless none has run.
        trial_timeout: Seconds after which a candidate is killed, and counts as failed.
        executor: A thread or process pool, a Dask client or `dialin.executors.Ray()` to run on.
        storage: The path of a file from which a stopped or killed `fit` resumes.

    Attributes:
        study_: The `Study`, with every candidate as a trial.
        gain_: With a built-in space, whether tuning beat the estimator's own settings by more than
            the folds' noise.
    """

    @suggests_keywords
    def __init__(
        self,
        estimator: Any,
        space: Any = None,
        *,
        param_distributions: Any = None,
        param_grid: Any = None,
        n_iter: int | None = None,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        sampler: str | Sampler = "auto",
        racing: bool | str | Racing = "auto",
        timeout: float | None = None,
        trial_timeout: float | None = None,
        executor: object = None,
        storage: str | os.PathLike[str] | None = None,
    ) -> None:
        self.estimator, self.scoring, self.cv, self.refit = estimator, scoring, cv, refit
        self.space, self.param_grid = space, param_grid
        self.param_distributions = param_distributions
        self.n_iter, self.timeout, self.trial_timeout = n_iter, timeout, trial_timeout
        self.sampler, self.racing, self.random_state = sampler, racing, random_state
        self.n_jobs, self.executor, self.pre_dispatch = n_jobs, executor, pre_dispatch
        self.error_score, self.return_train_score = error_score, return_train_score
        self.storage, self.verbose = storage, verbose

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Search, then fit the best candidate to all the data.

        Args:
            X: The features, a row for each sample.
            y: The targets, if the estimator takes any.
            **params: These go to the estimator's `fit`, `groups` to the splitter and
                `sample_weight` to the scorers too, unless metadata routing is on and says
                otherwise.
        """
        scoring = Scoring(self.estimator, self.scoring, self.refit, self.error_score)
        X, y = indexable(X, y)
        fit_params, score_params, split_params = self._routed(params, scoring)
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        folds = fixed_folds(splitter.split(X, y, **split_params))
        plan = Plan.of(self, scoring, folds, fit_params)
        data, space = Data(X, y, fit_params, score_params), Space(plan.space)
        estimator, races = clone(self.estimator), plan.pruner is not None
        objective = CrossValidation(
            estimator,
            data,
            folds,
            scoring,
            StepCache(estimator, space),
            self.refit,
            scores_training=bool(self.return_train_score),
            races=races,
        )
        if self.verbose:
            limit = f"each of {plan.n_candidates} candidates" if plan.n_candidates else "each point"
            n_folds = f"up to {len(folds)}" if races else len(folds)
            print(f"Fitting {n_folds} folds for {limit}")
        study = run_study(self, plan, objective)
        trials, points = rows_of(study.trials, plan.space, space)
        tell_failures(trials, scoring.error_score)
        results = CvResults(trials, points, scoring, len(folds))
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.study_, self.scorer_, self.n_splits_ = study, scoring.public, len(folds)
        self.cv_results_ = results.table(objective.scores_training, objective.races)
        self.multimetric_ = results.is_multimetric
        if self.refit or not self.multimetric_:
            self._choose_best(results.goal)
        if plan.own is not None:
            self._weigh_gain(results.goal, folds)
        if self.refit:
            self._refit(data)
        return self

    def _routed(self, params: dict[str, Any], scoring: Scoring) -> tuple[Any, Any, Any]:
        """The params for the estimator's `fit`, for the scorers and for the splitter."""
        if sklearn.get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params)
            return dict(routed.estimator.fit), dict(routed.scorer.score), routed.splitter.split
        groups, weights = params.pop("groups", None), params.get("sample_weight")
        if weights is None:
            return params, {}, {"groups": groups}
        scoring.offer_weights()
        return params, {"sample_weight": weights}, {"groups": groups}

    def _choose_best(self, goal: str) -> None:
        results = self.cv_results_
        if callable(self.refit):
            index = self.refit(results)
            if not isinstance(index, Integral):
                raise TypeError(f"refit must return best_index_ as an integer, not {index!r}.")
            if not 0 <= int(index) < len(results["params"]):
                raise IndexError(f"refit returned best_index_ {index}, which is out of range.")
        else:
            index = results[f"rank_test_{goal}"].argmin()
            self.best_score_ = results[f"mean_test_{goal}"][index]
        self.best_index_, self.best_params_ = index, results["params"][index]

    def _weigh_gain(self, goal: str, folds: list[Fold]) -> None:
        results = self.cv_results_
        scores = np.array([results[f"split{fold}_test_{goal}"] for fold in range(len(folds))]).T
        best = getattr(self, "best_index_", results[f"rank_test_{goal}"].argmin())
        self.gain_ = Gain.between(scores[0], scores[best], folds)
        self.study_.annotate(gain=str(self.gain_))
        if self.verbose:
            print(self.gain_)

    def _refit(self, data: Data) -> None:
        model, start = configured(self.estimator, self.best_params_), time.perf_counter()
        with heeding_interrupts():
            if data.y is None:
                model.fit(data.X, **data.fit_params)
            else:
                model.fit(data.X, data.y, **data.fit_params)
        self.best_estimator_, self.refit_time_ = model, time.perf_counter() - start
        if hasattr(model, "feature_names_in_"):
            self.feature_names_in_ = model.feature_names_in_

    def set_callbacks(self, *callbacks: Any) -> NoReturn:
        """Refuses any `callbacks`, which the search would never call."""
        raise TypeError(
            "SearchCV does not call scikit-learn's callbacks. Use verbose= to follow the search,"
            " or set them on the estimator."
        )

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags = copy.copy(inner.input_tags)
        tags.target_tags.multi_output = inner.target_tags.multi_output
        return tags

    def __sklearn_clone__(self) -> Self:
        """Clones share the executor, as a pool or a cluster's client cannot be copied."""
        twin: Self = super(SearchCV, copy.copy(self)).__sklearn_clone__()
        twin.executor = self.executor
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "executor": None}
