"""What every executor must do, then what is particular to each cluster engine."""

import math
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace

import pytest
from acting import Counted, Unloadable, act, job, logged, run, started, wait_for, wait_until_gone

import dialin
from dialin.executors import Celery, Dask, Ray, choose_executor
from dialin.executors.reporter import PruningPolicy
from dialin.pruners import Pruner

PICKLING = ["processes", "process pool", "dask", "ray"]
REMOTE = [*PICKLING, "celery"]
PARALLEL = ["threads", *REMOTE]
ALL = ["inline", *PARALLEL]
LIVE = ["inline", "threads", "processes", "dask", "ray"]
KILLING = ["processes", "ray", "celery"]


def engines(names):
    return pytest.mark.parametrize("engine", names)


@pytest.fixture
def executor(engine, request):
    match engine:
        case "inline":
            yield choose_executor()
        case "processes":
            yield choose_executor(n_jobs=2)
        case "threads":
            with ThreadPoolExecutor(2) as pool:
                yield choose_executor(pool)
        case "process pool":
            with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
                yield choose_executor(pool)
        case "dask":
            client = request.getfixturevalue("dask_client")
            client.wait_for_workers(2)
            yield choose_executor(client)
        case "ray":
            request.getfixturevalue("ray_cluster")
            yield choose_executor(Ray())
        case "celery":
            yield choose_executor(Celery(request.getfixturevalue("celery_app")))


@engines(ALL)
def test_each_job_comes_back_once_with_its_result_or_its_error(executor):
    exact = job(3, shape=(1, (2.0, [True])), weights={0: None}, limit=math.inf)
    jobs = [job(0, value=0.5), job(1, do="raise"), job(2, value=None), exact]
    jobs += [job(4, value={"value": -math.inf, "size": math.nan})]
    with started(executor):
        assert executor.poll(0.01) == []
        plain, raised, malformed, echoed, metrics = outcomes = run(executor, *jobs)
        assert executor.poll(0.01) == []
    assert [(each.number, each.attempt) for each in outcomes] == [(n, 1) for n in range(5)]
    assert not any(outcome.is_lost for outcome in outcomes)
    assert plain.result.values == (0.5,)
    assert plain.duration >= 0
    assert plain.notes["seed"] == jobs[0].seed
    assert raised.error.startswith("ValueError: bad luck\nTraceback")
    assert malformed.is_malformed
    assert echoed.notes["params"] == repr(exact.params)
    assert metrics.result.values == (-math.inf,)
    assert math.isnan(metrics.result.metrics["size"])


@engines(ALL)
def test_closing_is_safe_at_any_time_and_no_result_reaches_the_next_search(executor, tmp_path):
    executor.close()
    with started(executor):
        executor.submit(job(7, until=tmp_path / "go"))
    executor.close()
    (tmp_path / "go").touch()
    with started(executor):
        assert [outcome.number for outcome in run(executor, job(0), job(1))] == [0, 1]
        assert executor.poll(0.2) == []


@engines(ALL)
def test_bars_are_obeyed_in_the_worker_and_reports_come_back(executor):
    pruning_policy = PruningPolicy(sign=-1, bars={2: 0.5, 3.0: -math.inf})
    curves = [[0.1, 0.5, math.nan], [0.9, {"value": 0.4, "size": 2}, 0.9], [0.9, math.nan, 0.9]]
    jobs = [
        replace(job(n, reports=curve), pruning_policy=pruning_policy)
        for n, curve in enumerate(curves)
    ]
    with started(executor):
        passed, missed, diverged = run(executor, *jobs)
    assert [each.is_pruned for each in (passed, missed, diverged)] == [False, True, True]
    assert missed.result is missed.error is None
    assert missed.notes["attempt"] == 1
    if not executor.carries_reports:  # or a slow worker may have sent them ahead
        assert (missed.reported.steps, missed.reported.values) == ((1, 2), (0.9, 0.4))
        assert missed.reported.metrics == [None, {"value": 0.4, "size": 2}]
        assert math.isnan(passed.reported.values[2])


class AboveOne(Pruner):
    def should_stop(self, trial, history):
        return sum(value for _, value in trial.reports) > 1


