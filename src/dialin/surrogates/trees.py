"""Tree ensembles that give a mean and a deviation.

They are built from scikit-learn's single trees: on a hundred rows, its ensembles spend most of
their time validating input and dispatching work.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from dialin.arrays import Floats, Ints

QUANTILES = (0.16, 0.5, 0.84)  # a normal distribution's mean, and one deviation either side
_BOOSTED_DEPTH = 4  # enough for interactions among a few parameters
_LEARNING_RATE = 0.3  # high, since there are only a few trees
_FEATURE_SHARE = 0.8  # that a split of a random forest may choose from


class BaggedTrees:
    """Extremely randomised trees, or a random forest. The deviation is their disagreement."""

    def __init__(
        self, x: Floats, y: Floats, n_trees: int, is_extra: bool, rng: np.random.Generator
    ) -> None:
        self._trees, y = [], _rounded(y)
        with _grower(x, rng) as grow:
            for _ in range(n_trees):
                if is_extra:
                    self._trees.append(grow(y, splitter="random"))
                else:
                    draws = np.bincount(rng.integers(len(y), size=len(y)), minlength=len(y))
                    self._trees.append(grow(y, draws.astype(float), max_features=_FEATURE_SHARE))

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        rows = _rows(x)
        votes = np.array([tree.predict(rows, check_input=False) for tree in self._trees])
        return votes.mean(axis=0), votes.std(axis=0)


class BoostedQuantiles:
    """Gradient boosting of the pinball loss (Friedman, 2001), once for each of `QUANTILES`.

    Splits are random, which spreads the steps between the trials instead of piling them halfway.
    """

    def __init__(self, x: Floats, y: Floats, n_trees: int, rng: np.random.Generator) -> None:
        y = _rounded(y)
        self._starts = np.quantile(y, QUANTILES)
        self._stages: list[tuple[int, Any, Floats]] = []
        rows = _rows(x)
        with _grower(x, rng) as grow:
            for index, quantile in enumerate(QUANTILES):
                residuals = y - self._starts[index]
                for _ in range(n_trees):
                    gradients = quantile - (residuals < 0)
                    tree = grow(gradients, splitter="random", max_depth=_BOOSTED_DEPTH)
                    leaves = tree.apply(rows, check_input=False)
                    steps = _LEARNING_RATE * _quantile_by_leaf(residuals, leaves, quantile)
                    residuals -= steps[leaves]
                    self._stages.append((index, tree, steps))

    def quantiles(self, x: Floats) -> Floats:
        """(quantiles, rows)"""
        rows, totals = _rows(x), np.repeat(self._starts[:, None], len(x), axis=1)
        for index, tree, steps in self._stages:
            totals[index] += steps[tree.apply(rows, check_input=False)]
        return np.sort(totals, axis=0)  # fitted apart, they may cross

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        low, median, high = self.quantiles(x)
        return median, (high - low) / 2


def _quantile_by_leaf(values: Floats, leaves: Ints, quantile: float) -> Floats:
    """Indexed by node. Entries for nodes that are not leaves mean nothing."""
    counts = np.bincount(leaves)
    ranks = counts.cumsum() - counts + (quantile * counts).astype(int)
    return np.asarray(values[np.lexsort((values, leaves))][ranks])


def _rounded(y: Floats) -> Floats:
    """Splits often tie, and the last bits of a standardised loss must not choose between them."""
    return np.round(y * 2**20) / 2**20


def _rows(x: Floats) -> Any:
    """The form that trees need when their input checks are off."""
    return np.ascontiguousarray(x, dtype=np.float32)


@contextmanager
def _grower(x: Floats, rng: np.random.Generator) -> Iterator[Any]:
    """Gives `grow(y, weights, **settings)`, which fits one tree to `x`."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    # One stream for all trees: seeding a new one costs as much as growing a tree.
    rows, stream = _rows(x), np.random.RandomState(rng.integers(2**31))

    def grow(y: Floats, weights: Floats | None = None, **settings: Any) -> Any:
        tree = DecisionTreeRegressor(random_state=stream, **settings)
        return tree.fit(rows, y, sample_weight=weights, check_input=False)

    with config_context(skip_parameter_validation=True):
        yield grow
