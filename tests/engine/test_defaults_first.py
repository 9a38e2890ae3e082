"""Defaults: how they are given and kept, that they run first and once, and what is said of them."""

import copy
import math
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import dialin
from dialin import Choice, Float, Int, SpaceError, Study, When
from dialin.space.space import Space

START = {"lr": 3e-4, "depth": 5, "opt": "sgd"}


def space(lr=3e-4):
    return {
        "lr": Float(1e-5, 1, log=True, default=lr),
        "depth": Int(1, 9, default=5),
        "opt": Choice(["adam", "sgd"], default="sgd"),
    }


def points(study, n):
    return [study.ask().params for _ in range(n)]


@pytest.mark.parametrize("sampler", ["auto", "random", "sobol", "grid", "tpe", "cmaes", "nsga2"])
def test_every_sampler_starts_with_the_defaults_and_counts_them(sampler):
    study = dialin.minimize(lambda p: p["lr"], space(), 3, sampler=sampler, seed=0)
    assert [trial.params == START for trial in study.trials] == [True, False, False]


@pytest.mark.parametrize(
    ("parameter", "message"),
    [
        (Float(0, 1, default=2), "2.0 lies outside Float"),
        (Float(0, 1, default=math.nan), "not a finite number"),
        (Float(0, 1, default="0.5"), "not a finite number"),
        (Float(0, 1, step=0.25, default=0.3), "nearest is 0.25"),
        (Int(1, 9, default=2.5), "between the steps"),
        (Int(0, 9, default=True), "not a finite number"),
        (Choice(["adam", "sgd"], default="adan"), "not one of its choices.*adam"),
        (Choice([1, 2], default=None), "not one of its choices"),
        (When({"on": True}, Int(1, 9, default=0)), "outside"),
    ],
)
def test_a_default_that_is_no_value_of_its_parameter_is_refused(parameter, message):
    with pytest.raises(SpaceError, match=f"Parameter 'x': its default .*{message}"):
        Study({"on": [True, False], "x": parameter})


def test_a_choice_may_default_to_none_an_object_or_a_label(tmp_path):
    scaler = StandardScaler()
    options = {"first": 1, "none": None, "standard": scaler}
    given = {
        "a": Choice([1, None], default=None),
        "b": Choice(options, default=scaler),
        "c": Choice(options, default="standard"),
        "d": Choice(options, default=None),
        "e": Choice([(1,), (1, 2)], default=(1, 2)),
        "f": copy.deepcopy(Choice(["x", None])),
    }
    params = Study(given, storage=tmp_path / "s.db").ask().params
    assert params == {"a": None, "b": scaler, "c": scaler, "d": None, "e": (1, 2), "f": "x"}
    loaded = dialin.load(tmp_path / "s.db").history.space
    np.testing.assert_array_equal(loaded.defaults, Space(given).defaults)


def test_an_inactive_default_has_a_position_but_is_not_passed():
    given = {
        "opt": Choice(["adam", "sgd"], default="adam"),
        "momentum": When({"opt": "sgd"}, Float(0, 1, default=0.9)),
        "lr": Float(1e-4, 1, log=True),
    }
    parsed = Space(given)
    positions = {p.name: parsed.defaults[p.columns.start] for p in parsed.parameters}
    assert positions == pytest.approx({"opt": 0.25, "momentum": 0.9, "lr": math.nan}, nan_ok=True)
    assert Study(given).ask().params == {"opt": "adam", "lr": 0.01}


def test_a_parent_or_alternative_is_chosen_so_that_a_default_is_used():
    given = {"kernel": ["rbf", "poly"], "degree": When({"kernel": "poly"}, Int(2, 9, default=3))}
    assert Study(given).ask().params == {"kernel": "poly", "degree": 3}
    models = [{"model": "svm", "C": Float(1, 9)}, {"model": "tree", "depth": Int(1, 9, default=2)}]
    assert Study(models).ask().params == {"model": "tree", "depth": 2}


def test_a_constraint_moves_only_what_has_no_default():
    given = {"a": Float(0, 1, default=0.9), "b": Float(0, 1)}
    first, second = (
        Study(given, constraint=lambda p: p["a"] + p["b"] < 1, seed=1).ask().params for _ in "12"
    )
    assert first == second
    assert first["a"] == 0.9
    assert first["b"] < 0.1


