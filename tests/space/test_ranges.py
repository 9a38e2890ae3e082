import contextvars
import math
import re
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from dialin import Float, Int, SpaceError, Study
from dialin.errors import is_command_line
from dialin.space.space import Space


def draws(spec, n=3000):
    space = Space({"x": spec})
    return [labels["x"] for labels in space.decode(space.sample(n, np.random.default_rng(0)))]


@pytest.mark.parametrize(
    ("spec", "values"),
    [
        (Float(0.8, 1.0, step=0.1), [0.8, 0.9, 1.0]),
        (Float(-0.3, 0.3, step=0.1), [-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]),
        (Float(0, 1, step=0.3), [0.0, 0.3, 0.6, 0.9]),
        (Float(1e15, 1e15 + 1, step=0.5), [1e15, 1e15 + 0.5, 1e15 + 1]),
        (Int(32, 96, step=32), [32, 64, 96]),
        (Int(2**62, 2**62 + 2), [2**62, 2**62 + 1, 2**62 + 2]),
        (range(9, 0, -3), [3, 6, 9]),
        (np.array([5, 1, 3]), [1, 3, 5]),
        (stats.randint(2, 5), [2, 3, 4]),
    ],
)
def test_every_step_is_reachable_equally_likely_and_prints_cleanly(spec, values):
    counts = Counter(map(repr, draws(spec)))
    assert set(counts) == set(map(repr, values))
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize(
    ("spec", "reference"),
    [
        (Float(-2, 3), stats.uniform(-2, 5)),
        (Float(1e-6, 1e-2, log=True), stats.loguniform(1e-6, 1e-2)),
        (Int(100, 10**9, log=True), stats.loguniform(100, 10**9)),
        (range(10**9), stats.uniform(0, 10**9)),
        (range(10**30), stats.uniform(0, 1e30)),
    ],
)
def test_ranges_are_even_on_their_own_scale(spec, reference):
    assert stats.kstest(np.array(draws(spec), dtype=float), reference.cdf).pvalue > 0.001


@pytest.mark.parametrize(
    "spec", [Float(0.1, 0.7), Float(3e-7, 0.3, log=True), Int(20, 2000, log=True), Int(-3, 3)]
)
def test_both_ends_are_included_exactly(spec):
    space = Space({"x": spec})
    ends = space.decode(space.snap(np.array([[0.0], [1.0]])))
    assert ends == [{"x": spec.low}, {"x": spec.high}]


def test_a_range_too_large_to_list_is_searched():
    study = Study({"n": range(10**18)}, seed=0).optimize(lambda p: p["n"], 10, progress=False)
    study.enqueue({"n": 10**18 - 1})
    assert study.ask().params == {"n": 10**18 - 1}
    assert type(study.best_params["n"]) is int


@pytest.mark.parametrize(
    ("spec", "fix"),
    [
        (stats.uniform(-10, -1), r"start and a width.*dialin\.Float"),
        (stats.randint(1, 0), "low < high"),
        (stats.loguniform(0, 1), "0 < low"),
        (stats.gamma, "Check its arguments"),
        (stats.Normal, "Call it"),
        (stats.gaussian_kde([1.0, 2.0, 4.0]), "no rvs"),
        ([], "at least one"),
        (range(5, 5), "empty"),
        (Float(0, 1, log=True), "above 0"),
        (Int(0, 9, log=True), "above 0"),
        (Float(2, 1), "Swap"),
        (Float(0, math.inf), "finite"),
        (Float("0", 1), "finite numbers"),
        (Int(0, 10**400), "finite"),
        (range(10**400), "too wide"),
        (Float(-1e308, 1e308), "too wide"),
        (Float(0, 1, step=1e-320), "larger step"),
        (Float(0, 1, step=0), "step above 0"),
        (Float(0, 1, step=2), "smaller step"),
        (Int(0.5, 3), r"dialin\.Float"),
        (Float, "needs its arguments"),
        ((4, 12), r"dialin\.Int\(4, 12\).*\[4, 12\]"),
        ((1e-6, 1, "log-uniform"), r"dialin\.Float\(1e-06, 1, log=True\)"),
        ([Float(0, 1), None], r"dialin\.When"),
        ({"inner": stats.norm(0, 1)}, "parameter of its own"),
    ],
)
def test_a_bad_parameter_is_refused_with_its_name_and_the_fix(spec, fix):
    with pytest.raises(SpaceError, match=f"'alpha'.*{fix}"):
        Study({"fine": [1, 2], "alpha": spec})


@pytest.mark.parametrize(
    ("space", "message"),
    [({}, "empty"), ([], "empty"), ([1, 2], "is a dict"), ({1: [2]}, "must be text")],
)
def test_what_is_not_a_space_is_refused(space, message):
    with pytest.raises(SpaceError, match=message):
        Study(space)


@pytest.mark.parametrize(
    ("spec", "in_python", "in_commands"),
    [
        (Float(5, 1, log=True), "Float(5, 1, log=True) has its low", "5..1 has its low"),
        (Int(0.5, 3), "Use dialin.Float", "with a decimal point"),
    ],
)
def test_errors_are_worded_for_the_interface_in_use(spec, in_python, in_commands):
    with pytest.raises(SpaceError, match=re.escape(in_python)):
        Space({"x": spec})
    context = contextvars.copy_context()
    context.run(is_command_line.set, True)
    with pytest.raises(SpaceError, match=re.escape(in_commands)):
        context.run(Space, {"x": spec})


def test_a_uniform_distribution_without_an_end_is_refused():
    with pytest.raises(SpaceError, match="no end"):
        Space({"x": stats.loguniform(1, np.inf)})
