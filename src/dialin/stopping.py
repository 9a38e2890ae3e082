"""When a search starts no more trials."""

import time
from dataclasses import dataclass, field

from dialin.analysis.text import counted
from dialin.errors import check_count, check_seconds, is_number
from dialin.history import History

INTERRUPTED = "it was interrupted"


@dataclass(frozen=True)
class StopRules:
    """`n_trials` is the study's total. It limits new trials only, so `next_starts` applies it."""

    n_trials: int | None = None
    timeout: float | None = None
    target: float | None = None
    patience: int | None = None
    began: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        check_count("n_trials", self.n_trials, least=0)
        check_count("patience", self.patience)
        check_seconds("timeout", self.timeout)
        if self.target is not None and not (is_number(self.target) and self.target == self.target):
            raise ValueError(f"target must be a number, not {self.target!r}.")

    @property
    def is_endless(self) -> bool:
        return all(r is None for r in (self.n_trials, self.timeout, self.target, self.patience))

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.began

    def reason(self, history: History) -> str | None:
        if self.timeout is not None and self.elapsed >= self.timeout:
            return f"the timeout of {self.timeout:g} s passed"
        if self.target is not None and _has_reached(history, self.target):
            return f"the target of {self.target:g} was reached"
        if self.patience is not None and _trials_since_best(history) >= self.patience:
            return f"{counted(self.patience, 'trial')} in a row brought no improvement"
        return None


def _has_reached(history: History, target: float) -> bool:
    best = history.best
    return best is not None and history.loss(best) <= target * history.signs[0]


def _trials_since_best(history: History) -> int:
    return sum(not history.trials[number].added for number in history.ended_since_best)
