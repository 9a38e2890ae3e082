"""What `SearchCV` has from the engine: racing, workers, time limits and storage."""

import logging
import os
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.datasets import make_regression
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import Pipeline

import dialin
from dialin import SearchCV
from dialin.sklearn.evaluation import step_cache
from dialin.sklearn.parallel.reusable import close_idle
from dialin.sklearn.resuming.naming import study_name

X, y = make_regression(100, 30, noise=40, random_state=0)
ALPHAS = {"alpha": dialin.Float(1e-2, 1e4, log=True)}
GRID = {"alpha": np.logspace(-1, 4, 20)}


class Dawdler(Ridge):
    """Takes an unpredictable time, so that parallel fits end in any order."""

    def fit(self, X, y):
        time.sleep(np.random.default_rng().exponential(0.003))
        return super().fit(X, y)


class Counted(TransformerMixin, BaseEstimator):
    fits = 0

    def __init__(self, factor=1):
        self.factor = factor

    def fit(self, X, y=None):
        Counted.fits += 1
        self.mean_ = X.mean(axis=0)
        return self

    def transform(self, X):
        return (X - self.mean_) * self.factor


def scores(search):
    """`cv_results_` without its times."""
    return pd.DataFrame(search.cv_results_).filter(regex="^(?!.*_time)")


def test_racing_finds_the_winner_of_a_grid_with_fewer_fits():
    ours = SearchCV(Ridge(), param_grid=GRID, random_state=0).fit(X, y)
    theirs = GridSearchCV(Ridge(), GRID).fit(X, y)
    assert (ours.best_index_, ours.best_score_) == (theirs.best_index_, theirs.best_score_)
    table, whole = scores(ours), scores(theirs)
    splits = table.filter(like="split")
    assert splits.equals(whole[splits.columns].where(splits.notna()))
    assert list(table.n_folds) == list(splits.count(axis=1))
    assert table.n_folds.sum() < 70
    assert list(table.dropped) == list(table.n_folds < 5)
    assert table[table.dropped].rank_test_score.min() > table[~table.dropped].rank_test_score.max()
    assert table.mean_test_score.to_numpy().argmax() == ours.best_index_


@pytest.mark.parametrize(
    "options",
    [{"racing": False}, {"refit": lambda results: 0}, {"scoring": ["r2"], "refit": False}],
)
def test_there_is_no_race_unless_one_metric_decides(options):
    search = SearchCV(Ridge(), {"alpha": np.logspace(0, 6, 6)}, cv=3, **options).fit(X, y)
    assert {trial.state for trial in search.study_.trials} == {"complete"}


def test_the_metric_named_by_refit_is_optimised_and_all_are_recorded():
    scoring = {"fit": "r2", "size": lambda model, X, y: -np.abs(model.coef_).sum()}
    search = SearchCV(Ridge(), ALPHAS, n_iter=10, cv=3, scoring=scoring, refit="size").fit(X, y)
    assert search.best_params_["alpha"] == max(search.cv_results_["param_alpha"])
    assert search.study_.best_trial.metrics == pytest.approx(
        {name: search.cv_results_[f"mean_test_{name}"][search.best_index_] for name in scoring}
    )


def test_a_seed_gives_the_same_race_however_parallel_fits_end():
    with ThreadPoolExecutor(2) as pool:
        search = SearchCV(Dawdler(), ALPHAS, n_iter=16, n_jobs=2, executor=pool, random_state=1)
        first, second = (scores(clone(search).fit(X, y)) for _ in range(2))
        assert clone(search).executor is pool
    in_processes = SearchCV(Ridge(), ALPHAS, n_iter=16, n_jobs=2, random_state=1).fit(X, y)
    assert first.dropped.any()
    assert first.equals(second)
    assert first.equals(scores(in_processes))


def test_a_worker_that_hangs_or_dies_fails_its_candidate_alone():
    def score(model, X, y):
        if model.alpha == 2:
            os._exit(1)
        if model.alpha == 3:
            threading.Event().wait()
        return model.score(X, y)

    search = SearchCV(Ridge(), {"alpha": [2, 1, 3]}, scoring=score, cv=2, trial_timeout=2)
    with pytest.warns(FitFailedWarning, match="Timed out"):
        search.fit(X, y)
    assert list(search.cv_results_["rank_test_score"]) == [2, 1, 2]


@pytest.mark.parametrize("timeout", [1e-9, 0.3])
def test_a_timeout_ends_the_search_but_leaves_a_model(timeout):
    search = SearchCV(Dawdler(), ALPHAS, n_iter=10**6, timeout=timeout).fit(X, y)
    assert 1 <= len(search.study_.trials) < 10**6
    assert search.best_score_ == max(search.cv_results_["mean_test_score"])


