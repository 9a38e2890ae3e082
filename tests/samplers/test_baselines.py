from collections import Counter

import numpy as np
import pytest
from scipy import stats

import dialin
from dialin import Float, Study
from dialin.samplers import Grid


def asked(space, sampler, n, **options):
    trials = Study(space, sampler=sampler, seed=0, **options).ask_batch(n)
    return np.array([list(trial.params.values()) for trial in trials])


def test_random_draws_are_uniform_and_independent_from_trial_to_trial():
    study = Study({"x": Float(0, 1)}, sampler="random", seed=0)
    values = [study.ask().params["x"] for _ in range(400)]
    assert stats.kstest(values, "uniform").pvalue > 0.001
    assert stats.pearsonr(values[1:], values[:-1]).pvalue > 0.001


def test_sobol_puts_one_point_in_every_cell():
    points = asked({"x": Float(0, 1), "y": Float(0, 1)}, "sobol", 256)
    assert (np.histogram2d(*points.T, bins=16, range=[(0, 1)] * 2)[0] == 1).all()


def test_a_grid_larger_than_the_budget_is_covered_evenly():
    points = asked(dict.fromkeys("abcdef", range(1000)), "grid", 32)
    assert all(np.bincount(column // 250).tolist() == [8] * 4 for column in points.T)


@pytest.mark.parametrize(
    ("spec", "values"),
    [
        (Float(0, 1), [0, 0.25, 0.5, 0.75, 1]),
        (Float(1e-4, 1, log=True), [1e-4, 1e-3, 1e-2, 0.1, 1]),
        (stats.loguniform(1e-4, 1), pytest.approx([1e-4, 1e-3, 1e-2, 0.1, 1])),
    ],
)
def test_a_grid_over_a_continuous_range_is_even_on_its_own_scale(spec, values):
    assert sorted(asked({"x": spec}, Grid(points=5), 99)[:, 0].tolist()) == values


def test_with_no_stop_rule_the_whole_grid_runs():
    space = {"a": range(30), "x": Float(0, 1)}
    assert len(dialin.minimize(lambda p: 0, space, sampler="grid", progress=False).trials) == 330


def test_a_grid_run_to_its_end_looks_at_few_points_per_trial():
    checked = []
    space = dict.fromkeys("ab", range(45))
    points = asked(space, "grid", 45**2, constraint=lambda p: not checked.append(p))
    assert len(np.unique(points, axis=0)) == 45**2
    assert len(checked) / len(points) < 20


def test_a_grid_with_repeats_finishes_each_round_first():
    values = asked({"a": range(4)}, "grid", 12, allow_repeats=True)[:, 0].tolist()
    assert all(Counter(values[:n]) == dict.fromkeys(range(4), n // 4) for n in (4, 8, 12))


def test_a_grid_needs_two_points():
    with pytest.raises(ValueError, match="at least 2"):
        Grid(points=1)


def test_one_feasible_point_in_millions_runs_once():
    point = {"a": 3, "b": 77, "c": 9}
    study = Study(dict.fromkeys("abc", range(200)), sampler="random", constraint=point.__eq__)
    study.enqueue(point)
    study.optimize(lambda p: 0, 5, progress=False)
    assert [trial.params for trial in study.trials] == [point]
    assert "meets the constraint" in study.stop_reason
