"""The gradients that an objective returned, checked and carried into the space's columns."""

import math

import numpy as np

from dialin.arrays import Bools, Floats
from dialin.core.history import History
from dialin.errors import ResultError, did_you_mean
from dialin.space.dimensions import Dimension, Interval
from dialin.space.parameters import Parameter
from dialin.space.space import Space

STAND_IN = 1e30  # a loss this large only says "bad", and needs no gradient
_PATIENCE, _RECENT = 3, 32  # results that must agree on a fault, and how far back to look
_DIFFERENCE_STEP = 1e-6  # of a position, for a finite difference
_REVERSED_RANGE = 4  # steps whose changes differ by this factor rule out a mere overshoot
_REVERSED_TOLERANCE = 0.05


def searched(space: Space) -> list[Parameter]:
    return [parameter for parameter in space.parameters if parameter.dimension.levels != 1]


def is_bad(history: History) -> Bools:
    """Which trials failed, broke a limit or gave a stand-in for a loss."""
    return history.failed | (history.excess > 0) | (history.losses[:, 0] >= STAND_IN)


def has_slopes(space: Space, history: History, number: int) -> bool:
    """Whether a trial is in the space, with a real loss and a finite slope for every parameter."""
    gradient = history.gradients.get(number)
    return (
        gradient is not None
        and _has_real_loss(history, number)
        and all(math.isfinite(gradient.get(p.name, math.nan)) for p in searched(space))
    )


def loss_gradients(space: Space, history: History, numbers: list[int]) -> Floats:
    """(trials, free columns): the slope of the loss by position, for trials that `has_slopes`."""
    columns = []
    for parameter in searched(space):
        slopes = np.array([history.gradients[number][parameter.name] for number in numbers])
        positions = history.points[numbers, parameter.columns]
        columns.append(slopes * _jacobian(parameter.dimension, positions))
    return np.asarray(np.column_stack(columns) * history.signs[0])


def check_gradient(space: Space, history: History, number: int) -> None:
    """Raise if a trial shows a mistake in the objective, as opposed to one awkward point."""
    if _has_real_loss(history, number) and (fault := _fault(space, history, number)):
        message = f"Trial {number} {fault}"
        if number in history.asked:
            message += (
                " To go on, tell the result with its slopes:"
                f" study.add(study.trials[{number}].params, dialin.WithGradient(value, slopes))."
            )
        raise ResultError(message)


def _fault(space: Space, history: History, number: int) -> str | None:
    names, gradient = [p.name for p in searched(space)], history.gradients.get(number)
    if gradient is None:
        if history.gradients:
            return None
        return (
            "gave no gradient, which the gradient sampler needs. Return"
            f" dialin.WithGradient(value, {{{names[0]!r}: slope, ...}}), or use another sampler."
        )
    if unknown := sorted(gradient.keys() - space.names):
        hint = did_you_mean(unknown[0], [name for name in names if name not in gradient] or names)
        return f"gave a slope for {unknown[0]!r}, which is not a parameter. {hint}"
    if missing := [name for name in names if name not in gradient]:
        return f"gave no slope for {missing[0]!r}. Every parameter but a constant needs one."
    if broken := [name for name in names if not math.isfinite(gradient[name])]:
        recent = [n for n in history.ended[-_RECENT:] if n in history.gradients]
        if len(recent) >= _PATIENCE and not any(has_slopes(space, history, n) for n in recent):
            return (
                f"gave {gradient[broken[0]]} as the slope for {broken[0]!r}, and none of the last"
                f" {len(recent)} gradients was finite. Check how the objective computes them."
            )
    if _is_reversed(space, history, number):
        return (
            "and those before it gave slopes with the wrong sign: the value moved the other way."
            " Return the slopes of the value itself, also when maximising."
        )
    return None


def _is_reversed(space: Space, history: History, number: int) -> bool:
    """Whether the last steps, long and short, each changed the loss by minus what was forecast."""
    origin = history.hints.get(number, {}).get("origin")
    if origin is None or history.losses[number, 0] <= history.losses[origin, 0]:
        return False
    ends = [n for n in history.ended[-_RECENT:] if history.hints.get(n, {}).get("origin") == origin]
    numbers = [origin, *ends[-_PATIENCE:]]
    if len(ends) < _PATIENCE or not all(has_slopes(space, history, n) for n in numbers):
        return False
    x, gradients = (
        history.points[numbers][:, space.is_free],
        loss_gradients(space, history, numbers),
    )
    forecasts = np.einsum("ij,ij->i", x[1:] - x[0], gradients[1:] + gradients[0]) / 2
    rises = history.losses[numbers[1:], 0] - history.losses[origin, 0]
    is_varied = rises.max() > _REVERSED_RANGE * rises.min() > 0
    return bool(is_varied and np.allclose(-forecasts, rises, rtol=_REVERSED_TOLERANCE, atol=0))


def _has_real_loss(history: History, number: int) -> bool:
    return number not in history.outside and history.loss(history.trials[number]) < STAND_IN


def _jacobian(dimension: Dimension, positions: Floats) -> Floats:
    """The slope of a parameter's value by its position."""
    if type(dimension) is Interval:
        scaled = dimension.origin + positions[:, 0] * dimension.span
        return np.asarray(dimension.span * (np.exp(scaled) if dimension.log else 1))
    below, above = (
        (positions - _DIFFERENCE_STEP).clip(0, 1 - _DIFFERENCE_STEP),
        (positions + _DIFFERENCE_STEP).clip(_DIFFERENCE_STEP, 1),
    )
    rise = np.subtract(dimension.decode(above), dimension.decode(below))
    return np.asarray(rise / (above - below)[:, 0])
