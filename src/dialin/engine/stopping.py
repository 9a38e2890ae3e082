"""When a search starts no more trials."""

import time
from dataclasses import dataclass, field

from dialin.analysis.expected_gain import expected_gain
from dialin.analysis.text import counted
from dialin.core.history import History
from dialin.errors import check_count, check_seconds, is_number

INTERRUPTED = "it was interrupted"
_RESULTS_PER_SKIP = 100  # for each so many results, `min_gain` is checked one result less often


@dataclass(frozen=True)
class StopRules:
    """`n_trials` is the study's total. It limits new trials only, so `next_starts` applies it."""

    n_trials: int | None = None
    timeout: float | None = None
    target: float | None = None
    patience: int | None = None
    min_gain: float | None = None
    began: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        check_count("n_trials", self.n_trials, least=0)
        check_count("patience", self.patience)
        check_seconds("timeout", self.timeout)
        if self.target is not None and not (is_number(self.target) and self.target == self.target):
            raise ValueError(f"target must be a number, not {self.target!r}.")
        if self.min_gain is not None and not (is_number(self.min_gain) and self.min_gain > 0):
            raise ValueError(f"min_gain must be a positive number, not {self.min_gain!r}.")

    def check(self, history: History) -> None:
        for name in ("target", "min_gain"):
            if getattr(self, name) is not None and len(history.goals) > 1:
                raise ValueError(
                    f"{name} needs one goal. With several, use patience or a callback."
                )

    @property
    def is_endless(self) -> bool:
        """`min_gain` is no end to rely on: a model may never be that sure."""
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
        if (
            self.min_gain is not None
            and _is_due(history)
            and expected_gain(history) < self.min_gain
        ):
            return f"the model expects to gain less than {self.min_gain:g} more"
        return None


def _is_due(history: History) -> bool:
    """Once for each new result, and less often in a long search, since a model has to be fitted."""
    n, checked = len(history.ended), history.cache.get("gain checked", 0)
    if is_due := n != checked and n % (1 + n // _RESULTS_PER_SKIP) == 0:
        history.cache["gain checked"] = n
    return is_due


def _has_reached(history: History, target: float) -> bool:
    best = history.best
    return best is not None and history.loss(best) <= target * history.signs[0]


def _trials_since_best(history: History) -> int:
    return sum(not history.trials[number].added for number in history.ended_since_best)
