"""`SearchCV` inside `joblib.parallel_config`."""

import joblib
import psutil
import pytest
from joblib.parallel import ParallelBackendBase
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score

from dialin import SearchCV
from dialin.executors import Dask
from dialin.executors.resources import usable_cores

X, y = make_regression(60, 5, noise=20, random_state=0)
GRID = {"alpha": [0.1, 1, 10, 100]}


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with distributed.Client(host="127.0.0.1", **options) as client:
        yield client


@pytest.mark.parametrize("n_jobs", [None, -1])
def test_the_dask_backend_runs_the_fits_on_its_cluster(client, n_jobs, tmp_path):
    def score(model, X, y):
        from distributed import get_worker

        get_worker()  # raises anywhere else
        return model.score(X, y)

    options = {"scoring": score, "n_jobs": n_jobs, "storage": tmp_path / "search.db"}
    search = SearchCV(Ridge(), GRID, random_state=0, error_score="raise", **options)
    children = set(psutil.Process().children())
    with joblib.parallel_config("dask"):
        first, resumed = (search.fit(X, y).study_.trials for _ in range(2))
    assert set(psutil.Process().children()) <= children
    assert search.best_score_ == GridSearchCV(Ridge(), GRID).fit(X, y).best_score_
    assert [trial.started for trial in resumed] == [trial.started for trial in first]


def test_searches_that_fill_the_cluster_do_not_wait_for_it(client):
    search = SearchCV(Ridge(), GRID, sampler="grid", n_jobs=-1)
    with joblib.parallel_config("dask"):
        ours = cross_val_score(search, X, y, cv=3, n_jobs=-1)
    assert list(ours) == list(cross_val_score(GridSearchCV(Ridge(), GRID), X, y, cv=3))


def test_a_time_limit_that_dask_cannot_keep_is_refused(client):
    with joblib.parallel_config("dask"), pytest.raises(ValueError, match="outside that backend"):
        SearchCV(Ridge(), GRID, trial_timeout=5).fit(X, y)


def test_the_size_of_an_unknown_cluster_is_not_taken_for_this_machine(monkeypatch):
    class Elsewhere(ParallelBackendBase):
        def effective_n_jobs(self, n_jobs):
            return usable_cores() + 1

    monkeypatch.setattr("dialin.sklearn.parallel.choose.usable_cores", lambda: 1)
    children = set(psutil.Process().children())
    with joblib.parallel_config(Elsewhere()), pytest.warns(UserWarning, match="pass executor="):
        SearchCV(Ridge(), GRID, n_jobs=-1).fit(X, y)
    assert set(psutil.Process().children()) <= children


def test_a_search_gives_up_on_workers_that_never_come(client):
    executor = Dask(client, resources={"GPU": 1})
    search = SearchCV(Ridge(), {"alpha": [1, 2]}, cv=2, timeout=0.3, executor=executor)
    with pytest.raises(TimeoutError, match="No worker took a candidate"):
        search.fit([[0], [1], [2], [3]], [0, 1, 2, 3])
