import inspect
import math
from functools import partial
from types import SimpleNamespace

import pytest

import dialin
from dialin import Float, Study, api, current_trial
from dialin.engine import stopping

SPACE = {"x": Float(0, 1)}
QUIET = {"sampler": "random", "progress": False}
minimize = partial(dialin.minimize, **QUIET)


def identity(params):
    return params["x"]


def scripted(*values):
    return lambda params: values[current_trial().number]


def tried(study):
    return [trial.params for trial in study.trials]


def test_with_no_stop_rule_a_hundred_trials_run():
    assert len(minimize(identity, SPACE).trials) == 100


def test_n_trials_is_the_total_and_more_trials_adds():
    study = minimize(identity, SPACE, 4)
    run = partial(study.optimize, identity, progress=False)
    assert len(run(4).trials) == 4
    assert len(run(6).trials) == 6
    assert len(run(more_trials=3).trials) == 9


def test_open_and_failed_trials_count():
    study = Study(SPACE)
    study.fail(study.ask_batch(2)[0])
    study.optimize(identity, 3, progress=False)
    assert [trial.state for trial in study.trials] == ["failed", "running", "complete"]


def test_timeout_lets_the_running_trial_end(monkeypatch):
    clock, real = [0.0], stopping.time.monotonic
    monkeypatch.setattr(stopping, "time", SimpleNamespace(monotonic=lambda: real() + clock[0]))

    def objective(params):
        clock[0] += 400
        return 0

    study = minimize(objective, SPACE, timeout=1000)
    assert [trial.state for trial in study.trials] == ["complete"] * 3
    assert "timeout" in study.stop_reason


@pytest.mark.parametrize(("search", "sign"), [(dialin.minimize, 1), (dialin.maximize, -1)])
def test_target_stops_once_reached(search, sign):
    values = [sign * value for value in (5, -math.inf, 2, 1)]
    study = search(scripted(*values), SPACE, target=2 * sign, **QUIET)
    assert len(study.trials) == 3
    assert "target" in study.stop_reason


def test_patience_counts_ties_and_failures_since_the_best():
    study = minimize(scripted(5, 6, 6, 4, 4, math.nan, 9, 0), SPACE, patience=3)
    assert len(study.trials) == 7
    assert study.best_trial.number == 3


def test_patience_ends_a_search_that_never_has_a_best():
    assert len(minimize(lambda p: math.inf, SPACE, 50, patience=3).trials) == 3


def test_every_callback_sees_every_trial_and_a_true_result_stops():
    seen = []
    callbacks = [lambda s, trial: trial.number == 2, lambda s, trial: seen.append((s, trial))]
    study = minimize(identity, SPACE, callbacks=callbacks)
    assert seen == [(study, trial) for trial in study.trials]
    assert len(seen) == 3
    assert "callback" in study.stop_reason


def test_a_callback_can_enqueue():
    study = minimize(identity, SPACE, 2, callbacks=[lambda study, t: study.enqueue({"x": 0.25})])
    assert study.trials[1].params == {"x": 0.25}


def test_a_callback_that_raises_loses_no_result():
    with pytest.raises(ZeroDivisionError) as raised:
        minimize(identity, SPACE, callbacks=[lambda study, trial: 1 / 0])
    assert [trial.state for trial in raised.value.study.trials] == ["complete"]


def test_an_interrupted_trial_runs_again_with_its_number_and_params(capsys):
    def objective(params):
        if current_trial().number == 2:
            raise KeyboardInterrupt
        return params["x"]

    with pytest.raises(KeyboardInterrupt) as raised:
        minimize(objective, SPACE, 5, seed=0)
    assert "best params" in capsys.readouterr().err
    study = raised.value.study
    assert "1 interrupted" in str(study)
    study.optimize(identity, 5, progress=False)
    assert tried(study) == tried(minimize(identity, SPACE, 5, seed=0))
    assert {trial.state for trial in study.trials} == {"complete"}


def test_a_drawn_seed_reproduces_the_search():
    study = minimize(identity, SPACE, 3)
    assert tried(minimize(identity, SPACE, 3, seed=study.seed)) == tried(study)
    assert tried(minimize(identity, SPACE, 3)) != tried(study)


def test_an_error_in_the_constraint_names_the_point():
    with pytest.raises(KeyError) as raised:
        minimize(identity, SPACE, constraint=lambda p: p["y"])
    assert "constraint raised this for {'x':" in raised.value.__notes__[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_trails": 5}, "Did you mean 'n_trials'"),
        ({"sampler": "sobel"}, "Did you mean 'sobol'"),
        ({"sampler": dialin.samplers.Random}, "a name or an object"),
        ({"direction": "maximize"}, "contradicts"),
        ({"n_trials": 2.5}, "n_trials must be a whole number"),
        ({"n_trials": 2, "more_trials": 2}, "not both"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"timeout": "1h"}, "number of seconds"),
        ({"target": math.nan}, "target must be a number"),
        ({"patience": 0}, "at least 1"),
        ({"callbacks": [1]}, "callbacks must be functions"),
        ({"constraint": "x < 1"}, "constraint must be a function"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        minimize(identity, SPACE, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Study(SPACE, samplr="gp"), "Did you mean 'sampler'"),
        (lambda: Study(SPACE, "maximise"), "Did you mean 'maximize'"),
        (lambda: Study(SPACE).optimize(identity, timout=1), "Did you mean 'timeout'"),
        (lambda: Float(0, 1, stp=0.1), "Did you mean 'step'"),
        (lambda: minimize(lambda x, y: x, SPACE), r"objective\(\*\*params\)"),
        (lambda: minimize(SPACE, identity), "objective comes first"),
    ],
)
def test_a_slip_is_answered_with_the_right_call(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_minimize_declares_every_keyword_of_a_study_and_its_search():
    of_study = inspect.signature(dialin.Study).parameters.keys() - {"space"}
    of_search = [*inspect.signature(dialin.Study.optimize).parameters][3:]
    assert api.StudyOptions.__annotations__.keys() == of_study
    assert api.SearchOptions.__annotations__.keys() == {*of_study, *of_search, "metric"}


def test_a_mistaken_confirm_leaves_nothing_enqueued():
    study = dialin.minimize(lambda params: params["x"], {"x": range(9)}, 3, progress=False)
    with pytest.raises(TypeError, match="Did you mean 'repeats'"):
        study.confirm(lambda params: params["x"], repeat=2)
    assert study.ask().params not in [trial.params for trial in study.trials[:3]]
