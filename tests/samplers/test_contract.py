"""What every sampler in `BY_NAME` must do."""

import inspect
import json
import math
import pickle
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

import dialin
from dialin import Float, Int, SpaceError, SpaceExhaustedError, When
from dialin.samplers import BY_NAME
from dialin.space.space import Space

CONTINUOUS = {"x": Float(-1, 1), "rate": Float(1e-4, 1, log=True), "fixed": "constant"}
MIXED = {
    **CONTINUOUS,
    "n": Int(1, 100, log=True),
    "kind": ["a", "b", None],
    "size": When({"kind": ["b"]}, range(5)),
}
# So that a short test gets past the opening points, to the method itself.
QUICK_START = {"n_initial": 3, "population_size": 4}

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
on_any_space = pytest.mark.parametrize("name", [name for name in BY_NAME if name != "gradient"])


class OnlyRvs:
    def rvs(self, random_state):
        return random_state.rand()


def loss(params, scale=1):
    numbers = {k: np.ravel(v)[0] for k, v in params.items() if isinstance(v, int | float | list)}
    gaps = {key: value - 0.3 for key, value in numbers.items()}
    value = sum(i * gap**4 for i, gap in enumerate(gaps.values(), 1))
    slopes = {key: scale * 4 * i * gap**3 for i, (key, gap) in enumerate(gaps.items(), 1)}
    return dialin.WithGradient(scale * value, slopes)


def build(name):
    known = inspect.signature(BY_NAME[name]).parameters
    return BY_NAME[name](**{key: value for key, value in QUICK_START.items() if key in known})


def richest_space(name):
    return CONTINUOUS if name == "gradient" else MIXED


def run(name, space, n_trials, objective=loss, seed=0, way=dialin.minimize, **options):
    return way(
        objective, space, n_trials, sampler=build(name), seed=seed, progress=False, **options
    )


def tried(study):
    return [trial.params for trial in study.trials]


def n_distinct(study):
    return len(set(map(repr, tried(study))))


@cache
def usual(name):
    return run(name, richest_space(name), 14)


@pytest.fixture(params=BY_NAME)
def name(request):
    return request.param


@pytest.fixture
def space(name):
    return richest_space(name)


def test_points_lie_in_the_space_and_are_plain_and_distinct(name, space):
    study = usual(name)
    assert Space(space).encode(tried(study))[1].all()
    assert n_distinct(study) == 14
    kinds = {type(value) for params in tried(study) for value in params.values()}
    assert kinds <= {int, float, str, type(None)}


def test_a_seed_fixes_the_search_and_a_longer_run_begins_as_the_shorter(name, space):
    assert tried(run(name, space, 8)) == tried(usual(name))[:8]
    if name != "gradient":  # which descends from the centre, whatever the seed
        assert tried(run(name, space, 3, seed=1)) != tried(usual(name))[:3]


def test_a_resumed_file_goes_on_as_an_unbroken_run(name, space, tmp_path):
    for n_trials in (5, 9, 14):
        resumed = run(name, space, n_trials, storage=tmp_path / "run.db")
    assert tried(resumed) == tried(usual(name))


def test_a_pickled_copy_goes_on_as_the_original(name, space):
    copy = pickle.loads(pickle.dumps(run(name, space, 8)))
    assert tried(copy.optimize(loss, 10, progress=False)) == tried(usual(name))[:10]


def test_hints_are_small_json(name):
    assert all(len(json.dumps(hints)) < 1000 for hints in usual(name).history.hints.values())


def test_maximising_mirrors_minimising(name, space):
    mirrored = run(name, space, 9, lambda p: loss(p, -1), way=dialin.maximize)
    assert tried(mirrored) == tried(usual(name))[:9]


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**40])
def test_the_scale_of_the_losses_makes_no_difference(name, space, scale):
    assert tried(run(name, space, 9, lambda p: loss(p, scale))) == tried(usual(name))[:9]


def test_a_space_of_constants_is_one_trial(name):
    assert tried(run(name, {"a": 1}, 5)) == [{"a": 1}]


