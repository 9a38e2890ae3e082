"""From a space's columns to features in which distances make sense."""

import numpy as np

from dialin.arrays import Floats
from dialin.space.space import Space

_CHOICE_SCALE = 0.5  # of an indicator: two choices lie about 0.7 of a range apart
_QUADRATIC_SCALE = 0.4  # of the quadratic term of the trend, beside the linear one
_INACTIVE_NUMBER, _INACTIVE_CHOICE = 0.5, -1.0  # the centre, and a choice of its own


class Features:
    """Numbers as they are; each choice as one indicator for every value found in `points`.

    Values that no trial has had need no feature, so a choice of thousands costs no more than the
    history's length. `groups` gives each feature's parameter, counted among the free columns.

    Points may have further columns after the space's. They become terms of the trend as they are.
    """

    def __init__(self, space: Space, points: Floats) -> None:
        self._numbers = np.flatnonzero(space.is_free & space.is_ordered)
        choices = np.flatnonzero(space.is_free & ~space.is_ordered)
        seen = np.sort(np.fmax(points[:, choices], _INACTIVE_CHOICE).T, axis=1)
        is_first = np.ones(seen.shape, dtype=bool)
        is_first[:, 1:] = seen[:, 1:] != seen[:, :-1]
        self._columns, self._values = choices[is_first.nonzero()[0]], seen[is_first]
        group_of_column = np.cumsum(space.is_free) - 1
        self.groups = group_of_column[np.concatenate([self._numbers, self._columns])]
        self.n_groups = int(space.is_free.sum())
        self.is_choice = ~space.is_ordered[space.is_free]
        self._n_columns, self.n_further = space.n_columns, points.shape[1] - space.n_columns
        self.term_groups = np.concatenate([self.groups[: len(self._numbers)], self.groups])

    def __call__(self, points: Floats) -> Floats:
        """(points, features)"""
        numbers = points[:, self._numbers]
        numbers[np.isnan(numbers)] = _INACTIVE_NUMBER
        if not len(self._columns):
            return numbers
        matches = np.fmax(points[:, self._columns], _INACTIVE_CHOICE) == self._values
        return np.concatenate([numbers, _CHOICE_SCALE * matches], axis=1)

    def terms(self, points: Floats, x: Floats) -> Floats:
        """Of a trend, given the points' features: quadratic, linear and indicator terms."""
        n = len(self._numbers)
        # Uniform numbers give the linear term a variance of 1. Both shapes have a mean of 0.
        linear = (x[:, :n] - 0.5) * 12**0.5
        indicators, further = x[:, n:] / _CHOICE_SCALE, points[:, self._n_columns :]
        quadratic = _QUADRATIC_SCALE * (linear * linear - 1)
        return np.concatenate([quadratic, linear, indicators, further], axis=1)

    def squared_norms(self, scaled: Floats, inverse_scales: Floats) -> Floats:
        """Of features times `inverse_scales`, as if unseen choices had an indicator too."""
        numbers = scaled[:, : len(self._numbers)]
        of_choices = inverse_scales[self.is_choice] * _CHOICE_SCALE
        return np.asarray(np.einsum("ij,ij->i", numbers, numbers) + of_choices @ of_choices)
