"""Quick paths against the slow ones that they stand for."""

import json
import math

import numpy as np
import pytest
from scipy import stats

from dialin.space.labels import point_key
from dialin.space.space import Space


@pytest.mark.parametrize(
    "distribution",
    [
        stats.uniform(),
        stats.uniform(0.1, 0.9),
        stats.uniform(0.3, scale=1e-3),
        stats.uniform(loc=-3, scale=7),
        stats.loguniform(1e-5, 3),
        stats.loguniform(1, 10, scale=2),
        stats.loguniform(1, 10, loc=-1, scale=2),
    ],
)
def test_even_distributions_agree_with_scipy(distribution):
    space = Space({"x": distribution})
    shares = np.r_[0, 1, np.random.default_rng(0).random(50)]
    values = [labels["x"] for labels in space.decode(shares[:, None])]
    np.testing.assert_allclose(values, distribution.ppf(shares), rtol=1e-12)
    values += [-1e9, 0, 1e9, math.nan]
    points = space.place([{"x": value} for value in values])
    np.testing.assert_allclose(points[:, 0], distribution.cdf(values), atol=1e-12)


def test_a_key_depends_on_values_and_types_alone():
    labels = [True, 1, 1.0, "1", None, (1,), [1], {1: 1}, math.nan, 10**30, 10**30 + 1, "\udc80"]
    assert len({point_key({"x": label}) for label in labels}) == len(labels)
    shared = [0.5, "text", math.nan]
    point = {"a": shared, "b": shared}
    assert point_key(point) == point_key(dict(reversed(json.loads(json.dumps(point)).items())))
