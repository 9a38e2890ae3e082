"""Parzen estimators: mixtures with one kernel on each point, over a mixed, conditional space."""

import math

import numpy as np

from dialin.arrays import Floats
from dialin.space.space import Space


class Parzen:
    """A weighted kernel on each of `centres`, and the space's own prior with `prior_weight`.

    A kernel is a product over the columns. For a number it is a normal of that column's `widths`.
    For a choice, the width is the chance of drawing it again. Where the centre's parameter is
    inactive, the kernel is the prior, so one mixture covers every branch of a conditional space.
    """

    def __init__(
        self, space: Space, centres: Floats, weights: Floats, widths: Floats, prior_weight: float
    ) -> None:
        self._space, self._widths = space, widths
        self._centres = np.concatenate([centres, np.full((1, space.n_columns), np.nan)])
        self._weights = np.append(weights, prior_weight) / (weights.sum() + prior_weight)

    def sample(self, n: int, rng: np.random.Generator) -> Floats:
        """Draws beyond a bound land on it: the best value is often there."""
        rows = self._weights.cumsum()[:-1].searchsorted(rng.random(n))
        points, is_ordered = self._centres[rows], self._space.is_ordered
        fresh, chance = rng.random((2, *points.shape))
        points += rng.standard_normal(points.shape) * (self._widths * is_ordered)
        np.putmask(points, np.isnan(points) | ((chance < self._widths) & ~is_ordered), fresh)
        return self._space.snap(points.clip(0, 1, out=points))

    def log_density(self, points: Floats) -> Floats:
        """Over each point's active parameters. The prior's density is 1."""
        logs = self._log_normals(points) + self._log_choices(points) + np.log(self._weights)
        peak = logs.max(axis=1)
        return np.asarray(peak + np.log(np.exp(logs - peak[:, None]).sum(axis=1)))

    def _log_normals(self, points: Floats) -> Floats:
        """(points, kernels), with the squares expanded into matrix products."""
        columns = self._space.is_free & self._space.is_ordered
        widths = self._widths[columns]
        x, c = points[:, columns] / widths, self._centres[:, columns] / widths
        has_x, has_c = ~np.isnan(x), ~np.isnan(c)
        x, c = np.where(has_x, x, 0), np.where(has_c, c, 0)
        own = x * x / 2 + has_x * np.log(widths * math.sqrt(2 * math.pi))
        return np.asarray(x @ c.T - own @ has_c.T - has_x @ (c * c / 2).T)

    def _log_choices(self, points: Floats) -> Floats | float:
        columns = np.flatnonzero(self._space.is_free & ~self._space.is_ordered)
        if not len(columns):
            return 0.0
        x, c, redrawn = points[:, columns], self._centres[:, columns], self._widths[columns]
        match_bonus = np.log1p((1 / redrawn - 1) * self._space.levels[columns])
        both_active = (~np.isnan(x) * np.log(redrawn)) @ ~np.isnan(c).T
        return np.asarray(both_active + (x[:, None] == c) @ match_bonus)


def spreads(points: Floats, weights: Floats, prior_weight: float) -> Floats:
    """Each column's weighted standard deviation, drawn towards the prior's by `prior_weight`."""
    is_active = ~np.isnan(points)
    values, totals = np.where(is_active, points, 0), weights @ is_active
    deviations = (values - weights @ values / np.maximum(totals, 1e-300)) * is_active
    return np.sqrt((weights @ deviations**2 + prior_weight / 12) / (totals + prior_weight))
