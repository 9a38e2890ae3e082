import math
from functools import partial

import dialin
from dialin import Float, Study

minimize = partial(dialin.minimize, sampler="random", seed=0, progress=False)


def test_the_summary_shows_the_best_and_what_ended_on_a_bound():
    study = Study({"rate": Float(1e-4, 1, log=True), "depth": range(3, 10), "on": [0, 1]}, seed=7)
    study.add({"rate": 0.01, "depth": 9, "on": 1}, 0.25)
    assert str(study).splitlines() == [
        "Study to minimize value, seed 7: 0 trials and 1 added result",
        "",
        "Best observed: 0.25, in trial 0",
        "  rate  = 0.01",
        "  depth = 9   (at its upper bound)",
        "  on    = 1",
        "A parameter at a bound may do better still in a wider range.",
    ]


def test_a_study_without_a_best_prints():
    study = Study({"x": Float(0, 1)})
    assert "0 trials" in str(study)
    assert "best value None" in repr(study)
    study.tell(study.ask_batch(2)[0], math.inf)
    assert "2 trials (1 running, 1 complete)" in str(study)
    assert "No trial has a finite result" in str(study)


def test_failures_are_grouped_by_cause_with_what_they_share():
    def objective(params):
        if params["max_features"] == "auto":
            raise ValueError("no longer supported")
        if params["x"] > 0.7:
            raise MemoryError(f"needed {params['x']} GB")
        return params["x"]

    space = {"x": Float(0, 1), "max_features": ["auto", "sqrt", "log2"]}
    summary = str(minimize(objective, space, 60))
    assert summary.count("ValueError") == summary.count("MemoryError") == 1
    assert "all with max_features='auto'" in summary
    assert "all with x >= 0.7" in summary


def test_chance_failures_are_blamed_on_nothing():
    def objective(params):
        return math.nan if dialin.current_trial().number % 4 == 1 else 0

    summary = str(minimize(objective, {"x": Float(0, 1), "kind": ["a", "b"]}, 40))
    assert "10 x The result was NaN" in summary
    assert "all with" not in summary


def test_a_better_result_outside_the_space_is_mentioned():
    study = Study({"x": Float(0, 1)})
    study.add({"x": 0.5}, 2)
    study.add({"x": 3}, 1)
    assert "Trial 1 gave 1.0, but lies outside" in str(study)
