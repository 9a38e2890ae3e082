import functools
import os

import pytest

import dialin
from dialin import Tuner, scheduler

SPACE = {"x": range(-4, 5)}
OPTIONS = {"initial_random": 4, "num_iteration": 9, "seed": 0, "log_progress": False}


def test_each_scheduler_makes_a_function_of_a_list():
    def square(x):
        """Its own words."""
        return x * x

    batch = [{"x": 2}, {"x": 3}]
    serial = scheduler.serial(square)
    assert serial(batch) == scheduler.parallel(n_jobs=1)(square)(batch) == [4, 9]
    assert (serial.__name__, serial.__doc__) == ("square", "Its own words.")
    assert scheduler.custom(n_jobs=2)(len)(batch) == 2


def test_serial_runs_each_point_once_even_beside_a_failure():
    ran = []

    @scheduler.serial
    def objective(x):
        ran.append(x)
        return 1 / x

    results = Tuner(SPACE, objective, OPTIONS).minimize()
    assert sorted(ran) == list(SPACE["x"])
    assert results["best_params"] == {"x": -1}


def test_serial_carries_reports_and_leaves_pruned_trials_out():
    @scheduler.serial
    def objective(x):
        dialin.report(x, 0)
        if x < 0:
            raise dialin.Pruned
        return x

    tuner = Tuner(SPACE, objective, OPTIONS)
    assert min(tuner.minimize()["objective_values"]) == 0
    assert all(list(trial.reports) == [(0, trial.params["x"])] for trial in tuner.study.trials)


def test_a_decorator_around_a_scheduler_is_not_bypassed():
    inner = scheduler.serial(lambda x: x)

    @functools.wraps(inner)
    def negated(batch):
        return [-value for value in inner(batch)]

    assert Tuner(SPACE, negated, OPTIONS).minimize()["best_params"] == {"x": 4}


def test_parallel_uses_other_processes_and_survives_a_crash():
    driver = os.getpid()

    @scheduler.parallel(n_jobs=2)
    def objective(x):
        assert os.getpid() != driver
        return os._exit(3) if x == 0 else x * x

    tuner = Tuner(SPACE, objective, OPTIONS)
    assert tuner.config.batch_size == 2
    assert sorted(tuner.minimize()["objective_values"]) == [1, 1, 4, 4, 9, 9, 16, 16]
    assert [trial.params for trial in tuner.study.trials if trial.error] == [{"x": 0}]


def test_custom_sets_the_batch_size():
    sizes = []

    @scheduler.custom(n_jobs=3)
    def objective(batch):
        sizes.append(len(batch))
        return [params["x"] for params in batch]

    Tuner({"x": range(100)}, objective, {**OPTIONS, "num_iteration": 2, "batch_size": 9}).run()
    assert sizes == [4, 3, 3]


def test_a_celery_task_that_raises_or_never_ends_fails_alone():
    celery = pytest.importorskip("celery")
    sent = []
    with celery.Celery(broker="memory://", backend="cache+memory://", set_as_current=False) as app:

        @app.task(shared=False)
        def inverse(x):
            return 1 / x

        @scheduler.celery(n_jobs=3, timeout=0.01)
        def objective(x):
            sent.append(x)
            return inverse.delay(x) if x == -1 else inverse.apply([x])  # no worker takes the first

        tuner = Tuner(SPACE, objective, OPTIONS)
        assert tuner.minimize()["best_params"] == {"x": -2}
        assert sorted(sent) == list(SPACE["x"])
        assert objective([{"x": 0}, {"x": 2}]) == ([{"x": 2}], [0.5])
    causes = {t.params["x"]: t.cause.partition(":")[0] for t in tuner.study.trials if t.error}
    assert causes == {0: "ZeroDivisionError", -1: "TimeoutError"}


@pytest.mark.parametrize("decorator", [scheduler.parallel, scheduler.celery, scheduler.custom])
@pytest.mark.parametrize("n_jobs", [0, -2, None, 1.5, len])
def test_n_jobs_must_be_a_count(decorator, n_jobs):
    with pytest.raises((TypeError, ValueError), match="n_jobs"):
        decorator(n_jobs)
