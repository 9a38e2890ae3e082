"""The search distribution of CMA-ES, over a mixed, conditional space."""

import math
from typing import Any

import numpy as np

from dialin.arrays import Floats
from dialin.space.space import Space

_MAX_CORRELATED = 40  # numbers; more would take too long to learn a full covariance for
_MAX_DEVIATIONS = 3.0  # of one coordinate of a point that is told
_LENGTH_FACTOR, _LENGTH_MARGIN = 1.15, 2  # a whitened step is at most 1.15 sqrt(n) + 2 long
_CHOICE_RATE = 0.35  # the learning rate of the frequencies of choices
_CHOICE_MARGIN = 0.3  # choices in a draw that are drawn afresh, on average
_STEP_MARGIN = 0.2  # integers in a draw that move to a neighbour, on average
_REMEMBERED_GENERATIONS = 12  # older ones weigh under 1% at that rate
_COLLAPSED, _DIVERGED = 1e-8, 3.0  # standard deviations, in ranges, at which a run ends
_N_MEASURED_SEPARABLE = 64  # draws that measure a diagonal covariance
_N_MEASURED, _N_MEASURED_PER_NUMBER = 32, 4  # and a full one


class SearchDistribution:
    """A normal distribution over the numbers, which `cmaes` adapts, and frequencies for choices.

    It learns from the points that ran rather than from its own draws, so that late, added and
    rounded results all count. Its state follows from the generations that it was told.
    """

    def __init__(self, space: Space, centre: Floats, sigma: float, population_size: int) -> None:
        import cmaes

        self._space = space
        self._numbers = np.flatnonzero(space.is_free & space.is_ordered)
        self._choices = np.flatnonzero(space.is_free & ~space.is_ordered)
        levels = space.levels[self._numbers]
        self._cells = 1 / np.where(levels, levels, np.inf)
        self._is_separable = len(self._numbers) > _MAX_CORRELATED
        # Choices are copied from recent winners. The first row stands for the prior.
        self._winners = np.array([np.full(len(self._choices), np.nan), centre[self._choices]])
        self._shares = np.array([1 - _CHOICE_RATE, _CHOICE_RATE])
        self._normal: Any = None
        self.has_ended = False
        if len(self._numbers):
            mean = np.nan_to_num(centre[self._numbers], nan=0.5).clip(0, 1)
            method = cmaes.SepCMA if self._is_separable else cmaes.CMA
            self._normal = method(mean, sigma, seed=0, population_size=population_size)
            self._measure()

    def sample(self, n: int, rng: np.random.Generator) -> Floats:
        """Margins keep every choice and each integer's neighbours in reach, however narrow."""
        positions = rng.random((n, self._space.n_columns))
        if self._normal:
            numbers = self._draw(n, int(rng.integers(2**32)))
            margin = _STEP_MARGIN / max(int(np.count_nonzero(self._cells)), 2)
            steps = np.copysign(self._cells, positions[:, self._numbers] - 0.5)
            numbers += steps * (rng.random(numbers.shape) < margin)
            positions[:, self._numbers] = numbers.clip(0, 1)
        if n_choices := len(self._choices):
            uniform, chance = rng.random((2, n, n_choices))
            rows = self._shares.cumsum()[:-1].searchsorted(uniform)
            copied = self._winners[rows, np.arange(n_choices)]
            is_fresh = np.isnan(copied) | (chance < _CHOICE_MARGIN / max(n_choices, 2))
            positions[:, self._choices] = np.where(is_fresh, positions[:, self._choices], copied)
        return self._space.snap(positions)

    def tell(self, ranked: Floats) -> None:
        """Learn from one generation of points, best first."""
        n_parents = len(ranked) // 2
        weights = math.log(n_parents + 0.5) - np.log(np.arange(1, n_parents + 1))
        kept = slice(-_REMEMBERED_GENERATIONS * n_parents, None)
        self._winners = np.concatenate([self._winners, ranked[:n_parents, self._choices]])[kept]
        shares = [self._shares * (1 - _CHOICE_RATE), weights * _CHOICE_RATE / weights.sum()]
        self._shares = np.concatenate(shares)[kept]
        if self._normal and not self.has_ended:
            plausible = self._clipped(self._as_drawn(ranked))
            self._normal.tell([(numbers, rank) for rank, numbers in enumerate(plausible)])
            self._measure()

    def _draw(self, n: int, seed: int) -> Floats:
        self._normal.reseed_rng(seed)
        return np.array([self._normal.ask() for _ in range(n)])

    def _measure(self) -> None:
        """Measure the distribution by drawing from it: the library keeps its covariance private."""
        if self._is_separable:
            n = _N_MEASURED_SEPARABLE
        else:
            n = _N_MEASURED + _N_MEASURED_PER_NUMBER * len(self._numbers)
        self._draws = self._draw(n, self._normal.generation)
        self._steps = self._draws - self._normal.mean
        self._spreads = np.sqrt(np.mean(self._steps**2, axis=0))
        self.has_ended = bool(self._spreads.min() < _COLLAPSED or self._spreads.max() > _DIVERGED)

    def _as_drawn(self, points: Floats) -> Floats:
        """Each integer or inactive number, replaced by a draw that could have led to it.

        Rounded values alone would shrink the distribution faster than selection warrants.
        """
        positions = np.full((len(self._draws), self._space.n_columns), 0.5)
        positions[:, self._choices] = np.nan_to_num(points[0, self._choices], nan=0.5)
        positions[:, self._numbers] = self._draws.clip(0, 1)
        rounded = self._space.snap(positions)[:, self._numbers]
        numbers, columns = points[:, self._numbers], np.arange(len(self._numbers))
        for row, values in enumerate(numbers):
            fits = np.isnan(values) | ((np.abs(rounded - values) < 1e-12) & (self._cells > 0))
            first = (np.roll(fits, -row, axis=0).argmax(axis=0) + row) % len(fits)
            drawn = self._draws[first, columns]
            np.putmask(
                values, fits.any(axis=0), np.where(np.isnan(values), drawn, drawn.clip(0, 1))
            )
        return numbers

    def _clipped(self, numbers: Floats) -> Floats:
        """Outliers moved towards the mean, or they would blow up the step size (Hansen, 2011)."""
        limits = _MAX_DEVIATIONS * self._spreads
        steps = (numbers - self._normal.mean).clip(-limits, limits)
        white = steps / self._spreads
        if not self._is_separable:
            _, scales, axes = np.linalg.svd(self._steps / self._spreads, full_matrices=False)
            white = white @ axes.T * (math.sqrt(len(self._steps)) / np.maximum(scales, 1e-12))
        longest = _LENGTH_FACTOR * math.sqrt(len(self._numbers)) + _LENGTH_MARGIN
        lengths = np.linalg.norm(white, axis=1, keepdims=True)
        return np.asarray(self._normal.mean + steps * (longest / np.maximum(lengths, longest)))
