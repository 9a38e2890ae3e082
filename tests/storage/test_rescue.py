"""Whatever becomes of a file that is in use, no result is lost and no two studies are spliced."""

import os
import pickle
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import dialin
from dialin import StorageError, Study
from dialin.storage.connections import Connections
from tests.storage.files import SPACE, copy_named_in, make_study, sql


def by_an_older_copy(path):
    shutil.copyfile(path.parent.parent / "older.db", path)


def by_a_longer_study(path):
    make_study(other := path.parent.parent / "other.db", 15, seed=1, name="mine")
    shutil.copyfile(other, path)


def moved_over(path):
    (path.parent.parent / "older.db").replace(path)


SPOILERS = {
    "older copy": (by_an_older_copy, "replaced by an older copy"),
    "older copy, moved": (moved_over, "replaced by an older copy"),
    "other study": (by_a_longer_study, "replaced or edited"),
    "text": (lambda path: path.write_text("x,y\n" * 9999), "overwritten"),
    "emptied": (lambda path: os.truncate(path, 0), "emptied"),
    "cut": (lambda path: os.truncate(path, 5000), "damaged"),
    "deleted": (lambda path: path.unlink(), "it was deleted"),
    "renamed": (lambda path: path.rename(path.with_name("old.db")), "renamed to old.db"),
    "folder deleted": (lambda path: shutil.rmtree(path.parent), "its folder was deleted"),
    "event deleted": (
        lambda path: sql(path, "DELETE FROM events WHERE position = 4"),
        "lost event 4",
    ),
    "event edited": (
        lambda path: sql(path, "UPDATE events SET event = event || ' ' WHERE position = 4"),
        "replaced or edited",
    ),
}
spoilers = pytest.mark.parametrize(("spoil", "cause"), SPOILERS.values(), ids=SPOILERS)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "runs").mkdir()
    make_study(path := tmp_path / "runs" / "run.db", 2, name="mine", seed=0)
    shutil.copyfile(path, tmp_path / "older.db")
    return path


def results(study):
    return [(trial.params, trial.values) for trial in study.trials]


@spoilers
def test_a_search_stops_at_once_and_resumes_from_its_copy(path, spoil, cause):
    calls, left = [], []

    def objective(params):
        calls.append(dialin.current_trial().number)
        if calls[-1] == 6:
            spoil(path)
            left.append(path.exists() and path.read_bytes())
        return params["x"]

    with pytest.raises(StorageError, match=cause) as caught:
        make_study(path, 10, objective)
    unbroken = results(make_study(None, 10, seed=0))
    assert results(caught.value.study) == unbroken[:7]
    assert "7" in str(caught.value.study)
    assert left == [path.exists() and path.read_bytes()]
    copy = copy_named_in(caught.value)
    assert copy.parent == (path.parent if path.parent.exists() else path.home())
    assert results(make_study(copy, 10, objective, name="mine")) == unbroken
    assert calls == list(range(2, 10))


@spoilers
def test_a_handle_moves_to_its_copy_with_what_it_was_told(path, spoil, cause):
    study = Study(SPACE, storage=path)
    trial = study.ask_batch(3)[0]
    spoil(path)
    with pytest.warns(UserWarning, match=cause) as warned:
        assert len(study.trials) == 5
    with pytest.raises(StorageError, match=cause) as caught:
        study.tell(trial, -1)
    copy = copy_named_in(caught.value)
    assert copy == copy_named_in(warned[0].message)
    assert dialin.load(copy).best_value == -1
    study.tell(study.ask(), -2)
    assert dialin.load(copy).trials == study.trials


@spoilers
def test_a_reader_keeps_the_study_that_it_had_and_writes_nothing(path, spoil, cause, home):
    make_study(path, 5)
    reader = dialin.load(path)
    before = reader.trials
    spoil(path)
    with pytest.warns(UserWarning, match=cause):
        assert reader.trials == before
    assert pickle.loads(pickle.dumps(reader)).trials == before
    assert not [*path.parent.glob("*rescued*"), *home.iterdir()]


def test_a_study_of_the_same_shape_is_not_taken_for_ours(tmp_path):
    studies = [Study(SPACE, storage=tmp_path / name, seed=0) for name in ("a.db", "b.db")]
    for study, x in zip(studies, (0.25, 0.75), strict=True):
        study.add({"x": x}, 1)
    shutil.copyfile(tmp_path / "b.db", tmp_path / "a.db")
    with pytest.raises(StorageError, match="replaced"), pytest.warns(UserWarning, match="replaced"):
        studies[0].add({"x": 0.5}, 2)
    assert dialin.load(tmp_path / "a.db").trials == studies[1].trials


def test_a_newer_copy_of_the_same_study_is_followed(path, tmp_path):
    reader = dialin.load(path)
    make_study(tmp_path / "older.db", 6)
    moved_over(path)
    assert len(reader.trials) == 6


def test_trials_that_end_after_the_loss_reach_the_copy(path):
    ended = []

    def objective(params):
        if dialin.current_trial().number == 5:
            path.unlink()
        dialin.report(params["x"])
        return params["x"]

    with ThreadPoolExecutor(3) as pool, pytest.raises(StorageError, match="deleted") as caught:
        make_study(path, 50, objective, executor=pool, callbacks=[lambda _, t: ended.append(t)])
    copy = dialin.load(copy_named_in(caught.value))
    assert copy.trials == caught.value.study.trials
    assert all(copy.trials[trial.number].values == trial.values for trial in ended)


def test_a_full_disk_puts_the_study_in_the_home_folder(path, home, monkeypatch):
    write, is_full = Connections.write, []

    def write_unless_full(self, action, keeps_journal):
        def checked(connection):
            _, _, file = connection.execute("PRAGMA database_list").fetchone()
            if is_full and Path(file).parent == path.parent:
                error = sqlite3.OperationalError("database or disk is full")
                error.sqlite_errorcode = sqlite3.SQLITE_FULL
                raise error
            return action(connection)

        return write(self, checked, keeps_journal)

    monkeypatch.setattr(Connections, "write", write_unless_full)
    with pytest.raises(StorageError, match="disk is full") as caught:
        make_study(path, 9, lambda params: is_full.append(True) or -1)
    assert list(home.iterdir()) == [copy_named_in(caught.value.__notes__[-1])]
    assert dialin.load(next(home.iterdir())).best_value == -1
    assert not list(path.parent.glob("*rescued*"))


def test_a_transaction_is_rescued_whole(tmp_path):
    study = Study(SPACE, storage=tmp_path / "run.db")

    def change():
        with study.transaction() as draft:
            draft.tell(draft.ask(), 1.0)
            draft.amend(draft.tell(draft.ask(), 0.5), failed="spoiled")
            (tmp_path / "run.db").unlink()

    with pytest.raises(StorageError) as caught:
        change()
    rescued = dialin.load(copy_named_in(caught.value))
    assert [trial.state for trial in rescued.trials] == ["complete", "failed"]
