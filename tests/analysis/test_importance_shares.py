import math

import numpy as np
import pytest
from scipy.stats import dirichlet

import dialin
from benchmarks.features.importance import known_study
from dialin import Float, When
from tests.sample_studies import run, told, two_goals

UNIT = Float(0, 1)


@pytest.mark.parametrize(
    ("name", "n_trials", "error"),
    [("linear", 30, 0.02), ("bowl", 60, 0.03), ("product", 60, 0.03), ("Ishigami", 150, 0.1)],
)
def test_shares_match_exact_total_effects(name, n_trials, error):
    study, truth = known_study(name, n_trials, seed=0)
    assert dict(study.importance()) == pytest.approx(truth, abs=error)


def test_a_search_that_crowds_around_the_best_gives_the_same_shares():
    study, truth = known_study("bowl", 50, seed=0, sampler="auto")
    assert dict(study.importance()) == pytest.approx(truth, abs=0.07)


def test_after_twenty_trials_the_intervals_own_up_to_any_wrong_order():
    covered = []
    for seed in range(8):
        study, truth = known_study("bowl", 20, seed)
        found = study.importance()
        covered += [
            found.intervals[key][0] <= truth[key] <= found.intervals[key][1] for key in "abc"
        ]
        assert all(found.intervals["d"][0] < found.intervals[key][1] for key in "abc")
    assert np.mean(covered) >= 0.8


def test_pure_noise_is_not_passed_off_as_an_effect():
    noise = np.random.default_rng(0).normal(size=60).tolist()
    assert "too little to trust" in str(told(noise).importance())


def test_a_log_scale_and_a_choice_are_weighed_as_they_are_searched():
    space = {"rate": Float(1e-6, 1, log=True), "kind": ["a", "b"], "fixed": "text"}
    found = run(lambda p: math.log10(p["rate"]) + 2 * (p["kind"] == "a"), space).importance()
    assert dict(found) == pytest.approx({"rate": 3 / 4, "kind": 1 / 4, "fixed": 0}, abs=0.03)


def test_a_parameter_counts_only_where_it_is_active():
    space = {"on": [False, True], "x": When({"on": [True]}, Float(-1, 1)), "y": Float(-1, 1)}
    found = run(lambda p: p.get("x", 0) + p["y"], space, 60).importance()
    assert dict(found) == pytest.approx({"y": 4 / 7, "x": 2 / 7, "on": 1 / 7}, abs=0.04)


def test_the_choice_of_an_alternative_goes_to_the_parameter_that_names_it():
    space = [{"model": "svm", "x": UNIT}, {"model": "tree", "x": UNIT}]
    found = run(lambda p: 5 * (p["model"] == "svm") + p["x"], space).importance()
    assert list(found) == ["model", "x"]
    assert found["model"] > 0.9


def test_a_lone_baseline_takes_no_share():
    space = [{"x": UNIT, "y": UNIT}, {"x": [None], "y": [None]}]
    found = run(lambda p: 9 if p["x"] is None else 3 * p["x"] + p["y"], space).importance()
    assert dict(found) == pytest.approx({"x": 0.9, "y": 0.1}, abs=0.05)


def test_a_vector_has_one_share():
    space = {"mix": dirichlet([1, 1, 1]), "x": UNIT}
    assert run(lambda p: p["mix"][0], space).importance()["mix"] > 0.95


@pytest.mark.parametrize("penalty", [1e4, 1e30, math.inf])
def test_one_diverged_trial_does_not_decide_the_order(penalty):
    study = run(lambda p: 3 * p["x"] + p["y"], dict.fromkeys("xyz", UNIT), 80)
    study.amend(5, value=penalty)
    assert next(iter(study.importance())) == "x"


@pytest.mark.parametrize("factor", [1e-200, -1, 1e200])
def test_units_do_not_matter(factor):
    found = run(lambda p: factor * (3 * p["x"] + p["y"]), dict.fromkeys("xy", UNIT)).importance()
    assert dict(found) == pytest.approx({"x": 0.9, "y": 0.1}, abs=0.02)


def test_results_over_many_orders_of_magnitude_are_weighed_by_their_logarithm():
    found = run(lambda p: 10 ** (9 * p["x"] + 3 * p["y"]), dict.fromkeys("xy", UNIT)).importance()
    assert found["x"] == pytest.approx(0.9, abs=0.02)
    assert "log(value)" in str(found)


def test_a_few_parameters_stand_out_among_many_in_a_long_study():
    space = {f"x{i}": UNIT for i in range(30)}
    found = run(lambda p: 2 * p["x7"] + p["x21"], space, 500).importance()
    assert [found["x7"], found["x21"]] == pytest.approx([0.8, 0.2], abs=0.03)


def test_each_goal_has_its_own_shares():
    study = two_goals()
    assert study.importance().goal == "loss"
    assert study.importance("speed")["depth"] > 0.95
    with pytest.raises(ValueError, match="'sped' is not a goal"):
        study.importance("sped")


def test_it_reads_as_a_sorted_dict_and_is_the_same_from_a_file(tmp_path):
    found = run(storage=tmp_path / "run.db").importance()
    assert list(found.values()) == sorted(found.values(), reverse=True)
    assert sum(found.values()) == pytest.approx(1)
    assert all(low <= found[name] <= high for name, (low, high) in found.intervals.items())
    assert f"{found['rate']:.0%}" in str(found).splitlines()[1]
    assert dialin.load(tmp_path / "run.db").importance() == dict(found)


@pytest.mark.parametrize(
    ("results", "message"),
    [([1, 2], "at least 5 results"), ([3] * 9, "are the same"), ([math.inf] * 9, "is finite")],
)
def test_results_that_show_nothing_are_refused(results, message):
    with pytest.raises(ValueError, match=message):
        told(results).importance()
