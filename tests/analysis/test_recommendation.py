import math

import numpy as np
import pytest

import dialin
from dialin import Float

SPACE = {"x": Float(0, 1), "y": Float(0, 1)}


def truth(params):
    return (params["x"] - 0.3) ** 2 + (params["y"] - 0.6) ** 2


def noisy(params):
    return np.random.default_rng(dialin.current_trial().seed).normal(truth(params), 0.08)


def test_under_noise_it_beats_the_best_observed_and_its_interval_mostly_holds():
    studies = [
        dialin.minimize(noisy, SPACE, 50, seed=seed, sampler="sobol", progress=False)
        for seed in range(100)
    ]
    advice = [study.recommend() for study in studies]
    assert np.mean([truth(a.params) for a in advice]) < 0.7 * np.mean(
        [truth(study.best_params) for study in studies]
    )
    # Over 300 seeds the interval holds the truth 77% of the time, with an error of 4% over 100.
    assert np.mean([a.interval[0] <= truth(a.params) <= a.interval[1] for a in advice]) >= 0.65
    assert np.mean([a.interval[1] - a.interval[0] for a in advice]) < 2 * 0.08
    distinct = [study for study, a in zip(studies, advice, strict=True) if a.is_distinct]
    assert any("is probably better" in str(study) for study in distinct)


def test_without_noise_it_agrees_with_the_best_observed():
    study = dialin.maximize(lambda p: 5 - truth(p), SPACE, 30, seed=0, progress=False)
    advice = study.recommend()
    assert truth(advice.params) < 1e-3
    assert advice.interval[0] < advice.estimate < advice.interval[1]
    assert advice.interval == pytest.approx((5, 5), abs=0.01)
    assert "probably better" not in str(study)


def test_it_keeps_to_the_limits():
    study = dialin.minimize(
        lambda p: {"loss": noisy(p), "size": -p["x"]},
        SPACE,
        30,
        metric="loss",
        limits={"size": (None, -0.7)},
        seed=0,
        progress=False,
    )
    assert study.recommend().params["x"] >= 0.7


def test_one_result_gives_no_false_certainty():
    study = dialin.Study(SPACE)
    with pytest.raises(ValueError, match="no best trial"):
        study.recommend()
    study.tell(study.ask(), 1.5)
    assert (study.recommend().estimate, study.recommend().interval) == (1.5, (-math.inf, math.inf))


def test_running_the_best_again_unmasks_a_lucky_draw():
    study = dialin.Study({"kind": list("abcdef")}, seed=0)
    means = dict(zip("abcdef", [3, 1, 3, 5, 6, 7], strict=True))
    for kind, mean in (means | {"a": 0}).items():
        study.add({"kind": kind}, mean)
    advice = study.confirm(lambda p: means[p["kind"]], n=2, repeats=4, progress=False)
    assert sorted(trial.params["kind"] for trial in study.trials[6:]) == list("aaaabbbb")
    assert (study.best_params, advice.params) == ({"kind": "a"}, {"kind": "b"})


def test_min_gain_stops_once_that_little_is_left():
    study = dialin.minimize(truth, SPACE, 200, min_gain=0.002, seed=0, progress=False)
    assert len(study.trials) < 60
    assert study.best_value < 0.002
    assert "expects to gain less than 0.002" in study.stop_reason


def test_min_gain_goes_on_while_more_is_to_be_had():
    space = {f"x{i}": Float(0, 1) for i in range(5)}
    rough = lambda p: sum(math.sin(12 * x) + x for x in p.values())  # noqa: E731
    options = {"min_gain": 0.01, "progress": False}
    studies = [dialin.minimize(rough, space, 45, seed=seed, **options) for seed in range(5)]
    assert np.median([len(study.trials) for study in studies]) == 45


def test_a_point_that_mostly_breaks_a_limit_is_not_recommended():
    study = dialin.Study({"n": range(20)}, {"loss": "minimize"}, limits={"size": (None, 5)})
    for n, size in [(0, 4), (0, 7), (0, 8), (0, 6), *((n, 1) for n in range(1, 9))]:
        study.add({"n": n}, {"loss": n, "size": size})
    assert study.recommend().params == {"n": 1}