@pytest.mark.parametrize(("factors", "n_fits"), [([1], 3 + 3), ([1, 2], 3 + 6)])
def test_leading_steps_are_fitted_once_per_fold_and_setting(factors, n_fits):
    pipeline = Pipeline([("a", Counted()), ("none", None), ("b", Counted()), ("model", Ridge())])
    grid = {"b__factor": factors, "model__alpha": [1, 10, 100]}
    Counted.fits = 0
    ours = SearchCV(pipeline, grid, sampler="grid", cv=3, refit=False).fit(X, y)
    assert Counted.fits == n_fits
    assert scores(ours).equals(scores(GridSearchCV(pipeline, grid, cv=3).fit(X, y)))


def test_steps_beyond_the_memory_limit_are_fitted_again(monkeypatch):
    monkeypatch.setattr(step_cache, "MAX_CACHED_BYTES", X.nbytes)
    pipeline, grid = Pipeline([("a", Counted()), ("model", Ridge())]), {"model__alpha": [1, 10]}
    Counted.fits = 0
    ours = SearchCV(pipeline, grid, sampler="grid", cv=3, refit=False).fit(X, y)
    assert Counted.fits == 3 + 2
    assert scores(ours).equals(scores(GridSearchCV(pipeline, grid, cv=3).fit(X, y)))


def test_what_a_model_reports_as_it_trains_does_not_enter_the_race():
    class Talkative(Ridge):
        def fit(self, X, y):
            dialin.report(-1e9, 1)
            return super().fit(X, y)

    ours, plain = (SearchCV(kind(), GRID, random_state=0).fit(X, y) for kind in (Talkative, Ridge))
    assert scores(ours).equals(scores(plain))


KILLED = """
import os, signal, sys
import dialin
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge

fit, calls = Ridge.fit, []
def counted(*args):
    calls.append(1)
    if len(calls) == 24:
        os.kill(os.getpid(), signal.SIGKILL)
    return fit(*args)
Ridge.fit = counted
space = {"alpha": dialin.Float(1e-2, 1e4, log=True)}
dialin.SearchCV(Ridge(), space, n_iter=14, random_state=0, storage=sys.argv[1]).fit(
    *make_regression(100, 30, noise=40, random_state=0)
)
"""


def test_a_killed_fit_resumes_with_its_whole_table(tmp_path):
    path = tmp_path / "search.db"
    assert subprocess.run([sys.executable, "-c", KILLED, path], timeout=120).returncode
    started = [trial.started for trial in dialin.load(path).trials]
    search = SearchCV(Ridge(), ALPHAS, n_iter=14, random_state=0)
    resumed = clone(search).set_params(storage=path).fit(X, y)
    assert 3 < len(started) < 14
    assert [trial.started for trial in resumed.study_.trials[:3]] == started[:3]
    assert scores(resumed).equals(scores(search.fit(X, y)))
    assert pickle.loads(pickle.dumps(resumed)).study_.best_params == search.best_params_


def test_no_fit_sees_the_trials_of_another(tmp_path):
    search = SearchCV(Ridge(), ALPHAS, n_iter=4, cv=2, random_state=0)
    stored = clone(search).set_params(storage=tmp_path / "search.db")
    assert list(cross_val_score(stored, X, y, cv=2)) == list(cross_val_score(search, X, y, cv=2))
    changes = [
        {},
        {"scoring": "neg_mean_absolute_error"},
        {"estimator__fit_intercept": False},
        {"cv": KFold(2, shuffle=True, random_state=0)},
        {"space": {"alpha": dialin.Float(1, 2)}},
        {"sampler": "random"},
        {"return_train_score": True},
    ]
    for change in changes:
        ours, fresh = (clone(each).set_params(**change).fit(X, y) for each in (stored, search))
        assert scores(ours).equals(scores(fresh))
    weighted = (each.fit(X, y, sample_weight=np.arange(100)) for each in (stored, search))
    assert scores(next(weighted)).equals(scores(next(weighted)))


def test_names_differ_with_content_and_with_nothing_else():
    def ingredients():
        frame = pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})
        return [
            *(make_scorer(max, k=k) for k in (1, 2)),
            scores,
            ingredients,
            partial(max, 1),
            partial(max, 2),
            frame,
            frame.rename(columns={"a": "c"}),
            frame.replace("y", "z"),
            scipy.sparse.csr_array(np.eye(2)),
            scipy.sparse.csr_array(2 * np.eye(2)),
            X,
            X.T,
            np.log,
            np.exp,
            logging.getLogger("a"),
            np.random.RandomState(0),
            np.random.RandomState(1),
            1,
            True,
        ]

    first, second = ([study_name(Ridge(), each) for each in ingredients()] for _ in range(2))
    assert first == second
    assert len(set(first)) == len(first)


