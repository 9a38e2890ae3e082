import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

import dialin
from dialin.samplers import GBRT, Forest
from dialin.surrogates.penalisation import with_distance_uncertainty
from dialin.surrogates.trees import QUANTILES, BaggedTrees, BoostedQuantiles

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


@pytest.mark.parametrize(
    ("reference", "share"), [(ExtraTreesRegressor, 1.0), (RandomForestRegressor, 0.8)]
)
def test_a_forest_predicts_as_scikit_learns_does(reference, share):
    rng = np.random.default_rng(0)
    x, probes = rng.random((2, 80, 2))
    y = np.sin(5 * x[:, 0]) + x[:, 1]
    mean, deviation = BaggedTrees(x, y, 100, reference is ExtraTreesRegressor, rng).predict(probes)
    trees = reference(100, max_features=share, random_state=0).fit(x, y).estimators_
    votes = np.array([tree.predict(probes) for tree in trees])
    assert np.abs(mean - votes.mean(axis=0)).mean() < 0.15 * y.std()
    assert deviation.mean() == pytest.approx(votes.std(axis=0).mean(), rel=0.15)


def test_boosting_finds_the_quantiles_of_uneven_noise():
    rng = np.random.default_rng(0)
    x, probes = rng.random((2, 3000, 1))
    y, fresh = (rng.normal(3 * rows[:, 0], 0.2 + rows[:, 0]) for rows in (x, probes))
    model = BoostedQuantiles(x, y, 25, rng)
    assert (fresh < model.quantiles(probes)).mean(axis=1) == pytest.approx(QUANTILES, abs=0.04)
    median, deviation = model.predict(np.array([[0.2], [0.8]]))
    assert median == pytest.approx([0.6, 2.4], abs=0.25)
    assert deviation == pytest.approx([0.4, 1.0], rel=0.3)


def test_trees_that_agree_are_still_unsure_far_from_the_data():
    predict = with_distance_uncertainty(lambda x: (x[:, 0], np.zeros(len(x))), np.zeros((1, 1)), 1)
    _, (at, near, far) = predict(np.array([[0.0], [0.1], [0.9]]))
    assert 0 == at < near < far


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
    assert len({repr(search(sampler, 13).trials[-1].params) for sampler in samplers}) == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [({"trees": "extr"}, "'extra'"), ({"n_trees": 1}, "at least 2"), ({"ntrees": 5}, "'n_trees'")],
)
def test_a_wrong_option_is_explained(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Forest(**options)
