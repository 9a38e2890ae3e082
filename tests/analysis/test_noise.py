import math
import re

import numpy as np
import pytest

import dialin
from dialin import Float

SPACE = {"x": Float(0, 1), "n": range(100)}
SHAPES = {
    "smooth": lambda p: (p["x"] - 0.3) ** 2 + (p["n"] / 100 - 0.4) ** 2,
    "kinked": lambda p: (p["x"] - 0.3) ** 2 + abs(p["n"] - 40) / 100,
    "stepped": lambda p: (math.floor(abs(p["x"] - 0.3) * 10) + abs(p["n"] - 40) // 10) / 10,
    "cliff": lambda p: (p["x"] - 0.3) ** 2 + (p["n"] / 100 - 0.4) ** 2 + 0.3 * (p["x"] < 0.3),
}


def expected(study):
    found = re.search(r"luck: expect about (\S+)", str(study))
    return found and float(found[1])


@pytest.mark.parametrize("shape", SHAPES)
def test_a_deterministic_objective_is_not_called_noisy(shape):
    assert expected(dialin.minimize(SHAPES[shape], SPACE, 60, seed=0, progress=False)) is None


@pytest.mark.parametrize("shape", ["smooth", "kinked"])
@pytest.mark.parametrize(("search", "sign"), [(dialin.minimize, 1), (dialin.maximize, -1)])
def test_the_luckiest_draw_is_not_passed_off_as_the_truth(shape, search, sign):
    def errors(seed):
        rng, truth = np.random.default_rng(seed), SHAPES[shape]
        options = {"sampler": "sobol", "seed": seed, "progress": False}
        study = search(lambda p: sign * (truth(p) + rng.normal(0, 0.1)), SPACE, 100, **options)
        return np.subtract([expected(study), study.best_value], sign * truth(study.best_params))

    modelled, observed = np.abs([errors(seed) for seed in range(8)]).mean(axis=0)
    assert modelled < observed / 2


@pytest.mark.parametrize(("values", "honest"), [([1, 3, 5], 4), ([0.1, 0.1, 0.1], None)])
def test_repeats_of_the_best_point_are_believed_over_its_luckiest(values, honest):
    study = dialin.Study({"x": [1, 2]})
    for value in values:
        study.add({"x": 1}, value)
    assert expected(study) == honest
