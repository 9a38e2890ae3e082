"""What the default sampler achieves, over a few seeds so that no lucky one decides."""

import math

import numpy as np
import pytest

import dialin
from dialin import Float
from dialin.samplers import GP
from tests.shapes import CUBE, bowl, kink, plateau, ridge, valleys

SEEDS = range(5)


def searches(objective, n_trials=60, space=CUBE, **options):
    return [
        dialin.minimize(objective, space, n_trials, seed=seed, progress=False, **options)
        for seed in SEEDS
    ]


def typical_best(studies):
    return np.median([study.best_value for study in studies])


@pytest.mark.parametrize(
    ("shape", "n_trials", "n_random"),
    [(bowl, 25, 250), (kink, 40, 250), (ridge, 50, 200), (plateau, 40, 250)],
)
def test_it_needs_far_fewer_trials_than_random_search(shape, n_trials, n_random):
    random = searches(shape, n_random, sampler="random")
    assert typical_best(searches(shape, n_trials)) < typical_best(random)


def test_among_many_valleys_it_reaches_a_floor_and_at_times_the_lowest():
    options = {"n_trials": 80, "progress": False}
    bests = [dialin.minimize(valleys, CUBE, seed=seed, **options).best_value for seed in range(10)]
    assert np.median(bests) < 0.45  # the next lowest floors are at 0.35 and 0.39
    assert min(bests) < 0.05


@pytest.mark.parametrize(("centre", "optimum"), [(0.3, 0), (0.7, 0.04)], ids=["inside", "at edge"])
@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_it_keeps_out_of_a_failing_half(centre, optimum, bad):
    studies = searches(lambda params: bad if params["x"] > 0.5 else bowl(params, centre))
    assert np.mean([t.params["x"] > 0.5 for study in studies for t in study.trials[30:]]) <= 0.15
    assert typical_best(studies) < optimum + 0.01


def test_it_gives_up_a_choice_that_always_fails_and_the_summary_names_it():
    space = {**CUBE, "kind": ["sqrt", "log2", "auto"]}
    for study in searches(lambda p: bowl(p) / (p["kind"] != "auto"), 40, space):
        assert sum(trial.state == "failed" for trial in study.trials) <= 6
        assert "kind='auto'" in str(study)


each_shape = pytest.mark.parametrize(("shape", "bound"), [(bowl, 1e-3), (kink, 0.025)])


@each_shape
def test_chance_failures_do_not_wall_off_the_optimum(shape, bound):
    def flaky(params):
        is_unlucky = np.random.default_rng(dialin.current_trial().seed).random() < 0.3
        return math.nan if is_unlucky else shape(params)

    assert typical_best(searches(flaky)) < bound


@each_shape
@pytest.mark.parametrize("outlier", [1e30, math.inf])
def test_one_absurd_loss_does_no_harm(outlier, shape, bound):
    studies = searches(lambda p: outlier if dialin.current_trial().number == 8 else shape(p), 40)
    assert typical_best(studies) < bound


def test_it_finds_an_optimum_on_a_constraints_edge():
    studies = searches(bowl, 50, constraint=lambda params: params["x"] + params["y"] >= 1)
    assert typical_best(studies) < 0.08 + 0.005


@pytest.mark.parametrize("batch", ["auto", "bucb", "kmeans"])
def test_trials_asked_one_by_one_keep_apart(batch):
    least_gaps = []
    for study in searches(bowl, 8, sampler=GP(batch=batch)):
        points = np.array([list(study.ask().params.values()) for _ in range(6)])
        gaps = np.linalg.norm(points[:, None] - points, axis=2)[np.triu_indices(6, 1)]
        least_gaps.append(gaps.min())
    assert min(least_gaps) > 0.005
    assert np.median(least_gaps) > 0.03


def test_a_history_longer_than_the_model_still_leads_on():
    study = dialin.minimize(bowl, CUBE, 1000, seed=0, sampler="random", progress=False)
    before, study.sampler = study.best_value, GP()
    assert study.optimize(bowl, more_trials=20, progress=False).best_value < before / 10


def test_a_hundred_parameters_beat_random_search():
    space = {f"x{index}": Float(0, 1) for index in range(100)}

    def best(sampler):
        options = {"seed": 0, "sampler": sampler, "progress": False}
        return dialin.minimize(lambda p: p["x3"] + p["x50"] + p["x99"], space, 50, **options)

    assert best("auto").best_value < best("random").best_value
