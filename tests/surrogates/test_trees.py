import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from dialin.surrogates.penalisation import with_distance_uncertainty
from dialin.surrogates.trees import QUANTILES, BaggedTrees, BoostedQuantiles


@pytest.mark.parametrize(
    ("reference", "share"), [(ExtraTreesRegressor, 1.0), (RandomForestRegressor, 0.8)]
)
def test_a_forest_predicts_as_scikit_learns_does(reference, share):
    rng = np.random.default_rng(0)
    x, probes = rng.random((2, 80, 2))
    y = np.sin(5 * x[:, 0]) + x[:, 1]
    mean, deviation = BaggedTrees(x, y, 400, reference is ExtraTreesRegressor, rng).predict(probes)
    trees = reference(400, max_features=share, random_state=0).fit(x, y).estimators_
    votes = np.array([tree.predict(probes) for tree in trees])
    assert np.abs(mean - votes.mean(axis=0)).mean() < 0.15 * y.std()
    assert deviation.mean() == pytest.approx(votes.std(axis=0).mean(), rel=0.15)


def test_boosting_finds_the_quantiles_of_uneven_noise():
    rng = np.random.default_rng(0)
    x, probes = rng.random((2, 3000, 1))
    y, fresh = (rng.normal(3 * rows[:, 0], 0.2 + rows[:, 0]) for rows in (x, probes))
    model = BoostedQuantiles(x, y, 25, rng)
    assert (fresh < model.quantiles(probes)).mean(axis=1) == pytest.approx(QUANTILES, abs=0.04)
    # The prediction is made of small steps, so it is averaged around 0.2 and around 0.8.
    windows = np.concatenate([np.linspace(0.1, 0.3, 50), np.linspace(0.7, 0.9, 50)])
    median, deviation = np.reshape(model.predict(windows[:, None]), (2, 2, 50)).mean(axis=2)
    assert median == pytest.approx([0.6, 2.4], abs=0.25)
    assert deviation == pytest.approx([0.4, 1.0], rel=0.3)


def test_trees_that_agree_are_still_unsure_far_from_the_data():
    predict = with_distance_uncertainty(lambda x: (x[:, 0], np.zeros(len(x))), np.zeros((1, 1)), 1)
    _, (at, near, far) = predict(np.array([[0.0], [0.1], [0.9]]))
    assert 0 == at < near < far
