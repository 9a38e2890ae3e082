import numpy as np
import pytest
from scipy.spatial.distance import pdist

import dialin
from dialin.samplers import GBRT, Forest

SPACE = {
    "x": dialin.Float(0, 1),
    "n": dialin.Int(1, 1000, log=True),
    "kind": ["a", "b", "c"],
    "z": dialin.When({"kind": ["c"]}, dialin.Float(0, 1)),
}
each_sampler = pytest.mark.parametrize(
    "sampler", [Forest(), Forest(trees="random"), GBRT()], ids=["extra", "random", "gbrt"]
)


def loss(params):
    return abs(params["x"] - 0.2) + abs(np.log10(params["n"]) - 2) / 3 + params.get("z", 0.5)


def search(sampler, n_trials, seed=0):
    return dialin.minimize(loss, SPACE, n_trials, sampler=sampler, seed=seed, progress=False)


@each_sampler
def test_it_beats_random_search_on_a_conditional_space(sampler):
    ours, random = (
        np.mean([search(s, 50, seed).best_value for seed in range(3)]) for s in (sampler, "random")
    )
    assert ours < 0.6 * random


@each_sampler
def test_running_trials_are_kept_apart(sampler):
    space = {"x": dialin.Float(0, 1), "y": dialin.Float(0, 1)}
    study = dialin.minimize(
        lambda p: p["x"] + p["y"], space, 15, sampler=sampler, seed=0, progress=False
    )
    assert pdist([list(trial.params.values()) for trial in study.ask_batch(4)]).min() > 0.02


def test_each_option_changes_the_search():
    samplers = [Forest(), Forest("ucb"), Forest(n_trees=3), GBRT(), GBRT("pi"), GBRT(n_trees=2)]
    courses = {repr([t.params for t in search(sampler, 16).trials]) for sampler in samplers}
    assert len(courses) == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [({"trees": "extr"}, "'extra'"), ({"n_trees": 1}, "at least 2"), ({"ntrees": 5}, "'n_trees'")],
)
def test_a_wrong_option_is_explained(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Forest(**options)
