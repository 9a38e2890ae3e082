"""`SearchCV` beside scikit-learn's own searches, on the same arguments."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn
from scipy.stats import loguniform
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    ShuffleSplit,
    cross_val_score,
    cross_validate,
)
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KernelDensity
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from dialin import SearchCV, SpaceError

X, y = make_classification(90, 6, n_informative=4, random_state=0)
WEIGHTS = np.random.default_rng(0).uniform(0.1, 5, len(y))
GROUPS = np.arange(len(y)) % 6
TEXTS = [" ".join(f"w{i}" for i in np.flatnonzero(row > -1)) for row in X]
TREE = DecisionTreeClassifier(random_state=0)
DEPTHS = {"max_depth": [3, 1, 2]}
FAILING = {"max_depth": [2, -1], "min_samples_leaf": (1, 9)}
STEPS = Pipeline([("scale", StandardScaler()), ("pca", PCA()), ("model", SVC())])


def two_metrics(model, X, y):
    return {"right": model.score(X, y), "shallow": -model.get_depth()}


def unscorable(model, X, y):
    return 1 / (model.max_depth - 1)


def iter_rows(X):
    yield from X


def case(estimator, grid, data=(X, y), fit=None, **options):
    return estimator, grid, data, fit or {}, {"cv": 3} | options


CASES = {
    "train scores": case(TREE, DEPTHS | {"splitter": ("random", "best")}, return_train_score=True),
    "arrays and ranges": case(SVC(), {"C": np.logspace(-1, 1, 2), "degree": range(3, 1, -1)}),
    "list of grids": case(SVC(), [{"C": [1, 10]}, {}, {"kernel": ["linear"], "C": [1]}]),
    "repeated points": case(TREE, [{"max_depth": [1, 2, 1]}, {"max_depth": [2]}]),
    "empty grid": case(TREE, {}),
    "odd values": case(TREE, {"class_weight": [None, {1: 3, 0: 1}], "max_features": [1, 1.0]}),
    "metrics": case(TREE, DEPTHS, scoring=["accuracy", "roc_auc"], refit="roc_auc"),
    "metrics, no refit": case(TREE, DEPTHS, scoring={"a": "f1", "b": "recall"}, refit=False),
    "callable metrics": case(TREE, DEPTHS, scoring=two_metrics, refit="shallow"),
    "callable refit": case(TREE, DEPTHS, refit=lambda results: 1),
    "no refit": case(TREE, DEPTHS, refit=False, pre_dispatch=1),
    "failed fits": case(TREE, FAILING),
    "error_score": case(TREE, FAILING, error_score=0, return_train_score=True),
    "mostly failed": case(TREE, {"max_depth": [*range(-40, 0), 1]}, cv=2),
    "failed scorer": case(TREE, DEPTHS, scoring=unscorable),
    "infinite score": case(TREE, DEPTHS, scoring=lambda m, X, y: np.log(m.max_depth - 1)),
    "groups": case(TREE, DEPTHS, fit={"groups": GROUPS}, cv=GroupKFold(3)),
    "weights": case(TREE, DEPTHS, fit={"sample_weight": WEIGHTS}),
    "weights as a list": case(TREE, DEPTHS, fit={"sample_weight": list(WEIGHTS)}, scoring="f1"),
    "weights unheard": case(
        TREE,
        DEPTHS,
        fit={"sample_weight": WEIGHTS},
        scoring=make_scorer(lambda a, b: (a == b).sum()),
    ),
    "weights for some metrics": case(
        TREE, DEPTHS, fit={"sample_weight": WEIGHTS}, scoring=["r2", "neg_max_error"], refit="r2"
    ),
    "masks": case(TREE, DEPTHS, cv=[(GROUPS > 1, GROUPS <= 1), (GROUPS < 4, GROUPS >= 4)]),
    "sparse": case(TREE, DEPTHS, (scipy.sparse.coo_matrix(X), y)),
    "frame": case(TREE, DEPTHS, (pd.DataFrame(X, -np.arange(90), list("abcdef")), pd.Series(y))),
    "NaN features": case(TREE, DEPTHS, (np.where(X > 1.5, np.nan, X), y)),
    "kernel": case(SVC(kernel="precomputed"), {"C": [0.01, 1]}, (X @ X.T, y)),
    "no y": case(KernelDensity(), {"bandwidth": [0.5, 2]}, (X,)),
    "texts": case(
        make_pipeline(CountVectorizer(), MultinomialNB()),
        {"multinomialnb__alpha": [0.1, 50]},
        (TEXTS, list(y)),
    ),
    "searched steps": case(
        STEPS,
        {"scale": ["passthrough", MinMaxScaler()], "pca__n_components": [1, 3], "model__C": [1, 9]},
        fit={"model__sample_weight": WEIGHTS},
        return_train_score=True,
    ),
    "searched model": case(
        STEPS, [{"model": [TREE], "model__max_depth": [1, 2]}, {"model__C": [1]}], scoring="roc_auc"
    ),
    "steps that look alike": case(
        make_pipeline(FunctionTransformer(), SVC()),
        {"functiontransformer__func": [lambda X: X[:, :1], lambda X: X[:, 1:]]},
    ),
    "steps that cannot be copied": case(
        make_pipeline(FunctionTransformer(iter_rows), FunctionTransformer(list), TREE),
        {"decisiontreeclassifier__max_depth": [1, 2]},
    ),
    "a step that fails on test rows": case(
        make_pipeline(OneHotEncoder(), TREE),
        {"decisiontreeclassifier__max_depth": [1, 2]},
        (np.arange(90).clip(max=1)[:, None], y),
        error_score=0,
    ),
    "steps that overwrite": case(
        make_pipeline(PCA(), MinMaxScaler(copy=False), Ridge(copy_X=False)),
        {"minmaxscaler__feature_range": [(0, n) for n in range(1, 18)]},
        cv=2,
    ),
}


def assert_same(ours, theirs):
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    for key, column in theirs.cv_results_.items():
        if key.startswith("param"):
            assert repr(ours.cv_results_[key]) == repr(column)
        elif not key.endswith("_time"):
            np.testing.assert_array_equal(ours.cv_results_[key], column, key, strict=True)
    for name in ("best_index_", "best_score_", "best_params_", "n_splits_", "multimetric_"):
        assert getattr(ours, name, None) == getattr(theirs, name, None)
    for name in ("best_estimator_", "scorer_", "classes_", "feature_names_in_", "n_features_in_"):
        assert repr(getattr(ours, name, None)) == repr(getattr(theirs, name, None))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("estimator", "grid", "data", "fit", "options"), CASES.values(), ids=CASES)
def test_a_grid_gives_the_numbers_of_grid_search(estimator, grid, data, fit, options):
    ours = SearchCV(estimator, param_grid=grid, sampler="grid", **options).fit(*data, **fit)
    theirs = GridSearchCV(estimator, grid, **options).fit(*data, **fit)
    assert_same(ours, theirs)
    if options.get("refit", True):
        assert ours.score(*data) == theirs.score(*data)
    for method in ("predict", "predict_proba", "decision_function", "transform", "score_samples"):
        assert hasattr(ours, method) == hasattr(theirs, method)


def test_metadata_is_routed_inside_an_outer_cross_validation():
    with sklearn.config_context(enable_metadata_routing=True):
        model = clone(TREE).set_fit_request(sample_weight="fitting")
        scorer = get_scorer("accuracy").set_score_request(sample_weight="scoring")
        options = {"cv": GroupKFold(2), "scoring": scorer}
        params = {"groups": GROUPS, "fitting": WEIGHTS, "scoring": WEIGHTS[::-1]}
        searches = (
            SearchCV(model, DEPTHS, sampler="grid", **options),
            GridSearchCV(model, DEPTHS, **options),
        )
        ours, theirs = (
            cross_validate(search, X, y, cv=GroupKFold(2), params=params, return_estimator=True)
            for search in searches
        )
    assert list(ours["test_score"]) == list(theirs["test_score"])
    assert_same(ours["estimator"][1], theirs["estimator"][1])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [Ridge(), LogisticRegression()], ids=repr)
def test_the_estimator_checks_pass(estimator):
    space = {"alpha" if isinstance(estimator, Ridge) else "C": [0.1, 1.0]}
    results = check_estimator(SearchCV(estimator, space, cv=2), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_a_random_search_needs_only_its_name_changed():
    search = SearchCV(SVC(), param_distributions={"C": loguniform(0.01, 10)}, n_iter=7, cv=3)
    search.set_params(random_state=np.random.RandomState(0)).fit(X, y)
    assert len(pd.DataFrame(search.cv_results_)) == len(search.study_.trials) == 7
    assert search.best_score_ == cross_val_score(SVC(**search.best_params_), X, y, cv=3).mean()
    copy = pickle.loads(pickle.dumps(search))
    assert list(copy.predict(X)) == list(SVC(**search.best_params_).fit(X, y).predict(X))
    assert copy.study_.best_value == pytest.approx(search.best_score_)


@pytest.mark.parametrize(
    ("options", "n_rows"),
    [
        ({"param_grid": {"alpha": range(1, 56)}}, 55),
        ({"param_grid": {"alpha": range(1, 56)}, "n_iter": 5}, 5),
        ({"space": {"alpha": range(1, 56)}, "sampler": "random"}, 50),
        ({"space": {"alpha": [3, 2, 1]}, "n_iter": 100}, 3),
    ],
)
def test_the_number_of_candidates(options, n_rows):
    search = SearchCV(Ridge(), cv=ShuffleSplit(1), **options).fit(X, y)
    assert len(search.cv_results_["params"]) == n_rows


@pytest.mark.parametrize("cv", [lambda: KFold(3, shuffle=True), lambda: KFold(3).split(X)])
def test_every_candidate_sees_the_same_folds(cv):
    search = SearchCV(Ridge(), {"max_iter": range(100, 105)}, cv=cv(), racing=False).fit(X, y)
    assert len(set(search.cv_results_["split0_test_score"])) == 1


@pytest.mark.parametrize("error_score", [np.nan, 0])
def test_a_candidate_that_always_fails_ranks_last(error_score):
    options = {"error_score": error_score, "scoring": "neg_mean_squared_error"}
    with pytest.warns(FitFailedWarning, match="'alpha' parameter"):
        search = SearchCV(Ridge(), {"alpha": [-1, 1, 10, 1e6]}, **options).fit(X, y)
    assert search.cv_results_["rank_test_score"][0] == 4
    assert search.best_params_["alpha"] in (1, 10)


def test_error_score_raise_raises_the_error_itself():
    with pytest.raises(ZeroDivisionError):
        SearchCV(TREE, DEPTHS, scoring=unscorable, error_score="raise").fit(X, y)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"space": {"max_depth": range(-30, 0)}}, ValueError, "All the 30 fits failed"),
        ({"space": DEPTHS, "scoring": lambda m, X, y: "high"}, ValueError, "must return a number"),
        ({"space": {"max_dept": [1]}}, SpaceError, "Did you mean 'max_depth'"),
        ({"space": {"ccp_alpha": (1e-6, 1, "log-uniform")}}, SpaceError, "bounds or choices"),
        ({"space": DEPTHS, "param_grid": DEPTHS}, ValueError, "space once"),
        ({"space": DEPTHS, "scoring": ["f1", "recall"]}, ValueError, "refit must name"),
        ({"space": DEPTHS, "scoring": two_metrics}, ValueError, "refit must name"),
        ({"space": DEPTHS, "refit": lambda results: 3}, IndexError, "out of range"),
        ({"space": DEPTHS, "cv": iter([])}, ValueError, "no splits"),
        ({"space": DEPTHS, "n_iter": 0}, ValueError, "n_iter"),
        ({"space": DEPTHS, "racing": "yes"}, ValueError, "racing must be"),
        ({"space": DEPTHS, "error_score": "ignore"}, ValueError, "error_score"),
        ({"space": DEPTHS, "n_iters": 3}, TypeError, "Did you mean 'n_iter'"),
    ],
)
def test_mistakes_are_named(options, error, message):
    with pytest.raises(error, match=message):
        SearchCV(TREE, **options).fit(X, y)


def test_a_search_without_any_score_says_so():
    with pytest.warns(UserWarning, match="No candidate has a score"):
        search = SearchCV(TREE, DEPTHS, scoring=lambda model, X, y: np.nan).fit(X, y)
    assert np.isnan(search.best_score_)


def test_a_step_name_left_out_is_suggested():
    with pytest.raises(SpaceError, match="Did you mean 'model__C'"):
        SearchCV(STEPS, {"C": [1]}).fit(X, y)


def test_verbose_prints_each_candidate(capsys):
    with warnings.catch_warnings(action="ignore"):
        SearchCV(RidgeClassifier(), {"alpha": [1, -1]}, verbose=2, cv=2).fit(X, y)
    first, *lines = capsys.readouterr().out.splitlines()
    assert first == "Fitting up to 2 folds for each of 2 candidates"
    assert sorted(line.split()[2] for line in lines) == ["failed,", "score"]


def test_fitting_again_keeps_nothing_from_before():
    search = SearchCV(TREE, DEPTHS).fit(X, y)
    assert not hasattr(search.set_params(refit=False).fit(X, y), "best_estimator_")
