"""The GP sampler's acquisitions, and a user's model in place of its process."""

import pickle

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.ensemble import RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import dialin
from dialin.samplers import GP

SQUARE = {"x": dialin.Float(0, 1), "y": dialin.Float(0, 1)}


def bowl(params):
    return (params["x"] - 0.2) ** 2 + (params["y"] - 0.7) ** 2


def search(sampler, n_trials, space=SQUARE, seed=0):
    return dialin.minimize(bowl, space, n_trials, sampler=sampler, seed=seed, progress=False)


def tried(study):
    return [trial.params for trial in study.trials]


class Nearest:
    """Not a scikit-learn estimator, and its `fit` returns nothing."""

    def fit(self, X, y):
        self.X, self.y = X, y

    def predict(self, X, return_std=False):
        distances = np.linalg.norm(X[:, None] - self.X, axis=2)
        return self.y[distances.argmin(axis=1)], distances.min(axis=1)


class MeanOnly(Nearest):
    def predict(self, X, **options):
        return super().predict(X)[0]


def quadratic():
    return make_pipeline(PolynomialFeatures(2), BayesianRidge())


def test_each_acquisition_finds_the_minimum_by_its_own_path():
    studies = [search(GP(name), 25) for name in ("ei", "ucb", "pi", "mean")]
    assert all(study.best_value < 2e-3 for study in studies)
    assert len({repr(tried(study)) for study in studies}) == 4


@pytest.mark.parametrize(
    "model", [GaussianProcessRegressor(Matern(nu=2.5), alpha=1e-4), quadratic(), Nearest()]
)
def test_a_model_steers_the_search_and_is_left_as_it_was(model):
    before = pickle.dumps(model)
    assert tried(search(GP(surrogate=model), 6)) != tried(search(GP(), 6))
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("model", [GaussianProcessRegressor(Matern(nu=2.5), alpha=1e-4), Nearest()])
def test_a_flexible_model_leads_to_the_minimum(model):
    bests = [search(GP(surrogate=model), 22, seed=seed).best_value for seed in range(5)]
    assert np.median(bests) < 0.005  # random search typically reaches 0.01


def test_an_unseeded_model_is_seeded_by_the_study():
    before = pickle.dumps(np.random.get_state())
    sampler = GP(surrogate=GaussianProcessRegressor(Matern(), n_restarts_optimizer=1))
    assert tried(search(sampler, 7)) == tried(search(sampler, 7))
    assert pickle.dumps(np.random.get_state()) == before


def test_a_model_searches_choices_and_conditions():
    space = {**SQUARE, "kind": ["a", "b"], "size": dialin.When({"kind": ["b"]}, range(5))}
    assert len(search(GP(surrogate=BayesianRidge()), 10, space).trials) == 10


@pytest.mark.parametrize("acquisition", ["auto", "mean"])
def test_pending_points_are_kept_apart(acquisition):
    study = search(GP(acquisition, surrogate=quadratic()), 12)
    trials = [*study.ask_batch(3), study.ask()]
    assert pdist([list(trial.params.values()) for trial in trials]).min() > 0.03


@pytest.mark.parametrize(
    "model", [RandomForestRegressor(2), make_pipeline(Ridge()), MeanOnly(), "forest"]
)
def test_a_model_without_a_deviation_is_refused_before_any_trial(model):
    with pytest.raises(TypeError, match=r"return_std=True.*BayesianRidge"):
        dialin.Study(SQUARE, sampler=GP(surrogate=model))


def test_a_class_is_refused():
    with pytest.raises(TypeError, match=r"write BayesianRidge\(\)"):
        GP(surrogate=BayesianRidge)


def test_it_serves_several_goals():
    sampler = GP(surrogate=BayesianRidge())
    study = dialin.Study(SQUARE, {"x": "minimize", "y": "maximize"}, sampler=sampler, seed=0)
    study.optimize(dict, 10, progress=False)
    assert [trial.values for trial in study.best_trials] == [(0, 1)]
