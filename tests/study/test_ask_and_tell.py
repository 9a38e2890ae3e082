import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest
from sklearn.preprocessing import StandardScaler

from dialin import Float, ResultError, SpaceError, State, Study, When

SPACE = {"x": Float(0, 1), "kind": ["a", "b"], "size": When({"kind": ["b"]}, range(5))}
POINT = {"x": 0.5, "kind": "a"}


@pytest.fixture
def study():
    return Study(SPACE, sampler="random", seed=0)


def test_trials_are_told_by_object_or_number_in_any_order(study):
    first, second, third = study.ask_batch(3)
    assert (first.number, first.state, first.value) == (0, "running", None)
    assert study.tell(2, 0.5).params == third.params
    study.tell(first, 0.7)
    assert study.fail(second, "spoiled").error == "spoiled"
    assert [trial.state for trial in study.trials] == ["complete", "failed", "complete"]
    assert (study.best_trial.number, study.best_value) == (2, 0.5)


def test_nan_and_exceptions_fail_a_trial(study):
    assert study.tell(study.ask(), math.nan).state is State.FAILED
    assert study.fail(study.ask(), KeyError("gone")).cause == "KeyError: 'gone'"
    with pytest.raises(ValueError, match="no best trial"):
        _ = study.best_params


def test_a_wrong_tell_changes_nothing(study):
    trial = study.ask()
    with pytest.raises(ResultError, match=r"the str '0\.5'"):
        study.tell(trial, "0.5")
    with pytest.raises(ValueError, match="no trial -1"):
        study.tell(-1, 0)
    with pytest.raises(TypeError, match="Trial or its number"):
        study.tell(trial.params, 0)
    study.tell(trial, 1)
    with pytest.raises(ValueError, match=r"already complete.*amend"):
        study.tell(trial, 0)
    assert study.best_value == 1


def test_threads_can_share_a_study(study):
    with ThreadPoolExecutor(4) as pool:
        numbers = list(pool.map(lambda i: study.tell(study.ask(), i).number, range(60)))
    assert sorted(numbers) == list(range(60))


def test_enqueued_points_come_first_in_order_and_may_repeat(study):
    points = [POINT, {"x": 1.0, "kind": "b", "size": 2}, POINT]
    for point in points:
        study.enqueue(point)
    study.enqueue(POINT, once=True)
    *queued, drawn = [trial.params for trial in study.ask_batch(4)]
    assert queued == points
    assert drawn not in points


def test_a_partial_point_is_completed_from_the_best_with_its_parents_active(study):
    study.add(POINT, 0)
    study.enqueue({"x": 1})
    study.enqueue({"size": 3})
    assert repr(study.ask().params) == repr({"x": 1.0, "kind": "a"})
    assert study.ask().params | {"x": None} == {"x": None, "kind": "b", "size": 3}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"x": 2}, r"'x'.*outside.*study\.add"),
        ({"x": "big"}, "'x'.*not a finite number"),
        ({"size": 2.5}, "'size'.*outside"),
        ({"kind": "c"}, "'kind'.*Choose from 'a', 'b'"),
        ({"knd": "a"}, "Did you mean 'kind'"),
        ({"x": 0.95}, "constraint"),
    ],
)
def test_enqueue_refuses_what_may_not_run(params, message):
    with pytest.raises(SpaceError, match=message):
        Study(SPACE, constraint=lambda p: p["x"] < 0.9).enqueue(params)


def test_added_results_may_repeat_and_do_not_count(study):
    assert [study.add(POINT, value).number for value in (-1, -2)] == [0, 1]
    assert study.add(POINT, -3, once=True).value == -2
    study.optimize(lambda p: p["x"], 3, progress=False)
    assert (len(study.trials), study.best_value) == (5, -2)


def test_add_needs_every_active_parameter_and_drops_the_inactive(study):
    with pytest.raises(SpaceError, match="no value for size"):
        study.add({"x": 0.5, "kind": "b"}, 0)
    assert study.add({**POINT, "size": 3}, 0).params == POINT


def test_a_point_outside_the_space_is_kept_but_never_best(study):
    study.add(POINT, 1)
    assert study.add({"x": 7, "kind": "a"}, 0).params["x"] == 7
    assert study.best_value == 1
    study.amend(1, params={"x": 0.7})
    assert study.best_value == 0
    study.amend(1, params={"x": -1})
    assert study.best_value == 1


def test_added_points_outside_the_space_are_not_counted_as_its_points():
    study = Study({"a": range(3)})
    study.add({"a": 9}, 0)
    assert "all 3 points" in study.optimize(lambda p: 1, progress=False).stop_reason


def test_amend_corrects_values_and_failures(study):
    earlier = study.add(POINT, 0.1)
    study.tell(study.ask(), 0.5)
    study.amend(earlier, value=0.9)
    assert (earlier.value, study.best_value) == (0.1, 0.5)
    mended = study.amend(study.fail(study.ask()), value=0)
    assert (mended.state, mended.error, study.best_trial) == ("complete", None, mended)


def test_amend_can_switch_a_parent(study):
    trial = study.add({"x": 0.5, "kind": "b", "size": 1}, 0)
    assert study.amend(trial, params={"kind": "a"}).params == POINT
    with pytest.raises(SpaceError, match="no value for size"):
        study.amend(trial, params={"kind": "b"})


def test_amending_params_frees_the_old_point():
    study = Study({"a": [1, 2]})
    first = study.ask()
    study.amend(first, params={"a": 3 - first.params["a"]})
    assert [trial.params for trial in study.ask_batch(2)] == [first.params]


def test_amend_refuses_what_is_no_correction(study):
    trial = study.ask()
    with pytest.raises(TypeError, match="value, params or both"):
        study.amend(trial)
    with pytest.raises(ValueError, match=r"study\.tell"):
        study.amend(trial, value=1)
    with pytest.raises(ValueError, match="NaN"):
        study.amend(trial, value=math.nan)


def test_a_trial_is_immutable():
    study = Study({"layers": [[1, 2]]})
    trial = study.tell(study.ask(), {"loss": 1})
    with pytest.raises(AttributeError):
        trial.state = State.FAILED
    trial.params["layers"].append(3)
    trial.metrics.clear()
    study.trials.clear()
    assert (study.trials[0].params, trial.metrics) == ({"layers": [1, 2]}, {"loss": 1})
    assert trial in {study.best_trial}


def test_a_pickled_study_is_independent_and_still_knows_its_objects():
    study = Study({"scaler": [StandardScaler().fit([[0], [1]]), object(), object()]}, seed=0)
    study.ask_batch(3)
    copy = pickle.loads(pickle.dumps(study))
    for trial in copy.trials:
        assert copy.add(trial.params, 0).params == trial.params
    assert (len(study.trials), len(copy.trials)) == (3, 6)


def test_a_trial_from_another_study_is_refused(study):
    stranger = msgspec.structs.replace(study.ask(), started=0.0)
    with pytest.raises(ValueError, match="another study"):
        study.tell(stranger, 1)
