"""Dimensions for SciPy's distributions, and for anything else with `rvs`."""

import inspect
import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from dialin.arrays import Floats
from dialin.errors import SpaceError, is_number
from dialin.space.dimensions import TAIL, Dimension, Options, Steps, column, is_finite_number
from dialin.space.labels import Label, Vocabulary, plain
from dialin.space.vectors import Simplex, VectorPool

# Draws that stand in for a distribution without a usable CDF. A square, cube and fourth power, so
# that they fill the lattice of a `VectorPool`.
POOL_SIZE = 4096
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
    if hasattr(distribution, "icdf") and " at 0x" not in str(distribution):
        text = " ".join(str(distribution).split())
    elif family:
        keywords = [f"{name}={value}" for name, value in distribution.kwds.items()]
        text = f"{family}({', '.join([*map(str, distribution.args), *keywords])})"
    try:
        dimension = _choose(distribution, family, vocabulary)
    except SpaceError:
        raise
    except (TypeError, ValueError) as error:
        fix = _FIXES.get(family or "", "Check its arguments, as in scipy.stats.norm(0, 1)")
        raise SpaceError(f"{text} cannot be sampled ({error}). {fix}") from error
    dimension.text = text
    return dimension


def _choose(distribution: Any, family: str | None, vocabulary: Vocabulary) -> Dimension:
    if type(distribution).__name__ == "dirichlet_frozen" and len(distribution.alpha) > 1:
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
    if _has_mass_at(distribution, quantile(0.5)):
        return _tabulated(distribution, quantile) or _pooled(distribution, vocabulary)
    dimension = Quantiles(distribution, quantile, family)
    return EvenQuantiles(distribution, quantile, family) if dimension.is_even else dimension


def _has_mass_at(distribution: Any, value: float) -> bool:
    # SciPy's newer objects have both methods, and `pmf` never returns on the transformed ones.
    if hasattr(distribution, "pdf") and np.isfinite(distribution.pdf(value)):
        return False
    return hasattr(distribution, "pmf") and bool(distribution.pmf(value) > 0)


class Quantiles(Dimension):
    """A continuous distribution, placed by its CDF."""

    def __init__(self, distribution: Any, quantile: Any, family: str | None) -> None:
        self._cdf, self._quantile = distribution.cdf, quantile
        self._low, self._high = map(float, distribution.support())
        self.log = family in ("loguniform", "reciprocal")
        # The same as a `Float` between its bounds.
        is_unmoved = self.log and (self._low, self._high) == (distribution.a, distribution.b)
        self.is_even = family == "uniform" or is_unmoved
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


class EvenQuantiles(Quantiles):
    """`uniform` or `loguniform` by their formulas: SciPy's checks cost far more than the sums."""

    def __init__(self, distribution: Any, quantile: Any, family: str | None) -> None:
        super().__init__(distribution, quantile, family)
        if self.log:
            self._origin, self._width = np.log(self._low), np.log(self._high) - np.log(self._low)
        else:  # the difference of the bounds may be rounded
            given = dict(zip(("loc", "scale"), distribution.args, strict=False)) | distribution.kwds
            self._origin, self._width = self._low, float(given.get("scale", 1))

    def decode(self, positions: Floats) -> list[Label]:
        return [self._value(share) for share in positions[:, 0].tolist()]

    def _value(self, share: float) -> float:
        if share <= 0 or share >= 1:
            return self._low if share <= 0 else self._high
        scaled = self._origin + share * self._width
        return min(max(float(np.exp(scaled) if self.log else scaled), self._low), self._high)

    def encode(self, labels: Sequence[Label]) -> Floats:
        return column([self._share(v) if is_finite_number(v) else math.nan for v in labels])

    def _share(self, value: float) -> float:
        if not self._low < value < self._high:
            return float(value >= self._high)
        return float(((np.log(float(value)) if self.log else value) - self._origin) / self._width)


class Sample(Options):
    """The likely values of a distribution. It may produce others, so none is ruled out."""

    support = (-math.inf, math.inf)

    def contains(self, label: Label) -> bool:
        if not (self.is_ordered and is_number(label)):
            return not self.is_ordered
        low, high = self.support
        return bool(low <= label <= high) and (type(label) is int or not self._is_whole)

    @cached_property
    def _is_whole(self) -> bool:
        return all(type(label) is int for label in self.labels)

    def accept(self, label: Label) -> Label:
        is_whole = self._is_whole and is_finite_number(label) and label % 1 == 0
        return int(label) if is_whole else super().accept(label)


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
        if np.iscomplexobj(draws[0]):
            raise SpaceError("its values are complex, and only real ones can be searched")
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
