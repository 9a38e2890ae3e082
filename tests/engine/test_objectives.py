import math
from collections import OrderedDict
from decimal import Decimal
from functools import partial

import numpy as np
import pytest

import dialin
from dialin import Float, ResultError, SearchFailedError, current_trial

SPACE = {"x": Float(0, 1)}
minimize = partial(dialin.minimize, sampler="random", seed=0, progress=False)


class Tensor:
    def item(self):
        return 2.0


def broken(params):
    raise KeyError("typo")


@pytest.mark.parametrize(
    "returned",
    [2, np.float32(2), np.array(2), np.array([[2.0]]), Tensor(), Decimal(2), {"loss": np.int8(2)}],
)
def test_anything_that_is_one_number_is_accepted(returned):
    assert repr(minimize(lambda p: returned, SPACE, 1).best_value) == "2.0"


@pytest.mark.parametrize(
    ("returned", "options", "message"),
    [
        (None, {}, "returned None, but a number.*return statement"),
        ("0.5", {}, r"the str '0\.5', but a number"),
        (np.array([1, 2]), {}, "ndarray.*a number"),
        ((1, 2), {}, r"tuple \(1, 2\)"),
        ({"a": 1, "b": 2}, {}, "which metric.*direction="),
        ({"los": 1}, {"metric": "loss"}, "'los': 1.*under 'loss'"),
    ],
)
def test_a_malformed_result_raises_at_once(returned, options, message):
    with pytest.raises(ResultError, match=message) as raised:
        minimize(lambda p: returned, SPACE, 20, **options)
    assert len(raised.value.study.trials) == 1


def test_a_malformed_result_after_a_success_fails_only_its_trial():
    study = minimize(lambda p: None if current_trial().number == 1 else 0, SPACE, 3)
    assert [trial.state for trial in study.trials] == ["complete", "failed", "complete"]
    assert "returned None" in study.trials[1].error


def test_a_named_metric_is_optimised_and_the_rest_are_kept():
    def objective(params):
        return {"accuracy": params["x"], "loss": -params["x"], "path": "model.pt"}

    study = dialin.maximize(objective, SPACE, 4, metric="accuracy", progress=False)
    top = max(trial.params["x"] for trial in study.trials)
    assert study.direction == {"accuracy": "maximize"}
    assert study.best_trial.metrics == {"accuracy": top, "loss": -top}
    assert study.best_trial.notes == {"path": "model.pt"}


def test_a_failing_trial_keeps_its_traceback_and_the_search_goes_on():
    study = minimize(lambda p: broken(p) if p["x"] > 0.5 else p["x"], SPACE, 20)
    failed = [trial for trial in study.trials if trial.state == "failed"]
    assert 0 < len(failed) < len(study.trials) == 20
    assert failed[0].cause == "KeyError: 'typo'"
    assert "in broken" in failed[0].error


@pytest.mark.parametrize(
    ("space", "budget", "n_run"), [(SPACE, 50, 10), (SPACE, 3, 3), ({"a": [1, 2]}, 50, 2)]
)
def test_a_search_with_no_success_raises_from_the_first_failure(space, budget, n_run):
    with pytest.raises(SearchFailedError, match=f"All {n_run} trials failed.*typo") as raised:
        minimize(broken, space, budget)
    assert isinstance(raised.value.__cause__, KeyError)
    assert len(raised.value.study.trials) == n_run


def test_a_search_of_nothing_but_nan_raises():
    with pytest.raises(SearchFailedError, match="NaN"):
        minimize(lambda p: math.nan, SPACE, 50)


def test_the_first_traceback_shows_before_the_next_trial_and_only_once(capsys):
    shown = []

    def objective(params):
        shown.append(capsys.readouterr().err)
        return 0 if len(shown) == 3 else broken(params)

    minimize(objective, SPACE, 3)
    assert ["Traceback" in text for text in shown] == [False, True, False]


@pytest.mark.parametrize("search", [dialin.minimize, dialin.maximize])
def test_either_infinity_ranks_worst(search):
    values = iter([math.inf, -math.inf, 3])
    study = search(lambda p: next(values), SPACE, 3, progress=False)
    assert study.best_value == 3
    assert {trial.state for trial in study.trials} == {"complete"}


def test_an_objective_that_changes_its_params_leaves_the_record_alone():
    def objective(params):
        params["layers"].append(9)
        params["options"]["z"].clear()
        return params.pop("x")

    study = minimize(objective, {**SPACE, "layers": [[1]], "options": {"z": [1], "a": 2}}, 3)
    for trial in study.trials:
        assert trial.params == {"x": trial.value, "layers": [1], "options": {"z": [1], "a": 2}}


def test_current_trial_gives_a_number_a_reproducible_seed_and_notes():
    def objective(params):
        trial = current_trial()
        trial.notes.update(number=trial.number, curve=np.arange(2), odd=len)
        return trial.seed

    study = minimize(objective, SPACE, 3)
    seeds = [trial.value for trial in study.trials]
    assert len(set(seeds)) == 3
    assert seeds == [trial.value for trial in minimize(objective, SPACE, 3).trials]
    notes = study.trials[2].notes
    assert (notes["number"], notes["curve"], type(notes["odd"])) == (2, [0, 1], str)
    assert current_trial() is None


def test_a_search_inside_an_objective_restores_the_current_trial():
    def objective(params):
        minimize(lambda p: 0, SPACE, 3)
        return current_trial().number

    assert [trial.value for trial in minimize(objective, SPACE, 2).trials] == [0, 1]


def test_a_subclass_of_dict_is_copied_with_its_type():
    study = minimize(lambda p: p["x"].pop("a").pop(), {"x": OrderedDict(a=[1]), "y": [1, 2]})
    assert [repr(trial.params["x"]) for trial in study.trials] == [repr(OrderedDict(a=[1]))] * 2


def test_a_masked_result_is_a_failure_and_not_zero():
    values = iter([np.ma.masked, 1])
    assert minimize(lambda p: next(values), SPACE, 2).best_value == 1
