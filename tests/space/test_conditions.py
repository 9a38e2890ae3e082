import pytest
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.model_selection import ParameterGrid
from sklearn.svm import SVR

from dialin import Choice, Float, Int, SpaceError, Study, When


def asked(space, n=60):
    return [trial.params for trial in Study(space, sampler="sobol", seed=0).ask_batch(n)]


@pytest.mark.parametrize(
    ("parent", "values", "holds"),
    [
        (["a", "b", "c"], ["a", "c"], lambda v: v != "b"),
        (["a", "b"], "a", lambda v: v == "a"),
        ([True, 1, None], [True], lambda v: v is True),
        ([(1, 2), (3, 4)], (1, 2), lambda v: v == (1, 2)),
        (Choice({"low": 1.5, "off": None}), ["off"], lambda v: v is None),
        (range(1, 9), range(3, 99), lambda v: v >= 3),
        (range(1, 9), range(2, 9, 3), lambda v: v in (2, 5, 8)),
        (Int(1, 20, log=True), [2, 3], lambda v: v in (2, 3)),
        (Int(1, 20, log=True), Int(3, 7), lambda v: 3 <= v <= 7),
        (Float(0, 1, step=0.1), [0.3], lambda v: v == 0.3),
        (Float(0, 4, step=0.5), range(1, 3), lambda v: v in (1, 2)),
        (Float(0, 1), Float(0.5, 2), lambda v: v >= 0.5),
        (stats.norm(0, 1), Float(0, 1), lambda v: 0 <= v <= 1),
        (stats.poisson(2), [0, 1], lambda v: v < 2),
    ],
)
def test_a_child_is_present_exactly_when_its_condition_holds(parent, values, holds):
    points = asked({"child": When({"parent": values}, Float(0, 1)), "parent": parent})
    assert {"child" in params for params in points} == {True, False}
    assert all(("child" in params) == holds(params["parent"]) for params in points)


def test_points_that_differ_only_in_an_inactive_parameter_run_once():
    points = asked({"kind": ["a", "b"], "size": When({"kind": ["b"]}, range(3))})
    assert sorted(params.get("size", -1) for params in points) == [-1, 0, 1, 2]


def test_params_keep_the_order_they_were_written_in():
    (params,) = asked({"child": When({"parent": [1]}, [2]), "parent": [1]})
    assert list(params) == ["child", "parent"]


def test_a_list_of_dicts_means_what_it_does_in_scikit_learn():
    space = [
        {"model": [SVR()], "model__C": [0.1, 1], "model__kernel": ["rbf", "poly"]},
        {"model": [Ridge()], "model__alpha": [1, 10]},
        {},
    ]
    points, reference = asked(space), list(ParameterGrid(space))
    assert len(points) == len(reference)
    assert all(params in points for params in reference)


@pytest.mark.parametrize(
    ("child", "message"),
    [
        (When({"boster": ["dart"]}, [1]), "Did you mean 'booster'"),
        (When({"booster": ["dartt"]}, [1]), "Did you mean 'dart'"),
        (When({"rate": [0.5]}, [1]), "continuous.*Give a range"),
        (When({"depth": range(20, 30)}, [1]), "never"),
        (When({"child": [1]}, [1]), "circle"),
        (When("booster", [1]), "takes a dict"),
    ],
)
def test_a_bad_condition_is_refused(child, message):
    space = {"booster": ["gbtree", "dart"], "rate": Float(0, 1), "depth": range(9)}
    with pytest.raises(SpaceError, match=message):
        Study({**space, "child": child})
