"""The default pruner's safeguards, and what samplers learn from the trials that it stops."""

import math

import numpy as np
import pytest

import dialin
from dialin import State
from dialin.core.learning_curves import final_losses

SPACE = {"x": dialin.Float(0, 1)}


def training(loss_at, n_steps=40):
    def objective(params):
        for step in range(1, params.get("rounds", n_steps) + 1):
            dialin.report(loss := loss_at(params["x"], step), step)
        return loss

    return objective


def in_turn(objective, points, space=SPACE):
    study = dialin.Study(space, sampler="random", seed=0)
    for point in points:
        study.enqueue(point if isinstance(point, dict) else {"x": point})
    return study.optimize(objective, len(points), progress=False)


def states(study):
    return "".join(trial.state[0] for trial in study.trials)


def test_a_low_learning_rate_that_starts_slowly_and_ends_best_runs_to_the_end():
    objective = training(lambda rate, step: 0.3 * rate + math.exp(-rate * step), 100)
    study = in_turn(objective, [0.6, 0.9, 0.001, 0.3, 0.1, 0.05, 0.002, 0.8])
    assert states(study) == "ccccccpp"
    assert study.best_params["x"] == 0.05


def boosted(rate, step):
    """Quick gains and then a long tail, on a clock that the learning rate sets."""
    return 20 * math.exp(-2 * rate * step) + 3 / (1 + rate * step) ** 0.5 + 4 * rate


@pytest.mark.parametrize("rate", [0.1, 0.05, 0.03, 0.02])
def test_a_slow_starter_with_a_long_tail_runs_on_to_win(rate):
    assert boosted(rate, 500) < boosted(0.25, 500)
    assert states(in_turn(training(boosted, 500), [0.25, 1, 0.001, rate, 0.9])) == "ccccp"


def test_a_near_miss_that_started_slowly_is_rated_above_a_quick_start_that_stalled():
    study = in_turn(training(boosted, 500), [0.06, 0.001, 0.01, 0.5])
    assert states(study) == "ccpp"
    best, _, slow, stalled = final_losses(study.history)
    assert best < slow < stalled
    assert stalled == pytest.approx(boosted(0.5, 500), rel=0.05)


def test_the_estimate_is_for_the_rounds_that_the_trial_would_have_had():
    def objective(params):
        for step in range(1, params["rounds"] + 1):
            dialin.report(loss := params["x"] + 10 / step**0.5, step)
            if step == 10 and params["x"]:
                raise dialin.Pruned
        return loss

    points = [{"x": x, "rounds": n} for x, n in [(0, 400), (0.3, 20), (0.3, 400)]]
    study = in_turn(objective, points, {**SPACE, "rounds": range(1, 500)})
    truth = [point["x"] + 10 / point["rounds"] ** 0.5 for point in points]
    np.testing.assert_allclose(final_losses(study.history), truth, rtol=0.15)


@pytest.mark.parametrize(("first", "stride"), [(0, 1), (1000, 1000), (-30, 0.5)])
def test_the_numbering_of_steps_makes_little_difference(first, stride):
    def run(first, stride):
        def objective(params):
            for n in range(40):
                dialin.report(loss := boosted(params["x"], n + 1), first + n * stride)
            return loss

        study = in_turn(objective, list(np.random.default_rng(0).random(12)))
        return [len(trial.reports) for trial in study.trials]

    np.testing.assert_allclose(run(first, stride), run(1, 1), atol=1)


def test_a_late_bloomer_that_wins_an_audit_buys_time_for_the_next():
    objective = training(lambda x, step: x + (x < 0.3 and step < 10) + 0.1 / step)
    study = in_turn(objective, [0.5, 1, 0.25, *np.linspace(0.6, 0.9, 12), 0.2, 0.1])
    assert states(study) == "cc" + "p" * 13 + "cc"


