"""How much each parameter matters: its share of the total effects (Sobol, 2001)."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from dialin.analysis.axes import columns_by_name, main_alternative
from dialin.analysis.effects_model import EffectsModel, goal_index
from dialin.arrays import Floats
from dialin.core.history import History
from dialin.space.space import Space
from dialin.surrogates.threads import single_threaded

_N_DRAWS = 32  # functions from the posterior, whose spread gives the intervals
_ROUGH_ROWS, _FINE_ROWS = 16, 256  # points at which each function is compared
_N_FINE = 10  # parameters that get the fine estimate
_MIN_EXPLAINED = 0.3  # R², below which the order is not to be trusted
_BAR_WIDTH = 24


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Mapping[str, float]):
    """A mapping from each parameter to its share of the effect. `Study.importance` returns one.

    Attributes:
        shares: Each parameter's share, largest first. They add up to 1.
        intervals: A 90% interval for each share.
        goal: The goal whose variation is shared out.
        n_results: How many results the study has for it.
        explained: How much of their variation the model predicts, from 0 to 1.
        is_log: Whether it modelled their logarithm.
    """

    shares: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    goal: str
    n_results: int
    explained: float
    is_log: bool

    def __getitem__(self, name: str) -> float:
        return self.shares[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.shares)

    def __len__(self) -> int:
        return len(self.shares)

    @property
    def caveat(self) -> str:
        """How far to trust the shares, in a sentence or two."""
        share = "over 99%" if self.explained > 0.99 else f"{self.explained:.0%}"
        text = f"The model predicts {share} of the variation in the results."
        if self.explained < _MIN_EXPLAINED:
            return f"{text} That is too little to trust the order."
        first, *others = self.intervals.values()
        if any(high > first[0] for _, high in others):
            return f"{text} The intervals overlap, so which matters most is open."
        return text

    def __str__(self) -> str:
        width = max(map(len, self))
        goal = f"log({self.goal})" if self.is_log else self.goal
        lines = [f"Importance for {goal}, from {self.n_results:,} results, with 90% intervals:"]
        for name, share in self.items():
            low, high = self.intervals[name]
            bar = ("#" * round(share * _BAR_WIDTH)).ljust(round(high * _BAR_WIDTH), ".")
            lines.append(f"  {name:<{width}} {share:>4.0%}  {low:>4.0%} to {high:<4.0%} {bar}")
        return "\n".join([*map(str.rstrip, lines), self.caveat])

    def __repr__(self) -> str:
        return f"Importance({ {name: round(share, 3) for name, share in self.items()} })"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def importance(history: History, goal: str | None = None) -> Importance:
    """For `goal`, or else the first. Too few results, or all equal, raise `ValueError`."""
    index = goal_index(history, goal)
    return importance_in(EffectsModel(history, index), history.space, list(history.goals)[index])


def importance_in(model: EffectsModel, space: Space, goal: str) -> Importance:
    groups = columns_by_name(space)
    columns = list(groups.values())
    with single_threaded():
        draws = [model.draw(index) for index in range(_N_DRAWS)]
        effects, leading = np.zeros((_N_DRAWS, len(columns))), np.arange(len(columns))
        if len(columns) > _N_FINE:  # a rough pass finds the few that are worth a fine one
            effects = _total_effects(draws, space, columns, _ROUGH_ROWS)
            leading = np.argsort(-effects.mean(axis=0))[:_N_FINE]
        effects[:, leading] = _total_effects(
            draws, space, [columns[i] for i in leading], _FINE_ROWS
        )
    drawn = effects / effects.sum(axis=1, keepdims=True)
    shares, names = drawn.mean(axis=0), list(groups)
    low, high = np.quantile(drawn, [0.05, 0.95], axis=0, method="weibull")
    rows = {
        names[i]: (float(shares[i]), float(min(low[i], shares[i])), float(max(high[i], shares[i])))
        for i in np.argsort(-shares, kind="stable")
    }
    rows |= {name: (0.0, 0.0, 0.0) for name in space.names if name not in rows}
    return Importance(
        {name: row[0] for name, row in rows.items()},
        {name: row[1:] for name, row in rows.items()},
        goal,
        model.n_results,
        model.explained,
        model.is_log,
    )


def _total_effects(
    draws: list[Callable[[Floats], Floats]], space: Space, groups: list[list[int]], n_rows: int
) -> Floats:
    """(draws, groups): the mean squared change when one group is drawn afresh (Jansen, 1999)."""
    from scipy.stats import qmc

    rng = np.random.default_rng(2)
    design = qmc.Sobol(2 * space.n_columns, rng=rng).random(n_rows)
    effects, main = np.empty((len(draws), len(groups))), main_alternative(space)
    for row, function in zip(effects, draws, strict=True):
        first, second = np.hsplit((design + rng.random(design.shape[1])) % 1, 2)
        positions = np.tile(first, (len(groups) + 1, 1, 1))
        for changed, columns in zip(positions[1:], groups, strict=True):
            changed[:, columns] = second[:, columns]
        if main is not None:
            positions[:, :, 0] = space.selector.encode([main]).item()
        points = space.snap(space.from_uniform(np.concatenate(positions)))
        values = function(points).reshape(-1, n_rows)
        row[:] = ((values[1:] - values[0]) ** 2).mean(axis=1)
    return effects
