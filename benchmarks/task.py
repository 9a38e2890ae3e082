"""What a task and an optimiser are. Every task is a loss to minimise."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

Params = dict[str, Any]
Loss = Callable[[Params], float]
ROUND = 5  # experiments planned at once by the optimisers that work `in_fives`


@dataclass(frozen=True)
class Param:
    """One parameter: a float or int range (both ends included) or unordered choices."""

    name: str
    kind: Literal["float", "int", "choice"]
    low: float = 0
    high: float = 0
    log: bool = False
    choices: Sequence[str] = ()
    parent: str | None = None
    parent_values: Sequence[str] = ()

    def is_active(self, params: Params) -> bool:
        return self.parent is None or params[self.parent] in self.parent_values

    def from_unit(self, u: float) -> Any:
        if self.kind == "choice":
            return self.choices[min(int(u * len(self.choices)), len(self.choices) - 1)]
        pad = 0.5 if self.kind == "int" else 0.0
        low, high = self.low - pad, self.high + pad
        value = low * (high / low) ** u if self.log else low + u * (high - low)
        value = min(max(value, self.low), self.high)
        return round(value) if self.kind == "int" else float(value)


Search = Callable[[list[Param], Loss, int, int], None]
"""An optimiser: `search(space, loss, n_trials, seed)`."""


@dataclass(frozen=True)
class Task:
    """`space` lists parents before their children; `loss` ignores inactive parameters."""

    space: list[Param]
    loss: Loss
    optimum: float | None = None
    """The least loss, where it is known exactly."""
    observe: Callable[[Params, np.random.Generator], float] | None = None
    """The noisy loss that the optimiser sees in place of `loss`."""
    batch_loss: Callable[[list[Params]], np.ndarray] | None = None
    """A faster way to evaluate many points."""
    retest: Loss | None = None
    """The loss when the model is trained with another seed, and tested on other rows."""
    slow: bool = False
    """Whether it trains a model, so that calibration can afford fewer points."""


def from_unit(space: list[Param], point: Iterable[float]) -> Params:
    return {p.name: p.from_unit(u) for p, u in zip(space, point, strict=True)}


def active(space: list[Param], params: Params) -> Params:
    return {p.name: params[p.name] for p in space if p.is_active(params)}
