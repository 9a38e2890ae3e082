import math

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize, rosen, rosen_der

import dialin
from dialin import Float, ResultError, SpaceError, When, WithGradient


def box(n, low=-2, high=2.5):
    return {f"x{i}": Float(low, high) for i in range(n)}


def with_slopes(function, gradient):
    def objective(params):
        x = np.array(list(params.values()))
        return WithGradient(function(x), dict(zip(params, gradient(x), strict=True)))

    return objective


def quadratic(weights=1):
    return with_slopes(lambda x: np.sum(weights * (x - 1) ** 2), lambda x: 2 * weights * (x - 1))


bowl, valley = quadratic(), with_slopes(rosen, rosen_der)


def search(objective, space, n_trials, seed=0, **options):
    return dialin.minimize(
        objective, space, n_trials, sampler="gradient", seed=seed, progress=False, **options
    )


def tried(study):
    return [trial.params for trial in study.trials]


def test_it_follows_a_curved_valley():
    assert search(valley, box(10), 100).best_value < 1e-7


@pytest.mark.parametrize("seed", range(5))
def test_it_ends_where_scipy_does_when_bounds_are_in_the_way(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(12, 6))
    target = matrix @ [3, -3, *rng.uniform(-0.4, 0.4, 4)]  # the free optimum is out of bounds

    def function(x):
        return np.sum((matrix @ x - target) ** 2)

    def gradient(x):
        return 2 * (matrix @ x - target) @ matrix

    reference = minimize(function, np.zeros(6), jac=gradient, bounds=[(-0.5, 0.5)] * 6, tol=1e-12)
    study = search(with_slopes(function, gradient), box(6, -0.5, 0.5), 40)
    assert np.abs(reference.x).max() == 0.5
    assert list(study.best_params.values()) == pytest.approx(reference.x, abs=1e-4)


@pytest.mark.parametrize(
    "rate", [Float(1e-8, 10, log=True), stats.loguniform(1e-8, 10), stats.lognorm(8)]
)
def test_slopes_are_in_the_parameters_own_units(rate):
    def objective(params):
        gap, offset = math.log(params["rate"] / 1e-6), params["size"] / 1000 - 3
        slopes = {"rate": 2 * gap / params["rate"], "size": 2 * offset / 1000}
        return WithGradient(gap**2 + offset**2, slopes)

    study = search(objective, {"rate": rate, "size": Float(0, 10_000), "kind": "constant"}, 50)
    assert study.best_params["rate"] == pytest.approx(1e-6, rel=1e-2)
    assert study.best_params["size"] == pytest.approx(3000, rel=1e-2)


def test_restarts_leave_a_local_minimum():
    ripples = with_slopes(
        lambda x: x @ x - 3 * np.cos(3 * x[0]), lambda x: 2 * x + 9 * np.sin(3 * x)
    )
    assert search(ripples, box(1, -1, 5), 4).best_value > 0
    assert search(ripples, box(1, -1, 5), 80).best_value == pytest.approx(-3)


def test_a_batch_learns_more_than_one_trial():
    objective = quadratic(np.logspace(0, 3, 12))
    alone, together = (search(objective, box(12), 10 * n, batch_size=n) for n in (1, 16))
    assert together.best_value < alone.best_value / 1000


def test_it_converges_when_results_come_late_and_out_of_order():
    study, rng = dialin.Study(box(2), sampler="gradient", seed=0), np.random.default_rng(0)
    running = study.ask_batch(4)
    for _ in range(160):
        trial = running.pop(rng.integers(4))
        study.tell(trial, valley(trial.params))
        running.append(study.ask())
    assert study.best_value < 1e-6


def test_it_slides_along_a_constraint():
    weights = np.arange(1, 4)
    study = search(quadratic(weights), box(3), 40, constraint=lambda p: sum(p.values()) <= 1.5)
    assert study.best_value == pytest.approx(1.5**2 / np.sum(1 / weights), rel=0.03)


