"""No point starts outside the space or the constraint, whoever proposes it."""

import numpy as np
import pytest

import dialin
from dialin import Choice, Float, SpaceError, Study
from dialin.samplers import Proposal, Sampler

SPACE = {"x": Float(0, 1)}


class Uniform(Sampler):
    def propose(self, space, history, n, rng):
        return [Proposal(labels) for labels in space.decode(space.sample(n, rng))]


class Listed(Sampler):
    def __init__(self, *points):
        self.points = points

    def propose(self, space, history, n, rng):
        return [Proposal(labels) for labels in self.points[len(history.trials) :][:n]]


class Stuck(Listed):
    def propose(self, space, history, n, rng):
        return [Proposal(self.points[0])] * n


@pytest.fixture
def few_draws(monkeypatch):
    monkeypatch.setattr("dialin.space.picker.MAX_DRAWS", 2000)


def above(edge):
    return lambda params: params["x"] > edge


def search(sampler, n_trials, space=SPACE, **options):
    return dialin.minimize(
        lambda p: p["x"], space, n_trials, sampler=sampler, seed=0, progress=False, **options
    )


def xs(study):
    return [trial.params["x"] for trial in study.trials]


@pytest.mark.parametrize("edge", [0.5, 0.999])
def test_a_sampler_that_ignores_the_constraint_searches_within_it(edge, tmp_path):
    study = search(Uniform(), 12, constraint=above(edge))
    study.ask_batch(8)
    assert len(set(xs(study))) == 20
    assert min(xs(study)) > edge
    for n_trials in (5, 12):
        resumed = search(Uniform(), n_trials, constraint=above(edge), storage=tmp_path / "run.db")
    assert xs(resumed) == xs(study)[:12]


def test_it_repeats_no_point_unless_that_is_allowed(few_draws):
    study = search(Uniform(), 30, {"x": range(12)}, batch_size=5)
    assert sorted(xs(study)) == list(range(12))
    assert "all 12 points" in study.stop_reason
    assert len(search(Uniform(), 30, {"x": range(12)}, allow_repeats=True).trials) == 30


def test_a_list_is_followed_past_the_points_that_may_not_run():
    points = [{"x": x} for x in (0.6, 7.0, 0.1, 0.6, float("nan"), 0.8, 0.2)]
    assert xs(search(Listed(*points), 10, constraint=above(0.5))) == [0.6, 0.8]


def test_points_may_be_written_as_by_hand():
    space = {"x": range(5), "f": Choice({"length": len, "sum": sum}), "fixed": 1}
    study = search(Listed({"x": np.int64(3), "f": sum}), 1, space)
    assert repr(study.best_params) == repr({"x": 3, "f": sum, "fixed": 1})


@pytest.mark.parametrize(
    ("point", "cause"),
    [
        ({"x": 0.1}, "breaks the constraint"),
        ({"x": 7.0}, "outside the space"),
        ({"y": 0.7}, "no parameter 'y'"),
        ({"x": 0.7}, "allow_repeats"),
    ],
)
def test_a_sampler_with_nothing_that_may_run_gets_an_error_with_the_cause(point, cause, few_draws):
    with pytest.raises(SpaceError, match=f"Stuck sampler.*{cause}") as caught:
        search(Stuck(point), 5, constraint=above(0.5))
    assert all(trial.state == "complete" for trial in caught.value.study.trials)


def test_a_sampler_cannot_overrun_the_budget():
    class Generous(Uniform):
        def propose(self, space, history, n, rng):
            return super().propose(space, history, 10, rng)

    assert len(search(Generous(), 3).trials) == 3


def interrupt(params):
    raise KeyboardInterrupt


@pytest.mark.parametrize("is_opened_first", [False, True])
@pytest.mark.parametrize("left", ["queued", "interrupted", "failed"])
@pytest.mark.parametrize("x", [0.1, -1.0])
def test_work_left_from_before_a_constraint_does_not_start(x, left, is_opened_first, tmp_path):
    def constrained():
        return Study(SPACE, sampler="random", storage=tmp_path / "run.db", constraint=above(0.5))

    study = constrained() if is_opened_first else None
    earlier = Study(SPACE, storage=tmp_path / "run.db")
    earlier.enqueue({"x": x}, outside=x < 0)
    if left != "queued":
        objective = interrupt if left == "interrupted" else lambda p: 1 / 0
        with pytest.raises((KeyboardInterrupt, dialin.SearchFailedError)):
            earlier.optimize(objective, 1, progress=False)
    seen = []
    study = study or constrained()
    study.optimize(lambda p: seen.append(p["x"]) or 0, 4, retry_failed=True, progress=False)
    assert min(seen) > 0.5
    assert all(trial.state != "running" for trial in study.trials)
