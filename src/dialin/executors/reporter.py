"""A running trial's side of `dialin.report`: obeying bars, asking the driver, batching the rest."""

import math
import os
import threading
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dialin.core.current_trial import Pruned
from dialin.core.events import Reported
from dialin.core.reports import Stop, is_asked, read_report
from dialin.core.trial import Curve

# Takes the latest reports to the driver. If they are a question, the answer says whether to go
# on. If not, the driver saves all that it has of the trial.
Channel = Callable[[Reported, bool], bool]

PATIENCE_SECONDS = 60  # for an answer across a cluster, after which the trial goes on alone
_SAVE_SECONDS = 0.7  # that reports gather before they are saved: under a second is ever at risk


@dataclass(frozen=True)
class PruningPolicy:
    """When a trial stops. `bars` are the worst values allowed, by step; `sign` makes them losses.

    The driver is asked each time the reports have grown by the share `spacing`, or else never.
    `stops` go by the count of steps, in order, since a trial's own steps are not known in advance.
    """

    sign: int = 1
    bars: Mapping[float, float] | None = None
    spacing: float | None = None
    stops: Sequence[Stop] | None = None

    def is_missed_by(self, curve: Curve) -> bool:
        """Whether the last report misses its bar. NaN misses every finite one."""
        if not curve.is_last_judged:
            return False
        loss = curve.values[-1] * (curve.sign or self.sign)
        if self.bars:
            bar = self.bars.get(curve.steps[-1], math.nan) * self.sign
            return bar < math.inf and not loss <= bar
        stops, n = self.stops or (), len(curve.judged)
        index = bisect_left(stops, n, key=lambda stop: stop[0])
        if index == len(stops) or stops[index][0] != n:
            return False
        _, bar, ceiling = stops[index]
        return bar < loss <= ceiling or not math.isfinite(loss)


class Reporter:
    """The `report` of one attempt. It raises `Pruned` once the trial is to stop."""

    def __init__(
        self,
        number: int,
        attempt: int,
        goals: Sequence[str],
        pruning_policy: PruningPolicy,
        channel: Channel | None,
    ) -> None:
        self._number, self._attempt, self._goal = number, attempt, goals[0]
        self._pruning_policy, self._channel = pruning_policy, channel
        self._curve = Curve()
        self._n_sent = 0
        self._pid = os.getpid()
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._is_closed = False
        self.stop: str | None = None  # why the trial was told to stop

    def report(
        self, value: Any, step: float | None = None, *, direction: str | None = None
    ) -> None:
        if os.getpid() != self._pid:  # a fork shares the channel, and would garble it
            return
        with self._lock:
            if not self._is_closed:
                step, number, metrics = read_report(value, step, direction, self._goal, self._curve)
                self._curve.add(step, number, metrics, direction)
                if self._channel and not self._timer:
                    self._timer = threading.Timer(_SAVE_SECONDS, self._save)
                    self._timer.daemon = True
                    self._timer.start()
                if not self.stop and self._should_stop():
                    self.stop = f"Trial {self._number} was pruned at step {step}."
            # Raised each time, in case the objective swallowed it.
            if self.stop:
                raise Pruned(self.stop)

    def close(self) -> Reported | None:
        """The reports that the driver has not had."""
        if os.getpid() != self._pid:
            return None
        with self._lock:
            self._is_closed = True
            if self._timer:
                self._timer.cancel()
            return self._unsent() if self._n_sent < len(self._curve.steps) else None

    def _should_stop(self) -> bool:
        spacing = self._pruning_policy.spacing
        if spacing is None:
            return self._pruning_policy.is_missed_by(self._curve)
        return is_asked(len(self._curve.steps), spacing) and not self._send(is_question=True)

    def _save(self) -> None:
        with self._lock:
            self._timer = None
            if not (self._is_closed or self._send(is_question=False)):
                self.stop = self.stop or f"The search has abandoned trial {self._number}."

    def _send(self, is_question: bool) -> bool:
        if not self._channel:
            return True
        try:
            goes_on = self._channel(self._unsent(), is_question)
        except Exception:  # not the trial's fault: it runs on, and the reports go with its result
            self._channel = None
            return True
        self._n_sent = len(self._curve.steps)
        return goes_on

    def _unsent(self) -> Reported:
        return Reported.of(self._number, self._attempt, self._curve, self._n_sent)
