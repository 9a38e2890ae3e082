"""Ways in which a study could name a trial best that is not."""

import logging
import sys

import numpy as np
import pytest

import dialin

SPACE = {"x": dialin.Float(0, 1)}


def test_a_pruned_trial_can_be_given_a_result():
    study = dialin.minimize(lambda p: p["x"] + 1, SPACE, 12, seed=0)
    trial = study.prune(study.ask())
    study.amend(trial, value=0.4)
    assert study.optimize(lambda p: p["x"] + 1, 16).best_trial.number == trial.number


def test_stored_limits_hold_until_others_are_given(tmp_path):
    def objective(params):
        return {"loss": params["x"], "size": 1 - params["x"]}

    options = {"metric": "loss", "storage": tmp_path / "run.db", "sampler": "sobol", "seed": 0}
    dialin.minimize(objective, SPACE, 8, limits={"size": (None, 0.5)}, **options)
    resumed = dialin.minimize(objective, SPACE, 12, **options)
    assert resumed.limits == {"size": (None, 0.5)}
    assert resumed.best_value >= 0.5
    assert dialin.minimize(objective, SPACE, 12, limits={}, **options).best_value < 0.5


def test_stored_repeats_hold_until_they_are_turned_off(tmp_path):
    options = {"storage": tmp_path / "run.db", "progress": False}
    dialin.minimize(lambda p: 1, {"x": [1, 2]}, 3, allow_repeats=True, **options)
    assert len(dialin.minimize(lambda p: 1, {"x": [1, 2]}, 5, **options).trials) == 5
    study = dialin.minimize(lambda p: 1, {"x": [1, 2]}, 7, allow_repeats=False, **options)
    assert len(study.trials) == 5


def test_loading_does_not_drop_a_constraint_that_was_left_out(tmp_path):
    path = tmp_path / "run.db"
    dialin.Study(SPACE, constraint=lambda p: p["x"] > 0.5, storage=path).add({"x": 0.1}, 0)
    with pytest.raises(ValueError, match="it has a constraint"):
        dialin.load(path, space=SPACE)
    assert dialin.load(path).best_trials == []
    assert dialin.load(path, space=SPACE, constraint=None).best_value == 0


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("huge", [1e30, 9e99, 1e308, np.float32(1e30), sys.float_info.max])
def test_a_stand_in_ranks_worst_whichever_way_is_better(way, huge):
    def objective(params):
        return way * huge if params["x"] > 0.7 else -way * abs(params["x"] - 0.3)

    study = (dialin.maximize if way > 0 else dialin.minimize)(objective, SPACE, 25, seed=0)
    assert any(trial.params["x"] > 0.7 for trial in study.trials)
    assert study.best_params["x"] == pytest.approx(0.3, abs=0.05)
    assert study.recommend().params["x"] == pytest.approx(0.3, abs=0.1)


def test_a_huge_result_that_was_measured_is_a_result():
    study = dialin.maximize(lambda p: 1e33 * np.pi * p["x"], SPACE, 8, seed=0)
    assert study.best_value == max(trial.value for trial in study.trials)


def test_a_search_stops_when_another_program_changes_its_space(tmp_path):
    def narrow(study, trial):
        if trial.number == 2:
            dialin.Study({"x": dialin.Float(0.4, 0.6)}, storage=tmp_path / "run.db")

    study = dialin.minimize(
        lambda p: p["x"], SPACE, 9, storage=tmp_path / "run.db", callbacks=[narrow]
    )
    assert (len(study.trials), study.stop_reason) == (
        3,
        "another program changed the study's space",
    )
    assert 0.4 <= study.ask().params["x"] <= 0.6


def test_a_handle_without_the_constraint_starts_nothing(tmp_path):
    unaware = dialin.Study(SPACE, storage=tmp_path / "run.db")
    dialin.Study(SPACE, constraint=lambda p: p["x"] > 0.5, storage=tmp_path / "run.db")
    with pytest.raises(ValueError, match="Another program has changed this study's space"):
        unaware.ask()


def test_a_metric_is_not_renamed_under_a_running_trial(tmp_path):
    def objective(params):
        with pytest.raises(ValueError, match="Cannot resume"):
            dialin.Study(SPACE, {"score": "maximize"}, storage=tmp_path / "run.db")
        return {"loss": 1}

    study = dialin.minimize(objective, SPACE, 1, metric="loss", storage=tmp_path / "run.db")
    assert study.direction == {"loss": "minimize"}


@pytest.mark.parametrize(
    ("answer", "n_trials"),
    [(True, 1), (np.True_, 1), (logging.getLogger(), 4), (17, 4), (np.ones(2), 4), (None, 4)],
)
def test_only_true_from_a_callback_stops_a_search(answer, n_trials):
    study = dialin.minimize(lambda p: 0, SPACE, 4, callbacks=[lambda study, trial: answer])
    assert len(study.trials) == n_trials


def test_a_nested_metric_is_read_by_its_dotted_name():
    def objective(params):
        return {"val": {"loss": params["x"], "acc": 0.5, "per.class": {"cat": 0.7}}, "who": "me"}

    limits = {"val.per.class.cat": (0.6, None)}
    best = dialin.minimize(objective, SPACE, 3, metric="val.loss", limits=limits).best_trial
    assert best.metrics == {"val.loss": best.params["x"], "val.acc": 0.5, "val.per.class.cat": 0.7}
    with pytest.raises(dialin.ResultError, match=r"Did you mean 'val\.loss'"):
        dialin.minimize(objective, SPACE, 3, metric="val.los")
