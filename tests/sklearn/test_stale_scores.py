"""A stored search is trusted only while today's code gives its scores."""

import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.datasets import make_regression
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline

import dialin
from dialin import SearchCV
from dialin.sklearn.resuming.reruns import Checker, Probe

X, y = make_regression(60, 5, noise=20, random_state=0)
ALPHAS = {"alpha": [0.1, 3, 10, 30, 100, 300]}
SHIFTS, SCORED = Counter(), []


@pytest.fixture
def path(tmp_path):
    SHIFTS.clear()
    return tmp_path / "search.db"


def score(model, X, y):
    """An edit is a change to `SHIFTS`."""
    SCORED.append(model)
    settings = [*map(str, model.get_params().values()), "all"]
    return model.score(X, y) + sum(SHIFTS[setting] for setting in settings)


def fit(model, space, storage, features=X, **options):
    SCORED.clear()
    options = {"cv": 3, "scoring": score, "racing": False, "random_state": 0} | options
    return SearchCV(model, space, storage=storage, **options).fit(features, y)


def means(search):
    return list(search.cv_results_["mean_test_score"])


def starts(search):
    return [trial.started for trial in search.study_.trials]


def names(path):
    with closing(sqlite3.connect(path)) as connection:
        return [name for (name,) in connection.execute("SELECT name FROM studies ORDER BY id")]


@pytest.mark.parametrize(("n_values", "n_others"), [(16, 15), (17, 1)])
def test_resuming_runs_the_best_and_a_fold_for_each_of_few_values(path, capsys, n_values, n_others):
    space = {"alpha": list(range(1, n_values + 1))}
    first, again = (fit(Ridge(), space, path, sampler="grid") for _ in range(2))
    assert (starts(again), len(SCORED)) == (starts(first), 3 + n_others)
    assert "no longer hold" not in capsys.readouterr().err


def test_an_edit_that_makes_any_other_number_win_is_seen(path):
    fit(Ridge(), ALPHAS, path)
    for alpha in ALPHAS["alpha"][1:]:
        SHIFTS.clear()
        SHIFTS[str(alpha)] = 5
        assert fit(Ridge(), ALPHAS, path).best_params_ == {"alpha": alpha}


@pytest.mark.parametrize("edited", ["all", "0.1", "svd", "lsqr", "cholesky"])
def test_an_edit_starts_anew_and_undoing_it_goes_back(path, capsys, edited):
    space = ALPHAS | {"solver": ["svd", "lsqr", "cholesky"]}
    first = fit(Ridge(), space, path)
    SHIFTS[edited] = -0.5
    changed = fit(Ridge(), space, path)
    assert means(changed) == means(fit(Ridge(), space, None)) != means(first)
    assert repr(names(path)[0]) in capsys.readouterr().err
    assert starts(fit(Ridge(), space, path)) == starts(changed)
    SHIFTS.clear()
    assert starts(fit(Ridge(), space, path)) == starts(first)


def test_an_edit_to_a_class_is_seen_and_one_that_changes_no_score_is_not(path):
    def model(factor):
        class Scaled(Ridge):
            def predict(self, X):
                return super().predict(X) * factor

        return Scaled()

    first = fit(model(1), ALPHAS, path, scoring=lambda m, X, y: m.score(X, y))
    same = fit(model(1), ALPHAS, path, scoring=lambda m, X, y: 1 * m.score(X, y))
    changed = fit(model(0.5), ALPHAS, path, scoring=lambda m, X, y: m.score(X, y))
    assert starts(same) == starts(first)
    assert changed.best_score_ < first.best_score_ - 0.1


def test_another_object_behind_a_label_is_another_search(path):
    def best(alpha):
        space = {"model": dialin.Choice({"a": Ridge(100), "b": Ridge(alpha), "c": Ridge(200)})}
        return fit(Pipeline([("model", Ridge())]), space, path).best_params_["model"].alpha

    assert [best(1e6), best(0.1), best(1e5)] == [100, 0.1, 100]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("broken", ["lsqr", "all"])
def test_failures_that_are_mended_run_again_and_the_rest_is_kept(path, broken):
    space = {"solver": ["svd", "lsqr"], "alpha": [1, 10]}
    SHIFTS[broken] = np.nan
    fit(Ridge(), space, path)
    SHIFTS.clear()
    assert means(fit(Ridge(), space, path)) == means(fit(Ridge(), space, None))
    assert len(names(path)) == 1


def test_an_unseeded_forest_is_checked_to_the_last_digit(path):
    model, space = ExtraTreesRegressor(2), {"max_depth": [2, 4, 8]}
    first, again = (fit(model, space, path, random_state=None) for _ in range(2))
    assert (starts(again), len(SCORED)) == (starts(first), 3 + 2)
    assert again.best_estimator_.random_state is None
    SHIFTS["all"] = 1e-4
    assert starts(fit(model, space, path, random_state=None)) != starts(first)


class Jittery(RegressorMixin, BaseEstimator):
    """Its noise is beyond the reach of any seed that the search could set."""

    rng = np.random.default_rng(0)

    def __init__(self, alpha=1):
        self.alpha = alpha

    def fit(self, X, y):
        self.score_ = -np.log(self.alpha) / 10 + Jittery.rng.normal(0, 0.01)
        return self

    def score(self, X, y):
        return self.score_


def test_noise_is_no_edit_and_hides_no_large_one(path):
    Jittery.rng = np.random.default_rng(0)
    first, again = (fit(Jittery(), ALPHAS, path) for _ in range(2))
    assert starts(again) == starts(first)
    SHIFTS["0.1"] = -1
    assert fit(Jittery(), ALPHAS, path).best_params_ == {"alpha": 3}


@pytest.mark.parametrize(
    "draw", [lambda rng: rng.normal(), lambda rng: rng.binomial(3, 0.3)], ids=["smooth", "coarse"]
)
def test_chance_and_edits_are_rarely_confused(draw):
    rng = np.random.default_rng(0)
    checker = Checker(lambda shift, fold: float(draw(rng) + shift))

    def is_refuted(shift):
        luckiest = max(([float(draw(rng)) for _ in range(3)] for _ in range(20)), key=sum)
        return checker.refuted([Probe(shift, dict(enumerate(luckiest)))]) is not None

    assert sum(is_refuted(0) for _ in range(30)) <= 2
    assert sum(is_refuted(-8) for _ in range(10)) == 10


def test_folds_are_checked_where_the_search_runs(path):
    first = fit(Ridge(), ALPHAS, path, scoring=lambda m, X, y: m.alpha, n_jobs=2)
    again = fit(
        Ridge(), ALPHAS, path, scoring=lambda m, X, y: SCORED.append(m) or m.alpha, n_jobs=2
    )
    assert (starts(again), SCORED) == (starts(first), [])


def test_studies_named_by_the_first_release_are_known_by_their_scores(path):
    search = SearchCV(Ridge(), {"alpha": dialin.Float(0.1, 100)}, n_iter=4, cv=2, random_state=0)
    expected = cross_val_score(clone(search).set_params(n_iter=6), X, y, cv=3)
    cross_val_score(search.set_params(storage=path), X, y, cv=3)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE studies SET name = printf('Ridge-%016x', id)")
    old = names(path)
    assert list(cross_val_score(search.set_params(n_iter=6), X, y, cv=3)) == list(expected)
    assert names(path) == old
    assert [len(dialin.load(path, name).trials) for name in old] == [6, 6, 6]
    search.fit(X, y)
    assert len(names(path)) == 4
