"""What a pruner is."""

from abc import ABC, abstractmethod

from dialin.history import History
from dialin.trial import Trial


class Pruner(ABC):
    """A function of the history: it keeps no state of its own between calls."""

    @abstractmethod
    def should_stop(self, trial: Trial, history: History) -> bool:
        """Whether a running trial should give up, after the last of its `reports`."""

    def bars(self, history: History) -> dict[int, float] | None:
        """By step, the worst value that a trial starting now may report and still go on.

        A pruner that can say this in advance is obeyed in the worker itself, and `should_stop` is
        not asked. It then works on every executor, and never depends on which trial ends first.
        """
        return None
