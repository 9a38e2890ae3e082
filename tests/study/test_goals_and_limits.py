import math

import moocore
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dialin
from dialin import Float

SPACE = {f"x{i}": Float(0, 1) for i in range(4)}
BOTH = {"cost": "minimize", "quality": "maximize"}


def zdt1(params):
    first, *rest = params.values()
    g = 1 + 9 * np.mean(rest)
    return {"cost": first, "quality": -g * (1 - math.sqrt(first / g))}


def search(objective=zdt1, n_trials=30, direction=BOTH, **options):
    study = dialin.Study(SPACE, direction, seed=0, **options)
    return study.optimize(objective, n_trials, progress=False)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=30))
def test_the_front_is_what_moocore_finds(rows):
    study = dialin.Study({"x": range(99)}, {"a": "minimize", "b": "maximize", "c": "minimize"})
    for x, row in enumerate(rows):
        study.add({"x": x}, dict(zip("abc", row, strict=True)))
    kept = moocore.is_nondominated(np.array(rows, float), maximise=[False, True, False])
    assert sorted(t.values for t in study.best_trials) == sorted(
        {*map(tuple, np.array(rows)[kept])}
    )


def test_the_default_finds_a_known_front():
    study = search(n_trials=40)
    losses = [(trial.values[0], -trial.values[1]) for trial in study.best_trials]
    assert moocore.hypervolume(losses, ref=[1, 1]) > 0.62  # of 2/3 for the whole curve
    assert "Pareto front" in str(study)
    with pytest.raises(ValueError, match="best_trials"):
        study.best_params  # noqa: B018


@pytest.mark.parametrize("sampler", ["gp", "forest", "nsga2", "random"])
def test_four_goals_with_failures_and_batches(sampler):
    def objective(params):
        if params["x0"] > 0.8:
            raise MemoryError
        return {
            "flat": 1,
            "a": params["x0"],
            "b": 1e30 if params["x1"] > 0.9 else -params["x0"],
        } | {"c": params["x2"]}

    study = dialin.Study(SPACE, dict.fromkeys(["flat", "a", "b", "c"], "minimize"), sampler=sampler)
    study.optimize(objective, 24, batch_size=4, progress=False)
    assert len({repr(trial.params) for trial in study.trials}) == 24
    assert all(trial.state == "complete" for trial in study.best_trials)


def test_several_goals_resume_as_if_unbroken(tmp_path):
    options = {"limits": {"cost": (0.2, 0.9)}}
    search(n_trials=8, storage=tmp_path / "a.db", **options)
    resumed = search(n_trials=14, storage=tmp_path / "a.db", **options)
    assert [t.params for t in resumed.trials] == [
        t.params for t in search(n_trials=14, **options).trials
    ]
    assert dialin.load(tmp_path / "a.db").best_trials == resumed.best_trials


@pytest.mark.parametrize("sampler", ["gp", "tpe"])
@pytest.mark.parametrize(("bounds", "best"), [((None, 0.25), -0.5), ((0.45, 0.49), -0.3)])
def test_the_search_closes_in_on_the_best_that_meets_a_limit(sampler, bounds, best):
    n_trials, slack = (40, 0.03) if sampler == "gp" else (300, 0.3)
    limits = {"cost": bounds}
    study = search(zdt1, n_trials, {"quality": "maximize"}, limits=limits, sampler=sampler)
    assert best - slack < study.best_value <= best + 1e-9


def test_a_lower_limit_is_met():
    study = search(direction={"cost": "minimize"}, limits={"quality": (-0.5, None)}, n_trials=40)
    assert 0.25 <= study.best_value < 0.28


def test_when_nothing_meets_the_limits_the_nearest_is_shown():
    study = search(direction={"quality": "maximize"}, limits={"cost": (2, None)}, n_trials=12)
    nearest = max(study.trials, key=lambda trial: trial.metrics["cost"])
    assert f"No trial meets the limits. The nearest is trial {nearest.number}" in str(study)
    assert nearest.metrics["cost"] == 1
    assert study.best_trials == []
    with pytest.raises(ValueError, match="cost >= 2"):
        study.best_trial  # noqa: B018


