"""What every sampler in `BY_NAME` must do."""

import math
import pickle
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

import dialin
from dialin import Float, Int, SpaceError, SpaceExhaustedError, When
from dialin.samplers import BY_NAME
from dialin.space.space import Space

MIXED = {
    "x": Float(-1, 1),
    "rate": Float(1e-4, 1, log=True),
    "n": Int(1, 100, log=True),
    "kind": ["a", "b", None],
    "size": When({"kind": ["b"]}, range(5)),
    "fixed": "constant",
}


class OnlyRvs:
    def rvs(self, random_state):
        return random_state.rand()


def loss(params):
    numbers = [value for value in params.values() if isinstance(value, int | float | list)]
    return sum((i + 1) * np.ravel(value)[0] for i, value in enumerate(numbers))


def tried(study):
    return [trial.params for trial in study.trials]


def n_distinct(study):
    return len(set(map(repr, tried(study))))


@pytest.fixture(params=list({factory: name for name, factory in BY_NAME.items()}.values()))
def sampler(request):
    return request.param


@pytest.fixture
def search(sampler):
    def run(space, n_trials, objective=loss, seed=0, **options):
        return dialin.minimize(
            objective, space, n_trials, sampler=sampler, seed=seed, progress=False, **options
        )

    return run


def test_points_lie_in_the_space_and_are_plain_and_distinct(search):
    study = search(MIXED, 20)
    assert Space(MIXED).encode(tried(study))[1].all()
    assert n_distinct(study) == 20
    kinds = {type(value) for params in tried(study) for value in params.values()}
    assert kinds <= {int, float, str, type(None)}


def test_a_seed_fixes_the_search_and_a_longer_run_begins_as_the_shorter(search):
    assert tried(search(MIXED, 16))[:10] == tried(search(MIXED, 10))
    assert tried(search(MIXED, 4, seed=1)) != tried(search(MIXED, 4))


def test_a_resumed_copy_goes_on_as_an_unbroken_run(search, sampler):
    resumed = pickle.loads(pickle.dumps(search(MIXED, 8)))
    resumed.sampler = BY_NAME[sampler]()
    assert tried(resumed.optimize(loss, 14, progress=False)) == tried(search(MIXED, 14))


def test_maximising_mirrors_minimising(search, sampler):
    mirrored = dialin.maximize(
        lambda p: -loss(p), MIXED, 12, sampler=sampler, seed=0, progress=False
    )
    assert tried(mirrored) == tried(search(MIXED, 12))


def test_global_random_state_is_left_alone(search):
    before = pickle.dumps(np.random.get_state())
    search({**MIXED, "drawn": OnlyRvs()}, 8)
    assert pickle.dumps(np.random.get_state()) == before


def test_a_small_space_is_tried_once_and_the_stop_says_why(search):
    study = search({"a": range(4), "b": ["x", "y", "z"]}, 30)
    assert len(study.trials) == n_distinct(study) == 12
    assert "all 12 points" in study.stop_reason
    with pytest.raises(SpaceExhaustedError, match="allow_repeats"):
        study.ask()


def test_a_space_of_constants_is_one_trial(search):
    assert tried(search({"a": 1}, 5)) == [{"a": 1}]


@pytest.mark.parametrize("space", [{"a": range(3)}, {"a": 1}])
def test_allow_repeats_fills_the_budget(search, space):
    rng = np.random.default_rng(0)
    study = search(space, 12, lambda p: p["a"] + rng.random(), allow_repeats=True)
    assert len(study.trials) == 12


def test_batches_avoid_pending_enqueued_and_added_points(search):
    study = search({"a": range(5), "b": range(4)}, 0)
    study.add({"a": 0, "b": 0}, 1)
    study.enqueue({"a": 1, "b": 1})
    study.optimize(loss, 7, progress=False)
    assert [len(study.ask_batch(5)) for _ in range(3)] == [5, 5, 2]
    assert n_distinct(study) == 20


def test_every_alternative_is_tried_however_small(search):
    space = [{"model": "big", **MIXED}, {"model": "tiny"}, {"model": "small", "k": [1, 2]}]
    assert {params["model"] for params in tried(search(space, 3))} == {"big", "tiny", "small"}
    assert n_distinct(search(space, 12)) == 12


def test_distributions_of_every_kind_are_searched(search):
    space = {
        "norm": stats.norm(0, 1),
        "poisson": stats.poisson(3),
        "dirichlet": stats.dirichlet([1, 2, 3]),
        "newer": stats.Normal(),
        "drawn": OnlyRvs(),
    }
    study = search(space, 10)
    assert n_distinct(study) == 10
    assert Space(space).encode(tried(study))[1].all()


@pytest.mark.parametrize(
    ("spec", "constraint"),
    [
        (Float(0, 1), lambda p: sum(p.values()) < 1),
        (Float(0, 1), lambda p: all(a < b for a, b in pairwise(p.values()))),
        (range(101), lambda p: sum(p.values()) == 100),
    ],
    ids=["small sum", "rising", "exact sum"],
)
def test_only_feasible_points_run_under_a_tight_constraint(search, spec, constraint):
    study = search(dict.fromkeys("abcdefghij", spec), 7, constraint=constraint)
    assert n_distinct(study) == 7
    assert all(map(constraint, tried(study)))


def test_the_search_walks_out_from_an_enqueued_point(search):
    def is_near(params):
        return abs(params["a"] - 317) + abs(params["b"] - 771) + abs(params["c"] - 93) <= 2

    study = search(dict.fromkeys("abc", range(1000)), 0, constraint=is_near)
    study.enqueue({"a": 317, "b": 771, "c": 93})
    study.optimize(loss, 7, progress=False)
    assert n_distinct(study) == 7
    assert all(map(is_near, tried(study)))


def test_a_constraint_that_nothing_meets_says_to_enqueue(search):
    with pytest.raises(SpaceError, match=r"draws.*enqueue"):
        search({"a": range(20), "b": range(20)}, 5, constraint=lambda p: False)


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf, 1e30])
def test_bad_results_are_never_best(search, bad):
    study = search(MIXED, 14, lambda p: bad if p["x"] > 0 else p["x"])
    assert len(study.trials) == 14
    assert -1 <= study.best_value <= 0


def test_a_constant_objective_runs(search):
    assert n_distinct(search(MIXED, 12, lambda p: 1.0)) == 12


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**40])
def test_the_scale_of_the_losses_makes_no_difference(search, scale):
    assert tried(search(MIXED, 12, lambda p: scale * loss(p))) == tried(search(MIXED, 12))
