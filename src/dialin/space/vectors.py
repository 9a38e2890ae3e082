"""Dimensions whose values are vectors or matrices, and which span several columns."""

from collections.abc import Sequence

import numpy as np

from dialin.arrays import Floats
from dialin.errors import SpaceError
from dialin.space.dimensions import TAIL, Dimension, Discrete, is_finite_number
from dialin.space.labels import Label

_MAX_AXES = 4  # a pool of 4,096 draws then still has 8 levels on each


class _Vector(Dimension):
    """Values are lists of numbers, nested to the same shape."""

    shape: tuple[int, ...]

    def contains(self, label: Label) -> bool:
        entries = np.array(label, dtype=object)
        return entries.shape == self.shape and all(map(is_finite_number, entries.flat))

    def accept(self, label: Label) -> Label:
        if not self.contains(label):
            raise SpaceError(f"{label!r} is not a value of {self.text}, of shape {self.shape}.")
        return np.array(label).tolist()

    def _rows(self, labels: Sequence[Label]) -> Floats:
        missing = np.full(self.shape, np.nan)
        values = [label if self.contains(label) else missing for label in labels]
        return np.array(values, dtype=float).reshape(len(labels), -1)


class Simplex(_Vector):
    """A Dirichlet distribution by stick breaking: each column takes a share of what is left."""

    def __init__(self, alpha: Floats) -> None:
        self.shape, self.width = alpha.shape, len(alpha) - 1
        self._own, self._rest = alpha[:-1], np.cumsum(alpha[::-1])[::-1][1:]

    def contains(self, label: Label) -> bool:
        return super().contains(label) and min(label) >= 0 and abs(sum(label) - 1) < 1e-6

    def decode(self, positions: Floats) -> list[Label]:
        from scipy.special import betaincinv

        shares = betaincinv(self._own, self._rest, TAIL + positions * (1 - 2 * TAIL))
        ones = np.ones((len(shares), 1))
        left = np.hstack([ones, np.cumprod(1 - shares, axis=1)])
        # No entry is ever 0, though with a small alpha it may round to that.
        return list(np.maximum(left * np.hstack([shares, ones]), np.finfo(float).tiny).tolist())

    def encode(self, labels: Sequence[Label]) -> Floats:
        from scipy.special import betainc

        values = self._rows(labels)
        left = np.cumsum(values[:, ::-1], axis=1)[:, ::-1]
        shares = values[:, :-1] / np.maximum(left[:, :-1], 1e-300)
        return (betainc(self._own, self._rest, shares) - TAIL) / (1 - 2 * TAIL)


class VectorPool(_Vector, Discrete):
    """Draws sorted into a lattice, one entry per axis, so that near positions hold near vectors."""

    def __init__(self, draws: Floats) -> None:
        self.shape = draws.shape[1:]
        entries = draws.reshape(len(draws), -1)
        self.width = min(entries.shape[1], _MAX_AXES)
        self.levels = round(len(draws) ** (1 / self.width))
        order = np.arange(len(draws))
        for axis in range(self.width):
            slabs = order.reshape(self.levels**axis, -1)
            order = np.take_along_axis(slabs, entries[slabs, axis].argsort(axis=1), 1).ravel()
        self._lattice = (self.levels,) * self.width
        self._draws, self._entries = draws[order], entries[order]

    def decode(self, positions: Floats) -> list[Label]:
        cells = np.ravel_multi_index(tuple(self.index(positions).astype(int).T), self._lattice)
        return list(self._draws[cells].tolist())

    def encode(self, labels: Sequence[Label]) -> Floats:
        rows = self._rows(labels)
        nearest = [np.square(self._entries - row).sum(axis=1).argmin() for row in rows]
        cells = np.column_stack(np.unravel_index(nearest, self._lattice)).astype(float)
        return np.where(np.isnan(rows[:, :1]), np.nan, self.centre(cells))
