"""Transfer learning: what earlier studies (source tasks) predict about this one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from dialin.arrays import Floats
from dialin.space.space import Space
from dialin.surrogates.gp_fitting import fit_warped_gp
from dialin.surrogates.penalisation import Predict
from dialin.surrogates.threads import single_threaded

_MAX_PORTFOLIO = 4  # points that are tried before the sampler's own
_TIE_BREAK = 0.01  # of points that add alike to the portfolio, take the best on average
_PRIOR_WEIGHT = 0.6  # of all the source tasks together, before any result
_PRIOR_STRENGTH = 15  # the results that it takes to outweigh that


class SourceTask(NamedTuple):
    """An earlier study, encoded in today's space. Its `losses` at `points` vary."""

    points: Floats
    losses: Floats
    best_points: Floats


class SourceModels:
    """A model of each source task's warped losses, so their scales make no difference.

    `best_points` are those of all the tasks, moved into the space. `portfolio` is the few of them
    to try first.
    """

    def __init__(self, space: Space, tasks: Sequence[SourceTask]) -> None:
        with single_threaded():
            self._models = [fit_warped_gp(space, task.points, task.losses)[0] for task in tasks]
        self.best_points = self.portfolio = np.empty((0, space.n_columns))
        if tasks:
            best = np.concatenate([task.best_points for task in tasks])
            # A parameter that is new, or newly active, starts at its centre.
            self.best_points = space.snap(np.nan_to_num(best, nan=0.5).clip(0, 1))
            size = min(len(tasks) + 1, _MAX_PORTFOLIO)
            self.portfolio = self.best_points[_greedy_portfolio(self.means(self.best_points), size)]

    def __len__(self) -> int:
        return len(self._models)

    def means(self, points: Floats) -> Floats:
        """(points, tasks): the loss that each task's model predicts."""
        return np.column_stack([model.mean(points) for model in self._models])

    def with_residual_model(
        self,
        fit: Callable[[Floats, Floats, Floats], Predict],
        points: Floats,
        y: Floats,
        pending: Floats,
    ) -> Predict:
        """A weighted sum of the source models, plus the model that `fit` makes of its residuals.

        That model gets their predictions as further columns, so a Gaussian process is uncertain
        of each weight.
        """
        known_means = self.means(points)
        weights = _weights(known_means, y)

        def extend(points: Floats, means: Floats) -> tuple[Floats, Floats]:
            return np.hstack([points, means / np.sqrt(len(self))]), means @ weights

        known, expected = extend(points, known_means)
        centre = np.mean(y - expected)
        extended_pending, _ = extend(pending, self.means(pending))
        predict_residual = fit(known, y - expected - centre, extended_pending)

        def predict(points: Floats) -> tuple[Floats, Floats]:
            extended, expected = extend(points, self.means(points))
            residual, deviation = predict_residual(extended)
            return expected + centre + residual, deviation

        return predict


def _greedy_portfolio(means: Floats, n: int) -> list[int]:
    """Rows that together suit every task: each adds most to what the earlier ones achieve."""
    rows: list[int] = []
    achieved = means.max(axis=0)
    for _ in range(min(n, len(means))):
        totals = np.minimum(means, achieved).sum(axis=1) + _TIE_BREAK * means.sum(axis=1)
        totals[rows] = np.inf
        rows.append(int(totals.argmin()))
        achieved = np.minimum(achieved, means[rows[-1]])
    return rows


def _weights(means: Floats, y: Floats) -> Floats:
    """Ridge regression towards equal shares, without negative weights."""
    n_tasks = means.shape[1]
    penalty = np.sqrt(_PRIOR_STRENGTH * n_tasks) * np.eye(n_tasks)
    matrix = np.vstack([means - means.mean(axis=0), penalty])
    wanted = np.concatenate([y - y.mean(), penalty.diagonal() * _PRIOR_WEIGHT / n_tasks])
    return np.asarray(scipy.optimize.nnls(matrix, wanted)[0])
