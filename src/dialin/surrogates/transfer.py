"""What earlier studies of related tasks say about this one."""

from collections.abc import Callable

import numpy as np
import scipy

from dialin.arrays import Floats
from dialin.core.history import History
from dialin.core.observations import Observations
from dialin.space.space import Space
from dialin.surrogates import gp
from dialin.surrogates.features import Features
from dialin.surrogates.penalisation import Predict
from dialin.surrogates.threads import single_threaded
from dialin.surrogates.warp import Warp

_MAX_POINTS = 128
_N_FINALISTS = 8  # of each study's trials, for the opening
_MAX_OPENING = 4
_TRUST = 0.6  # the weight of all the advice together, before any result
_PATIENCE = 15  # the results that it takes to outweigh that


class Advisers:
    """A model of each earlier study's warped losses, so their scales make no difference."""

    def __init__(self, space: Space, related: tuple[tuple[Floats, Floats], ...]) -> None:
        self._models, finalists = [], []
        with single_threaded():
            for points, losses in related:
                seen = Observations.given(points, losses)
                if not seen.is_flat:
                    self._models.append(model_of(space, seen)[0])
                    finalists.append(points[seen.best(_N_FINALISTS)])
        self.finalists = self.opening = np.empty((0, space.n_columns))
        if finalists:
            # A parameter that is new, or newly active, starts at its centre.
            pool = space.snap(np.nan_to_num(np.concatenate(finalists), nan=0.5).clip(0, 1))
            n_opening = min(len(finalists) + 1, _MAX_OPENING)
            self.finalists, self.opening = pool, pool[_portfolio(self(pool), n_opening)]

    def __len__(self) -> int:
        return len(self._models)

    def __call__(self, points: Floats) -> Floats:
        """(points, studies): the loss that each expects."""
        return np.column_stack([model.mean(points) for model in self._models])

    def advised(
        self,
        fitted: Callable[[Floats, Floats, Floats], Predict],
        points: Floats,
        y: Floats,
        pending: Floats,
    ) -> Predict:
        """The weighted advice, plus the model that `fitted` makes of what the advice gets wrong.

        That model sees the advice as further columns, so a Gaussian process can doubt each weight.
        """
        known_advice = self(points)
        weights = _weights(known_advice, y)

        def with_advice(points: Floats, advice: Floats) -> tuple[Floats, Floats]:
            return np.hstack([points, advice / np.sqrt(len(self))]), advice @ weights

        known, expected = with_advice(points, known_advice)
        centre = np.mean(y - expected)
        predict_rest = fitted(known, y - expected - centre, with_advice(pending, self(pending))[0])

        def predict(points: Floats) -> tuple[Floats, Floats]:
            extended, expected = with_advice(points, self(points))
            rest, deviation = predict_rest(extended)
            return expected + centre + rest, deviation

        return predict


def advisers_of(history: History) -> Advisers:
    if "advisers" not in history.cache:
        history.cache["advisers"] = Advisers(history.space, history.setup.related)
    advisers: Advisers = history.cache["advisers"]
    return advisers


def model_of(space: Space, seen: Observations) -> tuple[gp.GaussianProcess, Warp]:
    """A process fitted from scratch to losses that vary, and the scale that it predicts on."""
    numbers = seen.thinned(seen.scored, _MAX_POINTS)
    points, losses = seen.points[numbers], seen.losses[numbers]
    warp = Warp.fit(losses)
    y, features = warp(losses), Features(space, points)
    prior = gp.Prior.over(features, *gp.SEARCH_PRIOR)
    theta = gp.fit(features, points, y, prior, prior.mean, 25)
    return gp.GaussianProcess(features, points, y, theta, fit_mean=True), warp


def _portfolio(advice: Floats, n: int) -> list[int]:
    """Rows that together suit every study: each adds most to what the earlier ones achieve."""
    rows: list[int] = []
    achieved = advice.max(axis=0)
    for _ in range(min(n, len(advice))):
        totals = np.minimum(advice, achieved).sum(axis=1) + 0.01 * advice.sum(axis=1)
        totals[rows] = np.inf
        rows.append(int(totals.argmin()))
        achieved = np.minimum(achieved, advice[rows[-1]])
    return rows


def _weights(advice: Floats, y: Floats) -> Floats:
    """Ridge regression towards equal shares, without negative weights."""
    n_studies = advice.shape[1]
    pull = np.sqrt(_PATIENCE * n_studies) * np.eye(n_studies)
    matrix = np.vstack([advice - advice.mean(axis=0), pull])
    wanted = np.concatenate([y - y.mean(), pull.diagonal() * _TRUST / n_studies])
    return np.asarray(scipy.optimize.nnls(matrix, wanted)[0])