OVERTAKEN = """
import os, signal, sys, threading
from concurrent.futures import ThreadPoolExecutor
import dialin
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge

fit, annotate = Ridge.fit, dialin.Study.annotate
def stuck_on_the_first(*args):
    if dialin.current_trial().number == 0:
        threading.Event().wait()
    return fit(*args)
def killed_once_two_are_held(study, **notes):
    annotate(study, **notes)
    if len(*notes.values()) == 2:
        os.kill(os.getpid(), signal.SIGKILL)
Ridge.fit, dialin.Study.annotate = stuck_on_the_first, killed_once_two_are_held
space = {"alpha": dialin.Float(1e-2, 1e4, log=True)}
options = {"n_jobs": 2, "executor": ThreadPoolExecutor(2), "storage": sys.argv[1]}
dialin.SearchCV(Ridge(), space, n_iter=6, random_state=0, **options).fit(
    *make_regression(100, 30, noise=40, random_state=0)
)
"""


def test_candidates_that_ended_out_of_turn_survive_a_kill(tmp_path, monkeypatch):
    path, fit, fitted = tmp_path / "search.db", Ridge.fit, []
    assert subprocess.run([sys.executable, "-c", OVERTAKEN, path], timeout=120).returncode == -9
    with ThreadPoolExecutor(2) as pool:
        options = {"n_jobs": 2, "executor": pool, "refit": False}
        search = SearchCV(Ridge(), ALPHAS, n_iter=6, random_state=0, **options).fit(X, y)
        monkeypatch.setattr(
            Ridge, "fit", lambda *args: fitted.append(dialin.current_trial()) or fit(*args)
        )
        resumed = clone(search).set_params(storage=path).fit(X, y)
    assert {trial.number for trial in fitted if trial.attempt} == {0}
    assert scores(resumed).equals(scores(search))
    assert not any(resumed.study_.notes.values())


def test_workers_serve_the_next_fit_until_the_environment_changes(monkeypatch):
    def pids():
        search = SearchCV(Ridge(), {"alpha": [1, 2, 3, 4]}, sampler="grid", n_jobs=2, cv=2)
        search.set_params(scoring=lambda *_: os.getpid()).fit(X, y)
        return set(search.cv_results_["mean_test_score"].astype(int).tolist())

    first, started = pids(), set(psutil.pids())
    assert os.getpid() not in first
    assert pids() <= started
    other_data = (
        kind(Ridge(), param_grid=GRID, cv=2, **options).fit(X[:50], y[:50])
        for kind, options in [(SearchCV, {"n_jobs": 2, "sampler": "grid"}), (GridSearchCV, {})]
    )
    assert scores(next(other_data)).equals(scores(next(other_data)))
    monkeypatch.setenv("A_SETTING", "changed")
    last = pids()
    close_idle()
    assert last.isdisjoint(first)
    assert not any(map(psutil.pid_exists, first | last))


class Fussy(Ridge):
    """Fails on every fold if `alpha` is 2, and on all but the first if it is 3."""

    def fit(self, features, targets):
        if self.alpha == 2 or (self.alpha == 3 and targets[0] == y[0]):
            raise ArithmeticError("not today")
        return super().fit(features, targets)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
@pytest.mark.parametrize("error_score", [np.nan, -5])
def test_spare_workers_take_folds_and_change_no_result(error_score):
    meeting = threading.Barrier(6, timeout=60)

    def score_together(model, X, y):
        if model.alpha in (1, 4):
            meeting.wait()  # opens only if two candidates have all their folds under way
        return model.score(X, y)

    options = {"sampler": "grid", "cv": 3, "error_score": error_score, "random_state": 0}
    in_turn = SearchCV(Fussy(), {"alpha": [1, 2, 3, 4]}, **options).fit(X, y)
    with joblib.parallel_config("threading"):
        together = clone(in_turn).set_params(n_jobs=12, scoring=score_together).fit(X, y)
        with pytest.raises(ArithmeticError, match="not today"):
            SearchCV(Fussy(), {"alpha": [3]}, n_jobs=2, error_score="raise").fit(X, y)
    assert scores(together).equals(scores(in_turn))
    assert [t.cause for t in together.study_.trials] == [t.cause for t in in_turn.study_.trials]


def test_a_fold_whose_worker_dies_fails_its_candidate():
    search = SearchCV(Ridge(), {"alpha": [1]}, n_jobs=2, cv=2)
    search.set_params(scoring=lambda model, X, targets: 1 if targets[0] == y[0] else os._exit(7))
    with pytest.raises(ValueError, match="exited with code 7"):
        search.fit(X, y)
