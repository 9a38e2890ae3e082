"""Gaussian-process regression with one length scale per parameter.

The kernel is Matérn 5/2 plus a trend: a parabola in each number and an offset for each choice,
larger where the length scale is shorter. The trend carries what was learnt of one parameter to
places where the others differ, which a Matérn kernel alone forgets.

Hyperparameters travel as one vector of logs, `theta`: the length scales, and the variances of the
trend, the Matérn part and the noise. `gp_fitting` chooses them.

Equation numbers are from Rasmussen and Williams, "Gaussian Processes for
Machine Learning" (2006).
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy  # its submodules load on first use

from dialin.arrays import Floats
from dialin.surrogates.features import Features

_ROOT_5 = math.sqrt(5)
_JITTER = 1e-6  # added to the noise, so that repeated points can be factorised

Z_90 = 1.645  # standard deviations to either side that hold 90% of a posterior


@dataclass(frozen=True)
class NormalPrior:
    """Independent normal priors on the entries of `theta`."""

    mean: Floats
    spread: Floats


def _embedded(features: Features, x: Floats, inverse_scales: Floats) -> Floats:
    """Rows of scaled features, their squared norm, and 1: see `_distances`."""
    rows = np.ones((len(x), x.shape[1] + 2))
    scaled = np.multiply(x, inverse_scales[features.groups], out=rows[:, :-2])
    rows[:, -2] = features.squared_norms(scaled, inverse_scales)
    return rows


def _mirrored(rows: Floats) -> Floats:
    return np.concatenate([-2 * rows[:, :-2], rows[:, :-3:-1]], axis=1).T


def _distances(rows: Floats, mirrored: Floats) -> Floats:
    """|a|^2 - 2ab + |b|^2 in one matrix product, then in place: this is the hot path."""
    squared = rows @ mirrored
    return np.sqrt(np.abs(squared, out=squared), out=squared)


def _matern(distances: Floats) -> Floats:
    """Equation 4.17, for distances that already include the root of 5. Overwrites them."""
    polynomial = distances * (1 / 3)
    polynomial += 1
    polynomial *= distances
    polynomial += 1
    polynomial *= np.exp(np.negative(distances, out=distances), out=distances)
    return polynomial


def trend_weights(features: Features, theta: Floats) -> Floats:
    """The prior standard deviation of the coefficient of each of `features.terms`."""
    logs = theta[-3] / 2 - theta[features.term_groups]
    return np.concatenate([np.exp(logs), np.ones(features.n_further)])


def _inverse_cholesky(correlation: Floats, trend: Floats, theta: Floats) -> Floats:
    """Of the covariance, which is built in `correlation`'s place."""
    correlation *= math.exp(theta[-2])
    correlation += trend @ trend.T
    correlation.flat[:: len(correlation) + 1] += math.exp(theta[-1]) + _JITTER
    factor, failed = scipy.linalg.lapack.dpotrf(correlation.T, lower=1, clean=1, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError("The covariance matrix is not positive definite.")
    return np.asarray(scipy.linalg.lapack.dtrtri(factor, lower=1, overwrite_c=1)[0])


def negative_log_posterior(
    theta: Floats, features: Features, x: Floats, terms: Floats, y: Floats, prior: NormalPrior
) -> tuple[float, Floats]:
    """Equation 5.8 plus the prior, up to a constant, and its gradient (5.9)."""
    rows = _embedded(features, x, _ROOT_5 * np.exp(-theta[:-3]))
    scaled, distances = rows[:, :-2], _distances(rows, _mirrored(rows))
    decay = np.exp(-distances)
    slopes = (1 + distances) * decay
    trend = terms * trend_weights(features, theta)
    whitening = _inverse_cholesky(slopes + distances * distances * decay / 3, trend, theta)
    precision = whitening.T @ whitening
    alpha = precision @ y
    misfit = float(y @ alpha)
    deviation = (theta - prior.mean) / prior.spread
    value = (misfit + deviation @ deviation) / 2 - np.log(whitening.diagonal()).sum()

    weights = precision - alpha[:, None] * alpha
    noise_slope = weights.trace() / 2
    by_term = (trend * (weights @ trend)).sum(axis=0)
    by_own_term = by_term[: len(features.term_groups)]
    weights *= slopes
    # Half of the sum over pairs of weights * (x_i - x_j)^2, without forming the pairs.
    by_feature = weights.sum(axis=0) @ (scaled * scaled) - (scaled * (weights @ scaled)).sum(axis=0)
    gradient = deviation / prior.spread
    gradient[:-3] += math.exp(theta[-2]) / 3 * np.bincount(features.groups, by_feature)
    gradient[:-3] -= np.bincount(features.term_groups, by_own_term)
    gradient[-3] += by_own_term.sum() / 2
    # The slopes of all the variances add up to that of the covariance's overall scale.
    gradient[-2] += (len(y) - misfit - by_term.sum()) / 2
    gradient[-2] -= (math.exp(theta[-1]) + _JITTER) * noise_slope
    gradient[-1] += math.exp(theta[-1]) * noise_slope
    return float(value), gradient


class GaussianProcess:
    """The posterior given `y` at the first `len(y)` of `points`.

    Any further points are taken to be measured already, which shrinks the variance around them
    and leaves the mean alone. The prior mean is zero, or with `fit_mean` the constant of
    generalised least squares, which gives a cluster of near points about the weight of one.
    """

    def __init__(
        self, features: Features, points: Floats, y: Floats, theta: Floats, fit_mean: bool = False
    ) -> None:
        self.features, self.theta = features, theta
        self._inverse_scales = _ROOT_5 * np.exp(-theta[:-3])
        self.variance, self.noise = math.exp(theta[-2]), math.exp(theta[-1]) + _JITTER
        self._trend_weights = trend_weights(features, theta)
        rows, trend = self._embedded(points)
        self._known = _mirrored(rows)
        whitening = _inverse_cholesky(_matern(_distances(rows, self._known)), trend, theta)
        observed = whitening[: len(y), : len(y)]
        white_y, white_ones = observed @ y, observed.sum(axis=1)
        self.offset = float(white_ones @ white_y / (white_ones @ white_ones)) if fit_mean else 0.0
        alpha = (white_y - self.offset * white_ones) @ observed
        self.left_out: Floats = y - alpha / np.einsum("ij,ij->j", observed, observed)  # 5.12
        self._trend, self._whitening, self._alpha = trend, whitening, alpha

    def _embedded(self, points: Floats) -> tuple[Floats, Floats]:
        x = self.features(points)
        trend = self.features.terms(points, x)
        trend *= self._trend_weights
        return _embedded(self.features, x, self._inverse_scales), trend

    def _with_known(self, rows: Floats, trend: Floats) -> Floats:
        """The prior covariances, (points, known points)."""
        covariances = _matern(_distances(rows, self._known))
        covariances *= self.variance
        covariances += trend @ self._trend.T
        return covariances

    def _mean(self, covariances: Floats) -> Floats:
        return np.asarray(covariances[:, : len(self._alpha)] @ self._alpha + self.offset)

    def _whitened(self, covariances: Floats) -> Floats:
        """Overwrites them. A triangular product is half the work of a full one."""
        multiply = scipy.linalg.blas.dtrmm
        return np.asarray(multiply(1, self._whitening, covariances.T, lower=1, overwrite_b=1).T)

    def mean(self, points: Floats) -> Floats:
        return self._mean(self._with_known(*self._embedded(points)))

    def covariance(self, points: Floats) -> Floats:
        """Of the noise-free function at the points (2.24)."""
        rows, trend = self._embedded(points)
        white = self._whitened(self._with_known(rows, trend))
        distances = _distances(rows, _mirrored(rows))
        np.fill_diagonal(distances, 0)  # an unseen choice counts as unlike any, even itself
        prior = self.variance * _matern(distances) + trend @ trend.T
        return np.asarray(prior - white @ white.T)

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the noise-free function (2.25 and 2.26)."""
        rows, trend = self._embedded(points)
        covariances = self._with_known(rows, trend)
        mean, white = self._mean(covariances), self._whitened(covariances)
        variance = np.einsum("ij,ij->i", trend, trend) - np.einsum("ij,ij->i", white, white)
        variance += self.variance
        return mean, np.sqrt(np.maximum(variance, 1e-12))
