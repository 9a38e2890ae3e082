import importlib

import numpy as np
import pytest

import dialin
from dialin.domain.distribution import loguniform
from dialin.domain.parameter_sampler import parameter_sampler


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("a", "b", "bounds"), [(-3, 2, (1e-3, 0.1)), (0, 2, (1, 100)), (1, 3, (10, 1e4))]
)
def test_loguniform_takes_an_exponent_and_a_width(a, b, bounds):
    assert loguniform(a, b).support() == pytest.approx(bounds)
    assert loguniform(a, b).median() == pytest.approx(10 ** (a + b / 2))


@pytest.mark.parametrize("bounds", [(1e-4, 0.1), (0.1, 10), (1, 100)])
def test_scipys_spelling_gets_a_warning(bounds):
    with pytest.warns(UserWarning, match=r"unlike SciPy's.*dialin\.Float"):
        loguniform(*bounds)


@pytest.mark.parametrize(
    ("arguments", "fix"), [((1e-3, 1000), r"Float\(0.001, 1000, log"), ((-4, -1), "decades")]
)
def test_impossible_ranges_are_refused(arguments, fix):
    with pytest.raises(dialin.SpaceError, match=fix):
        loguniform(*arguments)


@pytest.mark.parametrize("make_state", [int, np.random.RandomState, np.random.default_rng])
def test_parameter_sampler_draws_from_the_space(make_state):
    space = {"rate": loguniform(-3, 2), "shape": [(1, 2, 3), None]}
    draws = parameter_sampler(space, 200, random_state=make_state(0))
    assert draws == parameter_sampler(space, 200, random_state=make_state(0))
    assert np.median([params["rate"] for params in draws]) == pytest.approx(0.01, rel=0.5)
    assert {params["shape"] for params in draws} == {(1, 2, 3), None}


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("dialin.tuner", "Tuner"),
        ("dialin.metatuner", "MetaTuner"),
        ("dialin.scheduler", "serial"),
    ],
)
def test_mangos_module_paths(module, name):
    owner = dialin.tuner.scheduler if name == "serial" else dialin
    assert getattr(importlib.import_module(module), name) is getattr(owner, name)
