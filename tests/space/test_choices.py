import enum
from functools import partial

import numpy as np
import pytest
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

import dialin
from dialin import Choice, SpaceError, Study
from dialin.space.space import Space


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


def received(spec):
    seen = []
    dialin.minimize(
        lambda p: seen.append(p["x"]) or 0, {"x": spec}, sampler="grid", seed=0, progress=False
    )
    return seen


@pytest.mark.parametrize(
    "choices",
    [
        [True, 1, 1.0, "1", None],
        [(64,), (64, 32), [64, 32]],
        [{"b": 1, "a": 2}, {0: 1.0}, {}],
        [StandardScaler(), StandardScaler(with_mean=False), SVC],
        [np.mean, len, partial(round, ndigits=1), lambda: 1, lambda: 2],
        [Colour.RED, "Colour.RED", Colour.BLUE],
        [np.zeros(2), np.ones(2)],
        ("a", "b"),
        (1, 2, 3),
    ],
)
def test_the_objective_and_best_params_get_the_value_itself(choices):
    assert sorted(map(repr, received(choices))) == sorted(map(repr, choices))
    for choice in choices:
        study = Study({"x": choices})
        study.add({"x": choice}, 0)
        assert repr(study.best_params["x"]) == repr(choice)


def test_numpy_values_become_plain():
    assert {type(x) for x in received(np.linspace(0, 1, 3))} == {float}
    assert {type(x) for x in received([np.int32(1), np.str_("a")])} == {int, str}


@pytest.mark.parametrize("constant", ["multi:softprob", 3, None, {"a": [1]}, len])
def test_anything_else_is_a_constant(constant):
    assert received(constant) == [constant]


def test_a_repeated_choice_runs_once():
    assert len(received([{"a": 1, "b": 2}, {"b": 2, "a": 1}, SVC(C=2), SVC(C=2)])) == 2


def test_only_a_list_of_numbers_is_ordered():
    space = Space({"a": [8, 1, 2.5], "b": Choice([8, 1]), "c": [1, None], "d": [True, False]})
    assert space.is_ordered.tolist() == [True, False, False, False]


def test_choice_takes_a_pair_as_two_options():
    assert sorted(received(Choice((4, 12)))) == [4, 12]


def test_labelled_objects_can_be_given_by_label_or_value():
    scaler = StandardScaler()
    study = Study({"x": Choice({"standard": scaler, "none": None})})
    for given, value in [("standard", scaler), (StandardScaler(), scaler), (None, None)]:
        assert study.add({"x": given}, 0).params["x"] is value
    assert study.to_frame()["x"].tolist() == ["standard", "standard", "none"]


def test_an_estimator_keeps_its_label_once_fitted():
    def objective(params):
        return params["x"].fit_transform([[0.0], [2.0]]).min()

    study = dialin.minimize(objective, {"x": [StandardScaler(), MinMaxScaler()]}, progress=False)
    study.add(study.best_params, 5)
    assert study.to_frame()["x"].iloc[-1] == "StandardScaler()"


def test_labels_that_would_change_between_runs_ask_for_choice():
    Space({"x": [SVC(C=1), SVC(C=2), np.mean]}).check_storable()
    with pytest.raises(SpaceError, match=r"'x'.*dialin\.Choice"):
        Space({"x": [lambda: 1, lambda: 2]}).check_storable()


def test_editing_the_space_afterwards_changes_nothing():
    layers = [[1], [2]]
    study = Study({"x": layers})
    layers[0].append(9)
    assert sorted(trial.params["x"] for trial in study.ask_batch(5)) == [[1], [2]]
