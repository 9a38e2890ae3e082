"""Fitting a Gaussian process: the most probable hyperparameters (MAP), given a prior and data.

Throughout, `points` is (n, columns), `y` is (n,), and `features` were made from those points.
"""

import contextlib
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy  # its submodules load on first use

from dialin.arrays import Floats
from dialin.space.space import Space
from dialin.surrogates.features import Features
from dialin.surrogates.gp import GaussianProcess, NormalPrior, negative_log_posterior
from dialin.surrogates.warp import Warp

_CHOICE_LENGTH = 1.3  # times a number's length scale: one choice rarely changes everything
_BOUND = 4  # standard deviations of the prior, to either side
_TOLERANCE = 1e11  # L-BFGS-B's `factr`: it stops at a relative gain of about 2e-5

_RESTART_GROWTH = 1.3  # of the number of results, between fits from scratch
_UPDATE_ITERATIONS = 4
_ALWAYS_UPDATE_BELOW = 25  # results
_RESULTS_PER_SKIP, _MIN_INTERVAL, _MAX_INTERVAL = 30, 3, 16  # later: every n / 30 results, clipped
_SAVED_DECIMALS = 3

_FULL_SHIFT_PARAMETERS = 8  # with more, shifts at full size would make a few matter by chance
_MAX_SHIFT = 2  # standard deviations


class LogNormal(NamedTuple):
    """A hyperparameter's typical value, and the standard deviation of its log."""

    median: float
    spread: float


@dataclass(frozen=True)
class Prior:
    """What to expect of a function before any data.

    Args:
        length: The length scale, per root of the dimension, since distances grow with that.
        trend: The variance of the whole trend at those length scales.
        variance: The variance of the Matérn part.
        noise: The variance of the noise.
        iterations: How many steps of L-BFGS a fit from scratch may take away from the medians.
    """

    length: LogNormal
    trend: LogNormal
    variance: LogNormal
    noise: LogNormal
    iterations: int = 25

    def on_theta(self, features: Features) -> NormalPrior:
        n, length = features.n_groups, self.length.median
        lengths = length * math.sqrt(n) * np.where(features.is_choice, _CHOICE_LENGTH, 1)
        medians = [self.trend.median * length**2, self.variance.median, self.noise.median]
        spreads = [self.trend.spread, self.variance.spread, self.noise.spread]
        return NormalPrior(
            np.log([*lengths, *medians]), np.array([self.length.spread] * n + spreads)
        )


# For losses on the scale of `Warp`. Tuned on the benchmarks' tuning suites.
WARPED_LOSS_PRIOR = Prior(
    length=LogNormal(0.3, 0.75),
    trend=LogNormal(2.0, 1.0),
    variance=LogNormal(2.0, 1.0),
    noise=LogNormal(0.01, 1.5),
)


class SavedFit(NamedTuple):
    """Saved with a trial: `theta`, and how many results it last saw, at all and from scratch."""

    theta: list[float]
    updated_at: int
    restarted_at: int


def fit_gp(features: Features, points: Floats, y: Floats, prior: Prior) -> GaussianProcess:
    """A process fitted from scratch, with a fitted constant mean."""
    normal = prior.on_theta(features)
    theta = _most_probable(features, points, y, normal, normal.mean, prior.iterations)
    return GaussianProcess(features, points, y, theta, fit_mean=True)


def fit_warped_gp(space: Space, points: Floats, losses: Floats) -> tuple[GaussianProcess, Warp]:
    """A process fitted from scratch to losses that vary, and the scale that it predicts on."""
    warp = Warp.fit(losses)
    return fit_gp(Features(space, points), points, warp(losses), WARPED_LOSS_PRIOR), warp


def fit_gp_ensemble(
    features: Features, points: Floats, y: Floats, prior: Prior, size: int, rng: np.random.Generator
) -> list[GaussianProcess]:
    """Up to `size` fits from randomly shifted priors (randomised MAP sampling).

    They disagree wherever the data leave a length scale open.
    """
    normal, thetas = prior.on_theta(features), []
    spread = normal.spread * min(1, (_FULL_SHIFT_PARAMETERS / features.n_groups) ** 0.5)
    for _ in range(size):
        shift = spread * rng.normal(size=len(spread)).clip(-_MAX_SHIFT, _MAX_SHIFT)
        shifted = replace(normal, mean=normal.mean + shift)
        # A step to an extreme length scale can break the factorisation. The other fits serve.
        with contextlib.suppress(np.linalg.LinAlgError):
            thetas.append(
                _most_probable(features, points, y, shifted, normal.mean, prior.iterations)
            )
    return [
        GaussianProcess(features, points, y, theta, fit_mean=True)
        for theta in thetas or [normal.mean]
    ]


def update_gp(
    features: Features,
    points: Floats,
    y: Floats,
    prior: Prior,
    earlier: SavedFit | None,
    n_results: int,
    fit_mean: bool = False,
) -> tuple[GaussianProcess, SavedFit]:
    """A process for a growing history, and the fit to pass as `earlier` next time.

    A few steps from the last fit follow the data. A fit from scratch, whenever the history has
    grown enough, escapes a local optimum that early data led into. Between the two, `earlier`
    itself is returned. `y` may be a subset of the `n_results` results, and any `points` beyond
    the first `len(y)` are pending.
    """
    normal, observed = prior.on_theta(features), points[: len(y)]

    def fit_from(start: Floats, iterations: int, restarted_at: int) -> SavedFit:
        theta = _most_probable(features, observed, y, normal, start, iterations)
        return SavedFit(theta.round(_SAVED_DECIMALS).tolist(), n_results, restarted_at)

    if (
        earlier is None
        or len(earlier.theta) != len(normal.mean)
        or not earlier.updated_at <= n_results < _RESTART_GROWTH * earlier.restarted_at
    ):
        fit = fit_from(normal.mean, prior.iterations, n_results)
    elif n_results >= earlier.updated_at + _update_interval(n_results):
        fit = fit_from(np.array(earlier.theta), _UPDATE_ITERATIONS, earlier.restarted_at)
    else:
        fit = earlier
    return GaussianProcess(features, points, y, np.array(fit.theta), fit_mean), fit


def _update_interval(n_results: int) -> int:
    if n_results < _ALWAYS_UPDATE_BELOW:
        return 1
    return min(max(_MIN_INTERVAL, n_results // _RESULTS_PER_SKIP), _MAX_INTERVAL)


def _most_probable(
    features: Features,
    points: Floats,
    y: Floats,
    prior: NormalPrior,
    start: Floats,
    iterations: int,
) -> Floats:
    """The most probable `theta` that L-BFGS reaches from `start`."""
    reach = _BOUND * prior.spread
    x = features(points)
    theta, _, _ = scipy.optimize.fmin_l_bfgs_b(
        negative_log_posterior,
        start,
        args=(features, x, features.terms(points, x), y, prior),
        bounds=list(zip(prior.mean - reach, prior.mean + reach, strict=True)),
        maxiter=iterations,
        factr=_TOLERANCE,
    )
    return theta
