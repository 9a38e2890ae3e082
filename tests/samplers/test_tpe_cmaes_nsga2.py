"""What the samplers that draw near good trials achieve, over a few seeds."""

import math

import moocore
import numpy as np
import pytest

import dialin
from dialin import Float, When
from dialin.samplers import CMAES, NSGA2, TPE
from dialin.samplers.evolutionary import cmaes
from tests.shapes import CUBE, bowl, kink, plateau, ridge, valleys

TWO_GOALS = {"first": "minimize", "second": "minimize"}
ZDT_SPACE = dict.fromkeys("abcdef", Float(0, 1))

each_sampler = pytest.mark.parametrize("sampler", ["tpe", "cmaes", "nsga2"])


def zdt1(params):
    """Its front is second = 1 - sqrt(first), which leaves 2/3 of the unit square above it."""
    first, *others = params.values()
    distance = 1 + 9 * np.mean(others)
    return {"first": first, "second": distance - math.sqrt(first * distance)}


def search(sampler, objective, n_trials, space=CUBE, seed=0, **options):
    study = dialin.Study(space, sampler=sampler, seed=seed, **options)
    return study.optimize(objective, n_trials, progress=False)


def searches(*arguments, seeds=3, **options):
    return [search(*arguments, seed=seed, **options) for seed in range(seeds)]


def typical_best(studies):
    return np.median([study.best_value for study in studies])


def tried(study):
    return [trial.params for trial in study.trials]


@each_sampler
def test_it_solves_a_mixed_conditional_problem(sampler):
    space = {
        **CUBE,
        "n": range(20),
        "kind": ["a", "b", "c", "d"],
        "depth": When({"kind": ["c"]}, range(10)),
    }

    def loss(p):
        return bowl(p) + abs(p["n"] - 13) / 50 + (abs(p["depth"] - 7) / 50 if "depth" in p else 0.3)

    assert typical_best(searches(sampler, loss, 200, space)) < 0.02


@each_sampler
def test_it_learns_choices_with_no_number_beside_them(sampler):
    space = dict.fromkeys(("a", "b", "c", "d", "e", "f"), ("p", "q", "r", "s"))
    studies = searches(sampler, lambda p: sum(value != "r" for value in p.values()), 150, space)
    assert typical_best(studies) == 0  # one point in 4,096


@each_sampler
@pytest.mark.parametrize(("centre", "optimum"), [(0.3, 0), (0.7, 0.04)], ids=["inside", "at edge"])
def test_it_keeps_out_of_a_failing_half(sampler, centre, optimum):
    def half(params):
        return math.nan if params["x"] > 0.5 else bowl(params, centre)

    studies = searches(sampler, half, 60, seeds=7)
    assert np.mean([t.state == "failed" for study in studies for t in study.trials[30:]]) <= 0.15
    assert typical_best(studies) < optimum + 0.05


@each_sampler
def test_a_run_of_bad_luck_does_not_wall_off_the_optimum(sampler):
    def unlucky(params):
        """Six of the first nine trials fail, and three in ten after that."""
        trial = dialin.current_trial()
        if trial.number < 9:
            return bowl(params) if trial.number % 3 == 2 else math.nan
        return math.nan if np.random.default_rng(trial.seed).random() < 0.3 else bowl(params)

    assert typical_best(searches(sampler, unlucky, 100, seeds=7)) < 0.04


@each_sampler
@pytest.mark.parametrize("shape", [kink, ridge, plateau, valleys])
def test_it_beats_random_search_on_shapes_that_are_no_bowl(sampler, shape):
    ours, random = (typical_best(searches(s, shape, 150, seeds=7)) for s in (sampler, "random"))
    assert ours < random


@each_sampler
def test_it_keeps_to_limits(sampler):
    studies = searches(
        sampler,
        lambda p: {"loss": bowl(p), "size": p["x"]},
        160,
        seeds=7,
        direction={"loss": "minimize"},
        limits={"size": (0.7, None)},
    )
    assert 0.16 <= typical_best(studies) < 0.18


