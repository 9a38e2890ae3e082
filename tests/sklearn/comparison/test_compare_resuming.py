"""A stored comparison, killed for real and changed between runs."""

import os
import signal
import subprocess
import sys

import pandas as pd
import pytest
from scipy.stats import loguniform
from sklearn.datasets import make_regression
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV
from sklearn.pipeline import Pipeline

import dialin

X, Y = make_regression(60, 8, noise=40, random_state=0)
SCORED, SHIFTS = [], {}
FITS_PER_SEARCH = 3 * 2 + 1


def score(model, X, y):
    SCORED.append(model)
    if len(SCORED) == int(os.environ.get("DIE_AT", 0)):
        os.kill(os.getpid(), signal.SIGKILL)
    return r2_score(y, model.predict(X)) + SHIFTS.get(model.solver, 0)


def compare(storage, y=Y, space=None, **options):
    """The comparison, and how many searches it took. Checking a stored one takes a single fit."""
    SCORED.clear()
    space = space or {"alpha": loguniform(1e-3, 1e3)}
    defaults = {
        "samplers": {"tpe": "tpe", "theirs": RandomizedSearchCV(Ridge(), space, n_iter=3)},
        "outer_cv": KFold(3, shuffle=True),
        "inner_cv": 2,
        "n_iter": 3,
        "scoring": score,
        "racing": False,
    }
    result = dialin.compare(Ridge(), space, X, y, storage=storage, **defaults | options)
    return result, len(SCORED) // FITS_PER_SEARCH


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_comparison_keeps_its_scores_and_times(tmp_path, capsys):
    path, environment = tmp_path / "run.db", os.environ | {"DIE_AT": str(4 * FITS_PER_SEARCH + 3)}
    killed = subprocess.run([sys.executable, __file__, path], env=environment, timeout=120)
    assert killed.returncode == -signal.SIGKILL
    kept = [trial for trial in dialin.load(path).trials if trial.state == "complete"]
    assert len(kept) == 4

    resumed, n_searches = compare(path)
    assert n_searches == 2
    assert "found 4 of 6 searches" in capsys.readouterr().err
    rows = set(resumed.searches[["score", "seconds", "cpu_seconds"]].itertuples(index=False))
    assert {(t.value, t.notes["seconds"], t.notes["cpu_seconds"]) for t in kept} < rows
    columns = ["method", "fold", "score", "inner_score", "trials", "params"]
    pd.testing.assert_frame_equal(resumed.searches[columns], compare(None)[0].searches[columns])

    again, n_searches = compare(path)
    assert n_searches == 0
    pd.testing.assert_frame_equal(again.table, resumed.table)
    assert again.plot_convergence("seconds") == resumed.plot_convergence("seconds")


def test_only_what_has_changed_runs_again(tmp_path):
    path = tmp_path / "run.db"
    first, _ = compare(path, samplers=["random"], random_state=None)
    both, n_searches = compare(path, samplers=["tpe", "random"], random_state=None, confidence=0.8)
    assert n_searches == 3
    assert both.table.seconds["random"] == first.table.seconds["random"]
    narrow = {"random": {"space": {"alpha": loguniform(1e4, 1e5)}}, "tpe": "tpe"}
    changed, n_searches = compare(path, samplers=narrow)
    assert n_searches == 3
    assert changed.table.score["random"] < first.table.score["random"]
    assert compare(path, samplers=["random"])[1] == 0
    assert compare(path, samplers=["random"], y=-Y)[1] == 3
    assert compare(path, samplers=["random"], random_state=1)[1] == 3
    assert compare(path, samplers=["random"], n_iter=4)[0].table.trials["random"] == 4
    assert compare(path, samplers=["random"], scoring="neg_max_error")[0].table.score.max() < -1


@pytest.mark.parametrize("edited", ["svd", "lsqr"])
def test_an_edit_behind_any_label_runs_the_searches_again(tmp_path, monkeypatch, capsys, edited):
    def result(storage):
        space = {"solver": ["svd", "lsqr"], "alpha": [1, 2], "max_iter": [None]}
        methods = {"grid": {"n_iter": 4}, "theirs": GridSearchCV(Ridge(), space)}
        return compare(storage, space=space, samplers=methods)[0]

    path = tmp_path / "run.db"
    monkeypatch.setitem(SHIFTS, "lsqr", -1)  # so that it is never chosen
    first = result(path)
    with monkeypatch.context() as edit:
        edit.setitem(SHIFTS, edited, 5)
        changed = result(path)
        assert changed.scores.equals(result(None).scores)
        assert (changed.scores > 4).all(axis=None)
        assert "no longer hold" in capsys.readouterr().err
        assert result(path).searches.equals(changed.searches)
    assert result(path).searches.equals(first.searches)


def test_unseeded_models_and_objects_in_the_space_resume(tmp_path):
    forests = dialin.Choice({"small": ExtraTreesRegressor(1), "large": ExtraTreesRegressor(2)})
    space = {"model": forests, "model__max_depth": [2, None]}
    options = {"samplers": ["grid"], "outer_cv": 2, "inner_cv": 2, "storage": tmp_path / "run.db"}
    first, again = (
        dialin.compare(Pipeline([("model", Ridge())]), space, X, Y, **options) for _ in range(2)
    )
    assert again.searches.equals(first.searches)


if __name__ == "__main__":
    compare(sys.argv[1])