def test_defaults_that_break_the_constraint_are_refused_before_anything_starts():
    study = Study(space(), constraint=lambda p: p["depth"] < 5)
    study.enqueue(START | {"depth": 1})
    with pytest.raises(SpaceError, match=r"defaults .* meets the constraint"):
        study.ask_batch(2)
    assert not study.trials


def test_they_follow_the_queue_as_one_of_a_batch():
    study = Study(space(), seed=0)
    study.enqueue(START | {"depth": 1})
    batch = [trial.params for trial in study.ask_batch(4)]
    assert batch[0]["depth"] == 1
    assert [params == START for params in batch] == [False, True, False, False]


def test_they_run_once_and_again_only_if_they_change(tmp_path):
    path, options = tmp_path / "s.db", {"sampler": "random", "allow_repeats": True}
    first = Study(space(), storage=path, **options)
    assert dialin.load(path).ask().params == START
    first.tell(0, 1.0)
    first.amend(0, params={"depth": 4})
    assert START not in points(first, 2) + points(Study(space(), storage=path, **options), 2)
    assert points(Study(space(lr=0.1), storage=path, **options), 1) == [START | {"lr": 0.1}]
    assert START not in points(first, 2)  # whose space is still the study's


def test_an_added_result_stands_for_them():
    study = Study(space(), sampler="random", allow_repeats=True)
    study.add(START, 2.0)
    trial = study.ask()
    assert trial.params != START
    study.tell(trial, 1.5)
    assert "The defaults, in trial 0, gave 2.0. The best is 0.5 lower (25.0%)." in str(study)


def test_processes_that_share_a_file_run_them_once(tmp_path):
    path = tmp_path / "s.db"
    Study(space(), storage=path, allow_repeats=True)
    code = "import sys, dialin; dialin.load(sys.argv[1], sampler='random').ask_batch(2)"
    processes = [subprocess.Popen([sys.executable, "-c", code, path]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert [t.params == START for t in dialin.load(path).trials] == [True, False, False, False]


def test_a_grid_keeps_every_row_beside_defaults_that_lie_off_it():
    given = {"max_depth": Int(1, 2, default=2), "ccp_alpha": Float(0, 1, default=0.015)}
    search = dialin.SearchCV(DecisionTreeClassifier(), given, sampler=dialin.samplers.Grid(2), cv=2)
    rows = search.fit(*load_iris(return_X_y=True)).cv_results_["params"]
    tried = sorted((row["max_depth"], row["ccp_alpha"]) for row in rows)
    assert tried == [(1, 0), (1, 1), (2, 0), (2, 0.015), (2, 1)]


@pytest.mark.parametrize(
    ("options", "results", "said"),
    [
        ({"direction": "maximize"}, [0.8, 0.9], "gave 0.8. The best is 0.1 higher (12.5%)."),
        ({"direction": "maximize"}, [-4.0, -1.0], "gave -4.0. The best is 3 higher."),
        ({}, [1.0, 1.0], "gave 1.0. No trial has beaten them."),
        ({}, [math.nan, 1.0], "failed, so the gain over them is not known."),
        ({}, [math.inf, 1.0], "gave inf, which ranks worst."),
        ({}, [None, 1.0], "have no result yet."),
        (
            {"direction": {"a": "minimize"}, "limits": {"b": (None, 1)}},
            [{"a": 1, "b": 2}, {"a": 2, "b": 0}],
            "gave 1.0, but break a limit.",
        ),
        (
            {"direction": {"a": "minimize", "b": "maximize"}},
            [{"a": 1, "b": 1}, {"a": 1, "b": 2}, {"a": 0, "b": 0}],
            "gave a=1.0, b=1.0. They are dominated by 1 trial of the Pareto front.",
        ),
    ],
)
def test_the_summary_says_how_the_defaults_did(options, results, said):
    study = Study(space(), sampler="random", **options)
    for result in results:
        trial = study.ask()
        if result is not None:
            study.tell(trial, result)
    assert f"The defaults, in trial 0, {said}" in str(study).splitlines()


def test_the_summary_names_what_had_no_default_and_drops_an_amended_trial():
    study = Study(space() | {"drop": Float(0, 1), "epochs": 3})
    study.tell(study.ask(), 1.0)
    assert "For what has no default, that trial took drop=0.5." in str(study)
    study.amend(0, params={"depth": 4})
    assert "defaults" not in str(study)
