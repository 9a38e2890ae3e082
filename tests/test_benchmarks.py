"""The benchmark harness, without its outside data or any peer."""

import json
import os
from contextlib import suppress
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from scipy.stats import sem

from benchmarks import peers, suites, traces
from benchmarks.__main__ import COMMANDS, main
from benchmarks.figures import Mean
from benchmarks.suites import Scale, expected_best, synthetic
from benchmarks.task import Param, Task, from_unit
from benchmarks.trials.regret import Regret
from benchmarks.trials.run import Run

FUNCTIONS = synthetic.SMOOTH | synthetic.WIDE
LINE = [Param("x", "float", 0, 10)]


def trace(task, losses, seed=0, **more):
    return {"task": task, "seed": seed, "cpu_s": 0.002 * len(losses), "losses": losses, **more}


def printed(capsys, *command):
    """The words of each line that a benchmark prints."""
    main([str(word) for word in command])
    return [line.split() for line in capsys.readouterr().out.splitlines() if line]


def visit(*xs):
    def search(space, loss, n_trials, seed):
        for x in xs:
            with suppress(ZeroDivisionError):
                loss({"x": x})

    return search


def test_regret_matches_a_case_worked_by_hand():
    runs = [trace("a", [9, 5, 7]), trace("a", [5, 3], 1)]
    runs += [trace("b", [8, 8, 4]), trace("b", [4, 0, 2], 1)]
    regret = Regret.of(runs, {"a": Scale(1, 2), "b": Scale(0, 4)})
    # a: [4, 2, 2] and [2, 1, 1]. b: [2, 2, 1] and [1, 0, 0].
    assert regret.curve().tolist() == [2.25, 1.25, 1.0]
    assert regret.mean(3, 3) == pytest.approx((1.0, 0.5))
    assert regret.mean(1, 2, ["b"]) == pytest.approx((1.25, 0.75))
    assert regret.mean(1, 4) is None
    assert traces.ms_per_trial(runs) == pytest.approx(2)
    for level, n_trials in [(1.25, 2), (0.9, None)]:
        peer = Regret.of([trace("a", [level])], {"a": Scale(0, 1)})
        assert regret.trials_to_match(peer) == n_trials


def test_the_standard_error_is_that_of_the_seeds_means():
    figures = np.random.default_rng(0).normal(size=(4, 7))
    assert Mean.of_array(figures) == pytest.approx((figures.mean(), sem(figures.mean(axis=0))))


def test_real_models_take_their_scale_from_the_files(tmp_path, capsys):
    task = "xgboost/ames"
    # The optimum is 1 and random search always sees 5, so the unit is 4. The least test loss is 2.
    for name, losses, test_losses in [
        ("random_search", [5] * 50, [6] * 50),
        ("default", [3] * 20 + [1] * 30, [2] * 5 + [4] * 45),
    ]:
        traces.append(tmp_path / f"{name}.jsonl", trace(task, losses, test_losses=test_losses))
    files = sorted(tmp_path.iterdir())
    lines = printed(capsys, "score", *files, "--tasks", task, "--peer", "random_search")
    ours = ["0.500", "0.500", "0.000", "0.000", "0.167", "0.500"]
    assert lines[1] == ["default", "1", *ours, "2.00"]
    assert lines[2] == ["random_search", "1", *["1.000"] * 6, "2.00"]
    assert lines[4] == ["default", *ours, "1", "1"]
    with pytest.raises(SystemExit, match="Random search sets the unit"):
        main(["score", str(files[0]), "--tasks", task])
    with pytest.raises(SystemExit, match="has no run of xgboost/health_insurance"):
        main(["score", *map(str, files)])


def test_the_real_suites_share_no_table_and_no_family():
    tuning, reported = (
        {part for name in suites.names(suite) for part in name.split("/")} for suite in suites.REAL
    )
    assert not tuning & reported


def test_recommend_is_held_against_a_peer(capsys):
    task = "gaussian/branin2"
    options = ["--seeds=1", "--trials=8", "--peer=random_search", "--peer-trials=9"]
    lines = printed(capsys, "noise", "--tasks", task, *options)
    theirs = traces.record(peers.random_search, task, suites.load("noisy", task), 9, seed=0)
    assert lines[1][:2] == ["recommend()", "8"]
    assert lines[4][-1] == f"{suites.scales('noisy')[task].regret(theirs['true_losses'][-1]):.3f}"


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
    out = tmp_path / "random_search.jsonl"
    kept = trace("smooth/branin2", [3.0, 2.0, 1.0])
    traces.append(out, kept)
    command = ["trials", "random_search", "--suite=smooth", "--seeds=2", f"--out={tmp_path}"]
    main([*command, "--trials=3"])
    main([*command, "--trials=3"])
    held = traces.read(out)
    assert held[0] == kept
    assert len(held) == len({(t["task"], t["seed"]) for t in held}) == 2 * len(synthetic.SMOOTH)
    with pytest.raises(SystemExit, match="holds runs of 3 trials"):
        main([*command, "--trials=4"])

    lines = printed(capsys, "score", out, "--suite=smooth", "--per-task", "--per-family")
    assert {"random_search", "smooth", *synthetic.SMOOTH} <= {line[0] for line in lines}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_benchmark_loads_without_its_peers(name, capsys):
    with pytest.raises(SystemExit) as ended:
        main([name, "--help"])
    assert ended.value.code == 0
    assert f"python -m benchmarks {name} " in capsys.readouterr().out


def test_a_screen_runs_in_rounds_of_five(tmp_path):
    space = [{"name": name, "kind": "choice", "choices": list("abc")} for name in "xy"]
    manifest = {
        "families": {"screen": {"space": space}},
        "tasks": {"screen/yield": {"optimum": 0, "random_regret": 1}},
    }
    (tmp_path / "tasks.json").write_text(json.dumps(manifest))
    (tmp_path / "data/screen").mkdir(parents=True)
    np.save(tmp_path / "data/screen/yield.npy", np.arange(9).reshape(3, 3))
    losses = Run("default_in_fives", "lab", tmp_path, "screen/yield", 7, seed=0).trace()["losses"]
    assert len(losses) == 7
    assert set(losses) <= set(range(9))


def test_the_contest_resumes_and_gives_the_gain_over_the_untuned(tmp_path, capsys):
    pd.DataFrame({"x": [0], "target": [0]}).to_csv(tmp_path / "a.csv.gz")
    out = tmp_path / "runs.jsonl"
    run = {"method": "flaml", "model": "lightgbm", "seconds": 20, "data": "a", "cpu_s": 21}
    for seed, gain in enumerate([0.04, 0.08]):
        traces.append(out, run | {"seed": seed, "untuned": 1, "loss": np.exp(-gain)})
    lines = printed(capsys, "contest", "flaml", "--seeds=2", "--data", tmp_path, "--out", out)
    assert lines[1] == ["flaml", "lightgbm", "20", "1", "2", "6.000", "(2.000)", "21.0"]