@engines(ALL)
def test_a_pruner_answers_each_report_or_is_refused_at_the_start(executor, engine):
    curves = [[0.1, 0.2, 0.3], [0.6, 0.6, 0.6], [2.0, 0.0]]
    study = dialin.Study({"reports": curves}, sampler="grid")
    options = {"executor": executor, "progress": False}
    if engine not in LIVE:
        with pytest.raises(ValueError, match="AboveOne cannot be honoured"):
            study.optimize(act, pruner=AboveOne(), **options)
        assert not study.trials
    study.optimize(act, pruner=AboveOne() if engine in LIVE else "median", **options)
    for trial in study.trials:
        curve = trial.params["reports"]
        n = 3 - curves.index(curve) if engine in LIVE else len(curve)
        assert trial.reports == tuple(enumerate(curve[:n], 1))
        assert trial.state == ("complete" if n == len(curve) else "pruned")


@engines(LIVE[1:])
def test_reports_reach_the_driver_while_the_trial_is_silent(executor, tmp_path):
    heard = []
    executor.on_report = lambda reported, is_question: not heard.extend(reported.values)
    with started(executor):
        executor.submit(job(reports=[0.3, 0.2], then_until=tmp_path / "go"))
        wait_for(lambda: len(heard) == 2)
        (tmp_path / "go").touch()
        (outcome,) = run(executor, n_outcomes=1)
    assert (heard, outcome.reported, outcome.is_pruned) == ([0.3, 0.2], None, False)


@engines(PARALLEL)
def test_equal_jobs_run_side_by_side_up_to_the_capacity(executor, tmp_path):
    waiting = job(log=tmp_path / "log", until=tmp_path / "go")
    with started(executor):
        assert executor.free() == 2
        executor.submit(waiting)
        executor.submit(waiting)
        assert executor.free() == 0
        logged(tmp_path / "log", 2)
        assert executor.poll(0.01) == []
        (tmp_path / "go").touch()
        assert all(outcome.result for outcome in run(executor, n_outcomes=2))
        assert executor.free() == 2


@engines(PARALLEL)
def test_n_jobs_limits_the_trials_in_flight_and_sys_exit_fails_one(executor):
    with started(choose_executor(executor, n_jobs=1)) as limited:
        assert limited.free() == 1
        exited, after = run(limited, job(0, do="sys.exit"), job(1))
    assert "sys.exit(3)" in exited.error
    assert not exited.is_lost
    assert after.result


@engines(["inline", "threads", *PICKLING])
def test_the_objective_and_choices_may_be_lambdas(executor):
    offset = 3
    with started(executor, lambda params: params["f"](2) + offset):
        [outcome] = run(executor, job(f=lambda x: x * 10))
    assert outcome.result.values == (23,)


@engines(PICKLING)
def test_large_data_is_pickled_once_and_loaded_once_per_worker(executor, tmp_path):
    large = Counted(tmp_path)
    with started(executor, lambda params: len(large.data)):
        assert all(outcome.result for outcome in run(executor, *map(job, range(12))))
    assert logged(tmp_path / "dumps") == [os.getpid()]
    loads = logged(tmp_path / "loads")
    assert len(loads) == len(set(loads)) < 12


@engines(PICKLING)
def test_an_objective_that_cannot_travel_is_an_error_and_not_a_failed_trial(executor):
    lock, unloadable = threading.Lock(), Unloadable()
    with pytest.raises(TypeError, match="cannot be pickled"), started(executor, lambda _: lock):
        pass
    with (
        pytest.raises(RuntimeError, match=r"could not load the objective.*only_the_driver_has"),
        started(executor, lambda _: unloadable),
    ):
        run(executor, job())


@engines(PICKLING)
def test_a_choice_that_cannot_be_loaded_stops_the_search_and_fails_no_trial(executor):
    with started(executor):
        bad, good = run(executor, job(0, model=Unloadable()), job(1))
    assert "could not load the parameters of trial 0" in bad.error
    assert bad.is_fatal
    assert good.result


