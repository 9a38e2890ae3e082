"""Awkward input that crosses several parts, under the default settings."""

import math
import os
import signal
import time

import numpy as np
import pytest
from scipy import stats
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info

import dialin
from dialin import Float
from dialin.cli import main
from dialin.executors import resources

SPACE = {"x": Float(0, 1), "y": Float(0, 1)}


def search(objective, space, n_trials, **options):
    return dialin.minimize(objective, space, n_trials, **{"seed": 0, "progress": False} | options)


def bowl(params):
    return (params["x"] - 0.3) ** 2 + (params["y"] - 0.6) ** 2


class OnlyRvs:
    def rvs(self, size=None, random_state=None):
        return stats.uniform.rvs(2, 1, size=size, random_state=random_state)


@pytest.mark.parametrize(
    "distribution",
    [stats.norm(), stats.poisson(30), stats.dirichlet([1, 2, 3]), stats.Normal(), OnlyRvs()],
    ids=["norm", "poisson", "dirichlet", "Normal", "rvs"],
)
def test_a_stored_distribution_resumes_and_warms_another_search(distribution, tmp_path):
    def objective(params):
        return np.ravel(params["drawn"])[0]

    space, path = {"drawn": distribution, "unused": Float(0, 1)}, tmp_path / "run.db"
    search(objective, space, 10, storage=path)
    earlier = search(objective, space, 20, storage=path, sampler="random")
    assert earlier.best_value == min(objective(trial.params) for trial in earlier.trials)
    warm = search(objective, space, 1, seed=1, warm_start=[path])
    assert warm.best_value <= np.quantile([trial.value for trial in earlier.trials], 0.3)


def test_odd_choices_reach_a_worker_and_come_back_from_a_file(tmp_path):
    choices = [(1, 2), [1, 2], {"a": 1}, StandardScaler(), math.sqrt, None, True, 1, 1.0]
    shown = list(map(repr, choices))

    def objective(params):
        return shown.index(repr(params["odd"]))

    search(objective, {"odd": choices}, 30, storage=tmp_path / "run.db", n_jobs=2)
    study = dialin.load(tmp_path / "run.db", space={"odd": choices})
    assert {t.value: repr(t.params["odd"]) for t in study.trials} == dict(enumerate(shown))
    assert len(study.trials) == len(choices)


def test_the_one_feasible_corner_among_millions_is_found():
    space = dict.fromkeys("abc", range(200))
    study = search(lambda _: 1, space, 5, constraint=lambda params: sum(params.values()) == 597)
    assert [trial.params for trial in study.trials] == [{"a": 199, "b": 199, "c": 199}]


def test_half_a_space_that_raises_is_avoided():
    def objective(params):
        return bowl(params) / (params["x"] < 0.5)

    studies = [search(objective, SPACE, 60, seed=seed) for seed in range(3)]
    assert np.mean([t.state == "failed" for study in studies for t in study.trials[30:]]) <= 0.15


def test_a_grid_of_failures_ends_with_an_error_chained_to_the_first():
    with pytest.raises(dialin.SearchFailedError) as raised:
        search(lambda params: params["typo"], {"x": [1, 2, 3]}, None, sampler="grid")
    assert isinstance(raised.value.__cause__, KeyError)
    assert len(raised.value.study.trials) == 3


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_the_model_converges_at_any_scale(scale):
    assert search(lambda params: scale * bowl(params), SPACE, 30).best_value < scale * 1e-3


def test_ctrl_c_among_workers_reaches_the_caller_with_the_study():
    driver = os.getpid()

    def objective(params):
        if dialin.current_trial().number == 3:
            os.kill(driver, signal.SIGINT)
        if dialin.current_trial().number >= 3:
            time.sleep(600)
        return bowl(params)

    with pytest.raises(KeyboardInterrupt) as raised:
        search(objective, SPACE, 9, n_jobs=2)
    assert raised.value.study.best_trial.number < 3


def test_the_thread_pools_of_workers_are_no_larger_than_their_share(monkeypatch):
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        monkeypatch.delenv(variable)

    def objective(params):
        import xgboost  # noqa: F401

        return {pool["user_api"]: pool["num_threads"] for pool in threadpool_info()}

    study = dialin.Study(SPACE, {"blas": "minimize"})
    study.optimize(objective, 1, n_jobs=2, progress=False)
    share = max(1, resources.usable_cores() // 2)
    assert study.trials[0].metrics == {"blas": share, "openmp": share}


@pytest.mark.parametrize("flaw", ["pruned", "too large"])
def test_a_pruned_or_limit_breaking_trial_is_named_best_nowhere(flaw, tmp_path, capsys):
    path = tmp_path / "run.db"
    options = {"sampler": "random", "seed": 0, "limits": {"size": (None, 5)}}
    study = dialin.Study(SPACE, storage=path, **options)
    for value in range(8):
        trial = study.ask()
        study.report(trial, value, 1, pruner=None)
        study.tell(trial, {"value": value, "size": 1})
    study.enqueue({"x": 0.125, "y": 0.125})
    flawed = study.ask()
    study.report(flawed, -99, 1, pruner=None)
    if flaw == "pruned":
        study.prune(flawed)
    else:
        study.tell(flawed, {"value": -99, "size": 6})

    assert study.best_trials == [study.best_trial] == study.trials[:1]
    assert study.recommend().params != flawed.params
    assert main(["best", str(path)]) == main(["best", str(path), "--json"]) == 0
    assert "0.125" not in capsys.readouterr().out
    assert "-99" not in repr(study)
    study.enqueue_leaders(3, 1)
    assert flawed.params not in [trial.params for trial in study.ask_batch(3)]
