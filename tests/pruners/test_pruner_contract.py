"""What every built-in pruner must do."""

import math
from concurrent.futures import Executor, Future

import numpy as np
import pytest

import dialin
from dialin import State
from dialin.pruners import Hyperband, Median

SPACE = {"x": dialin.Float(0, 1)}
STEPS = 20

every_pruner = pytest.mark.parametrize("pruner", ["auto", "median", "hyperband"])


class Unreachable(Executor):
    """Runs each call at once, and as far as Dialin knows, somewhere that cannot ask the driver."""

    _max_workers = 1

    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


def descending(params):
    for step in range(1, STEPS + 1):
        dialin.report(loss := params["x"] + 1 / step, step)
    return loss


def search(objective, pruner, direction="minimize", n_trials=30, seed=0, **options):
    study = dialin.Study(SPACE, direction, sampler="random", seed=seed)
    return study.optimize(objective, n_trials, pruner=pruner, progress=False, **options)


def pruned(study):
    return [trial for trial in study.trials if trial.state is State.PRUNED]


def least_x(study):
    return min(trial.params["x"] for trial in study.trials)


@every_pruner
@pytest.mark.parametrize("executor", [None, Unreachable()], ids=["live", "bars"])
@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_poor_trials_stop_early_and_the_best_runs_on(pruner, executor, direction, sign):
    def objective(params):
        for step in range(1, STEPS + 1):
            dialin.report(value := sign * (params["x"] + 1 / step), step)
        return value

    study = search(objective, pruner, direction, executor=executor)
    assert len(study.trials) == 30
    assert len(pruned(study)) >= 10
    assert study.best_params["x"] == least_x(study)
    assert all(trial.value is None and 1 < len(trial.reports) < STEPS for trial in pruned(study))


@every_pruner
@pytest.mark.parametrize("executor", [None, Unreachable()], ids=["live", "bars"])
def test_a_loss_reported_while_accuracy_is_maximised(pruner, executor):
    def objective(params, direction):
        for step in range(1, STEPS + 1):
            dialin.report(params["x"] + 1 / step, step, direction=direction)
        return 1 - params["x"]

    stated = search(lambda p: objective(p, "minimize"), pruner, "maximize", executor=executor)
    assert stated.best_params["x"] == least_x(stated)
    assert len(pruned(stated)) >= 8
    # Unstated, the direction is learned from the trials that complete.
    unstated = search(lambda p: objective(p, None), pruner, "maximize", 60, executor=executor)
    late = sorted(unstated.trials[40:], key=lambda trial: trial.params["x"])
    assert len(late[0].reports) >= len(late[-1].reports)
    assert late[0].params["x"] >= unstated.best_params["x"]
    if pruner == "auto":
        assert unstated.best_params["x"] == least_x(unstated)


@every_pruner
@pytest.mark.parametrize("seed", range(3))
def test_disorderly_reports_are_all_kept(pruner, seed):
    rng, sent = np.random.default_rng(seed), {}

    def objective(params):
        mine = sent[dialin.current_trial().number] = []
        step = int(rng.integers(-2, 3))
        for index in range(rng.choice([0, 1, 2, 5, 30])):
            step += rng.choice([1, 0, 7, 0.5, -4], p=[0.7, 0.1, 0.1, 0.07, 0.03])
            odd = [math.nan, math.inf, -math.inf, 1e308][rng.integers(4)]
            mine.append((float(step), odd if rng.random() < 0.1 else params["x"] + 1 / (index + 1)))
            dialin.report(mine[-1][1], step)
        return mine[-1][1] if mine and math.isfinite(mine[-1][1]) else params["x"]

    study = dialin.minimize(objective, SPACE, n_trials=30, seed=seed, pruner=pruner, progress=False)
    assert {trial.state for trial in study.trials} <= {State.COMPLETE, State.PRUNED}
    for trial in study.trials:
        np.testing.assert_array_equal(np.array(trial.reports, float), sent[trial.number])


