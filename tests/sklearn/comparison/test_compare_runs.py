"""`compare` against nested cross-validation written with scikit-learn alone."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn
from scipy.stats import loguniform
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import make_scorer, r2_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
    RandomizedSearchCV,
    cross_val_score,
)
from sklearn.neighbors import KernelDensity
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import dialin

X, Y = make_regression(60, 8, noise=40, random_state=0)
LABELLED = make_classification(60, 6, flip_y=0.2, random_state=0)
GRID = {"alpha": [0.01, 3, 100]}
SPACE = {"alpha": loguniform(1e-3, 1e3)}


def compare(model=None, space=SPACE, data=(X, Y), **options):
    defaults = {"n_iter": 3, "outer_cv": 3, "inner_cv": 2, "progress": False}
    return dialin.compare(model or Ridge(), space, *data, **defaults | options)


def frame_task():
    frame = pd.DataFrame(X[:, :2], np.arange(60)[::-1], ["a", "b"]).assign(kind=list("xyz") * 20)
    steps = make_column_transformer((StandardScaler(), ["a", "b"]), (OneHotEncoder(), ["kind"]))
    target = pd.Series(Y, frame.index)
    return make_pipeline(steps, Ridge()), {"ridge__alpha": GRID["alpha"]}, (frame, target), None


@pytest.mark.parametrize(
    ("model", "grid", "data", "scoring"),
    [
        (Ridge(), GRID, (X, Y), "neg_mean_absolute_error"),
        (Ridge(), GRID, (X.tolist(), Y.tolist()), lambda m, X, y: -np.ptp(m.predict(X) - y)),
        (Ridge(), GRID, (scipy.sparse.coo_matrix(X), Y), None),
        (RidgeClassifier(), GRID, LABELLED, "roc_auc"),
        (SVC(kernel="precomputed"), {"C": [0.01, 1]}, (X @ X.T, Y > 0), "roc_auc"),
        (KernelDensity(), {"bandwidth": [0.3, 1, 3]}, (X,), None),
        frame_task(),
    ],
)
def test_outer_scores_are_those_of_a_nested_grid_search(model, grid, data, scoring):
    theirs = GridSearchCV(model, grid, cv=2, scoring=scoring)
    expected = cross_val_score(theirs, *data, cv=3, scoring=scoring)
    methods = {"grid": "grid", "theirs": GridSearchCV(model, grid)}
    result = compare(model, grid, data, samplers=methods, scoring=scoring)
    np.testing.assert_allclose(result.scores, np.column_stack([expected] * 2))
    assert result.table.inner_score.nunique() == 1
    assert "They scored the same on every fold" in result.verdict


@pytest.mark.parametrize("routes", [False, True])
def test_weights_reach_the_fits_and_both_scores(routes):
    weights, expected = np.random.default_rng(0).exponential(size=60), []
    for train, test in KFold(3).split(X):
        search = GridSearchCV(Ridge(), GRID, cv=2, scoring="r2")
        with sklearn.config_context(enable_metadata_routing=True):
            search.estimator.set_fit_request(sample_weight=True)
            search.scoring = make_scorer(r2_score).set_score_request(sample_weight=True)
            search.fit(X[train], Y[train], sample_weight=weights[train])
        expected.append(r2_score(Y[test], search.predict(X[test]), sample_weight=weights[test]))
    model, scoring = (search.estimator, search.scoring) if routes else (Ridge(), "r2")
    options = {"samplers": ["grid"], "scoring": scoring, "params": {"sample_weight": weights}}
    with sklearn.config_context(enable_metadata_routing=routes), ThreadPoolExecutor(1) as pool:
        result = compare(model, GRID, executor=pool, **options)
    np.testing.assert_allclose(result.scores["grid"], expected)


SEEN = []


class Spy(BaseEstimator):
    def __init__(self, method=None, knob=0):
        self.method, self.knob = method, knob

    def fit(self, X, y):
        self.rows_ = frozenset(X[:, 0])
        return self

    def score(self, X, y):
        SEEN.append((self.method, self.rows_, frozenset(X[:, 0])))
        return self.knob


@pytest.mark.parametrize(
    ("cv", "is_grouped"), [(KFold(3, shuffle=True), False), (3, True), (GroupKFold(3), True)]
)
def test_methods_share_folds_that_leak_neither_rows_nor_groups(cv, is_grouped):
    SEEN.clear()
    rows, groups = np.arange(60), np.arange(60) % 10
    methods = {name: {"space": {"method": name, "knob": range(9)}} for name in ("random", "tpe")}
    options = {"outer_cv": cv, "inner_cv": cv, "groups": groups if is_grouped else None}
    result = compare(Spy(), None, (rows[:, None], Y), samplers=methods, racing=False, **options)
    first, second = ({seen[1:] for seen in SEEN if seen[0] == name} for name in methods)
    assert first == second
    outer = {(frozenset(train), frozenset(test)) for train, test in result.folds}
    assert outer < first
    assert {train | test for train, test in first - outer} == {train for train, _ in outer}
    for train, test in first:
        assert not train & test
        assert not (is_grouped and set(groups[list(train)]) & set(groups[list(test)]))


def test_each_method_has_its_own_space_budget_and_options():
    methods = {
        "random": {"n_iter": 6, "racing": False},
        "stiff": {"sampler": "tpe", "space": {"alpha": dialin.Float(1e5, 1e6)}},
        "whole": {"sampler": dialin.samplers.Grid(4), "n_iter": None},
        "untuned": {"space": {}},
        "theirs": RandomizedSearchCV(Ridge(), SPACE, n_iter=2),
    }
    result = compare(samplers=methods)
    table = result.table.loc[list(methods)]
    assert table.trials.tolist() == [6, 3, 4, 1, 2]
    assert table.fits.drop("stiff").tolist() == [12, 8, 2, 4]
    assert (table[["seconds", "cpu_seconds"]] > 0).all(axis=None)
    assert all(p["alpha"] >= 1e5 for p in result.searches.query("method == 'stiff'").params)
    np.testing.assert_allclose(result.scores["untuned"], cross_val_score(Ridge(), X, Y, cv=3))
    assert result.table.index[-1] == "stiff"
    assert len(result.differences) == 10


def test_a_seed_fixes_the_result_on_any_workers_and_each_fold_draws_its_own_points():
    options = {"samplers": ["random", "tpe"], "outer_cv": KFold(3, shuffle=True)}
    serial, parallel = compare(**options), compare(**options, n_jobs=2)
    pd.testing.assert_frame_equal(serial.scores, parallel.scores)
    assert not serial.scores.equals(compare(**options, random_state=1).scores)
    assert len({p["alpha"] for p in serial.searches.query("method == 'random'").params}) == 3


def test_a_failing_method_costs_the_others_nothing():
    methods = {"broken": {"space": {"alpha": [-1]}}, "random": {}, "sobol": {}}
    with pytest.warns(UserWarning, match="broken has no score on 3 of 3 folds.*'alpha' parameter"):
        result = compare(samplers=methods)
    assert result.table.index[-1] == "broken"
    assert sorted(result.contenders) == ["random", "sobol"]
    assert len(result.differences) == 1
    assert "failed" in str(result)
    assert len(result.plot_convergence().data) == 2
    assert all(plot().data for plot in (result.plot_scores, result.plot_time))
    with pytest.raises(dialin.SearchFailedError, match="All 3 trials failed"):
        compare(samplers={"broken": methods["broken"]})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"samplers": ["random", "tpee"]}, "Did you mean 'tpe'"),
        ({"samplers": {"tpee": {"n_iter": 2}}}, "Did you mean 'tpe'"),
        ({"samplers": ["tpe", "tpe"]}, "Two methods are called 'tpe'"),
        ({"samplers": []}, "samplers is empty"),
        ({"samplers": {"gp": {"n_iters": 3}}}, "Did you mean 'n_iter'"),
        ({"samplers": {"a": "gp", "b": {"space": {"alpa": [1]}}}}, r"(?s)'alpha'.*method 'b'"),
        ({"samplers": [Ridge()]}, "Ridge is not a search"),
        ({"samplers": [GridSearchCV(Ridge(), GRID, scoring="r2")]}, "one metric"),
        ({"outer": 3}, "Did you mean 'outer_cv'"),
        ({"n_iter": 0}, "n_iter must be at least 1"),
        ({"n_iter": {"tpe": 3}}, "Give a method its own"),
        ({"outer_cv": 1}, "outer_cv must be at least 2"),
        ({"outer_cv": [(range(40), range(40, 60))]}, "two or more"),
        ({"inner_cv": list(KFold(2).split(X))}, "inner_cv must be"),
        ({"inner_cv": PredefinedSplit([0, 1] * 30)}, "inner_cv names rows beyond"),
        ({"scoring": ["r2", "max_error"]}, "one metric"),
        ({"scoring": "r3"}, "scoring"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"model": Ridge}, "must be an estimator"),
        ({"data": (X, Y[1:])}, "inconsistent numbers of samples"),
        ({"timeout": -1}, "timeout must be"),
    ],
)
def test_bad_input_is_refused_before_any_search(options, message, capsys):
    with pytest.raises((TypeError, ValueError), match=message):
        compare(progress=True, **options)
    assert not capsys.readouterr().err