def test_limits_are_stored_and_can_be_changed(tmp_path):
    def opened(high):
        limits = {"size": (None, high)}
        return dialin.Study({"x": range(9)}, {"loss": "minimize"}, limits=limits, storage=path)

    path = tmp_path / "a.db"
    study = opened(5)
    for x, size in enumerate([math.nan, 7, 5]):
        study.add({"x": x}, {"loss": x, "size": size})
    assert dialin.load(path).best_params == {"x": 2}
    assert opened(8).best_params == dialin.load(path).best_params == {"x": 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"direction": ["minimize", "maximize"]}, "need names"),
        ({"direction": dict.fromkeys("abcde", "minimize")}, "1 to 4"),
        ({"sampler": "tpe"}, "takes one goal"),
        ({"limits": {"cost": 5}}, "must be a pair"),
        ({"limits": {"cost": (5, 1)}}, "lowest above its highest"),
        ({"limits": {"cost": (math.inf, None)}}, "No number meets"),
        ({"limits": {"cots": (None, 1)}}, "Did you mean 'cost'"),
        ({"objective": lambda params: 0.5}, "each of 'cost', 'quality'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        search(**options)


def test_under_a_timeout_cheap_trials_are_preferred(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("dialin.executors.job.time.perf_counter", lambda: clock[0])

    def objective(params):
        clock[0] += 100 ** params["x0"]  # costs time and gains nothing
        return (params["x1"] - 0.3) ** 2 + (params["x2"] - 0.6) ** 2

    def seconds(**options):
        study = dialin.minimize(objective, SPACE, 30, seed=0, progress=False, **options)
        return sum(trial.duration for trial in study.trials[10:])

    assert seconds(timeout=1e4) < seconds() / 2


def bowl(params):
    return (params["x0"] - 0.3) ** 2 + (params["x1"] - 0.6) ** 2


@pytest.mark.parametrize("unknown", [math.nan, math.inf, 1e30])
def test_a_limited_metric_that_is_off_the_scale_breaks_the_limit_for_the_model_too(unknown):
    def objective(params):
        return {"loss": bowl(params), "size": unknown if params["x0"] < 0.5 else params["x1"]}

    study = search(objective, 45, {"loss": "minimize"}, limits={"size": (None, 1)})
    assert 0.04 <= study.best_value < 0.045


def test_a_metric_that_is_never_known_is_shown_as_the_cause():
    options = {"direction": {"loss": "minimize"}, "limits": {"ok": (True, None)}}
    study = search(lambda params: {"loss": 1, "ok": math.nan}, 3, **options)
    assert "No trial meets the limits" in str(study)
    assert "ok=nan" in str(study)


@pytest.mark.parametrize(
    "options", [{"limits": {"x0": (0.6, None)}}, {"constraint": lambda params: params["x0"] >= 0.6}]
)
def test_min_gain_counts_no_gain_that_is_out_of_bounds(options):
    study = dialin.Study(SPACE, {"loss": "minimize"}, seed=0, **options)
    study.optimize(lambda p: {"loss": bowl(p), **p}, 60, min_gain=0.01, progress=False)
    assert "expects to gain less" in study.stop_reason
    assert study.best_value < 0.09 + 0.01


def test_a_dict_of_directions_holds_whichever_function_takes_it():
    direction = {"cost": "maximize", "quality": "maximize"}
    assert dialin.minimize(zdt1, SPACE, 2, direction=direction).direction == direction
    with pytest.raises(TypeError, match="need names"):
        dialin.minimize(zdt1, SPACE, direction=["minimize", "maximize"])
    with pytest.raises(TypeError, match="one name"):
        dialin.minimize(zdt1, SPACE, metric=["cost", "quality"])
