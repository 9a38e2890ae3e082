from collections import OrderedDict, deque, namedtuple
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from dialin import Choice, Float, Int, SearchCV, SpaceError, Study, When


class OnlyRvs:
    def rvs(self, random_state):
        return random_state.rand()


@dataclass
class Config:
    depth: object


OWN = [Float(0, 1), Int(1, 5), Choice([1, 2]), When({"a": 1}, [1, 2])]
CONTAINERS = [
    lambda spec: {"depth": spec},
    lambda spec: [spec],
    lambda spec: ("a", spec),
    lambda spec: [{"layers": [{"width": spec}]}, None],
    lambda spec: Choice([spec, None]),
    lambda spec: Choice({"deep": {"depth": spec}, "none": None}),
    lambda spec: When({"a": 1}, {"depth": spec}),
    lambda spec: OrderedDict(depth=spec),
    lambda spec: MappingProxyType({"depth": spec}),
    lambda spec: [namedtuple("Net", "depth")(spec)],
    lambda spec: {"depths": deque([spec])},
    lambda spec: {"depths": {spec}},
]


@pytest.mark.parametrize("spec", [*OWN, range(1, 6), stats.norm(), stats.Normal(), OnlyRvs()])
def test_a_range_inside_a_container_is_refused_with_the_way_to_write_it(spec):
    for wrap in CONTAINERS:
        with pytest.raises(SpaceError, match=r"'net'.*parameter of its own"):
            Study({"a": [1, 2], "net": wrap(spec)})


@pytest.mark.parametrize("spec", OWN)
def test_one_of_our_ranges_among_the_settings_of_an_object_is_refused(spec):
    objects = [Config(spec), SimpleNamespace(depth=spec), partial(round, ndigits=spec)]
    for value in [*objects, make_pipeline(SVC(C=spec))]:
        with pytest.raises(SpaceError, match=r"'net'.*parameter of its own"):
            Study({"net": [value, None]})


@pytest.mark.parametrize(
    "value",
    [
        {"layers": [64, 32], "kernel": (3, 3), "columns": list(range(5))},
        {"weights": np.arange(3)},
        Config(range(5)),
        partial(round, ndigits=stats.norm()),
        SearchCV(SVC(), {"C": Float(1, 2)}),
    ],
)
def test_real_values_stay_values(value):
    assert repr(Study({"x": Choice({"only": value})}).ask().params["x"]) == repr(value)


def test_a_labelled_value_may_hold_itself():
    ring = []
    ring.append(ring)
    assert Study({"x": Choice({"ring": SimpleNamespace(ring=ring)})}).ask().params["x"].ring is ring
