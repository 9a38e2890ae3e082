"""Work that was cut short is no result, even where the objective hides that it was."""

import os
import signal
import subprocess
import sys
import time
import weakref

import pytest

import dialin

SPACE = {"x": dialin.Float(0, 1)}

SCRIPT = """
import signal, threading, time, warnings
import dialin
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

X, y = load_digits(return_X_y=True)

def network(params):
    model = MLPClassifier(max_iter=10**6, n_iter_no_change=10**6)
    threading.Timer(0.3, print, ["training"], {"flush": True}).start()
    return model.fit(X, y).loss_

def deaf(params):
    print("training", flush=True)
    for fold in range(5):
        try:
            time.sleep(60)
        except BaseException:
            pass
    return 0.0

dialin.minimize(%s, {"x": dialin.Float(0, 1)}, n_trials=3, storage="run.db")
"""


@pytest.mark.parametrize(
    ("objective", "number"),
    [("network", signal.SIGINT), ("deaf", signal.SIGINT), ("deaf", signal.SIGTERM)],
)
def test_a_swallowed_signal_stops_the_search_and_the_trial_runs_again(tmp_path, objective, number):
    words = [sys.executable, "-c", SCRIPT % objective]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "training\n"
            time.sleep(0.1)
            process.send_signal(number)
            assert process.wait(timeout=30) != 0
        finally:
            process.kill()
    (cut,) = dialin.load(tmp_path / "run.db").trials
    assert cut.state == "running"
    study = dialin.minimize(lambda p: p["x"], SPACE, n_trials=1, storage=tmp_path / "run.db")
    assert (study.best_params, study.best_trial.attempt) == (cut.params, 1)


@pytest.mark.parametrize("reaction", [ValueError("wrapped"), dialin.Pruned(), SystemExit(1), None])
def test_an_interrupt_that_is_turned_into_something_else_is_still_one(reaction):
    def objective(params):
        try:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(10)
        except KeyboardInterrupt:
            if reaction:
                raise reaction from None
        return 0.0

    with pytest.raises(KeyboardInterrupt) as caught:
        dialin.minimize(objective, SPACE, n_trials=3)
    assert [trial.state for trial in caught.value.study.trials] == ["running"]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_an_objective_may_take_its_time_to_tidy_up():
    saved = []

    def objective(params):
        try:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(10)
        except KeyboardInterrupt:
            time.sleep(1.2)
            saved.append("checkpoint")

    with pytest.raises(KeyboardInterrupt):
        dialin.minimize(objective, SPACE, n_trials=3)
    assert saved == ["checkpoint"]


def test_a_programs_own_handler_decides_what_a_signal_means():
    def objective(params):
        os.kill(os.getpid(), signal.SIGINT)
        return params["x"]

    earlier = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        study = dialin.minimize(objective, SPACE, n_trials=3)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert [trial.state for trial in study.trials] == ["complete"] * 3


@pytest.mark.parametrize("ending", [dialin.Pruned, MemoryError])
def test_a_trial_that_raises_frees_its_model_before_the_next(ending):
    class Model:
        pass

    models, n_alive = [], []

    def objective(params):
        n_alive.append(sum(model() is not None for model in models))
        model = Model()
        models.append(weakref.ref(model))
        if len(models) < 8:
            raise ending
        return 0.0

    dialin.minimize(objective, SPACE, n_trials=8, sampler="random")
    assert n_alive == [0] * 8


def test_an_objective_whose_own_handler_only_sets_a_flag_gives_no_result():
    def objective(params):
        signal.signal(signal.SIGINT, lambda *_: None)
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.05)
        return 0.0

    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            dialin.minimize(objective, SPACE, n_trials=3)
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    assert [trial.state for trial in caught.value.study.trials] == ["running"]
