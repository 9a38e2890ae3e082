"""Dimensions for SciPy's distributions, and for anything else with `rvs`."""

import inspect
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from dialin.arrays import Floats
from dialin.errors import SpaceError, is_number
from dialin.space.dimensions import Dimension, Discrete, Options, Steps, column, is_finite_number
from dialin.space.labels import Label, Vocabulary, plain

TAIL = 1e-4  # the probability left out at an unbounded end
POOL_SIZE = 4096  # draws that stand in for a distribution without a usable CDF
MAX_TABLE = 65_536  # values of a discrete distribution that are listed with their probabilities

_FIXES = {
    "uniform": "Its arguments are a start and a width, not two bounds: use dialin.Float(low, high)",
    "randint": "It needs low < high, and leaves high out: dialin.Int(low, high) includes both",
    "loguniform": "It needs 0 < low < high, like dialin.Float(low, high, log=True)",
}


def is_distribution(spec: Any) -> bool:
    return not inspect.isclass(spec) and (hasattr(spec, "rvs") or hasattr(spec, "icdf"))


def distribution_dimension(distribution: Any, vocabulary: Vocabulary) -> Dimension:
    family = getattr(getattr(distribution, "dist", None), "name", None)
    text = type(distribution).__name__.removesuffix("_frozen")
    if family:
        keywords = [f"{name}={value}" for name, value in distribution.kwds.items()]
        text = f"{family}({', '.join([*map(str, distribution.args), *keywords])})"
    try:
        dimension = _choose(distribution, family, vocabulary)
    except (TypeError, ValueError) as error:
        fix = _FIXES.get(family or "", "Check its arguments, as in scipy.stats.norm(0, 1)")
        raise SpaceError(f"{text} cannot be sampled ({error}). {fix}") from error
    dimension.text = text
    return dimension


def _choose(distribution: Any, family: str | None, vocabulary: Vocabulary) -> Dimension:
    if type(distribution).__name__ == "dirichlet_frozen":
        return Simplex(distribution.alpha)
    quantile = getattr(distribution, "ppf", None) or getattr(distribution, "icdf", None)
    if not (quantile and hasattr(distribution, "cdf") and hasattr(distribution, "support")):
        return _pooled(distribution, vocabulary)
    with np.errstate(all="ignore"):
        low, high = distribution.support()
        if np.isnan(low).any() or np.isnan(quantile(0.5)).any():
            raise ValueError("its arguments are invalid")
    if np.ndim(low):
        return _pooled(distribution, vocabulary)
    if family == "randint":
        return Steps(int(low), 1, int(high - low) + 1)
    if hasattr(distribution, "pmf") and distribution.pmf(quantile(0.5)) > 0:
        return _tabulated(distribution, quantile) or _pooled(distribution, vocabulary)
    return Quantiles(distribution, quantile, log=family in ("loguniform", "reciprocal"))


class Quantiles(Dimension):
    """A continuous distribution, placed by its CDF."""

    def __init__(self, distribution: Any, quantile: Any, log: bool) -> None:
        self._cdf, self._quantile, self.log = distribution.cdf, quantile, log
        self._low, self._high = map(float, distribution.support())
        self._first = TAIL * math.isinf(self._low)
        self._span = 1 - TAIL * math.isinf(self._high) - self._first

    @property
    def bounds(self) -> tuple[float, float] | None:
        return (self._low, self._high) if self._span == 1 else None

    def decode(self, positions: Floats) -> list[Label]:
        values = self._quantile(self._first + positions[:, 0] * self._span).tolist()
        return [min(max(value, self._low), self._high) for value in values]

    def encode(self, labels: Sequence[Label]) -> Floats:
        values = column([label if is_finite_number(label) else math.nan for label in labels])
        return np.asarray((self._cdf(values) - self._first) / self._span)

    def contains(self, label: Label) -> bool:
        return is_finite_number(label) and bool(self._low <= label <= self._high)


class Sample(Options):
    """The likely values of a distribution. It may produce others, so none is ruled out."""

    support = (-math.inf, math.inf)

    def contains(self, label: Label) -> bool:
        low, high = self.support
        return bool(low <= label <= high) if is_number(label) else not self.is_ordered


def _tabulated(distribution: Any, quantile: Any) -> Dimension | None:
    """A discrete distribution as a weighted list, unless it is too wide for one."""
    first, (low, high) = quantile(TAIL), distribution.support()
    listed = getattr(getattr(distribution, "dist", distribution), "xk", None)
    if listed is not None:
        values = listed + (low - listed[0])
    else:
        start = low if first - low < 256 else first
        values = start + np.arange(256)
        if distribution.pmf(values).sum() < 1 - 2 * TAIL:
            values = start + np.arange(MAX_TABLE)
    weights = distribution.pmf(values)
    if weights.sum() < 0.99:
        return None
    kept = (weights > 0) & (np.isfinite(high) | (np.cumsum(weights) - weights < 1 - TAIL))
    values = values[kept].astype(int) if (values % 1 == 0).all() else values[kept]
    # The floor keeps the cells of very unlikely values apart.
    table = Sample(values.tolist(), ordered=True, weights=np.maximum(weights[kept], 1e-9))
    table.support = (low, high)
    return table


def _pooled(distribution: Any, vocabulary: Vocabulary) -> Dimension:
    draws = _draws(distribution)
    if all(isinstance(draw, np.ndarray) and draw.shape == draws[0].shape for draw in draws):
        return VectorPool(np.array(draws))
    draws = [draw.tolist() if isinstance(draw, np.ndarray) else draw for draw in draws]
    ordered = all(map(is_finite_number, draws))
    labels = sorted(draws) if ordered else [vocabulary.add(draw) for draw in draws]
    counts = Counter(map(repr, labels))
    distinct = list({repr(label): label for label in labels}.values())
    return Sample(distinct, ordered, np.array(list(counts.values()), dtype=float))


def _draws(distribution: Any) -> list[Any]:
    """The same draws in every run, if `rvs` takes a `random_state` as scikit-learn requires."""
    if not hasattr(distribution, "rvs"):
        draws = list(distribution.sample(POOL_SIZE, rng=np.random.default_rng(0)))
    else:
        accepted = inspect.signature(distribution.rvs).parameters.values()
        is_seedable = any(p.name == "random_state" or p.kind is p.VAR_KEYWORD for p in accepted)
        seeded = {"random_state": np.random.RandomState(0)} if is_seedable else {}
        draws = [distribution.rvs(**seeded) for _ in range(POOL_SIZE)]
    return [plain(d.squeeze()[()] if isinstance(d, np.ndarray) else d) for d in draws]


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
        return list((left * np.hstack([shares, ones])).tolist())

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
        self.width = min(entries.shape[1], 4)
        self.levels = round(POOL_SIZE ** (1 / self.width))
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
