"""What the executors whose workers may never come have in common."""

import sys
import time
from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from dialin.executors.job import Job, Objective, Outcome
from dialin.executors.pool import Pool

_PICKUP_SECONDS = 2.0  # a job that a free worker is about to begin does not count as waiting
_BUSY_SECONDS = 30.0  # workers that exist may be starting up, or loading the objective's data
_LOOK_SECONDS = 1.0  # between looks at the waiting jobs, which may cost a call to the cluster


@dataclass
class Flight:
    """A job that was sent, and has not been heard back from."""

    job: Job
    sent_at: float = field(default_factory=time.monotonic, kw_only=True)


F = TypeVar("F", bound=Flight)


class Cluster(Pool, Generic[F]):
    """Says what its jobs are waiting for, and gives them back when the search is to stop.

    `_flights` has the jobs under way, by the engine's own handle for each.
    """

    _flights: dict[Any, F]

    def start(self, objective: Objective, trial_timeout: float | None) -> None:
        self._flights = {}
        self._said: set[str] = set()
        self._look_at = 0.0
        super().start(objective, trial_timeout)

    def poll(self, timeout: float) -> list[Outcome]:
        outcomes = super().poll(timeout)
        if not outcomes and time.monotonic() >= self._look_at:
            self._waiting()
        return outcomes

    def withdraw(self) -> list[Job]:
        # Another thread may take a flight that has just ended.
        taken = {handle: self._flights.pop(handle, None) for handle in self._waiting()}
        flights = {handle: flight for handle, flight in taken.items() if flight}
        if flights:
            self._cancel(list(flights))
        self._n_in_flight -= len(flights)
        return [flight.job for flight in flights.values()]

    def _waiting(self) -> list[Hashable]:
        """The handles of the jobs that no worker runs. If that is all of them, it says so."""
        now, flights = time.monotonic(), self._flights.copy()
        self._look_at = now + _LOOK_SECONDS
        late = {
            h: flight for h, flight in flights.items() if now - flight.sent_at > _PICKUP_SECONDS
        }
        waiting = self._not_running(late) if late else []
        if waiting and len(waiting) == len(flights):
            if not self._capacity():
                self._say(f"waiting for {self._wanted()}: there is none")
            elif now - max(flight.sent_at for flight in flights.values()) > _BUSY_SECONDS:
                self._say(f"waiting for {self._wanted()} to become free")
        return waiting

    def _say(self, news: str) -> None:
        if news not in self._said:
            self._said.add(news)
            print(f"dialin: {news}", file=sys.stderr, flush=True)

    @abstractmethod
    def _not_running(self, flights: dict[Any, F]) -> list[Any]:
        """The handles of those among `flights` that need a worker."""

    @abstractmethod
    def _wanted(self) -> str:
        """The kind of worker that a job needs, in words."""

    @abstractmethod
    def _cancel(self, handles: list[Any]) -> None: ...