@engines(["processes", "dask", "ray", "celery"])
def test_a_worker_killed_mid_trial_costs_that_trial_alone(engine, executor, tmp_path):
    go = tmp_path / "go"
    with started(executor):
        executor.submit(job(0, log=tmp_path / "victim", until=go))
        [victim] = logged(tmp_path / "victim")
        executor.submit(job(1, log=tmp_path / "other", until=go))
        logged(tmp_path / "other")
        os.kill(victim, signal.SIGKILL)
        wait_until_gone([victim])
        go.touch()
        killed, other = run(executor, n_outcomes=2)
        assert all(outcome.result for outcome in run(executor, job(2), job(3)))
    assert killed.error
    assert killed.is_lost == (engine != "processes")
    assert other.result
    assert logged(tmp_path / "victim") == [victim], "the engine ran it again"


@engines(["processes", "dask", "ray", "celery"])
def test_sigterm_to_a_worker_loses_the_trial_and_does_not_fail_it(executor):
    with started(executor):
        assert run(executor, job(do="SIGTERM"))[0].is_lost


@pytest.mark.parametrize(
    ("engine", "way", "name"),
    [
        ("processes", "swallow", "SIGINT"),
        ("processes", "flag", "SIGTERM"),
        ("process pool", "swallow", "SIGINT"),
        ("ray", "swallow", "SIGTERM"),
        ("ray", "flag", "SIGTERM"),
        ("celery", "swallow", "SIGTERM"),
        ("celery", "flag", "SIGTERM"),
    ],
)
def test_a_stop_signal_that_the_objective_hides_still_loses_the_trial(executor, way, name):
    with started(executor):
        [outcome] = run(executor, job(do=way, signal=name))
        assert run(executor, job(1))[0].result
    assert outcome.is_lost
    assert outcome.result is None


@engines(["process pool"])
def test_a_broken_pool_is_an_error_and_blames_no_trial(executor):
    with started(executor), pytest.raises(RuntimeError, match=r"is broken.*n_jobs="):
        run(executor, job(do="SIGKILL"))
    with started(executor), pytest.raises(RuntimeError, match="is broken"):
        run(executor, job())


@engines(KILLING)
def test_trial_timeout_kills_native_code(executor, tmp_path):
    with started(executor, trial_timeout=2):
        hung, other = run(executor, job(0, log=tmp_path / "log", do="hang"), job(1))
        wait_until_gone(logged(tmp_path / "log"))
        assert run(executor, job(2))[0].result
    assert "trial_timeout=2" in hung.error
    assert not hung.is_lost
    assert other.result


@engines([name for name in ALL if name not in KILLING])
def test_trial_timeout_is_refused_where_nothing_can_be_killed(executor):
    with pytest.raises(ValueError, match="cannot kill"):
        choose_executor(executor, trial_timeout=5)
    with pytest.raises(ValueError, match="cannot kill"), started(executor, trial_timeout=5):
        pass


def test_dask_counts_resources(dask_client):
    dask_client.wait_for_workers(2)
    with started(Dask(dask_client, resources={"licence": 1})) as executor:
        assert executor.free() == 2
        assert run(executor, job())[0].result
    with started(Dask(dask_client, resources={"licence": 2})) as executor:
        assert executor.free() == 1


def test_dask_follows_a_cluster_that_starts_empty_and_leaves_nothing_on_it(dask_client):
    dask_client.cluster.scale(0)
    wait_for(lambda: not dask_client.nthreads() and not dask_client.cluster.workers)
    scheduler = dask_client.cluster.scheduler
    marks = set(scheduler.task_metadata)  # a task that begins just as it is cancelled leaves one
    with started(Dask(dask_client)) as executor:
        assert executor.free() == 1
        executor.submit(job())
        dask_client.cluster.scale(2)
        assert run(executor, n_outcomes=1)[0].result
        wait_for(lambda: executor.free() == 2)
    wait_for(lambda: not any("dialin" in name for name in scheduler.worker_plugins))
    wait_for(lambda: not scheduler.tasks)
    assert set(scheduler.task_metadata) <= marks


def test_ray_passes_on_task_options(ray_cluster):
    with started(Ray(num_gpus=1)) as executor:
        assert executor.free() == 1
        [outcome] = run(executor, job(env=["CUDA_VISIBLE_DEVICES"]))
    assert outcome.notes["CUDA_VISIBLE_DEVICES"]
    with pytest.raises(TypeError, match="max_retries"):
        Ray(max_retries=3)
