import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import dialin
from dialin import StorageError, Study

SPACE = {"x": dialin.Float(0, 1)}


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def make_study(path, n_trials=3):
    dialin.minimize(
        lambda p: p["x"], SPACE, n_trials, storage=path, sampler="random", progress=False
    )


def newer(path):
    make_study(path)
    sql(path, "PRAGMA user_version = 99")


def cut_short(path):
    make_study(path, 200)
    os.truncate(path, path.stat().st_size // 2)


def edited(path):
    make_study(path)
    sql(path, "UPDATE events SET event = '{\"event\": 1}' WHERE position = 3")


def with_a_gap(path):
    make_study(path)
    sql(path, "DELETE FROM events WHERE position = 2")


@pytest.mark.parametrize("open_file", [dialin.load, lambda path: Study(SPACE, storage=path)])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("x,value\n0.5,1\n" * 50), "not a Dialin study"),
        (lambda path: path.write_text("x"), "not a Dialin study"),
        (lambda path: sql(path, "CREATE TABLE studies (id)"), "not a Dialin study"),
        (newer, "format 99.*Upgrade"),
        (cut_short, "damaged"),
        (edited, "damaged"),
        (with_a_gap, "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone(tmp_path, spoil, cause, open_file):
    path = tmp_path / "run.db"
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(StorageError, match=f"run.db.*{cause}"):
        open_file(path)
    assert path.read_bytes() == before


def test_paths_that_cannot_be_a_study(tmp_path):
    with pytest.raises(FileNotFoundError, match="does not exist"):
        dialin.load(tmp_path / "absent.db")
    with pytest.raises(StorageError, match="folder does not exist"):
        Study(SPACE, storage=tmp_path / "absent" / "run.db")
    with pytest.raises(StorageError, match="is a folder"):
        Study(SPACE, storage=tmp_path)
    with pytest.raises(StorageError, match="path of a file"):
        Study(SPACE, storage="sqlite:///run.db")
    assert not list(tmp_path.iterdir())


def test_an_odd_relative_path_survives_a_change_of_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = Study(SPACE, storage="100% r?n #1.db")
    monkeypatch.chdir(tmp_path.parent)
    study.add({"x": 0.5}, 1)
    del study
    (path,) = tmp_path.iterdir()
    assert dialin.load(path).best_value == 1
    assert sql(path, "PRAGMA journal_mode") != [("wal",)]


def run(script, path):
    head = (
        "import os, sys, resource, dialin\nSPACE, path = {'x': dialin.Float(0, 1)}, sys.argv[1]\n"
    )
    command = [sys.executable, "-c", head + script, path]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


def test_a_full_disk_loses_nothing(tmp_path):
    script = """
calls = []
study = dialin.Study(SPACE, storage=path, sampler="random")
def objective(params):
    calls.append(dialin.current_trial().number)
    dialin.current_trial().notes["padding"] = "x" * 3000
    return params["x"]
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
try:
    study.optimize(objective, 50, progress=False)
except dialin.StorageError as error:
    print(error, *error.__notes__)
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
study.optimize(objective, 50, progress=False)
assert calls == list(range(50))
"""
    output = run(script, tmp_path / "run.db")
    assert "disk is full" in output
    assert "Not saved yet: trial" in output
    assert [trial.state for trial in dialin.load(tmp_path / "run.db").trials] == ["complete"] * 50


def test_a_read_only_folder_can_be_read_and_is_refused_before_any_trial():
    script = """
dialin.minimize(lambda p: p["x"], SPACE, 1, sampler="random")  # imports, while they are readable
import urllib.parse
if os.geteuid() == 0:
    os.setuid(65534)
print(len(dialin.load(path).trials))
for target in (path, path + "2"):
    try:
        dialin.minimize(lambda p: sys.exit("ran"), SPACE, 9, storage=target)
    except dialin.StorageError as error:
        print(error)
"""
    with tempfile.TemporaryDirectory() as folder:
        make_study(Path(folder, "run.db"))
        Path(folder).chmod(0o555)
        found, *errors = run(script, Path(folder, "run.db")).splitlines()
    assert found == "3"
    assert ["read-only" in error for error in errors] == [True, True]