def test_a_trial_with_more_rounds_is_judged_by_where_its_own_rounds_lead():
    objective = training(lambda rate, step: math.exp(-rate * step))
    points = [(0.1, 20), (0.02, 400)]
    space = {**SPACE, "rounds": range(1, 500)}
    study = in_turn(objective, [{"x": x, "rounds": n} for x, n in points], space)
    assert states(study) == "cc"
    assert study.best_trial.number == 1


def test_a_trial_that_trails_further_than_any_complete_one_did_runs_to_the_end():
    study = in_turn(training(lambda x, step: x + 1 / step), [0.1, 0.2, 0.25, 0.9, 0.8, 1])
    assert states(study) == "ccpcpp"


def test_a_diverged_trial_needs_no_precedent_and_sets_none():
    objective = training(lambda x, step: (1e6 if x == 1 else x) + 1 / step)
    assert states(in_turn(objective, [0.1, 0.2, 1])) == "ccp"
    assert states(in_turn(objective, [1, 0.2, 0.1, 0.9, 0.8])) == "ccccp"


def test_noise_alone_stops_few_trials():
    rng = np.random.default_rng(0)
    objective = training(lambda x, step: 1 / step + rng.normal(0, 0.05))
    assert states(in_turn(objective, list(np.linspace(0, 1, 30)))).count("p") <= 3


@pytest.mark.parametrize(
    "result", [lambda x: math.sin(977 * x), lambda x: -x], ids=["unrelated", "overfitted"]
)
def test_reports_that_do_not_foretell_results_stop_nothing(result):
    def objective(params):
        training(lambda x, step: x + 1 / step)(params)
        return result(params["x"])

    assert "p" not in states(in_turn(objective, list(np.random.default_rng(1).random(25))))


def test_an_error_of_one_half_is_not_taken_for_an_accuracy_of_one_half():
    def objective(params):
        for step in range(1, 21):
            dialin.report(1 - params["x"] * step / 20, step)
        return params["x"]

    study = dialin.Study(SPACE, "maximize", sampler="random", seed=0)
    for x in (0.5, 0.9):
        study.enqueue({"x": x})
    study.optimize(objective, 30, progress=False)
    assert study.best_value == max(trial.params["x"] for trial in study.trials)
    assert "p" in states(study)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_the_scale_makes_no_difference(scale):
    def run(factor):
        objective = training(lambda x, step: factor * (x + math.exp(-step * x)))
        points = list(np.random.default_rng(0).random(20))
        return [len(trial.reports) for trial in in_turn(objective, points).trials]

    assert run(scale) == run(1)


def test_estimates_rank_pruned_trials_as_their_results_would_have():
    points = [0.1, *np.random.default_rng(0).uniform(0.2, 1, 6)]
    study = in_turn(training(lambda x, step: x + 1 / step), points)
    assert states(study) == "ccppppp"
    np.testing.assert_array_equal(np.argsort(final_losses(study.history)), np.argsort(points))


@pytest.mark.parametrize("sampler", ["gp", "tpe"])
def test_samplers_learn_from_pruned_trials_alone(sampler):
    def objective(params):
        for step in range(1, 21):
            dialin.report(loss := abs(params["x"] - 0.8) + 1 / step, step)
            if step == 5 and dialin.current_trial().number:
                raise dialin.Pruned
        return loss

    study = dialin.Study(SPACE, sampler=sampler, seed=0)
    study.enqueue({"x": 0.8})
    study.optimize(objective, 30, pruner=None, progress=False)
    assert np.median([abs(trial.params["x"] - 0.8) for trial in study.trials[15:]]) < 0.12


def test_a_region_that_is_always_given_up_is_avoided():
    def objective(params):
        if params["x"] > 0.5:
            raise dialin.Pruned
        return (params["x"] - 0.3) ** 2

    study = dialin.minimize(objective, SPACE, n_trials=30, seed=0, progress=False)
    assert sum(trial.state is State.PRUNED for trial in study.trials[10:]) <= 4
