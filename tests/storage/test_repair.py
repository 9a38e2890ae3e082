"""A file that has lost events gives all that is left, says what is not, and is never written to."""

import json
import os
import random
import shutil
import subprocess
import sys

import pytest

import dialin
from dialin import StorageError, Study
from tests.storage.files import SPACE, copy_named_in, make_study, sql

WIDER = {"x": dialin.Float(0, 2), "kind": ["a", "b", (1, 2)]}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A study with every kind of event."""
    path = tmp_path_factory.mktemp("whole") / "run.db"
    study = Study(SPACE, "maximize", storage=path, sampler="random", seed=0)
    for x in (0.1, 0.2, 0.3):
        study.enqueue({"x": x})
    study.annotate(data="v1")
    first, second = study.ask_batch(2)
    study.report(first, 0.5)
    study.tell(first, 0.6)
    study.report(second, 0.1)
    study.prune(second)
    study.amend(study.add({"x": 0.9}, 9.0), value=0.9)
    study = Study(WIDER, "maximize", storage=path, sampler="random", seed=1)
    study.optimize(lambda p: 1 / (dialin.current_trial().number - 4), 5, progress=False)
    study.optimize(lambda p: p["x"], 7, retry_failed=True, progress=False)
    return path


def without(whole, folder, positions):
    path = shutil.copyfile(whole, folder / "run.db")
    sql(path, f"DELETE FROM events WHERE position IN ({', '.join(map(str, positions))})")
    return path


def test_any_lost_events_leave_the_other_trials_and_a_way_on(whole, tmp_path):
    log = [json.loads(text) for (text,) in sql(whole, "SELECT event FROM events ORDER BY position")]
    truth, rng, inner = dialin.load(whole).trials, random.Random(0), range(len(log) - 1)
    cases = [[n] for n in inner] + [rng.sample(inner, rng.randint(2, 12)) for _ in range(12)]
    for number, lost in enumerate(cases):
        (folder := tmp_path / str(number)).mkdir()
        path = without(whole, folder, lost)
        before = path.read_bytes()
        with pytest.warns(UserWarning, match=rf"damaged: its log has lost events? {min(lost)}\b"):
            study = dialin.load(path)
        touched = {log[position].get("number") for position in lost}
        for trial, true in zip(study.trials, truth, strict=True):
            assert trial.params in (true.params, {})
            if trial.number not in touched:
                assert (trial.params, trial.state, trial.values) == (
                    true.params,
                    true.state,
                    true.values,
                )
        assert all(trial.params for trial in study.best_trials)
        assert 0 not in lost or not study.best_trials
        assert str(study)
        assert len(study.to_frame()) == len(truth)

        with pytest.raises(StorageError, match="repaired copy") as caught:
            Study(WIDER, "maximize", storage=path)
        options = {"storage": copy_named_in(caught.value), "sampler": "random", "progress": False}
        resumed = dialin.maximize(lambda p: p["x"], WIDER, more_trials=2, **options)
        assert resumed.direction == "maximize"
        assert [trial.state for trial in resumed.trials[-2:]] == ["complete"] * 2
        assert "damaged" in resumed.notes["damage"]
        assert path.read_bytes() == before


@pytest.mark.parametrize("text", ["'{\"event\": 1}'", "CAST(x'ff00' AS TEXT)", "7", "''"])
def test_an_undecodable_event_names_its_trial(tmp_path, text):
    truth = make_study(path := tmp_path / "run.db", 5).trials
    sql(path, f"""UPDATE events SET event = {text} WHERE event LIKE '%"started","number":2,%'""")
    with pytest.warns(UserWarning, match="shown as failed: trial 2"):
        trials = dialin.load(path).trials
    assert str(truth[2].value) in trials.pop(2).error
    assert trials == truth[:2] + truth[3:]


@pytest.mark.parametrize("fault", ["cut short", "zeroed page"])
def test_trials_on_sound_pages_are_read(tmp_path, fault):
    truth = make_study(path := tmp_path / "run.db", 200).trials
    middle = path.stat().st_size // 8192 * 4096
    if fault == "cut short":
        os.truncate(path, middle + 4096)
    else:
        with path.open("r+b") as file:
            file.seek(middle + 4096)
            file.write(bytes(4096))
    with pytest.warns(UserWarning, match="damaged"):
        complete = [trial for trial in dialin.load(path).trials if trial.values]
    assert len(complete) > (50 if fault == "cut short" else 170)
    assert all(trial == truth[trial.number] for trial in complete)
    with pytest.raises(StorageError, match="repaired copy"):
        make_study(path)


def test_a_job_that_restarts_gets_the_same_copy_with_its_progress(tmp_path):
    make_study(path := tmp_path / "run.db", 5)
    sql(path, "DELETE FROM events WHERE position = 6")
    for n_trials in (7, 9):
        with pytest.raises(StorageError) as caught:
            make_study(path, n_trials)
        make_study(copy_named_in(caught.value), n_trials)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["run-rescued-1.db", "run.db"]


def test_a_lost_direction_is_never_guessed(whole, tmp_path):
    path = without(whole, tmp_path, [0])
    warns = pytest.warns(UserWarning, match="direction is lost")
    with warns, pytest.raises(StorageError, match="direction="):
        dialin.load(path, space=WIDER)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("words", [["show"], ["show", "3"], ["export"], ["report"]], ids=str)
def test_the_commands_read_it_with_a_warning(whole, tmp_path, words):
    path = without(whole, tmp_path, [1, 6])
    command = [sys.executable, "-m", "dialin", words[0], path, *words[1:]]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "lost events 1, 6" in done.stderr
