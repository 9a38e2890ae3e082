"""What the log says of each trial's params and result, corrections included."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dialin.core.events import Added, Amended, Event, Finished, Started
from dialin.core.goals import Goals
from dialin.space.labels import Labels
from dialin.space.params import detached


class LogEntry(NamedTuple):
    """One thing that was recorded of a trial. A field that it says nothing of is `None`.

    Attributes:
        number: The trial's number.
        event: "started", "added", "amended", or the `State` in which the trial ended.
        time: Seconds since the epoch. An ending has none.
        params: The params from here on, with objects as their labels.
        metrics: The result from here on: the goals first, then any other metrics.
        cause: Why the trial failed, in one line.
    """

    number: int
    event: str
    time: float | None = None
    params: Labels | None = None
    metrics: dict[str, float] | None = None
    cause: str | None = None


def log_entries(events: Iterable[Event], goals: Goals) -> Iterator[LogEntry]:
    for event in events:
        metrics = None
        if isinstance(event, Finished | Amended) and event.values is not None:
            metrics = dict(zip(goals, event.values, strict=False)) | (event.metrics or {})
        if isinstance(event, Finished):
            cause = event.error and event.error.partition("\n")[0]
            yield LogEntry(event.number, event.state, metrics=metrics, cause=cause)
        elif isinstance(event, Started | Added | Amended):
            name = type(event).__name__.lower()
            yield LogEntry(event.number, name, event.time, detached(event.params), metrics)
