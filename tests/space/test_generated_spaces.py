"""Generated nested, conditional and alternative spaces, against a brute-force reference."""

import itertools

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import stats

from dialin import Choice, Float, Int, Study, When
from dialin.space.enumeration import every_point
from dialin.space.labels import point_key
from dialin.space.space import Space

quick = settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

FINITE = [
    (range(3), [0, 1, 2]),
    (Int(1, 4, log=True), [1, 2, 3, 4]),
    (Int(2, 8, step=3), [2, 5, 8]),
    (Float(0.1, 0.3, step=0.1), [0.1, 0.2, 0.3]),
    ([4, 0.5], [0.5, 4]),
    ([True, 1, None], [True, 1, None]),
    (Choice(["a", "b"]), ["a", "b"]),
    ("constant", ["constant"]),
]
CONTINUOUS = [Float(-1, 5), Float(1e-8, 10, log=True), stats.norm(0, 2), stats.dirichlet([1, 2, 3])]


@st.composite
def subspaces(draw):
    """A dict of a space, and every point in it."""
    specs, values, conditions = {}, {}, {}
    for name in "abcd"[: draw(st.integers(1, 4))]:
        parents = draw(st.lists(st.sampled_from(list(values)), max_size=2)) if values else []
        conditions[name] = [
            (parent, draw(st.lists(st.sampled_from(values[parent]), min_size=1, max_size=3)))
            for parent in parents
        ]
        specs[name], values[name] = draw(st.sampled_from(FINITE))
        for parent, wanted in conditions[name]:
            specs[name] = When({parent: wanted}, specs[name])
    points = []
    for combination in itertools.product(*values.values()):
        point = {}
        for name, value in zip(values, combination, strict=True):
            if all(p in point and repr(point[p]) in map(repr, w) for p, w in conditions[name]):
                point[name] = value
        points.append(point)
    return dict(draw(st.permutations(list(specs.items())))), points


@st.composite
def spaces(draw):
    dicts, points = zip(*draw(st.lists(subspaces(), min_size=1, max_size=3)), strict=True)
    return list(dicts), {point_key(point) for point in itertools.chain(*points)}


@quick
@given(subspaces())
def test_every_point_is_listed_once(generated):
    space = Space(generated[0])
    listed = [point_key(row) for chunk in every_point(space) for row in space.decode(chunk)]
    assert sorted(listed) == sorted(set(map(point_key, generated[1])))


@pytest.mark.parametrize("sampler", ["grid", "random"])
@settings(quick, max_examples=20)
@given(spaces())
def test_a_search_visits_exactly_the_reference_points(sampler, generated):
    spec, reference = generated
    trials = Study(spec, sampler=sampler, seed=0).ask_batch(len(reference) + 1)
    assert sorted(point_key(trial.params) for trial in trials) == sorted(reference)


@quick
@given(spaces(), st.sampled_from(CONTINUOUS))
def test_decoding_and_encoding_undo_each_other(generated, continuous):
    dicts = [{**specs, "x": continuous, "which": i} for i, specs in enumerate(generated[0])]
    space = Space(dicts)
    points = space.sample(30, np.random.default_rng(0))
    again, fits = space.encode(space.decode(points))
    assert fits.all()
    np.testing.assert_allclose(again, points, atol=1e-9)


@quick
@given(spaces())
def test_any_point_can_be_enqueued_and_added(generated):
    source, study = Study(generated[0], sampler="random", seed=0), Study(generated[0], seed=0)
    for trial in source.ask_batch(3):
        study.enqueue(trial.params)
        assert repr(study.ask().params) == repr(trial.params)
        assert repr(study.add(trial.params, 0).params) == repr(trial.params)
