"""What every storage must do, and that any event survives the trip through JSON."""

import math
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialin import State
from dialin.core.events import (
    Added,
    Amended,
    Created,
    Enqueued,
    Finished,
    Released,
    Reseeded,
    Scoped,
    Started,
)
from dialin.storage import codec
from dialin.storage.memory import MemoryStorage
from dialin.storage.sqlite import SqliteStorage, study_names

EVENTS = [
    Created({"loss": "minimize"}, 2**70),
    Reseeded(1),
    Scoped([{"$x": {"choices": [(1, 2), True]}}], True, (3, 4), {"size": (None, 5.0)}, True),
    Enqueued({"x": (1, [2.0])}),
    Started(0, {"x": True, "y": 1, "z": 1.0}, 1.5, 0, "owner", 0, {"gp": [[0.1], 2]}),
    Finished(0, 0, State.COMPLETE, (math.inf,), {"loss": math.inf}, None, 0.1, {"$float": "text"}),
    Finished(1, 2, State.FAILED, error='{"$tuple": <script>'),
    Released(0, 1, lost=True),
    Added(1, {"x": {1: "a", None: ()}}, 2.5, outside=True),
    Amended(1, 3.5, {"x": None}, False, (-math.inf,), {}),
]


@pytest.fixture(params=["memory", "sqlite"])
def storage(request, tmp_path):
    if request.param == "memory":
        return MemoryStorage()
    return SqliteStorage(tmp_path / "run.db", None, create=True)


def test_events_come_back_as_they_went_in(storage):
    assert storage.read(0) == []
    assert storage.append(EVENTS[:3], 0)
    assert storage.append(EVENTS[3:], 3)
    assert repr(storage.read(0)) == repr(EVENTS)
    assert storage.read(4) == EVENTS[4:]
    assert pickle.loads(pickle.dumps(storage)).read(0) == EVENTS


def test_a_stale_append_adds_nothing(storage):
    storage.append(EVENTS[:2], 0)
    assert not storage.append(EVENTS[2:], 1)
    assert storage.read(0) == EVENTS[:2]


def test_one_host_may_drive_twice_at_once(storage):
    with storage.driven_by("first"), storage.driven_by("second"):
        assert storage.append(EVENTS, 0)


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
keys = scalars.filter(lambda key: key == key) | st.sampled_from(["$tuple", "$dict", "$float"])
labels = st.recursive(
    scalars,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(keys, inner),
    max_leaves=10,
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.dictionaries(st.text() | st.just("$tuple"), labels, max_size=3))
def test_any_label_keeps_its_value_and_type(params):
    (event,) = codec.decode([codec.encode(Enqueued(params))])
    assert repr(event.params) == repr(params)


def test_a_file_lists_its_studies_latest_first(tmp_path):
    path = tmp_path / "run.db"
    assert study_names(path) == []
    for name in "bca":
        SqliteStorage(path, name, create=True).append([Created({"value": "minimize"}, 0)], 0)
    assert study_names(path) == ["a", "c", "b"]
