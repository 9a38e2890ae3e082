"""What a search reports is what the model used, by the model's own record."""

import json
import re

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge, SGDRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR
from xgboost import XGBRegressor

from dialin import SearchCV, SpaceError
from dialin.sklearn.spaces.builtin import builtin_space
from dialin.space.space import Space

X, y = make_regression(60, 4, noise=5, random_state=0)


def lightgbm(**settings):
    return LGBMRegressor(verbose=-1, n_jobs=1, **settings)


def middle(model, **fit_params):
    """The point in the middle of the built-in space."""
    space = Space(builtin_space(model, len(y), fit_params)[0][0])
    return space.decode(space.snap(np.full((1, space.n_columns), 0.5)))[0]


MAIN_NAMES = {
    "num_iterations": "n_estimators num_boost_round n_iter",
    "lambda_l2": "reg_lambda lambda l2_regularization",
    "min_data_in_leaf": "min_child_samples min_data min_samples_leaf",
    "feature_fraction": "colsample_bytree sub_feature",
    "bagging_fraction": "subsample sub_row",
    "bagging_freq": "subsample_freq",
    "learning_rate": "eta",
    "num_leaves": "max_leaves",
}


@pytest.mark.parametrize(
    "settings",
    [
        {"num_iterations": 20, "lambda_l2": 1, "min_data_in_leaf": 9, "feature_fraction": 0.9},
        {"num_boost_round": 20, "lambda": 1, "min_data": 9, "sub_feature": 0.9, "sub_row": 0.9},
        {"n_iter": 20, "l2_regularization": 1, "eta": 0.3, "max_leaves": 5, "bagging_freq": 3},
    ],
)
def test_lightgbm_obeys_what_is_tuned_whatever_names_it_was_given(settings):
    point = middle(lightgbm(**settings))
    text = lightgbm(**settings | point).fit(X, y).booster_.model_to_string()
    used = dict(re.findall(r"^\[(\w+): (.*)\]$", text, re.MULTILINE))
    assert len(point) == len(MAIN_NAMES)
    for main, aliases in MAIN_NAMES.items():
        (name,) = point.keys() & {main, *aliases.split()}
        assert float(used[main]) == pytest.approx(point[name], rel=1e-4)


@pytest.mark.parametrize(
    "settings", [{"eta": 0.9, "lambda": 7}, {"eta": 0.9, "learning_rate": 0.8, "reg_lambda": 7}]
)
def test_xgboost_obeys_what_is_tuned_whatever_names_it_was_given(settings):
    point = middle(XGBRegressor(**settings))
    model = XGBRegressor(n_jobs=1, **settings).set_params(**point).fit(X, y)
    booster = json.loads(model.get_booster().save_config())["learner"]["gradient_booster"]
    for main, alias in [("eta", "learning_rate"), ("lambda", "reg_lambda")]:
        (name,) = point.keys() & {main, alias}
        assert name in settings
        assert float(booster["tree_train_param"][main]) == pytest.approx(point[name])


@pytest.mark.parametrize(
    ("model", "space", "better"),
    [
        (lightgbm(num_iterations=5), {"n_estimators": [1, 2]}, "num_iterations"),
        (make_pipeline(lightgbm()), {"lgbmregressor__eta": [1]}, "lgbmregressor__learning_rate"),
        (XGBRegressor(), {"eta": [0.1], "learning_rate": [0.2]}, "learning_rate"),
    ],
)
def test_a_space_that_the_model_would_ignore_is_refused(model, space, better):
    with pytest.raises(SpaceError, match=f"Search '{better}' instead"):
        SearchCV(model, space).fit(X, y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("model", "left_out"),
    [
        (lightgbm(data_sample_strategy="goss"), "subsample"),
        (lightgbm(boosting="goss"), "subsample"),
        (lightgbm(neg_bagging_fraction=0.5, bagging_freq=1), "subsample"),
        (lightgbm(boosting_type="rf", colsample_bytree=0.5), "learning_rate"),
        (KNeighborsRegressor(metric_params={"p": 3}, p=None), "p"),
    ],
)
def test_settings_that_others_rule_out_are_not_tuned(model, left_out):
    search = SearchCV(model, n_iter=3, cv=2, error_score="raise", random_state=0).fit(X, y)
    assert left_out not in search.best_params_


def test_ranges_hold_only_values_that_the_model_can_use():
    assert builtin_space(SGDRegressor(l1_ratio=None), 60)[0][0]["penalty"] == ["l2", "l1"]
    assert middle(HistGradientBoostingRegressor(max_depth=2))["max_leaf_nodes"] <= 4
    assert middle(lightgbm(max_depth=2))["num_leaves"] <= 4


def test_a_model_with_no_penalty_has_nothing_to_tune():
    with pytest.raises(SpaceError, match="LogisticRegression with these settings"):
        builtin_space(LogisticRegression(penalty=None), 60)


@pytest.mark.parametrize("class_weight", [None, {0: 0.01, 1: 0.01}])
def test_a_forest_is_sound_under_weights_that_sum_to_one(class_weight):
    features, labels = make_classification(100, 4, class_sep=2, random_state=0)
    model = RandomForestClassifier(5, class_weight=class_weight, random_state=0)
    weights = {} if class_weight else {"sample_weight": np.full(100, 0.01)}
    search = SearchCV(model, n_iter=4, cv=2, racing=False, random_state=0)
    assert min(search.fit(features, labels, **weights).cv_results_["mean_test_score"]) > 0.8


@pytest.mark.parametrize("model", [Ridge(), SVR(), XGBRegressor(n_jobs=1), lightgbm()], ids=type)
def test_the_scale_of_the_weights_does_not_change_what_is_tried(model):
    def score(weight):
        weights = {"sample_weight": np.full(len(y), weight)}
        return clone(model).set_params(**middle(model, **weights)).fit(X, y, **weights).score(X, y)

    assert score(0.01) == pytest.approx(score(1.0), abs=0.02)
