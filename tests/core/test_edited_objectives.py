import os
import subprocess
import sys
import time
from functools import partial
from unittest.mock import Mock

import pytest

import dialin

SCRIPT = '''
import sys, time
import dialin
import helpers
from settings import BIAS

CONFIG = {"shift": 0.25}
STARTED = time.time()
calls = []


class Model:
    power = 2

    def loss(self, x):
        return abs(x - CONFIG["shift"]) ** self.power


def objective(params):
    """The loss."""
    calls.append(time.time() - STARTED)
    if "kind" in {"some", "other", "words"}:
        pass
    return Model().loss(params["x"]) * helpers.scale() + BIAS + 1  # near one


def unused():
    return 7


space = {"x": dialin.Float(0, 1)}
print(dialin.minimize(objective, space, n_trials=3, sampler="random", storage="run.db"))
'''
FILES = {"tune.py": SCRIPT, "helpers.py": "def scale():\n    return 3\n", "settings.py": "BIAS = 5"}


def run(folder, *edits):
    for name, text in FILES.items():
        for old, new in edits:
            text = text.replace(old, new)
        (folder / name).write_text(text)
    environment = {**os.environ, "PYTHONHASHSEED": str(len(edits))}
    words = [sys.executable, "tune.py"]
    done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
    for cached in folder.glob("__pycache__/*"):
        cached.unlink()
    assert done.returncode == 0, done.stderr
    return done


def test_an_edit_is_told_on_resuming_and_beside_the_best(tmp_path):
    run(tmp_path)
    edits = [("+ 1 ", "+ 2 "), ("0.25", "0.5"), ("power = 2", "power = 1"), ("abs(", "float(")]
    for edit in [*edits, ("return 3", "return 4"), ("BIAS = 5", "BIAS = 6")]:
        done = run(tmp_path, edit)
        assert "the objective was edited after 3 trials" in done.stderr, edit
        assert "ran before the objective was edited" in done.stdout
    dialin.load(tmp_path / "run.db").write_report(tmp_path / "run.html")
    assert "ran before the objective was edited" in (tmp_path / "run.html").read_text()

    harmless = [("n_trials=3", "n_trials=5"), ("near one", "\n\n"), ("The loss", "A loss")]
    done = run(tmp_path, *harmless, ("return 7", "return 8"), ("Float(0, 1)", "Float(0, 2)"))
    assert "edited" not in done.stderr + done.stdout


def test_a_best_from_after_the_edit_has_no_notice(capsys):
    study = dialin.Study({"x": dialin.Float(0, 1)}, sampler="random")
    study.optimize(lambda p: p["x"] + 10, 3).optimize(lambda p: p["x"], 6)
    assert "was edited after 3 trials" in capsys.readouterr().err
    assert "edited" not in str(study)


@pytest.mark.parametrize(("first", "second", "is_edit"), [(1, 1, False), (1, 2, True)])
def test_a_closure_counts_by_its_numbers_and_not_by_its_state(first, second, is_edit):
    def make(offset):
        n_calls = 0

        def objective(params):
            nonlocal n_calls
            n_calls += 1
            return params["x"] + offset

        return objective

    objective = make(first)
    study = dialin.minimize(objective, {"x": dialin.Float(0, 1)}, 2).optimize(objective, 3)
    assert "edited" not in str(study)
    assert ("edited" in str(study.optimize(make(second), 3))) == is_edit


class Counting:
    def __init__(self, scale):
        self.scale, self.n_calls = scale, 0

    def __call__(self, params):
        self.n_calls += 1
        return self.scale * params["x"]


def train(params, data, began=None):
    return params["x"]


def is_told(first, second):
    study = dialin.minimize(first, {"x": dialin.Float(0, 1)}, 2, progress=False)
    return "edited" in str(study.optimize(second, 2, progress=False))


def test_an_object_or_a_partial_counts_by_its_settings_and_not_by_its_state():
    same = Counting(1)
    assert not is_told(same, same)
    assert is_told(Counting(1), Counting(100))
    assert is_told(partial(train, data="a.csv"), partial(train, data="b.csv"))
    assert not is_told(*(partial(train, data="a.csv", began=time.time() + n) for n in (0, 9)))


def test_a_module_that_is_imported_inside_the_objective_counts(tmp_path):
    inside = ("import helpers\n", ""), ("    calls.append", "    import helpers\n    calls.append")
    run(tmp_path, *inside)
    assert "was edited" in run(tmp_path, *inside, ("return 3", "return 4")).stderr


@pytest.mark.parametrize("objective", [Mock(return_value=1.0), partial(train, data=10**5000)])
def test_an_objective_that_cannot_be_read_still_runs(objective, tmp_path):
    study = dialin.minimize(objective, {"x": [1.0, 2.0]}, storage=tmp_path / "run.db")
    assert study.best_value == 1
