"""Whole searches on each kind of executor."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from acting import job, logged, run, started, wait_for

import dialin
from dialin.engine.loop import MAX_WORKER_LOSSES

SPACE = {"x": dialin.Float(0, 1), "y": dialin.Float(0, 1)}


def search(objective, n_trials, **options):
    return dialin.minimize(objective, SPACE, n_trials, seed=0, progress=False, **options)


def states(study):
    return [trial.state for trial in study.trials]


def test_a_crash_or_a_hang_fails_that_trial_alone():
    def objective(params):
        number = dialin.current_trial().number
        if number == 1:
            os.kill(os.getpid(), signal.SIGSEGV)
        time.sleep(600 * (number == 2))
        return params["x"]

    study = search(objective, 6, n_jobs=2, trial_timeout=2)
    assert states(study) == ["complete", "failed", "failed", "complete", "complete", "complete"]
    assert "SIGSEGV" in study.trials[1].error
    assert "trial_timeout" in study.trials[2].error


def test_a_free_worker_does_not_wait_for_a_slow_one():
    others_done = threading.Event()

    def objective(params):
        number = dialin.current_trial().number
        if number == 9:
            others_done.set()
        assert number or others_done.wait(60)
        return params["x"]

    with ThreadPoolExecutor(2) as pool:
        assert states(search(objective, 10, executor=pool)) == ["complete"] * 10


@pytest.mark.parametrize("batch", ["auto", "bucb", "kmeans"])
def test_batches_are_the_same_on_any_number_of_workers(batch):
    def objective(params):
        time.sleep(params["y"] / 200)
        return (params["x"] - 0.3) ** 2 + (params["y"] - 0.6) ** 2

    options = {"batch_size": 4, "sampler": dialin.samplers.GP(batch=batch)}
    with ThreadPoolExecutor(3) as pool:
        parallel = search(objective, 30, executor=pool, **options)
    serial = search(objective, 30, **options)
    assert [trial.params for trial in parallel.trials] == [trial.params for trial in serial.trials]
    assert serial.best_value < 3e-3


def test_timeout_lets_running_trials_end():
    with ThreadPoolExecutor(2) as pool:
        study = search(
            lambda p: time.sleep(1.5) or 1, None, executor=pool, timeout=1, sampler="random"
        )
    assert states(study) == ["complete"] * 2


def test_an_objective_may_terminate_its_own_forked_children():
    def objective(params):
        child = multiprocessing.get_context("fork").Process(target=time.sleep, args=(60,))
        child.start()
        time.sleep(0.2)
        child.terminate()
        child.join()
        time.sleep(1.5)  # longer than the grace that a driver gets after its own SIGTERM
        return child.exitcode

    assert search(objective, 1).best_value == -signal.SIGTERM


@pytest.fixture(params=["dask", "ray"])
def cluster(request):
    if request.param == "dask":
        return request.getfixturevalue("dask_client")
    request.getfixturevalue("ray_cluster")
    return dialin.executors.Ray()


def test_a_trial_lost_with_its_worker_is_retried_a_bounded_number_of_times(cluster, tmp_path):
    def objective(params):
        trial = dialin.current_trial()
        if trial.number == 2 or (trial.number == 1 and not trial.attempt):
            os.kill(os.getpid(), signal.SIGKILL)
        return params["x"]

    study = search(objective, 4, executor=cluster, n_jobs=1, storage=tmp_path / "run.db")
    assert states(study) == ["complete", "complete", "failed", "complete"]
    assert [trial.attempt for trial in study.trials] == [0, 1, MAX_WORKER_LOSSES - 1, 0]


@pytest.mark.parametrize(
    ("engine", "options", "wanted"),
    [
        ("Dask", {"resources": {"GPU": 1}}, "a Dask worker that fits resources={'GPU': 1}"),
        ("Dask", {"workers": "nobody"}, "a Dask worker that fits workers='nobody'"),
        ("Ray", {"num_gpus": 8}, "a Ray node with {'CPU': 1, 'GPU': 8}"),
    ],
)
def test_a_search_says_what_it_waits_for_and_stops_on_time(
    engine, options, wanted, request, capsys
):
    if engine == "Dask":
        executor = dialin.executors.Dask(request.getfixturevalue("dask_client"), **options)
    else:
        request.getfixturevalue("ray_cluster")
        executor = dialin.executors.Ray(**options)
    with started(executor):  # so that imports do not use up the time
        study = dialin.Study(SPACE)
    study.optimize(lambda params: 1, timeout=2, executor=executor, progress=False)
    assert f"dialin: waiting for {wanted}: there is none" in capsys.readouterr().err
    study.optimize(lambda params: 1, n_trials=1, progress=False)
    assert [(trial.state, trial.attempt) for trial in study.trials] == [("complete", 1)]


def test_at_a_stop_running_trials_end_and_queued_ones_never_begin(cluster, tmp_path):
    executor = dialin.executors.choose_executor(cluster, n_jobs=3)
    jobs = [job(n, log=tmp_path / "log", until=tmp_path / "go") for n in range(3)]
    with started(executor):
        for each in jobs:
            executor.submit(each)
            logged(tmp_path / "log", min(each.number + 1, 2))
        assert wait_for(lambda: executor.poll(0.1) or executor.withdraw()) == [jobs[2]]
        (tmp_path / "go").touch()
        assert [each.number for each in run(executor, n_outcomes=2) if each.result] == [0, 1]
        assert executor.free() == 3
    assert len(logged(tmp_path / "log")) == 2


def test_a_trial_whose_last_dask_worker_died_is_not_waited_for(dask_client):
    dask_client.wait_for_workers(2)
    only = next(iter(dask_client.nthreads()))
    with started(dialin.executors.Dask(dask_client, workers=[only])) as executor:
        assert executor.free() == 1
        executor.submit(job(do="SIGKILL"))
        assert wait_for(executor.withdraw) == [job(do="SIGKILL")]
