"""Gaussian-process regression with a Matérn 3/2 kernel and one length scale per parameter.

Hyperparameters travel as one vector of logs, `theta`: the length scales, the signal variance and
the noise variance. Equation numbers are from Rasmussen and Williams, "Gaussian Processes for
Machine Learning" (2006).
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import fmin_l_bfgs_b

from dialin.arrays import Floats
from dialin.models.features import Features

_ROOT_3 = math.sqrt(3)
_JITTER = 1e-6


@dataclass(frozen=True)
class Prior:
    """Independent normal priors on `theta`."""

    mean: Floats
    spread: Floats

    @classmethod
    def for_groups(
        cls, n_groups: int, scale: float = 0.25, noise: tuple[float, float] = (-5.0, 1.5)
    ) -> "Prior":
        """Distances grow with the root of the dimension, so the length scales do too."""
        mean = [math.log(scale * math.sqrt(n_groups))] * n_groups + [0.0, noise[0]]
        return cls(np.array(mean), np.array([1.0] * n_groups + [1.0, noise[1]]))


def _distances(a: Floats, a_norms: Floats, b: Floats, b_norms: Floats) -> Floats:
    """(len(a), len(b)), from one matrix product. In-place steps: this is the hot path."""
    squared = a @ (-2 * b.T)
    squared += a_norms[:, None]
    squared += b_norms
    return np.sqrt(np.abs(squared, out=squared), out=squared)


def _matern(distances: Floats) -> Floats:
    """Equation 4.17, for distances that already include the root of 3. Overwrites them."""
    decay = np.exp(-distances)
    distances += 1
    distances *= decay
    return distances


def _inverse_cholesky(correlation: Floats, theta: Floats) -> Floats:
    """Of the covariance, which is built in `correlation`'s place."""
    correlation *= math.exp(theta[-2])
    correlation.flat[:: len(correlation) + 1] += math.exp(theta[-1]) + _JITTER
    factor, failed = lapack.dpotrf(correlation, lower=1, clean=1)
    if failed:
        raise np.linalg.LinAlgError("The covariance matrix is not positive definite.")
    return np.asarray(lapack.dtrtri(factor, lower=1, overwrite_c=1)[0])


def negative_log_posterior(
    theta: Floats, features: Features, x: Floats, y: Floats, prior: Prior
) -> tuple[float, Floats]:
    """Equation 5.8 plus the prior, up to a constant, and its gradient (5.9). `x` is features."""
    inverse_scales = _ROOT_3 * np.exp(-theta[:-2])
    scaled = x * inverse_scales[features.groups]
    norms = features.squared_norms(scaled, inverse_scales)
    distances = _distances(scaled, norms, scaled, norms)
    decay = np.exp(-distances)
    whitening = _inverse_cholesky((1 + distances) * decay, theta)
    precision = whitening.T @ whitening
    alpha = precision @ y
    misfit = float(y @ alpha)
    deviation = (theta - prior.mean) / prior.spread
    value = (misfit + deviation @ deviation) / 2 - np.log(whitening.diagonal()).sum()

    weights = precision - alpha[:, None] * alpha
    noise_slope = weights.trace() / 2
    weights *= decay
    # Half of the sum over pairs of weights * (x_i - x_j)^2, without forming the pairs.
    by_feature = weights.sum(axis=0) @ (scaled * scaled) - (scaled * (weights @ scaled)).sum(axis=0)
    gradient = deviation / prior.spread
    gradient[:-2] += math.exp(theta[-2]) * np.bincount(features.groups, by_feature, len(theta) - 2)
    gradient[-2] += (len(y) - misfit) / 2 - (math.exp(theta[-1]) + _JITTER) * noise_slope
    gradient[-1] += math.exp(theta[-1]) * noise_slope
    return float(value), gradient


def fit(
    features: Features, points: Floats, y: Floats, prior: Prior, start: Floats, iterations: int
) -> Floats:
    """The most probable `theta` that L-BFGS reaches from `start`."""
    reach = 4 * prior.spread
    bounds = list(zip(prior.mean - reach, prior.mean + reach, strict=True))
    arguments = (features, features(points), y, prior)
    theta, _, _ = fmin_l_bfgs_b(
        negative_log_posterior, start, args=arguments, bounds=bounds, maxiter=iterations, factr=1e11
    )
    return theta


class GaussianProcess:
    """The posterior given `y` at the first `len(y)` of `points`.

    Any further points are taken to be measured already, which shrinks the variance around them
    and leaves the mean alone. The prior mean is zero, or with `fit_mean` the constant of
    generalised least squares, which gives a cluster of near points about the weight of one.
    """

    def __init__(
        self, features: Features, points: Floats, y: Floats, theta: Floats, fit_mean: bool = False
    ) -> None:
        self._features = features
        self._inverse_scales = _ROOT_3 * np.exp(-theta[:-2])
        self._feature_scales = self._inverse_scales[features.groups]
        self.variance, self.noise = math.exp(theta[-2]), math.exp(theta[-1]) + _JITTER
        self._known = self._scaled(points)
        whitening = _inverse_cholesky(self._correlation(points), theta)
        observed = whitening[: len(y), : len(y)]
        white_y, white_ones = observed @ y, observed.sum(axis=1)
        self.offset = float(white_ones @ white_y / (white_ones @ white_ones)) if fit_mean else 0.0
        alpha = (white_y - self.offset * white_ones) @ observed
        self.fitted: Floats = y - self.noise * alpha
        self.left_out: Floats = y - alpha / np.einsum("ij,ij->j", observed, observed)  # 5.12
        # One product with this gives the whitened covariances and, in the last column, the mean.
        self._projection = np.zeros((len(points), len(points) + 1))
        self._projection[:, :-1], self._projection[: len(y), -1] = whitening.T, alpha
        self._projection *= self.variance

    def _scaled(self, points: Floats) -> tuple[Floats, Floats]:
        scaled = self._features(points) * self._feature_scales
        return scaled, self._features.squared_norms(scaled, self._inverse_scales)

    def _correlation(self, points: Floats) -> Floats:
        return _matern(_distances(*self._scaled(points), *self._known))

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the noise-free function (2.25 and 2.26)."""
        projected = self._correlation(points) @ self._projection
        white = projected[:, :-1]
        variance = self.variance - np.einsum("ij,ij->i", white, white)
        return projected[:, -1] + self.offset, np.sqrt(np.maximum(variance, 1e-12))
