"""The benchmark harness, without its outside data or any peer."""

import os
from contextlib import suppress
from unittest import mock

import numpy as np
import pytest

from benchmarks import run, score, suites, traces
from benchmarks.calibrate import expected_best
from benchmarks.regret import Regret
from benchmarks.suites import Scale, synthetic
from benchmarks.task import Param, Task, from_unit

FUNCTIONS = synthetic.SMOOTH | synthetic.WIDE
LINE = [Param("x", "float", 0, 10)]


def trace(task, losses):
    return {"task": task, "seed": 0, "cpu_s": 0.002 * len(losses), "losses": losses}


def visit(*xs):
    def search(space, loss, n_trials, seed):
        for x in xs:
            with suppress(ZeroDivisionError):
                loss({"x": x})

    return search


def test_regret_matches_a_case_worked_by_hand():
    runs = [trace("a", [9, 5, 7]), trace("a", [5, 3]), trace("b", [8, 8, 4]), trace("b", [4, 0, 2])]
    regret = Regret.of(runs, {"a": Scale(1, 2), "b": Scale(0, 4)})
    # a: [4, 2, 2] and [2, 1, 1]. b: [2, 2, 1] and [1, 0, 0].
    assert regret.curve().tolist() == [2.25, 1.25, 1.0]
    assert regret.curve(["b"]).tolist() == [1.5, 1.0, 0.5]
    assert regret.standard_error() == pytest.approx(np.sqrt(0.25 + 0.25) / 2)
    assert regret.ms_per_trial == pytest.approx(2)
    assert regret.trials_to_reach(1.25) == 2
    assert regret.trials_to_reach(0.9) is None


def test_a_file_that_lacks_a_task_is_not_scored():
    with pytest.raises(ValueError, match="no run of b"):
        Regret.of([trace("a", [1])], {"a": Scale(0, 1), "b": Scale(0, 1)})


def test_expected_best_of_two_coin_flips():
    assert expected_best(np.array([1.0, 0.0]), draws=2) == 0.25


def test_a_lucky_draw_earns_nothing():
    seen = {3: 3.0, 8: -5.0, 1: 1.0, 2: -6.0}
    task = Task(LINE, lambda p: p["x"], observe=lambda p, rng: seen[p["x"]])
    recorded = traces.record(visit(*seen), "a", task, n_trials=4, seed=0)
    assert recorded["losses"] == [3, -5, 1, -6]
    assert Regret.of([recorded], {"a": Scale(0, 1)}).curve().tolist() == [3, 8, 8, 2]


def test_noise_is_fresh_each_call_and_follows_the_seed():
    task = Task(LINE, lambda p: 0.0, observe=lambda p, rng: rng.normal())
    first, again, other = (
        traces.record(visit(1, 1), "a", task, 2, seed)["losses"] for seed in (0, 0, 1)
    )
    assert first == again != other
    assert first[0] != first[1]


def test_an_optimiser_cannot_hide_a_broken_task():
    with pytest.raises(RuntimeError, match="1 of 2 evaluations"):
        traces.record(visit(0, 1), "a", Task(LINE, lambda p: 1 / p["x"]), 2, seed=0)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_reach_their_optimum_and_no_lower(name):
    task = FUNCTIONS[name]
    published = {
        "smooth/branin2": [(np.pi + 5) / 15, 2.275 / 15],
        "smooth/hartmann6": [0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573],
    }
    numbers = [p for p in task.space if not p.choices]
    point = published.get(name, synthetic.best_point(len(numbers)))
    best = from_unit(numbers, point) | {p.name: "a" for p in task.space if p.choices}
    for p in task.space:
        if p.kind != "float":
            values = p.choices or range(p.low, p.high + 1)
            best = min((best | {p.name: value} for value in values), key=task.loss)
    assert task.loss(best) == pytest.approx(task.optimum, abs=1e-8)
    points = np.random.default_rng(0).random((50, len(task.space)))
    assert min(task.loss(from_unit(task.space, u)) for u in points) > task.optimum


def test_drawn_suites_are_full_and_disjoint():
    tuning, heldout = (suites.scales(suite).keys() for suite in suites.DRAWN)
    assert min(len(tuning), len(heldout)) >= 16
    assert not tuning & heldout


@mock.patch.dict(os.environ)
def test_a_trace_file_resumes_and_scores(tmp_path, capsys):
    out = tmp_path / "random.jsonl"
    kept = trace("smooth/branin2", [3.0, 2.0, 1.0])
    traces.append(out, kept)
    command = ["benchmarks.peers:random_search", "--suite=smooth", "--seeds=2", f"--out={out}"]
    run.main([*command, "--trials=3"])
    run.main([*command, "--trials=3"])
    held = traces.read(out)
    assert held[0] == kept
    assert len(held) == len({(t["task"], t["seed"]) for t in held}) == 2 * len(synthetic.SMOOTH)
    with pytest.raises(SystemExit):
        run.main([*command, "--trials=4"])
    assert "holds runs of 3 trials" in capsys.readouterr().err

    score.main([str(out), "--suite=smooth", "--ours=random", "--per-task", "--per-family"])
    assert {"@3", "random", *synthetic.SMOOTH} <= set(capsys.readouterr().out.split())
