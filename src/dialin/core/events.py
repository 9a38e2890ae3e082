"""The events whose append-only log is a study's only state. Params in them are labels."""

import time
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from dialin.core.goals import Goals, Limits
from dialin.core.redaction import redact_error, redact_notes
from dialin.core.results import Result
from dialin.core.trial import Curve, State


class _Event(Struct, frozen=True, gc=False, omit_defaults=True, tag_field="event", tag=str.lower):
    pass


class Created(_Event, frozen=True):
    """Always first. `goals` has the direction of each metric to optimise.

    It may come again, to mend a misspelt metric, for as long as no trial has a result.
    """

    goals: Goals
    seed: int


class Reseeded(_Event, frozen=True):
    """The study was resumed with another seed, which holds from here on."""

    seed: int


class Scoped(_Event, frozen=True):
    """The space and the limits from here on, and the earlier trials that lie outside the space."""

    space: list[dict[str, dict[str, Any]]]
    constrained: bool = False
    outside: tuple[int, ...] = ()
    limits: Limits | None = None
    allow_repeats: bool = False


class Noted(_Event, frozen=True):
    """Notes on the whole study. Each replaces an earlier one of its name.

    `objective` is a digest of the code that runs the trials from here on.
    """

    notes: dict[str, Any]
    objective: str | None = None


class Enqueued(_Event, frozen=True):
    params: dict[str, Any]
    outside: bool = False


class Started(_Event, frozen=True):
    """An attempt at a trial. It has no `owner` if it was handed out by `ask`.

    `queued` counts which `Enqueued` event it answers. `hints` is what its sampler must remember.
    """

    number: int
    params: dict[str, Any]
    time: float
    attempt: int = 0
    owner: str | None = None
    queued: int | None = None
    hints: dict[str, Any] | None = None
    outside: bool = False


class Reported(_Event, frozen=True):
    """A batch of an attempt's reports, which had made `first` before it."""

    number: int
    attempt: int = 0
    first: int = 0
    steps: tuple[int | float, ...] = ()
    values: tuple[float, ...] = ()
    metrics: list[dict[str, float] | None] | None = None
    direction: str | None = None

    @classmethod
    def of(cls, number: int, attempt: int, curve: Curve, first: int) -> "Reported":
        steps, values = tuple(curve.steps[first:]), tuple(curve.values[first:])
        metrics = curve.metrics[first:]
        kept = metrics if any(metrics) else None
        return cls(number, attempt, first, steps, values, kept, curve.direction)

    def add_to(self, curve: Curve) -> None:
        """Reports that the curve has already are skipped, so a batch may come twice."""
        for index in range(max(0, len(curve.steps) - self.first), len(self.steps)):
            metrics = self.metrics[index] if self.metrics else None
            curve.add(self.steps[index], self.values[index], metrics, self.direction)


class Finished(_Event, frozen=True):
    """The end of an attempt. `values` follows the order of the goals."""

    number: int
    attempt: int = 0
    state: State = State.COMPLETE
    values: tuple[float, ...] = ()
    metrics: dict[str, float] | None = None
    error: str | None = None
    duration: float | None = None
    notes: dict[str, Any] | None = None
    gradient: dict[str, float] | None = None


class Released(_Event, frozen=True):
    """An attempt ended with no result, so the trial will run again. `lost`: its process died."""

    number: int
    attempt: int = 0
    lost: bool = False


class Added(_Event, frozen=True):
    """A trial that ran elsewhere. Its `Finished` follows."""

    number: int
    params: dict[str, Any]
    time: float
    outside: bool = False


class Amended(_Event, frozen=True):
    """A correction of a trial's params, its result or both."""

    number: int
    time: float
    params: dict[str, Any] | None = None
    outside: bool = False
    values: tuple[float, ...] | None = None
    metrics: dict[str, float] | None = None


Event = (
    Created
    | Reseeded
    | Scoped
    | Noted
    | Enqueued
    | Started
    | Reported
    | Finished
    | Released
    | Added
    | Amended
)


def ending(
    number: int,
    attempt: int,
    result: Result | None,
    error: str | None = None,
    duration: float | None = None,
    notes: dict[str, Any] | None = None,
) -> Finished:
    """The final event for a result or an error. A result of NaN is a failure."""
    error, notes = error and redact_error(error), notes and redact_notes(notes)
    failure = Finished(number, attempt, State.FAILED, error=error, duration=duration, notes=notes)
    if result is None:
        return failure
    if result.is_nan:
        return replace(failure, error="The result was NaN", metrics=result.metrics)
    values, metrics, _, gradient = result
    return Finished(
        number, attempt, State.COMPLETE, values, metrics, None, duration, notes, gradient
    )


def now() -> float:
    return round(time.time(), 3)