@each_sampler
def test_better_trials_outside_a_narrowed_space_do_not_hold_it_back(sampler):
    def loss(p):  # the best y moves with x
        return p["x"] + 3 * (p["y"] - p["x"]) ** 2

    study = search(sampler, loss, 0, {**CUBE, "x": Float(0.4, 1)})
    for trial in search(sampler, loss, 100).trials:
        study.add(trial.params, trial.value)
    assert 0.4 <= study.optimize(loss, 120, progress=False).best_value < 0.41


@each_sampler
def test_it_converges_in_batches(sampler):
    study = dialin.Study(CUBE, sampler=sampler, seed=0)
    assert study.optimize(bowl, 240, batch_size=16, progress=False).best_value < 2e-3


def test_tpe_leaves_a_bound_that_only_looks_best():
    def valley(p):
        return 20 * (p["x"] - 0.55) ** 2 + (p["y"] - 0.15) ** 2

    studies = searches("tpe", valley, 100, {"x": Float(0, 1), "y": Float(0, 1)}, seeds=6)
    assert all(study.best_params["y"] > 0.05 for study in studies)


def test_cmaes_learns_a_narrow_slanted_valley():
    def valley(p):
        return 1e4 * ((p["x"] - p["y"]) ** 2 + (p["y"] - p["z"]) ** 2) + (p["x"] - 0.3) ** 2

    assert typical_best(searches("cmaes", valley, 850)) < 1e-7


def test_cmaes_starts_again_with_more_members_and_replays_it_all_from_the_log():
    def terraces(params):
        return round(20 * bowl(params))

    sampler = CMAES(population_size=4)
    study = search(sampler, terraces, 250)
    hints = study.history.hints.values()
    assert [cmaes.Run(*h["cmaes_run"]).size for h in hints if "cmaes_run" in h][:2] == [4, 8]

    forgetful = dialin.Study(CUBE, sampler=sampler, seed=0)
    for n_trials in range(25, 251, 25):
        forgetful.history.cache.clear()
        forgetful.optimize(terraces, n_trials, progress=False)
    assert tried(forgetful) == tried(study)


def test_cmaes_makes_headway_with_a_hundred_numbers():
    space = {f"x{i}": Float(0, 1) for i in range(100)}
    study = search("cmaes", lambda p: sum((x - 0.2) ** 2 for x in p.values()), 1000, space)
    assert study.best_value < 3  # the centre gives 9


def test_nsga2_covers_a_known_front():
    for study in searches("nsga2", zdt1, 800, ZDT_SPACE, direction=TWO_GOALS, seeds=2):
        volume = moocore.hypervolume([trial.values for trial in study.best_trials], ref=[1, 1])
        assert 0.63 < volume < 2 / 3


def test_nsga2_breeds_from_trials_within_the_limits():
    def objective(params):
        return {**zdt1(params), "margin": params["b"]}

    limits = {"margin": (0.9, None)}
    study = search("nsga2", objective, 400, ZDT_SPACE, direction=TWO_GOALS, limits=limits)
    assert np.mean([params["b"] >= 0.9 for params in tried(study)[200:]]) > 0.7
    assert len(study.best_trials) > 15


def test_nsga2_keeps_out_of_a_failing_half_from_its_first_population():
    def objective(p):
        return {"first": p["y"], "second": math.nan if p["x"] > 0.5 else 1 - p["y"] + p["z"]}

    study = search(NSGA2(population_size=80), objective, 60, direction=TWO_GOALS)
    assert sum(trial.state == "failed" for trial in study.trials[30:]) <= 4


def test_nsga2_takes_back_a_discarded_trial_that_is_amended():
    study = search(NSGA2(population_size=4), zdt1, 60, ZDT_SPACE, direction=TWO_GOALS)
    worst = max(study.trials[:4], key=lambda trial: trial.values[1])
    study.amend(worst, value={"first": -1, "second": -1})
    genes = {value for trial in study.ask_batch(10) for value in trial.params.values()}
    assert len(genes & set(worst.params.values())) >= 4


@pytest.mark.parametrize(
    ("sampler", "options", "message"),
    [
        (TPE, {"n_candidates": 0}, "n_candidates"),
        (TPE, {"n_inital": 5}, "n_initial"),
        (CMAES, {"sigma": 2}, "share of each range"),
        (CMAES, {"population_size": 2}, "population_size"),
        (NSGA2, {"population_size": 1}, "population_size"),
    ],
)
def test_bad_options_are_refused(sampler, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sampler(**options)
