import json
import math
from fractions import Fraction

import numpy as np
import pytest

from dialin.core.json_values import escape, unescape

SCALARS = [None, True, 1, 10**30, 1.0, -0.0, math.nan, math.inf, -math.inf, "", "nan", "$tuple"]


def nested(rng, depth):
    kind = rng.integers(4) if depth else 0
    if kind == 0:
        return SCALARS[rng.integers(len(SCALARS))]
    items = [nested(rng, depth - 1) for _ in range(rng.integers(4))]
    if kind == 1:
        return items
    if kind == 2:
        return tuple(items)
    return {nested(rng, 0): item for item in items}


def test_nested_values_come_back_exactly_through_strict_json():
    rng = np.random.default_rng(0)
    for _ in range(300):
        value = nested(rng, 3)
        text = json.dumps(escape(value, strict=True), allow_nan=False)
        assert repr(unescape(json.loads(text))) == repr(value)


@pytest.mark.parametrize("value", [Fraction(1, 3), np.float64(1), {1}, len])
def test_strict_escaping_refuses_what_would_come_back_changed(value):
    with pytest.raises(TypeError):
        escape({"a": [value]}, strict=True)