@pytest.mark.parametrize("bad", [math.nan, 1e30])
def test_it_slides_along_the_edge_of_a_region_that_fails(bad):
    study = search(lambda p: bowl(p) if p["x2"] < 0.5 else bad, box(3), 60)
    assert study.best_value < 0.27
    assert sum(params["x2"] >= 0.5 for params in tried(study)[30:]) <= 4


def test_it_keeps_within_limits():
    def objective(params):
        result = bowl(params)
        return WithGradient({"loss": result.value, "size": params["x1"]}, result.gradient)

    study = dialin.Study(
        box(2), {"loss": "minimize"}, sampler="gradient", seed=0, limits={"size": (None, 0.5)}
    )
    assert 0.25 <= study.optimize(objective, 40, progress=False).best_value < 0.28


def test_chance_failures_seldom_stop_it():
    def best(seed):
        rng, objective = np.random.default_rng(seed), quadratic(np.array([1, 3, 10]))
        study = search(lambda p: objective(p) if rng.random() > 0.3 else math.nan, box(3), 60, seed)
        return study.best_value

    assert sum(best(seed) < 1e-4 for seed in range(20)) >= 16


def test_a_stored_search_resumes_in_mid_descent(tmp_path):
    for n_trials in (7, 19, 45):
        resumed = search(valley, box(2), n_trials, storage=tmp_path / "run.db")
    assert tried(resumed) == tried(search(valley, box(2), 45))


def test_it_starts_beside_the_best_result_that_came_without_slopes():
    study = dialin.Study(box(2), sampler="gradient", seed=0)
    study.add({"x0": -1.0, "x1": 2.0}, 5.0)
    study.add({"x0": 1.2, "x1": 0.9}, 0.05)
    assert study.ask().params == pytest.approx({"x0": 1.2, "x1": 0.9}, abs=0.03)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["a", "b"], "'other'.*continuous"),
        (range(5), "'other'.*continuous"),
        (Float(0, 1, step=0.1), "without a step"),
        (When({"x0": Float(0, 1)}, Float(0, 1)), "conditional"),
    ],
)
def test_what_has_no_slope_is_refused_at_the_start(extra, message):
    with pytest.raises(SpaceError, match=message):
        dialin.Study({**box(1), "other": extra}, sampler="gradient")


@pytest.mark.parametrize(
    ("objective", "message", "n_wasted"),
    [
        (lambda p: bowl(p).value, "no gradient.*WithGradient", 1),
        (lambda p: WithGradient(9, {"x0": 1}), "no slope for 'x1'", 1),
        (lambda p: WithGradient(9, {"x0": 1, "x_1": 1}), "Did you mean 'x1'", 1),
        (lambda p: WithGradient(9, dict.fromkeys(p, math.nan)), "none.*was finite", 3),
        (with_slopes(lambda x: np.sum((x - 1) ** 2), lambda x: 2 * (1 - x)), "wrong sign", 4),
    ],
)
def test_a_mistake_is_named_at_once_and_the_mended_script_resumes(
    objective, message, n_wasted, tmp_path
):
    with pytest.raises(ResultError, match=message) as caught:
        search(objective, box(2), 50, storage=tmp_path / "run.db")
    assert len(caught.value.study.trials) == n_wasted
    assert search(bowl, box(2), 20, storage=tmp_path / "run.db").best_value < 1e-8


def test_a_plain_number_told_by_another_process_is_noticed(tmp_path):
    def reopened():
        return dialin.Study(box(2), sampler="gradient", seed=0, storage=tmp_path / "run.db")

    trial = reopened().ask()
    reopened().tell(trial.number, bowl(trial.params).value)
    with pytest.raises(ResultError, match=r"no gradient.*study\.add"):
        reopened().ask()
    reopened().add(trial.params, bowl(trial.params))
    assert reopened().optimize(bowl, 8, progress=False).best_value < 1e-8
