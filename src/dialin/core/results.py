"""Reading what an objective returned, or a study was told."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dialin.core.goals import UNNAMED
from dialin.errors import ResultError, did_you_mean

_MAX_SHOWN = 200  # characters of a bad result in its error


@dataclass(frozen=True)
class WithGradient:
    """What an objective returns for the gradient sampler. Other samplers read it as its value.

    Example:
        def objective(params):
            return dialin.WithGradient(params["x"] ** 2, {"x": 2 * params["x"]})

    Args:
        value: The result as it would be returned alone: a number, or a dict of metrics.
        gradient: The partial derivative of the value by each parameter, by name. It is in the
            parameter's own units, even on a log scale.
    """

    value: Any
    gradient: Mapping[str, Any]


class Result(NamedTuple):
    """`extras` holds the entries of a mapping that are not numbers."""

    values: tuple[float, ...]
    metrics: dict[str, float] | None = None
    extras: dict[str, Any] | None = None
    gradient: dict[str, float] | None = None

    @property
    def is_nan(self) -> bool:
        return any(map(math.isnan, self.values))


def read_result(
    returned: Any, goals: Sequence[str], source: str, limited: Sequence[str] = ()
) -> Result:
    """`source` begins the error message, as in "The objective returned".

    The `limited` metrics must be there too.
    """
    if isinstance(returned, WithGradient):
        result = read_result(returned.value, goals, source, limited)
        return result._replace(gradient=_slopes(returned.gradient, source))
    if not isinstance(returned, Mapping):
        number = _as_number(returned)
        names = list(dict.fromkeys([*goals, *limited]))
        if number is not None and len(names) == 1:
            return Result((number,), {goals[0]: number} if limited else None)
        hint = ""
        if returned is None and "return" in source:
            hint = " Is a return statement missing?"
        wanted = "a number or a dict of named numbers"
        if len(names) > 1:
            wanted = f"a dict with a number under each of {', '.join(map(repr, names))}"
        raise ResultError(f"{source} {_shown(returned)}, but {wanted} is wanted.{hint}")
    returned = _flattened(returned, [*goals, *limited])
    numbers = {str(name): _as_number(value) for name, value in returned.items()}
    metrics = {name: number for name, number in numbers.items() if number is not None}
    if list(goals) == [UNNAMED] and UNNAMED not in numbers:
        if len(returned) != 1 or not metrics:
            example = next(iter(metrics), "loss")
            raise ResultError(
                f"{source} {_shown(returned)}, but the study does not know which metric to"
                f' optimise. Name it, as in direction={{"{example}": "minimize"}}.'
            )
        goals = list(metrics)
    for goal in [*goals, *limited]:
        if goal not in metrics:
            hint = did_you_mean(goal, metrics) if metrics and goal not in numbers else ""
            wanted = f"a number under {goal!r} is wanted. {hint}".strip()
            raise ResultError(f"{source} {_shown(returned)}, but {wanted}")
    extras = {str(name): value for name, value in returned.items() if str(name) not in metrics}
    return Result(tuple(metrics[goal] for goal in goals), metrics, extras)


def _flattened(returned: Mapping[Any, Any], wanted: Sequence[str]) -> Mapping[Any, Any]:
    """With `val.loss` wanted, the numbers of a nested `{"val": {...}}` are added by such names."""
    flat = dict(returned)
    for name in wanted:
        waiting = [] if name in flat else [("", returned)]
        while waiting:
            prefix, mapping = waiting.pop()
            for key, inner in mapping.items():
                path = f"{prefix}{key}"
                if isinstance(inner, Mapping) and name.startswith(f"{path}."):
                    waiting.append((f"{path}.", inner))
                elif prefix and _as_number(inner) is not None:
                    flat.setdefault(path, inner)
    return flat


def _slopes(gradient: Any, source: str) -> dict[str, float]:
    pairs = gradient.items() if isinstance(gradient, Mapping) else [(None, None)]
    slopes = {str(name): slope for name, given in pairs if (slope := _as_number(given)) is not None}
    if len(slopes) < len(pairs):
        raise ResultError(
            f"{source} a gradient that is {_shown(gradient)}, but a dict with one number for each"
            " parameter is wanted."
        )
    return slopes


def _as_number(value: Any) -> float | None:
    if isinstance(value, np.ndarray) and value.size == 1 and np.ma.is_masked(value):
        return math.nan  # its `item` would be 0, and win
    try:
        # NumPy scalars, and arrays and tensors of one element, have `item`.
        value = value.item() if hasattr(value, "item") else value
        return None if isinstance(value, str | bytes) else float(value)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError, RuntimeError):
        return None


def _shown(value: Any) -> str:
    text = repr(value)
    if len(text) > _MAX_SHOWN:
        text = text[:_MAX_SHOWN] + "..."
    return text if value is None else f"the {type(value).__name__} {text}"
