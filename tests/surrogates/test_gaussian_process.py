import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

import dialin
from dialin.space.space import Space
from dialin.surrogates import gp
from dialin.surrogates.features import Features
from dialin.surrogates.gp_fitting import WARPED_LOSS_PRIOR, LogNormal, Prior, fit_gp, update_gp

SPACE = Space(
    {
        "x": dialin.Float(0, 1),
        "kind": ["a", "b", "c", "d"],
        "n": dialin.Int(1, 100, log=True),
        "constant": 3,
        "child": dialin.When({"kind": ["a", "b"]}, dialin.Float(0, 1)),
    }
)
PRIOR = gp.NormalPrior(np.array([-0.7] * 4 + [-3, 0, -5]), np.array([1] * 6 + [1.5]))


def problem(seed, n=25):
    rng = np.random.default_rng(seed)
    points = SPACE.sample(n, rng)
    theta = np.append(rng.normal(-0.5, 0.5, 4), rng.normal([-3, 0, -4], [1, 0.5, 1]))
    return points, rng.normal(size=n), theta, SPACE.sample(40, rng)


def one_hot(points):
    rows = SPACE.decode(points)
    kinds = [[0.5 * (row["kind"] == kind) for kind in "abcd"] for row in rows]
    return np.column_stack(
        [points[:, 0], kinds, points[:, 2], np.nan_to_num(points[:, 4], nan=0.5)]
    )


class Trend(kernels.DotProduct):
    def __init__(self, scales, seen):
        super().__init__(sigma_0=0, sigma_0_bounds="fixed")
        self.scales, self.seen = scales, seen

    def terms(self, x):
        lines = (x[:, [0, 5, 6]] - 0.5) * 12**0.5
        both = np.column_stack([lines, 0.4 * (lines**2 - 1), 2 * x[:, 1:5] * self.seen])
        return both / self.scales[[0, 5, 6, 0, 5, 6, 1, 2, 3, 4]]

    def __call__(self, X, Y=None, eval_gradient=False):
        return super().__call__(self.terms(X), Y if Y is None else self.terms(Y), eval_gradient)

    def diag(self, X):
        return super().diag(self.terms(X))


def reference(points, y, theta, known=None):
    scales = np.exp(theta[[0, 1, 1, 1, 1, 2, 3]])
    seen = one_hot(points if known is None else known)[:, 1:5].any(axis=0)
    kernel = np.exp(theta[-2]) * kernels.Matern(scales, nu=2.5)
    kernel += np.exp(theta[-3]) * Trend(scales, seen)
    model = GaussianProcessRegressor(kernel, alpha=np.exp(theta[-1]) + 1e-6, optimizer=None)
    return model.fit(one_hot(points), y)


@pytest.mark.parametrize("n", [3, 25])  # with 3, some choices have not been seen
@pytest.mark.parametrize("seed", range(4))
def test_posterior_matches_scikit_learn(seed, n):
    points, y, theta, queries = problem(seed, n)
    ours = gp.GaussianProcess(Features(SPACE, points), points, y, theta)
    theirs = reference(points, y, theta)
    expected = theirs.predict(one_hot(queries), return_std=True)
    np.testing.assert_allclose(ours.predict(queries), expected, atol=1e-6)
    _, covariance = theirs.predict(one_hot(queries), return_cov=True)
    compared = np.eye(len(queries), dtype=bool) | (n > 3)
    np.testing.assert_allclose(ours.covariance(queries)[compared], covariance[compared], atol=1e-6)
    without_first = reference(points[1:], y[1:], theta, points).predict(one_hot(points[:1]))
    assert ours.left_out[0] == pytest.approx(without_first[0], abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_likelihood_matches_scikit_learn(seed):
    points, y, theta, _ = problem(seed)
    features, flat = Features(SPACE, points), gp.NormalPrior(theta, np.ones(7))
    x = features(points)
    value, _ = gp.negative_log_posterior(theta, features, x, features.terms(points, x), y, flat)
    expected = reference(points, y, theta).log_marginal_likelihood_value_
    assert -value - len(y) / 2 * np.log(2 * np.pi) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_gradient_matches_finite_differences(seed):
    points, y, theta, _ = problem(seed)
    points = np.column_stack([points, np.random.default_rng(0).random((len(y), seed % 3))])
    features = Features(SPACE, points)
    arguments = (features, features(points), features.terms(points, features(points)), y, PRIOR)
    numeric = approx_fprime(theta, lambda t: gp.negative_log_posterior(t, *arguments)[0], 1e-6)
    _, analytic = gp.negative_log_posterior(theta, *arguments)
    np.testing.assert_allclose(analytic, numeric, rtol=1e-3, atol=1e-3)


def test_pending_points_shrink_the_variance_and_leave_the_mean():
    points, y, theta, queries = problem(0)
    model = gp.GaussianProcess(Features(SPACE, points), points, y[:20], theta)
    mean, deviation = model.predict(queries)
    observed, everything = reference(points[:20], y[:20], theta), reference(points, y, theta)
    np.testing.assert_allclose(mean, observed.predict(one_hot(queries)), atol=1e-6)
    np.testing.assert_allclose(deviation, everything.predict(one_hot(queries), True)[1], atol=1e-6)


def test_a_fitted_mean_follows_a_shift_of_the_values():
    points, y, theta, queries = problem(1)
    plain, shifted = (
        gp.GaussianProcess(Features(SPACE, points), points, y + shift, theta, fit_mean=True)
        for shift in (0, 7)
    )
    np.testing.assert_allclose(shifted.predict(queries)[0], plain.predict(queries)[0] + 7)


@pytest.mark.parametrize("seed", range(4))
def test_fitting_finds_the_parameter_that_matters(seed):
    points = SPACE.sample(50, np.random.default_rng(seed))
    prior = Prior(LogNormal(0.25, 1), LogNormal(0.8, 1), LogNormal(1, 1), LogNormal(0.007, 1.5))
    theta = fit_gp(Features(SPACE, points), points, np.sin(8 * points[:, 0]), prior).theta
    assert theta[0] + 1.5 < theta[1:4].min()


def test_a_saved_fit_is_kept_then_updated_then_made_afresh_as_results_come():
    points, y, _, _ = problem(0, 60)

    def fit_after(earlier, n):
        return update_gp(Features(SPACE, points), points[:n], y[:n], WARPED_LOSS_PRIOR, earlier, n)

    _, first = fit_after(None, 40)
    model, kept = fit_after(first, 41)
    assert kept is first
    assert model.theta.tolist() == first.theta
    _, updated = fit_after(first, 45)
    assert (updated.updated_at, updated.restarted_at) == (45, 40)
    assert fit_after(updated, 60)[1] == fit_after(None, 60)[1]
