"""`dialin.report` and `dialin.Pruned` as an objective meets them."""

import math
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import numpy as np
import pytest

import dialin
from dialin import State
from dialin.pruners import Median, Pruner

SPACE = {"x": dialin.Float(0, 1)}


class AtThird(Pruner):
    def should_stop(self, trial, history):
        return len(trial.reports) >= 3


def run(objective, n_trials=1, **options):
    return dialin.minimize(objective, SPACE, n_trials, seed=0, progress=False, **options)


def train():
    for step in range(10):
        dialin.report(1.0, step)


def test_outside_a_study_it_does_nothing():
    assert dialin.report(0.5, 1) is None
    run(lambda params: train() or 1.0)
    with ThreadPoolExecutor() as pool:
        assert pool.submit(dialin.report, "anything", None).result() is None


def test_numbers_arrays_and_metrics_are_stored_as_given(tmp_path):
    def objective(params):
        dialin.report(np.float32(0.5), np.int64(0))
        dialin.report({"loss": math.inf, "size": 3}, 2.5)
        dialin.report({"other": np.array([2])})
        return {"loss": 1.0}

    run(objective, direction={"loss": "minimize"}, storage=tmp_path / "s.db")
    (trial,) = dialin.load(tmp_path / "s.db").trials
    assert repr(trial.reports) == "((0, 0.5), (2.5, inf), (3, 2.0))"
    assert trial.reported_metrics == ({}, {"loss": math.inf, "size": 3}, {"other": 2})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("low", 1), "the str 'low', but a number"),
        (({"a": 1, "b": 2}, 1), "does not know which metric"),
        ((0.5, "first"), "the step 'first'"),
        ((0.5, math.nan), "the step nan"),
    ],
)
def test_a_bad_report_stops_the_search_at_once(arguments, message):
    with pytest.raises(dialin.ResultError, match=message) as caught:
        run(lambda params: dialin.report(*arguments), n_trials=5)
    assert len(caught.value.study.trials) == 1


def test_trials_given_up_by_hand_count_and_are_neither_failures_nor_best():
    def objective(params):
        trial = dialin.current_trial()
        if trial.number < 12:
            trial.notes["why"] = "mine"
            dialin.report(-100.0, 1)
            raise dialin.Pruned("too slow")
        return params["x"]

    study = run(objective, n_trials=15)
    assert [trial.state for trial in study.trials] == [State.PRUNED] * 12 + [State.COMPLETE] * 3
    assert study.best_trial.number >= 12
    assert study.trials[0].notes == {"why": "mine", "pruned": "too slow"}
    assert study.trials[0].error is None
    with pytest.raises(ValueError, match="no best trial"):
        _ = run(objective, n_trials=3).best_trial


def wrapping(params):
    try:
        train()
    except Exception as error:
        raise RuntimeError("the callback failed") from error


def swallowing(params):
    with suppress(Exception):
        train()
    return -1.0


def threaded(params):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(train).result()


@pytest.mark.parametrize(
    ("objective", "notes"),
    [
        (wrapping, {"raised": "RuntimeError: the callback failed"}),
        (swallowing, {"returned": -1.0}),
        (threaded, {}),
    ],
)
def test_a_stop_holds_whatever_stands_between(objective, notes):
    (trial,) = run(objective, pruner=AtThird()).trials
    assert (trial.state, len(trial.reports), trial.notes) == (State.PRUNED, 3, notes)


def test_a_new_thread_among_several_trials_is_told_how_to_name_its_own():
    together = threading.Barrier(2)

    def objective(params):
        with ThreadPoolExecutor(1) as pool:
            together.wait(60)
            pool.submit(dialin.report, -1.0, 1).result()
            pool.submit(dialin.current_trial().report, params["x"], 2).result()
            together.wait(60)
        return 1.0

    with ThreadPoolExecutor(2) as pool, pytest.warns(UserWarning, match="trial.report"):
        study = run(objective, n_trials=2, executor=pool)
    assert all(trial.reports == ((2, trial.params["x"]),) for trial in study.trials)


def test_an_error_in_a_pruner_ends_the_search_and_fails_no_trial():
    class Broken(Pruner):
        def should_stop(self, trial, history):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine") as caught:
        run(lambda params: train() or 1.0, n_trials=5, pruner=Broken())
    assert [trial.value for trial in caught.value.study.trials] == [1.0]


def test_a_running_trial_shows_in_the_file_and_a_retry_starts_afresh(tmp_path):
    path = tmp_path / "s.db"

    def interrupted(params):
        train()
        give_up = time.monotonic() + 60
        while len(dialin.load(path).trials[0].reports) < 10:
            assert time.monotonic() < give_up
            time.sleep(0.05)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(interrupted, storage=path)
    (trial,) = run(lambda params: dialin.report(2.0, 0) or 2.0, storage=path).trials
    assert (trial.attempt, trial.reports) == (1, ((0, 2.0),))


def test_many_reports_take_few_writes(tmp_path):
    def objective(params):
        for step in range(20_000):
            dialin.report(1 / (step + 1), step)
        return 0.0

    run(objective, storage=tmp_path / "s.db")
    (trial,) = dialin.load(tmp_path / "s.db").trials
    assert trial.reports == tuple((step, 1 / (step + 1)) for step in range(20_000))
    with closing(sqlite3.connect(tmp_path / "s.db")) as file:
        assert file.execute("SELECT count(*) FROM events").fetchone()[0] < 100


def test_trials_handed_out_by_ask_report_and_are_closed_when_told_to_stop():
    study = dialin.Study(SPACE, seed=0)

    def report(trial, value, step):
        pruner = Median(n_initial=1, min_steps=2)
        return study.report(trial, value, step, pruner=pruner)

    first, second, third = study.ask_batch(3)
    assert [report(first, 1.0, step) for step in (1, 2, 3)] == [False] * 3
    study.tell(first, 1.0)
    assert not report(second, 2.0, 1)
    earlier = study.trials[1]
    assert report(second, 2.0, 2)
    assert earlier.reports == ((1, 2.0),)
    assert study.trials[1].state is State.PRUNED
    with pytest.raises(ValueError, match="already pruned"):
        report(second, 2.0, 3)
    assert study.prune(third).state is State.PRUNED
