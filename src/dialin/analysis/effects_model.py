"""The model behind importance and effects: Gaussian processes over the whole space.

A sampler's model looks closely at the best region. This one has to describe every region, in the
result's own units, and to say how little a few trials pin down.
"""

from collections.abc import Callable

import numpy as np
import scipy

from dialin.analysis.text import counted
from dialin.arrays import Floats, Ints, on_scale
from dialin.core.history import History
from dialin.core.learning_curves import final_losses
from dialin.errors import did_you_mean
from dialin.surrogates import gp
from dialin.surrogates.features import Features
from dialin.surrogates.gp_fitting import LogNormal, Prior, fit_gp_ensemble
from dialin.surrogates.threads import single_threaded

MIN_RESULTS, MAX_POINTS, MAX_PARAMETERS = 5, 300, 500  # the last two bound the cost
_N_FOURIER = 96  # random Fourier features in a function drawn from the prior
_N_ANYWHERE = 2048  # random points, at which the usual range of the results is judged
_LOG_RATIO = 100  # the upper quartile over the lower, from which logs are taken
_CAP = 5  # interquartile ranges above the upper quartile
_MAX_POOL = 5000  # trials among which gaps are filled
_PRIOR = Prior(
    length=LogNormal(1.2, 1.5),
    trend=LogNormal(0.1, 1),
    variance=LogNormal(3, 1),
    noise=LogNormal(0.01, 2.5),
    iterations=40,
)
# Few results leave more open and cost less to fit, so the ensemble shares a budget of points.
_ENSEMBLE_POINTS, _MIN_ENSEMBLE, _MAX_ENSEMBLE = 1200, 4, 32


class NoModelError(ValueError):
    """The trials cannot support a model. The message says why."""


def goal_index(history: History, goal: str | None) -> int:
    goals = list(history.goals)
    if goal is not None and goal not in goals:
        raise ValueError(f"{goal!r} is not a goal of this study. {did_you_mean(goal, goals)}")
    return 0 if goal is None else goals.index(goal)