@every_pruner
def test_a_diverged_trial_stops(pruner):
    def objective(params):
        if dialin.current_trial().number < 12:
            return descending(params)
        for step in range(1, STEPS + 1):
            dialin.report(math.nan, step)
        return math.nan

    assert search(objective, pruner, n_trials=13).trials[12].state is State.PRUNED


@every_pruner
def test_later_folds_are_not_compared_with_first_ones(pruner):
    def objective(params):
        for offset in (0, params["x"]):
            for step in range(1, STEPS + 1):
                dialin.report(offset + 1 / step, step)
        return params["x"]

    assert not pruned(search(objective, pruner))


@every_pruner
def test_trials_that_break_a_limit_do_not_crowd_out_those_that_meet_it(pruner):
    def objective(params):
        return {"value": descending(params), "x": params["x"]}

    study = dialin.Study(SPACE, limits={"x": (0.6, None)}, sampler="random", seed=0)
    study.optimize(objective, 40, pruner=pruner, progress=False)
    allowed = [trial.params["x"] for trial in study.trials if trial.params["x"] >= 0.6]
    assert study.best_params["x"] == min(allowed)
    assert pruned(study)


@every_pruner
def test_a_resumed_study_prunes_and_proposes_as_an_unbroken_one(pruner, tmp_path):
    options = {"seed": 1, "pruner": pruner, "progress": False}
    whole = dialin.minimize(descending, SPACE, n_trials=16, **options)
    for n_trials in (9, 16):
        parts = dialin.minimize(descending, SPACE, n_trials, storage=tmp_path / "s.db", **options)
    assert pruned(whole)
    assert [(t.params, t.state, t.reports) for t in parts.trials] == [
        (t.params, t.state, t.reports) for t in whole.trials
    ]


def test_median_stops_exactly_those_worse_than_the_median_complete_trial():
    complete = []
    for trial in search(descending, Median(n_initial=4, min_steps=6), n_trials=40).trials:
        is_worse = len(complete) >= 4 and trial.params["x"] > np.median(complete)
        assert len(trial.reports) == (6 if is_worse else STEPS)
        complete += [] if is_worse else [trial.params["x"]]


def test_hyperband_stops_at_rungs_and_keeps_a_third_at_each():
    trials = search(descending, Hyperband(min_steps=2, factor=3), n_trials=150).trials
    assert {len(trial.reports) for trial in trials} == {2, 6, 18, STEPS}
    judged_first = [trial for trial in trials if trial.number % 3 != 2]
    assert 0.55 < np.mean([len(trial.reports) == 2 for trial in judged_first]) < 0.8
    assert all(len(trial.reports) > 2 for trial in trials[2::3])


def test_hyperband_finds_its_rungs_in_a_trial_too_long_to_ask_at_every_step():
    def objective(params):
        for step in range(1, 1001):
            dialin.report(loss := params["x"] + 1 / step, step)
        return loss

    lengths = {len(t.reports) for t in search(objective, Hyperband(min_steps=400)).trials}
    assert len(lengths) == 2
    assert 400 <= min(lengths) <= 421


@pytest.mark.parametrize("off", [None, "none"])
def test_pruning_can_be_turned_off(off):
    assert all(len(trial.reports) == STEPS for trial in search(descending, off).trials)


def test_with_several_goals_the_default_stops_nothing_and_the_others_are_refused():
    def objective(params):
        return {"loss": descending(params), "cost": -params["x"]}

    goals = {"loss": "minimize", "cost": "minimize"}
    assert len(search(objective, "auto", goals).best_trials) == 30
    with pytest.raises(ValueError, match="Median pruner takes one goal"):
        search(objective, "median", goals)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: search(descending, "medain"), "Did you mean 'median'"),
        (lambda: search(descending, Median), "pruner must be a name"),
        (lambda: Hyperband(factor=1), "factor must be at least 2"),
        (lambda: Median(min_step=2), "Did you mean 'min_steps'"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
