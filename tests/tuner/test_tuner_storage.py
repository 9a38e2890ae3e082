import subprocess
import sys

import pytest
from scipy import stats

import dialin
from dialin import Tuner, scheduler

SPACE = {"x": stats.uniform(-2, 4), "k": range(10)}
OPTIONS = {"initial_random": 4, "batch_size": 3, "num_iteration": 3, "seed": 0}


def loss(x, k):
    return (x - 1) ** 2 + abs(k - 3)


def search(stop_at=None, is_batched=False, **options):
    """The results, or `None` if Ctrl-C came in call `stop_at`, and the points that ran."""
    ran = []

    def function(**params):
        if len(ran) == stop_at:
            raise KeyboardInterrupt
        ran.append(params)
        return loss(**params)

    def batched(batch):
        return [function(**params) for params in batch]

    objective = batched if is_batched else scheduler.serial(function)
    try:
        return Tuner(SPACE, objective, {**OPTIONS, **options}).minimize(), ran
    except KeyboardInterrupt:
        return None, ran


def as_lists(results):
    return {key: value if "best" in key else value.tolist() for key, value in results.items()}


@pytest.mark.parametrize("is_batched", [False, True])
@pytest.mark.parametrize("stop_at", [2, 4, 8])
def test_a_resumed_search_equals_an_unbroken_one(stop_at, is_batched, tmp_path):
    unbroken, points = search()
    _, before = search(stop_at, is_batched, storage=tmp_path / "run.db")
    resumed, after = search(None, is_batched, storage=tmp_path / "run.db")
    assert as_lists(resumed) == as_lists(unbroken)
    n_kept = {2: 0, 4: 4, 8: 7}[stop_at] if is_batched else len(before)
    assert after == points[n_kept:]


def test_a_killed_script_loses_nothing(tmp_path):
    script = f"""
import os, dialin
from scipy import stats

@dialin.scheduler.serial
def objective(x, k):
    if dialin.current_trial().number == 5:
        os._exit(9)
    return (x - 1) ** 2 + abs(k - 3)

space = {{"x": stats.uniform(-2, 4), "k": range(10)}}
dialin.Tuner(space, objective, {OPTIONS | {"storage": "run.db"}}).minimize()
"""
    killed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, timeout=120, check=False)
    assert killed.returncode == 9
    unbroken, points = search()
    resumed, after = search(storage=tmp_path / "run.db")
    assert after == points[5:]
    assert as_lists(resumed) == as_lists(unbroken)


def test_a_finished_script_runs_nothing_again_and_can_be_extended(tmp_path):
    point = {"x": 0.0, "k": 0}
    starts = [(point, 4.0), (point, 4.5), {"x": 9.0, "k": 1}, {"x": 1.0, "k": 1}]
    options = {"storage": tmp_path / "run.db", "initial_custom": starts}
    first, ran = search(**options)
    assert len(ran) == 11
    assert first["random_params_objective"].tolist() == [4.0, 4.5, 66.0, 2.0]
    second, ran = search(**options)
    assert (as_lists(second), ran) == (as_lists(first), [])
    assert len(search(**options, num_iteration=4)[1]) == 3
    assert len(dialin.load(tmp_path / "run.db").trials) == 16


def test_a_search_that_stopped_early_stays_stopped(tmp_path):
    options = {"storage": tmp_path / "run.db", "early_stopping": lambda results: True}
    assert [len(search(**options)[1]) for _ in range(2)] == [7, 0]


def test_a_typo_in_the_objective_does_not_poison_the_file(tmp_path):
    options = {**OPTIONS, "storage": tmp_path / "run.db"}
    with pytest.raises(dialin.SearchFailedError):
        Tuner(SPACE, lambda batch: [params["typo"] for params in batch], options).minimize()
    results, _ = search(is_batched=True, **options)
    assert len(results["params_tried"]) == 13