class EffectsModel:
    """One goal as a function of the point. `explained` is its R² on results left out in turn."""

    def __init__(self, history: History, goal: int) -> None:
        if history.space.is_free.sum() > MAX_PARAMETERS:
            raise NoModelError(f"Importance and effects take up to {MAX_PARAMETERS} parameters.")
        losses = final_losses(history) if len(history.goals) == 1 else history.losses[:, goal]
        numbers = np.flatnonzero(history.inside & ~np.isnan(losses))
        self.n_results, self._sign = len(numbers), history.signs[goal]
        if self.n_results < MIN_RESULTS:
            raise NoModelError(
                f"Importance and effects need at least {MIN_RESULTS} results, and the study has"
                f" {counted(self.n_results, 'result')}. Run more trials."
            )
        if not history.space.is_free.any():
            raise NoModelError("Every parameter is a constant, so none has an effect.")
        rng = np.random.default_rng(0)
        numbers = numbers[_spread_out(history.points[numbers], losses[numbers], rng)]
        self._points = history.points[numbers]
        self._features = Features(history.space, self._points)
        with single_threaded():
            self._y = self._standardise(losses[numbers], history.space.sample(_N_ANYWHERE, rng))
            size = int(np.clip(_ENSEMBLE_POINTS // len(self._y), _MIN_ENSEMBLE, _MAX_ENSEMBLE))
            self._models = fit_gp_ensemble(self._features, self._points, self._y, _PRIOR, size, rng)
        left_out = np.mean([model.left_out for model in self._models], axis=0)
        self.explained = max(0.0, 1 - float(np.mean((self._y - left_out) ** 2)))

    def _standardise(self, losses: Floats, anywhere: Floats) -> Floats:
        """Take logs if the results span orders of magnitude, and cap those far worse than usual.

        "Usual" is judged across the space: a search crowds its trials around the best.
        """
        usable = on_scale(losses)
        if not usable.any():
            raise NoModelError("No result is finite, so there is nothing to explain.")
        least, most = losses[usable].min(), losses[usable].max()
        losses = np.clip(losses, least, most if least < most else most + max(abs(most), 1))
        gaps = scipy.spatial.distance.cdist(self._features(anywhere), self._features(self._points))
        nearest = gaps.argmin(axis=1)
        low, high = np.quantile(losses[nearest], [0.25, 0.75])
        self.is_log = bool(least > 0 and high / _LOG_RATIO > low and self._sign > 0)
        if self.is_log:
            losses, low, high = np.log(losses), np.log(low), np.log(high)
        if low < high:
            losses = np.minimum(losses, high + _CAP * (high - low))
        self._least, span = losses.min(), np.ptp(losses)
        if not span:
            raise NoModelError("All the results are the same, so no parameter has shown an effect.")
        scaled = (losses - self._least) / span  # squares of the losses themselves might overflow
        self._centre, self._spread = self._least + scaled.mean() * span, scaled.std() * span
        return np.asarray((scaled - scaled.mean()) / scaled.std())

    def predict(self, points: Floats) -> Floats:
        """(3, points): the expected value and the two ends of its 90% band."""
        with single_threaded():
            means, deviations = np.stack([model.predict(points) for model in self._models], axis=1)
        reach = gp.Z_90 * np.sqrt(means.var(axis=0) + (deviations**2).mean(axis=0))
        losses = (means.mean(axis=0) + np.outer([0, -1, 1], reach)) * self._spread + self._centre
        return np.asarray(self._sign * (np.exp(np.minimum(losses, 700)) if self.is_log else losses))

    def draw(self, index: int) -> Callable[[Floats], Floats]:
        """One function that could have given the results, in standard units.

        It is drawn from the prior with random Fourier features, then conditioned pathwise (Wilson
        et al., "Efficiently sampling functions from Gaussian process posteriors", 2020).
        """
        rng, features = np.random.default_rng([1, index]), self._features
        model = self._models[index % len(self._models)]
        theta = model.theta
        # The Matérn 5/2 spectrum is Student's t. High frequencies are rare in it, yet they are what
        # the data leave unknown, so draw more of them and give each less weight.
        ranks = (np.arange(_N_FOURIER) + 0.5) / _N_FOURIER
        scales = np.sqrt(2.5 / scipy.special.gammaincinv(2.5, ranks**4))
        amplitudes = rng.normal(0, np.sqrt(2 * model.variance * 4 * ranks**3 / _N_FOURIER))
        frequencies = rng.normal(size=(len(features.groups), _N_FOURIER)) * scales
        frequencies /= np.exp(theta[features.groups])[:, None]
        phases = rng.uniform(0, 2 * np.pi, _N_FOURIER)
        trend = rng.normal(0, gp.trend_weights(features, theta))

        def prior_draw(points: Floats) -> Floats:
            x = features(points)
            return np.asarray(
                np.cos(x @ frequencies + phases) @ amplitudes + features.terms(points, x) @ trend
            )

        noise = rng.normal(0, np.sqrt(model.noise), len(self._y))
        residuals = self._y - prior_draw(self._points) - noise
        update = gp.GaussianProcess(features, self._points, residuals, theta, fit_mean=True)
        return lambda points: prior_draw(points) + update.mean(points)


def _spread_out(points: Floats, losses: Floats, rng: np.random.Generator) -> Ints:
    """Up to `MAX_POINTS` rows: the best, a third at random, and the rest to fill the gaps."""
    if len(points) <= MAX_POINTS:
        return np.arange(len(points))
    pool = np.concatenate([[losses.argmin()], rng.permutation(len(points))[:_MAX_POOL]])
    x = np.nan_to_num(points[pool], nan=-0.5)
    kept = list(range(MAX_POINTS // 3))
    gaps = scipy.spatial.distance.cdist(x, x[kept]).min(axis=1)
    while len(kept) < MAX_POINTS:
        gaps[kept] = -1
        kept.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, scipy.spatial.distance.cdist(x, x[kept[-1:]])[:, 0])
    return np.unique(pool[kept])
