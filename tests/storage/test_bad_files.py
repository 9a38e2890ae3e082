import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

import dialin
from dialin import StorageError, Study
from dialin.storage.connections import file_uri
from tests.storage.files import SPACE, make_study, sql, wait_for


def newer(path):
    make_study(path)
    sql(path, "PRAGMA user_version = 99")


def without_events(path):
    make_study(path)
    sql(path, "DELETE FROM events")


def stump(path):
    make_study(path)
    os.truncate(path, 5000)


@pytest.mark.parametrize("open_file", [dialin.load, lambda path: Study(SPACE, storage=path)])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("x,value\n0.5,1\n" * 50), "not a Dialin study"),
        (lambda path: path.write_text("x"), "not a Dialin study"),
        (lambda path: sql(path, "CREATE TABLE studies (id)"), "not a Dialin study"),
        (newer, "format 99.*Upgrade"),
        (without_events, "damaged"),
        (stump, "damaged"),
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


def test_waiting_for_a_lock_uses_up_no_descriptors(tmp_path):
    script = """
import psutil
resource.setrlimit(resource.RLIMIT_NOFILE, (psutil.Process().num_fds() + 12,) * 2)
open_study = dialin.Study
print(flush=True, file=open(path + ".waiting", "w"))
print(len(open_study(SPACE, storage=path).trials))
"""
    path = tmp_path / "run.db"
    make_study(path)
    holder = sqlite3.connect(path, check_same_thread=False)
    holder.execute("BEGIN EXCLUSIVE")

    def release_later():
        wait_for(Path(f"{path}.waiting").exists)
        time.sleep(1.3)  # past the test for a mount without locks
        holder.close()

    thread = threading.Thread(target=release_later)
    thread.start()
    assert run(script, path) == "3\n"
    thread.join()


def test_a_windows_network_path_has_no_host_in_its_uri(tmp_path):
    assert file_uri(PureWindowsPath(r"\\lab\share\a b.db")) == "file:////lab/share/a%20b.db"
    assert file_uri(PureWindowsPath(r"C:\runs\#1.db")) == "file:///C:/runs/%231.db"
    make_study(tmp_path / "run.db")
    uri = file_uri(PurePosixPath(f"/{tmp_path}/run.db"))
    assert uri.startswith("file:////")
    assert sql(uri, "SELECT name FROM studies") == [("default",)]
