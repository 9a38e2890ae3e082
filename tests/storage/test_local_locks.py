"""Real processes on mounts whose locks are local to each host, or missing. See locks.c."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import dialin
from dialin import StorageError
from dialin.storage import leases
from tests.storage.files import SPACE, make_study, sql, wait_for

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and a C compiler"
)

SEARCH = """
import os, socket, sys, dialin
socket.gethostname = lambda: "node1"
def note(study, trial):
    print(trial.number, flush=True)
    return os.path.exists(sys.argv[1] + ".stop")
dialin.minimize(lambda p: p["x"], {"x": dialin.Float(0, 1)}, int(sys.argv[2]), sampler="random",
                storage=sys.argv[1], callbacks=[note], progress=False)
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    built = tmp_path_factory.mktemp("locks") / "locks.so"
    source = Path(__file__).with_name("locks.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", built, source, "-ldl"], check=True)
    return str(built)


@pytest.fixture
def search(library, tmp_path):
    started = []

    def start(n_trials, **settings):
        env = {**os.environ, "LD_PRELOAD": library, **{k: str(v) for k, v in settings.items()}}
        command = [sys.executable, "-c", SEARCH, tmp_path / "run.db", str(n_trials)]
        with (tmp_path / "output").open("w") as output:
            started.append(subprocess.Popen(command, env=env, stdout=output, stderr=output))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def stopped_inside_a_commit(search, path, write):
    writer = search(40, HOST=1, STOP_AT_WRITE=write)
    assert os.WIFSTOPPED(os.waitpid(writer.pid, os.WUNTRACED)[1])
    assert Path(f"{path}-journal").read_bytes()[0]
    return writer, len(path.with_name("output").read_text().split())


def n_complete(study):
    return sum(trial.state == "complete" for trial in study.trials)


def test_another_host_changes_no_byte_under_a_live_commit(search, tmp_path, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 60)
    path = tmp_path / "run.db"
    wrote_earlier = make_study(path, 0)
    writer, n_recorded = stopped_inside_a_commit(search, path, 60)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}

    assert n_complete(dialin.load(path)) == n_complete(wrote_earlier) == n_recorded > 0
    dialin.Study(SPACE, warm_start=path)
    monkeypatch.setattr(leases, "wait_out", lambda database: sys.exit("would wait"))
    with pytest.raises(SystemExit):
        wrote_earlier.add({"x": 0.5}, 1)
    del wrote_earlier
    show = [sys.executable, "-m", "dialin", "show", path]
    subprocess.run(show, check=True, capture_output=True)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before

    writer.send_signal(signal.SIGCONT)
    assert writer.wait(60) == 0
    assert n_complete(dialin.load(path)) == 40


@pytest.mark.parametrize("write", [60, 61])
def test_a_kill_inside_a_commit_leaves_every_finished_trial(search, tmp_path, write):
    path = tmp_path / "run.db"
    writer, n_recorded = stopped_inside_a_commit(search, path, write)
    writer.kill()
    writer.wait()
    watcher = dialin.load(path)
    assert n_complete(watcher) == n_recorded
    assert search(40, HOST=1).wait(60) == 0
    assert n_complete(watcher) == 40


def test_readers_on_another_host_follow_a_search_at_full_speed(search, tmp_path):
    path = tmp_path / "run.db"
    writer = search(10**6, HOST=1)
    wait_for((tmp_path / "output").read_text)
    watcher, counts = dialin.load(path), []
    while len(counts) < 40 or counts[-1] < 150:
        counts += [n_complete(dialin.load(path)), n_complete(watcher)]
        assert writer.poll() is None
    with pytest.raises(StorageError, match="host node1 is using it"):
        make_study(path)
    Path(f"{path}.stop").touch()
    assert writer.wait(60) == 0
    assert counts == sorted(counts)
    assert n_complete(watcher) == len((tmp_path / "output").read_text().split())
    assert watcher.trials == dialin.load(path).trials
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS])
def test_a_mount_without_locks_is_named(search, tmp_path, code):
    assert search(3, LOCK_ERRNO=code).wait(60) == 1
    assert "has no file locks" in (tmp_path / "output").read_text().splitlines()[-1]