def test_one_number_is_enough(name):
    assert n_distinct(run(name, {"x": Float(0, 1)}, 9)) == 9


def test_running_trials_are_not_repeated_and_may_end_in_any_order(name, space):
    study = run(name, space, 4)
    first, *others = [*study.ask_batch(4), study.ask()]
    for trial in reversed(others):
        study.tell(trial, loss(trial.params))
    study.ask()
    study.fail(first)
    study.ask()
    assert n_distinct(study) == 11


def test_amended_trials_count_as_in_a_fresh_process(name, space, tmp_path):
    study = run(name, space, 9, storage=tmp_path / "run.db")
    study.amend(3, params={"x": -0.77})
    study.amend(4, params={"x": 5.0})
    study.amend(5, value=-1.0)
    (tmp_path / "copy.db").write_bytes((tmp_path / "run.db").read_bytes())
    reopened = run(name, space, 11, storage=tmp_path / "copy.db")
    assert tried(reopened) == tried(study.optimize(loss, 11, progress=False))


def test_a_changed_space_is_searched_with_the_history_kept(name, space, tmp_path):
    before = run(name, space, 8, storage=tmp_path / "run.db")
    changed = {**space, "x": Float(0.5, 2), "y": Float(0, 1)}
    changed |= {"kind": ["c", "b"]} if "kind" in space else {}
    study = run(name, changed, 14, storage=tmp_path / "run.db")
    assert tried(study)[:8] == tried(before)[:8]
    assert Space(changed).encode([*tried(study)[8:], study.best_params])[1].all()


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf, 1e30])
def test_bad_results_are_never_best(name, space, bad):
    study = run(name, space, 9, lambda p: bad if p["x"] > 0.1 else loss(p))
    assert len(study.trials) == 9
    assert study.best_params["x"] <= 0.1


def test_a_constant_objective_runs(name, space):
    study = run(name, space, 9, lambda p: dialin.WithGradient(1, {"x": 0, "rate": 0}))
    assert n_distinct(study) == 9


def test_several_goals_are_searched_or_refused_at_the_start(name, space):
    def start():
        return dialin.Study(space, {"x": "minimize", "rate": "maximize"}, sampler=build(name))

    if build(name).takes_several_goals:
        study = start().optimize(lambda p: {"x": p["x"], "rate": p["rate"]}, 9, progress=False)
        assert n_distinct(study) == 9
    else:
        with pytest.raises(ValueError, match="nsga2"):
            start()


@pytest.mark.parametrize(
    "constraint",
    [lambda p: sum(p.values()) < 1, lambda p: all(a < b for a, b in pairwise(p.values()))],
    ids=["small sum", "rising"],
)
def test_only_feasible_points_run_under_a_tight_constraint(name, constraint):
    study = run(name, dict.fromkeys("abcdefghij", Float(0, 1)), 6, constraint=constraint)
    assert n_distinct(study) == 6
    assert all(map(constraint, tried(study)))


@on_any_space
def test_whole_numbers_keep_to_an_exact_sum(name):
    space = dict.fromkeys("abcdefghij", range(101))
    study = run(name, space, 6, constraint=lambda p: sum(p.values()) == 100)
    assert n_distinct(study) == 6
    assert {sum(params.values()) for params in tried(study)} == {100}


@on_any_space
def test_the_search_walks_out_from_an_enqueued_point(name):
    def is_near(params):
        return abs(params["a"] - 317) + abs(params["b"] - 771) + abs(params["c"] - 93) <= 2

    study = run(name, dict.fromkeys("abc", range(1000)), 0, constraint=is_near)
    study.enqueue({"a": 317, "b": 771, "c": 93})
    study.optimize(loss, 6, progress=False)
    assert n_distinct(study) == 6
    assert all(map(is_near, tried(study)))


@on_any_space
def test_a_constraint_that_nothing_meets_says_to_enqueue(name):
    with pytest.raises(SpaceError, match=r"draws.*enqueue"):
        run(name, {"a": range(20), "b": range(20)}, 5, constraint=lambda p: False)


