"""Celery against a real Redis, with workers and a broker that come and go."""

import signal
import time

import pytest
from acting import act, job, logged, run, started, wait_for

from dialin.errors import HarnessError
from dialin.executors import Celery
from dialin.executors.process.watchdog import kill_families


def nothing_comes_for(executor, seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        assert executor.poll(0.25) == []


def test_celery_refuses_what_could_never_come_back(celery_app, redis_url):
    import celery

    def refused(executor, objective, error, words):
        with pytest.raises(error, match=words), started(executor, objective):
            executor.submit(job(model=len))

    refused(Celery(celery_app), lambda _: 1, TypeError, r"Celery\.register")
    refused(Celery(celery_app), act, TypeError, "only JSON.*'model'")
    refused(Celery(celery_app, queue="nobody"), act, RuntimeError, "No Celery worker")
    for backend, error, words in [
        (None, ValueError, "no result backend"),
        (redis_url, RuntimeError, "'new' is unknown to celery@test"),
    ]:
        with celery.Celery(broker=redis_url, backend=backend, set_as_current=False) as app:
            refused(Celery(app), Celery.register(app, name="new")(lambda _: 1), error, words)


def test_celery_leaves_no_result_in_the_backend(celery_app):
    celery_app.backend.client.delete("none", *celery_app.backend.client.keys("celery-task-meta-*"))
    with started(Celery(celery_app)) as executor:
        run(executor, job(0), job(1, do="raise"))
    assert celery_app.backend.client.keys("celery-task-meta-*") == []


def test_celery_notices_that_a_whole_node_is_gone(start_celery_worker, tmp_path):
    worker = start_celery_worker("doomed", "--pool=threads", "--concurrency=1")
    executor = Celery(start_celery_worker.app, queue="doomed", lost_after=3)
    with pytest.raises(ValueError, match="prefork"), started(executor, trial_timeout=5):
        pass
    with started(executor):
        executor.submit(job(log=tmp_path / "log", until=tmp_path / "never"))
        logged(tmp_path / "log")
        kill_families([worker.pid])
        assert run(executor, n_outcomes=1)[0].is_lost
        with pytest.raises(RuntimeError, match="No Celery worker has answered"):
            run(executor, job(1))


def test_a_busy_worker_leaves_the_next_trial_to_an_idle_one(start_celery_worker, tmp_path):
    start_celery_worker("pair", "--concurrency=1")
    with started(Celery(start_celery_worker.app, queue="pair", n_jobs=2)) as executor:
        executor.submit(job(0, log=tmp_path / "log", until=tmp_path / "go"))
        logged(tmp_path / "log")
        executor.submit(job(1))
        start_celery_worker("pair", "--concurrency=1")
        assert run(executor, n_outcomes=1)[0].number == 1
        (tmp_path / "go").touch()
        assert run(executor, n_outcomes=1)[0].result


def test_a_pool_that_autoscales_is_filled(start_celery_worker, tmp_path):
    start_celery_worker("elastic", "--autoscale=3,1")
    with started(Celery(start_celery_worker.app, queue="elastic")) as executor:
        assert executor.free() == 3
        for number in range(3):
            executor.submit(job(number, log=tmp_path / "log", until=tmp_path / "go"))
        assert len(set(logged(tmp_path / "log", 3))) == 3
        (tmp_path / "go").touch()
        assert all(outcome.result for outcome in run(executor, n_outcomes=3))


def test_a_warm_shutdown_keeps_the_result_however_long_it_takes(start_celery_worker, tmp_path):
    worker = start_celery_worker("leaving", "--concurrency=1")
    with started(Celery(start_celery_worker.app, queue="leaving", lost_after=2)) as executor:
        executor.submit(job(log=tmp_path / "log", until=tmp_path / "go"))
        logged(tmp_path / "log")
        worker.send_signal(signal.SIGTERM)
        nothing_comes_for(executor, 6)
        (tmp_path / "go").touch()
        assert run(executor, n_outcomes=1)[0].result


def test_a_trial_whose_workers_left_says_so_and_can_be_taken_back(start_celery_worker, capsys):
    worker = start_celery_worker("deserted", "--concurrency=1")
    with started(Celery(start_celery_worker.app, queue="deserted", lost_after=10)) as executor:
        kill_families([worker.pid])
        executor.submit(job())
        news = "waiting for a Celery worker for the queue 'deserted': there is none"
        wait_for(lambda: executor.poll(0.25) or news in capsys.readouterr().err)
        assert executor.withdraw() == [job()]


def test_a_fault_around_the_objective_is_an_error_and_loses_no_trial(celery_app, monkeypatch):
    monkeypatch.setattr("dialin.executors.celery.executor.encode_job", lambda job: "{}")
    with started(Celery(celery_app)) as executor, pytest.raises(HarnessError, match="same version"):
        run(executor, job())


def test_a_restart_of_redis_costs_nothing(celery_app, redis_server, tmp_path, capsys):
    log = tmp_path / "log"
    with started(Celery(celery_app, n_jobs=3)) as executor:
        executor.submit(job(0, log=log, until=tmp_path / "down"))
        executor.submit(job(1, log=log, until=tmp_path / "up"))
        logged(log, 2)
        with redis_server.stopped():
            (tmp_path / "down").touch()
            executor.submit(job(2, log=log))
            nothing_comes_for(executor, 1)
        early = run(executor, n_outcomes=2)
        (tmp_path / "up").touch()
        outcomes = early + run(executor, n_outcomes=1)
    assert [outcome.number for outcome in outcomes if outcome.result] == [0, 2, 1]
    assert len(logged(log)) == 3
    assert "waiting for Celery's broker" in capsys.readouterr().err


def test_a_broker_that_stays_away_is_an_error_and_blames_no_trial(celery_app, redis_server):
    wait_for(lambda: celery_app.control.ping(timeout=0.3))
    with (
        started(Celery(celery_app, lost_after=0.5)) as executor,
        redis_server.stopped(),
        pytest.raises(HarnessError, match="has not answered for 1 seconds"),
    ):
        run(executor, job())
