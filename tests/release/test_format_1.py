"""A file of the first release must open whole for ever. If this fails, mend the code."""

import json
import math
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import get_args

import msgspec
import pytest
from make_format_1 import N_TRIALS, OBJECTS, ODD_LABELS, SQUARE, bowl, point

import dialin
from dialin.cli import main
from dialin.core.events import Event
from dialin.storage import codec

FROZEN = Path(__file__).with_name("format-1.db")
NAMES = ["by hand", "trade-offs é", "labels", "objects", *N_TRIALS, "interrupted"]


@pytest.fixture(autouse=True)
def short_leases(monkeypatch):
    """The file has the lease of a driver that was killed on another host."""
    monkeypatch.setattr("dialin.storage.leases.LEASE_SECONDS", 0)


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copyfile(FROZEN, tmp_path / "run.db"))


def column(path, query):
    with closing(sqlite3.connect(path)) as file:
        return [row[0] for row in file.execute(query)]


def outcomes(study):
    return [(trial.state, trial.value) for trial in study.trials]


def test_the_file_uses_every_field_of_every_event(path):
    events = [json.loads(text) for text in column(path, "SELECT event FROM events")]
    declared = {
        (kind.__name__.lower(), name)
        for kind in get_args(Event)
        for name in ("event", *(field.encode_name for field in msgspec.structs.fields(kind)))
    }
    optional = {("noted", "objective")}  # 0.1.0 does not write it, and reads past it
    assert {(event["event"], name) for event in events for name in event} == declared - optional
    assert column(path, "SELECT name FROM studies ORDER BY id") == NAMES


def test_events_are_still_written_as_they_were(path):
    texts = column(path, "SELECT event FROM events")
    assert [json.loads(codec.encode(e)) for e in codec.decode(texts)] == [*map(json.loads, texts)]


def test_a_new_file_has_the_same_tables_and_marks(path, tmp_path):
    dialin.Study(SQUARE, storage=tmp_path / "new.db")
    for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT sql FROM sqlite_master"):
        assert column(tmp_path / "new.db", query) == column(path, query)


def test_every_study_is_shown_and_reported_without_a_write(path, tmp_path):
    for name in NAMES:
        assert main(["show", str(path), "--name", name]) == 0
    for name in NAMES[:4]:
        dialin.load(path, name).write_report(tmp_path / "run.html")
    assert path.read_bytes() == FROZEN.read_bytes()


def test_the_study_run_by_hand(path):
    study = dialin.load(path, "by hand")
    assert (study.direction, study.seed) == ("maximize", 2)
    assert study.notes == {"data": "v2", "folds": [1, 2]}
    assert [(t.state, t.value, t.added, t.params) for t in study.trials] == [
        ("complete", 0.7, False, point(0.1, layers=3, width=64, kind="tree", depth=4)),
        ("failed", None, False, point(0.2)),
        ("pruned", None, False, point(0.3)),
        ("complete", 0.99, False, point(5.0)),
        ("complete", 0.8, True, point(0.4, share=0.75)),
        ("complete", -math.inf, True, point(7.0)),
        ("complete", 0.95, True, point(9.0)),
        ("complete", 0.85, True, point(0.9)),
        ("running", None, False, point(0.01)),
    ]
    told, failed, pruned, *_ = study.trials
    assert (told.started, told.duration) == (1_700_000_000, 1)
    assert (told.metrics, told.notes) == ({"value": 0.7, "size": 12}, {"remark": "cloudy"})
    assert failed.error == "spoiled\nin the cellar"
    assert pruned.reports == ((1, 0.9), (2.5, math.inf))
    assert pruned.reported_metrics == ({}, {"value": math.inf, "size": 3})
    # Trials 3, 6 and 7 are better, and each lies outside the space for a reason of its own.
    assert (study.best_trial.number, study.best_trial.metrics) == (4, {"value": 0.8, "size": 7})

    assert study.tell(8, 0.9) == study.best_trial
    queued, *proposed = (trial.params for trial in study.ask_batch(12))
    assert queued == point(0.02)
    for params in proposed:
        assert 1e-4 <= params["rate"] <= 0.5
        assert params["share"] in (0, 0.25, 0.5, 0.75, 1)
        assert params.get("width") in ((32, 64, 96) if params["layers"] >= 3 else (None,))
        assert params.get("depth") in ((2, 4, 8) if params["kind"] == "tree" else (None,))


def test_goals_and_limits(path):
    study = dialin.load(path, "trade-offs é")
    assert study.direction == {"accuracy": "maximize", "latency": "minimize"}
    assert study.limits == {"memory": (None, 500), "recall": (0.5, None)}
    assert [t.values for t in study.trials] == [(), (0.9, 30), (0.8, 10), (0.7, 20), (1, 1)]
    assert {trial.number for trial in study.best_trials} == {1, 2}
    ideal = study.tell(study.ask(), {"accuracy": 1, "latency": 1, "memory": 1, "recall": 1})
    assert study.best_trials == [ideal]


def test_labels_keep_their_types(path):
    study = dialin.load(path, "labels")
    assert [trial.value for trial in study.trials] == list(range(14))
    study.ask()  # the only one left
    assert repr([trial.params["odd"] for trial in study.trials]) == repr(ODD_LABELS)
    assert len(dialin.load(path, "labels", {"odd": ODD_LABELS}).trials) == 15


def test_objects_are_labels_until_the_space_is_given(path):
    bare = dialin.load(path, "objects")
    assert [trial.params for trial in bare.trials] == [
        {"scale": "root", "noise": -0.5, "mix": [0.25, 0.75]},
        {"constant": "only"},
    ]
    with pytest.raises(ValueError, match="space="):
        bare.ask()
    study = dialin.load(path, "objects", OBJECTS, constraint=bool)
    assert study.best_params["scale"] is math.sqrt
    assert study.ask().params.keys() == OBJECTS[0].keys()


@pytest.mark.parametrize(("name", "n_trials"), N_TRIALS.items())
def test_each_sampler_goes_on_from_its_hints(path, name, n_trials):
    study = dialin.load(path, name, sampler=name)
    before = study.trials
    values = [bowl(trial.params).value for trial in before]
    assert len(before) == n_trials
    assert [t.value for t in before] == [None if math.isnan(v) else v for v in values]
    study.optimize(bowl, more_trials=8, progress=False)
    assert study.trials[:n_trials] == before
    assert len({repr(trial.params) for trial in study.trials}) == n_trials + 8


def test_the_trial_of_a_dead_driver_runs_again(path):
    study = dialin.load(path, "interrupted")
    ended = [("complete", 0.5), ("complete", 1.5), ("pruned", None), ("failed", None)]
    assert outcomes(study) == [*ended, ("running", None)]
    assert [trial.attempt for trial in study.trials] == [1, 2, 0, 0, 0]
    assert (study.trials[1].notes, study.trials[1].reports) == ({"tried": 3}, ((1, 1.0),))
    left = study.trials[4].params
    study.optimize(lambda _: 4.5, 5, progress=False)
    assert outcomes(study) == [*ended, ("complete", 4.5)]
    assert study.trials[4].params == left
