"""Reading what a running trial reported, and when to ask a pruner about it."""

import math
from collections.abc import Mapping
from typing import Any

from dialin.core.goals import UNNAMED
from dialin.core.results import read_result
from dialin.core.trial import SIGNS, Curve
from dialin.errors import ResultError, is_number

_SOURCE = "report was given"

# (n, threshold, ceiling): a trial stops if the loss of its nth step is in (threshold, ceiling],
# or not finite.
Stop = tuple[int, float, float]


class ReportError(ResultError):
    """`report` was given something that it cannot record."""


def read_report(
    value: Any, step: Any, direction: str | None, goal: str, curve: Curve
) -> tuple[float, float, dict[str, float] | None]:
    """The step, value and metrics of the report that follows `curve`.

    The value of a mapping is that of its only entry, or else of `goal`.
    """
    if direction is not None and direction not in SIGNS:
        raise ReportError(f'{_SOURCE} direction={direction!r}, not "minimize" or "maximize".')
    if curve.steps and direction != curve.direction:
        raise ReportError(
            f"{_SOURCE} direction={direction!r} after direction={curve.direction!r}. A trial"
            " follows one measure: report the others beside it, in a dict."
        )
    step = len(curve.steps) + 1 if step is None else _read_step(step)
    if type(value) is float:
        return step, value, None
    is_alone = isinstance(value, Mapping) and len(value) == 1
    try:
        result = read_result(value, [UNNAMED if is_alone else goal], _SOURCE)
    except ResultError as error:
        raise ReportError(str(error)) from None
    return step, result.values[0], result.metrics


def is_asked(n_reports: int, spacing: float) -> bool:
    """Whether a pruner is asked after this many reports: each time they grow by about `spacing`."""
    if n_reports * spacing <= 1:
        return True
    growth = math.log1p(spacing)
    return math.log(n_reports) // growth > math.log(n_reports - 1) // growth


def _read_step(given: Any) -> float:
    step = given.item() if getattr(given, "shape", None) == () else given
    if not (is_number(step) and math.isfinite(step) and abs(step) < 2**63):
        raise ReportError(
            f"{_SOURCE} the step {given!r}, but a number such as the epoch is wanted, as in"
            " report(loss, epoch)."
        )
    return step if type(step) is int else float(step)
