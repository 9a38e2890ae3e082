"""The immutable record of one trial."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from dialin.space.params import Params, detached

SIGNS = {"minimize": 1, "maximize": -1}


class State(StrEnum):
    """Where a trial stands. Each member equals its name in lower case, such as `"complete"`.

    Attributes:
        RUNNING: It has no result yet. It is under way, or waits to run again after an interruption.
        COMPLETE: It has a result.
        PRUNED: It was stopped early, and cannot be the best.
        FAILED: It raised, timed out, died or gave NaN. `Trial.error` says why.
    """

    RUNNING = "running"
    COMPLETE = "complete"
    PRUNED = "pruned"
    FAILED = "failed"


class Curve(Struct):
    """An attempt's reports. They only grow, so each record of the trial holds just a count.

    `judged` has the positions that pruners compare: the first report of each step, until the steps
    first go back, as they do for the next fold of a cross-validation.
    """

    steps: list[float] = []
    values: list[float] = []
    metrics: list[dict[str, float] | None] = []
    direction: str | None = None  # if the reports stated their own
    judged: list[int] = []
    has_restarted: bool = False

    def add(
        self, step: float, value: float, metrics: dict[str, float] | None, direction: str | None
    ) -> None:
        steps = self.steps
        if steps and step < steps[-1]:
            self.has_restarted = True
        elif not (self.has_restarted or (steps and step == steps[-1])):
            self.judged.append(len(steps))
        steps.append(step)
        self.values.append(value)
        self.metrics.append(metrics)
        self.direction = direction

    @property
    def is_last_judged(self) -> bool:
        return self.judged[-1] == len(self.steps) - 1

    @property
    def sign(self) -> int | None:
        """What makes the values losses, if the reports said."""
        return SIGNS.get(self.direction or "")


class Trial(Struct, frozen=True, gc=False):
    """One point of the search space, and what came of it. A study makes its trials.

    A trial is an immutable snapshot: for its latest state, read `study.trials[trial.number]`.
    `params`, `metrics` and `notes` are copies on each read.

    Attributes:
        number: Its place in `study.trials`, from 0.
        params: The value of each active hyperparameter, by name.
        state: A `State`: running, complete, pruned or failed.
        value: The value of the first goal, or `None` if there is none.
        values: The value of each goal, in the order of the study's `direction`.
        metrics: The named numbers of its result.
        reports: Each `(step, value)` that its latest attempt reported: its learning curve.
        reported_metrics: The metrics of each of those reports.
        n_reports: How many reports there are.
        error: Why it failed, on the first line, then the traceback if there was one.
        cause: The first line of `error`.
        started: When its latest attempt began, in seconds since the epoch.
        duration: How long that attempt took, in seconds, or `None` if that is not known.
        notes: The JSON values that were saved with its result.
        attempt: How often it had been started before its latest attempt.
        added: Whether it ran elsewhere and was brought in, as by `Study.add`.
    """

    number: int
    _params: Params
    state: State = State.RUNNING
    values: tuple[float, ...] = ()
    _metrics: dict[str, float] | None = None
    error: str | None = None
    duration: float | None = None
    _notes: dict[str, Any] | None = None
    started: float | None = None
    attempt: int = 0
    added: bool = False
    n_reports: int = 0
    _curve: Curve | None = None

    @property
    def params(self) -> Params:
        """The value of each active hyperparameter, by name."""
        return {name: detached(value) for name, value in self._params.items()}

    @property
    def value(self) -> float | None:
        """The objective's value, or `None` until there is one."""
        return self.values[0] if self.values else None

    @property
    def metrics(self) -> dict[str, float]:
        """The named numbers of the result."""
        return dict(self._metrics or {})

    @property
    def notes(self) -> dict[str, Any]:
        """The JSON values that were saved with the result."""
        return dict(detached(self._notes or {}))

    @property
    def reports(self) -> tuple[tuple[float, float], ...]:
        """Each `(step, value)` that the latest attempt reported, in order."""
        curve, n = self._curve or Curve(), self.n_reports
        return tuple(zip(curve.steps[:n], curve.values[:n], strict=True))

    @property
    def reported_metrics(self) -> tuple[dict[str, float], ...]:
        """The metrics of each of `reports`. A plain number has none."""
        curve = self._curve or Curve()
        return tuple(dict(metrics or {}) for metrics in curve.metrics[: self.n_reports])

    @property
    def cause(self) -> str | None:
        """Why the trial failed, in one line."""
        return None if self.error is None else self.error.partition("\n")[0]

    def __hash__(self) -> int:
        return hash((self.number, self.attempt, self.state))

    def __repr__(self) -> str:
        outcome = f"error={self.cause!r}" if self.error else f"value={self.value!r}"
        return (
            f"Trial(number={self.number}, state='{self.state}', {outcome}, params={self._params})"
        )
