"""Dimensions for SciPy's distributions, and for anything else with `rvs`."""

import inspect
import math
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from dialin.arrays import Floats
from dialin.errors import SpaceError, is_number
from dialin.space.dimensions import (
    TAIL,
    Categorical,
    Dimension,
    Interval,
    Quantized,
    column,
    is_finite_number,
)
from dialin.space.labels import Label, Vocabulary, plain
from dialin.space.vectors import Simplex, VectorPool

# Draws that stand in for a distribution without a usable CDF. A square, cube and fourth power, so
# that they fill the lattice of a `VectorPool`.
POOL_SIZE = 4096
MAX_TABLE = 65_536  # values of a discrete distribution that are listed with their probabilities
_SHORT_TABLE = 256  # enough for most, and far quicker to compute
_MIN_TABLE_MASS = 0.99  # a table that covers less probability gives way to draws
_MIN_WEIGHT = 1e-9  # keeps the cells of very unlikely values apart
_NUDGE = 1e-9  # of probability: the step off a value that has no density
_SMALLEST = sys.float_info.min  # below it numbers lose digits, and some libraries read them as 0

# How far from its median a distribution with an unbounded end can be searched.
_REACH_LOG = 5 * math.log(10)  # on a half line: three decades off must lie well clear of the edge
_REACH_SIGMAS = 20  # on the whole line
_MIN_DENSITY = math.exp(-300)  # of that at the quartiles: well short of underflow
_REACH_STEPS = 64  # distances at which the density is looked at
# A smaller width gives the peak more room, but bends a far valley so that a model learns it slowly.
_WIDTH_SIGMAS = 6
_NORMAL_IQR = 1.349  # in standard deviations
_CDF_KNOTS = 513  # odd, so that the median is one

_LOG_UNIFORM = ("loguniform", "reciprocal")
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
        return Quantized(int(low), 1, int(high - low) + 1)
    if _has_mass_at(distribution, quantile(0.5)):
        return _tabulated(distribution, quantile) or _wide_discrete(distribution)
    is_unmoved = family in _LOG_UNIFORM and (low, high) == (distribution.a, distribution.b)
    if family == "uniform" or is_unmoved:
        if not math.isfinite(high):
            raise ValueError("its range has no end")
        return ScipyInterval(distribution, log=family in _LOG_UNIFORM)
    if math.isinf(low) or math.isinf(high):
        return Unbounded(distribution, quantile, family)
    return Quantiles(distribution, quantile, family)


def _has_mass_at(distribution: Any, value: float) -> bool:
    # SciPy's newer objects have both methods, and `pmf` never returns on the transformed ones.
    if hasattr(distribution, "pdf") and np.isfinite(distribution.pdf(value)):
        return False
    return hasattr(distribution, "pmf") and bool(distribution.pmf(value) > 0)


class Quantiles(Dimension):
    """A continuous distribution by inverse transform sampling, less `TAIL` at each end.

    Samplers go to the ends on purpose, where a draw never lands: `lognorm` and `expon` end at 0.
    """

    def __init__(self, distribution: Any, quantile: Any, family: str | None) -> None:
        self._cdf, self._quantile = distribution.cdf, quantile
        self._pdf = getattr(distribution, "pdf", np.ones_like)
        self._low, self._high = map(float, distribution.support())
        self.log = family in _LOG_UNIFORM
        self._tail = 0 if self.log else TAIL  # a log-uniform is a range, wherever it is moved to
        # A quantile can round to an end, or overflow.
        self._least = math.nextafter(self._low, math.inf) if self._low else _SMALLEST
        self._most = math.nextafter(self._high, -math.inf) if self._high else -_SMALLEST

    @property
    def bounds(self) -> tuple[float, float] | None:
        is_bounded = math.isfinite(self._low) and math.isfinite(self._high)
        return (self._low, self._high) if is_bounded else None

    def decode(self, positions: Floats) -> list[Label]:
        return self.quantiles(positions)

    def quantiles(self, uniform: Floats) -> list[Label]:
        shares = self._tail + uniform[:, 0] * (1 - 2 * self._tail)
        with np.errstate(all="ignore"):
            values = np.clip(self._quantile(shares), self._least, self._most)
            # Across a gap the CDF is level, so the quantile there may lie anywhere in the gap.
            in_gap = self._pdf(values) == 0
            if in_gap.any():
                values[in_gap] = self._quantile(shares[in_gap] + _NUDGE)
        return list(values.clip(self._least, self._most).tolist())

    def encode(self, labels: Sequence[Label]) -> Floats:
        numbers = [label if is_finite_number(label) else math.nan for label in labels]
        return self._positions(column(numbers))

    def _positions(self, values: Floats) -> Floats:
        return self._shares(values)

    def _shares(self, values: Floats) -> Floats:
        """The inverse of `quantiles`."""
        with np.errstate(all="ignore"):
            return np.asarray((self._cdf(values) - self._tail) / (1 - 2 * self._tail))

    def contains(self, label: Label) -> bool:
        if not is_finite_number(label):
            return False
        if label in (self._low, self._high):
            with np.errstate(all="ignore"):
                return bool(0 < self._pdf(label) < math.inf)
        return bool(self._low < label < self._high)


