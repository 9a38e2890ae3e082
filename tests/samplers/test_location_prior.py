"""The default sampler starts where optima usually lie, and leaves when the results say so."""

import numpy as np
import pytest

import dialin
from dialin import Choice, Float
from tests.shapes import CUBE, kink, ridge


def searches(objective, space, n_trials):
    return [dialin.minimize(objective, space, n_trials, seed=s, progress=False) for s in range(7)]


def typical_best(objective, space, n_trials):
    return np.median([study.best_value for study in searches(objective, space, n_trials)])


def test_parameters_that_do_not_matter_are_kept_off_their_bounds():
    space = CUBE | {f"idle{index}": Float(0, 1) for index in range(5)}
    trials = [trial for study in searches(kink, space, 10) for trial in study.trials]
    idle = np.array([[t.params[f"idle{index}"] for index in range(5)] for t in trials])
    assert np.mean(np.abs(idle - 0.5) > 0.45) < 0.05  # random points have 0.1


def test_an_optimum_in_a_corner_is_still_reached():
    assert typical_best(lambda p: kink(p, centre=1), CUBE, 30) < 0.01


@pytest.mark.parametrize("shape", [kink, ridge])
def test_good_defaults_speed_up_the_start(shape):
    def objective(params):
        return shape(params, centre=0.15)

    near = {name: Float(0, 1, default=at) for name, at in zip("xyz", (0.1, 0.2, 0.19), strict=True)}
    assert typical_best(objective, near, 10) < 0.75 * typical_best(objective, CUBE, 10)


@pytest.mark.parametrize("shape", [kink, ridge])
def test_bad_defaults_are_outgrown(shape):
    far = dict.fromkeys("xyz", Float(0, 1, default=0.95))
    assert typical_best(shape, far, 40) < typical_best(shape, CUBE, 25)


def test_a_default_choice_is_favoured_but_not_forced():
    def objective(params):
        return kink(params) + 0.3 * (params["kind"] != "c")

    studies = searches(objective, CUBE | {"kind": Choice(["a", "b", "c"], default="a")}, 30)
    assert all(study.trials[2].params["kind"] == "a" for study in studies)
    assert all(study.best_params["kind"] == "c" for study in studies)


@pytest.mark.parametrize("sampler", ["auto", dialin.samplers.GP(acquisition="ei")])
def test_equal_results_and_a_failure_do_not_hold_the_search_at_the_centre(sampler):
    def level(params):
        return np.nan if dialin.current_trial().number == 1 else 1.0

    study = dialin.minimize(level, CUBE, 25, sampler=sampler, seed=0, progress=False)
    offsets = np.array([list(trial.params.values()) for trial in study.trials[3:]]) - 0.5
    assert np.mean(np.abs(offsets).max(axis=1) < 0.1) < 0.2