@on_any_space
def test_a_small_space_is_tried_once_and_the_stop_says_why(name):
    study = run(name, {"a": range(4), "b": ["x", "y", "z"]}, 30)
    assert len(study.trials) == n_distinct(study) == 12
    assert "all 12 points" in study.stop_reason
    with pytest.raises(SpaceExhaustedError, match="allow_repeats"):
        study.ask()


@on_any_space
@pytest.mark.parametrize("values", [range(3), ["x", "y"], 1])
def test_allow_repeats_fills_the_budget(name, values):
    rng = np.random.default_rng(0)
    study = run(name, {"a": values}, 9, lambda p: rng.random(), allow_repeats=True)
    assert len(study.trials) == 9


@on_any_space
def test_batches_avoid_pending_enqueued_and_added_points(name):
    study = run(name, {"a": range(5), "b": range(3)}, 0)
    study.add({"a": 0, "b": 0}, 1)
    study.enqueue({"a": 1, "b": 1})
    study.optimize(loss, 5, progress=False)
    assert [len(study.ask_batch(4)) for _ in range(3)] == [4, 4, 1]
    assert n_distinct(study) == 15


@on_any_space
def test_every_alternative_is_tried_however_small(name):
    space = [{"model": "big", **MIXED}, {"model": "tiny"}, {"model": "small", "k": [1, 2]}]
    study = run(name, space, 10)
    assert {params["model"] for params in tried(study)[:3]} == {"big", "tiny", "small"}
    assert n_distinct(study) == 10


@on_any_space
def test_distributions_of_every_kind_are_searched_without_the_global_random_state(name):
    space = {
        "norm": stats.norm(0, 1),
        "poisson": stats.poisson(3),
        "dirichlet": stats.dirichlet([1, 2, 3]),
        "newer": stats.Normal(),
        "drawn": OnlyRvs(),
    }
    before = pickle.dumps(np.random.get_state())
    study = run(name, space, 9)
    assert pickle.dumps(np.random.get_state()) == before
    assert n_distinct(study) == 9
    assert Space(space).encode(tried(study))[1].all()


@pytest.mark.parametrize(
    "space", [MIXED, {"n": range(5)}, [CONTINUOUS, {"y": Float(0, 1)}]], ids=["mixed", "int", "two"]
)
def test_the_gradient_sampler_refuses_other_spaces_at_the_start(space):
    with pytest.raises(SpaceError, match="gradient"):
        dialin.Study(space, sampler="gradient")


def test_a_search_that_runs_downhill_stops_short_of_an_open_end(name):
    def downhill(params):
        return dialin.WithGradient(params["rate"], {"rate": 1})

    study = run(name, {"rate": stats.lognorm(1, scale=3e-4)}, 11, downhill)
    assert min(params["rate"] for params in tried(study)) > 1e-9  # five decades below the median


@pytest.mark.parametrize("name", [name for name, make in BY_NAME.items() if make().learns])
@pytest.mark.parametrize(
    ("centre", "constraint"),
    [(0.3, None), (-0.2, None), (0.3, lambda p: p["x"] > 0.45)],
    ids=["inside", "bound", "edge"],
)
def test_trials_that_run_side_by_side_are_distinct_experiments(name, centre, constraint):
    def bowl(params):
        return dialin.WithGradient((params["x"] - centre) ** 2, {"x": 2 * (params["x"] - centre)})

    study = run(name, {"x": Float(0, 1)}, 0, constraint=constraint)
    running = []
    for n_ending in [4] * 6 + [1] * 8:  # whole batches, then workers that end one by one
        running += study.ask_batch(4 - len(running))
        assert np.diff(sorted(trial.params["x"] for trial in running)).min() > 1e-3
        for _ in range(n_ending):
            trial = running.pop(0)
            study.tell(trial, bowl(trial.params))


def test_a_batch_is_filled_where_there_is_no_room_to_keep_apart(name):
    study = run(name, {"x": Float(0, 1)}, 0, constraint=lambda p: p["x"] < 1e-3)
    assert len(study.ask_batch(3)) == (1 if name == "grid" else 3)