class Unbounded(Quantiles):
    """A distribution with an unbounded end, as a belief that a search can leave far behind.

    By its CDF, all that is unlikely would lie in a sliver. So a value has an offset `t` from the
    median, which on a half line is the logarithm of its distance from the end, and on each side

        position = 0.5 + asinh(t / width) / (2 asinh(reach / width)).

    That is about linear within `width` of the median, and logarithmic beyond.
    """

    has_uniform_prior = False

    def __init__(self, distribution: Any, quantile: Any, family: str | None) -> None:
        super().__init__(distribution, quantile, family)
        self._end = self._low if math.isfinite(self._low) else self._high
        self._sign = 1 if math.isfinite(self._low) else -1
        landmarks = np.array(self.quantiles(column([0, 0.25, 0.5, 0.75, 1])))
        scaled = self._scaled(landmarks)
        self._median = scaled[2]
        self._sigma = max((scaled[3] - scaled[1]) / _NORMAL_IQR, np.spacing(abs(self._median)))
        self._width = _WIDTH_SIGMAS * self._sigma
        self._tails = scaled[[0, -1]] - self._median
        with np.errstate(all="ignore"):
            self._least_density = self._pdf(landmarks[[1, 3]]).min() * _MIN_DENSITY
        # The asinh of the reach, below the median and above it.
        self._spans = [math.asinh(self._reach(side) / self._width) for side in (0, 1)]

    def _scaled(self, values: Floats) -> Floats:
        if math.isinf(self._end):
            return values
        with np.errstate(all="ignore"):
            return self._sign * np.log(np.maximum(self._sign * (values - self._end), 0))

    def _values(self, offsets: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = self._median + offsets
            if math.isfinite(self._end):
                values = self._end + self._sign * np.exp(self._sign * values)
        return np.asarray(values.clip(self._least, self._most))

    def _reach(self, side: int) -> float:
        """As far as there is density, up to a limit, but at least to where `TAIL` remains."""
        limit = _REACH_SIGMAS * self._sigma if math.isinf(self._end) else _REACH_LOG
        least = max(abs(self._tails[side]), self._sigma)
        distances = np.geomspace(least, max(least, limit), _REACH_STEPS)
        with np.errstate(all="ignore"):
            densities = self._pdf(self._values(distances if side else -distances))
        return float(distances[densities > self._least_density].max(initial=least))

    def _offsets(self, positions: Floats) -> Floats:
        spans = np.where(positions < 0.5, *self._spans)
        return np.asarray(self._width * np.sinh((2 * positions - 1) * spans))

    def _placed(self, offsets: Floats) -> Floats:
        with np.errstate(over="ignore"):
            stretched = np.arcsinh(offsets / self._width) / np.where(offsets < 0, *self._spans)
        # The end of a half line is infinitely far, and may yet be given by hand.
        return np.asarray((0.5 + stretched / 2).clip(-TAIL, 1 + TAIL))

    def _positions(self, values: Floats) -> Floats:
        return self._placed(self._scaled(values) - self._median)

    def decode(self, positions: Floats) -> list[Label]:
        values = self._values(self._offsets(positions[:, 0]))
        with np.errstate(all="ignore"):
            in_gap = self._pdf(values) == 0
        if in_gap.any():
            values[in_gap] = self.quantiles(self._shares(values[in_gap, None]).clip(0, 1))
        return list(values.tolist())

    @cached_property
    def _cdf_table(self) -> tuple[Floats, Floats]:
        """Uniform numbers and their positions: some quantile functions are too slow to call."""
        first, last = self._placed(self._tails)
        positions = np.interp(np.linspace(-1, 1, _CDF_KNOTS), [-1, 0, 1], [first, 0.5, last])
        shares = self._shares(self._values(self._offsets(positions))).clip(0, 1)
        shares[[0, -1]] = 0, 1
        return np.fmax.accumulate(shares), positions.clip(0, 1)

    def from_uniform(self, uniform: Floats) -> Floats:
        shares, positions = self._cdf_table
        return np.asarray(np.interp(uniform, shares, positions))

    def to_uniform(self, positions: Floats) -> Floats:
        shares, knots = self._cdf_table
        return np.asarray(np.interp(positions, knots, shares))


class ScipyInterval(Interval):
    """SciPy's `uniform` or `loguniform`: an `Interval` with the numbers of its `ppf` and `cdf`.

    So values are not rounded, and a value beyond a bound is placed on that bound.
    """

    def __init__(self, distribution: Any, log: bool) -> None:
        low, high = distribution.support()
        super().__init__(low, high, log)
        if not log:  # the difference of the bounds may be rounded
            given = dict(zip(("loc", "scale"), distribution.args, strict=False)) | distribution.kwds
            self.span = float(given.get("scale", 1))

    # NumPy's `log` and `exp` may differ from those of `math` in the last bit.
    def _scaled(self, value: float) -> float:
        return float(np.log(float(value))) if self.log else value

    def _unscaled(self, scaled: float) -> float:
        return float(np.exp(scaled)) if self.log else scaled

    def _position(self, value: float) -> float:
        if self.low < value < self.high:
            return super()._position(value)
        return 1.0 if value >= self.high else 0.0


class Empirical(Categorical):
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
    family = getattr(distribution, "dist", distribution)
    if hasattr(family, "xk"):  # the user's own values, so none is left out
        values = family.xk + (distribution.support()[0] - family.xk[0])
        is_given = family.pk > 0
        weights = np.maximum(family.pk[is_given], _MIN_WEIGHT)
        return Categorical(_whole_if_possible(values[is_given]), ordered=True, weights=weights)
    first = quantile(TAIL)
    values = first + np.arange(_SHORT_TABLE)
    if distribution.pmf(values).sum() < 1 - 2 * TAIL:
        values = first + np.arange(MAX_TABLE)
    weights = distribution.pmf(values)
    if not weights.sum() >= _MIN_TABLE_MASS:
        return None
    below = distribution.cdf(first) - weights[0] + np.cumsum(weights) - weights
    kept = (weights > 0) & (below < 1 - TAIL)
    return _discrete(distribution, values[kept], np.maximum(weights[kept], _MIN_WEIGHT))


def _wide_discrete(distribution: Any) -> Dimension:
    values, counts = np.unique(_draws(distribution), return_counts=True)
    low, high = distribution.support()
    kept = (low <= values) & (values <= high)  # NumPy's draws overflow in a heavy tail
    return _discrete(distribution, values[kept], counts[kept].astype(float))


def _discrete(distribution: Any, values: Floats, weights: Floats) -> Empirical:
    table = Empirical(_whole_if_possible(values), ordered=True, weights=weights)
    table.support = distribution.support()
    return table


def _whole_if_possible(values: Floats) -> list[Label]:
    return list(map(int, values)) if (values % 1 == 0).all() else list(values.tolist())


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
    return Empirical(distinct, ordered, np.array(list(counts.values()), dtype=float))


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
