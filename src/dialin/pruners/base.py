"""What a pruner is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from dialin.core.history import History
from dialin.core.reports import Stop
from dialin.core.trial import Trial


class Pruner(ABC):
    """The base of all pruners: a function of the history, with no state of its own between calls.

    It is asked after every report, or with a `spacing` of 0.1, each time they have grown by 10%.

    Example:
        class TooHigh(Pruner):
            def should_stop(self, trial, history):
                step, loss = trial.reports[-1]
                return step >= 10 and loss > 0.5
    """

    spacing = 0.0

    @abstractmethod
    def should_stop(self, trial: Trial, history: History) -> bool:
        """Whether a running trial should stop early.

        Args:
            trial: The trial, with the report to judge as the last of its `reports`.
            history: The study's trials so far.
        """

    def bars(self, history: History) -> Mapping[Any, float] | None:
        """Thresholds by step: the worst value that a trial starting now may report and go on.

        A pruner that can say this in advance is obeyed in the worker itself, and `should_stop` is
        not asked. It then works on every executor, and never depends on which trial ends first.

        Args:
            history: The study's trials so far.
        """
        return None

    def stops_without_channel(self, history: History, number: int) -> list[Stop]:
        """Thresholds in place of `should_stop`, for a worker that cannot ask the driver.

        Args:
            history: The study's trials so far.
            number: The number of the trial that is about to start.
        """
        return []

    @property
    def has_bars(self) -> bool:
        kind = type(self)
        has_stops = kind.stops_without_channel is not Pruner.stops_without_channel
        return has_stops or kind.bars is not Pruner.bars

    def check(self, history: History) -> None:  # noqa: B027
        """Raise if this study cannot be pruned this way.

        Args:
            history: The study's trials so far.
        """
