"""Failed trials grouped by cause, and what each group has in common."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from dialin.analysis.text import shown
from dialin.core.history import History
from dialin.core.trial import State
from dialin.errors import is_number
from dialin.space.labels import Labels

_NUMBERS = re.compile(r"0x[0-9a-f]+|-?\d[\d.]*(e[-+]?\d+)?")
_SIGNIFICANCE = 0.05  # with a Bonferroni correction for the conditions tried
_CONTINUOUS_SHARE = 0.8  # of values that are distinct, above which a number is continuous


@dataclass(frozen=True)
class FailureGroup:
    """`shared` is a condition such as "depth >= 7" that sets these trials apart from successes."""

    cause: str
    numbers: list[int]
    shared: str | None


def failure_groups(history: History, most: int = 5) -> list[FailureGroup]:
    """The `most` largest groups. Messages that differ only in their numbers are one cause."""
    by_cause = defaultdict(list)
    for trial in history.trials:
        if trial.state is State.FAILED:
            by_cause[_NUMBERS.sub("#", trial.cause or "")].append(trial.number)
    successes = [history.labels[t.number] for t in history.trials if t.state is State.COMPLETE]
    return [
        FailureGroup(
            history.trials[numbers[0]].cause or "",
            numbers,
            _shared([history.labels[number] for number in numbers], successes),
        )
        for numbers in sorted(by_cause.values(), key=len, reverse=True)[:most]
    ]


def _shared(failures: list[Labels], successes: list[Labels]) -> str | None:
    """The condition that all failures meet and that chance is least able to explain."""
    if not successes:
        return None
    tests = [test for name in failures[0] for test in _conditions(name, failures, successes)]
    if not tests:
        return None
    n_met, is_range, text = min(tests)
    # Fisher's exact test: the chance that failures drawn blindly would all meet the condition.
    k, n = len(failures), len(successes)
    log_chance = _log_choose(k + n_met, k) - _log_choose(k + n, k)
    is_significant = log_chance + math.log(len(tests)) < math.log(_SIGNIFICANCE)
    # A good sampler tries a choice that always fails just once or twice, too few for any test.
    return text if is_significant or (n_met == 0 and not is_range) else None


def _conditions(
    name: str, failures: list[Labels], successes: list[Labels]
) -> Iterator[tuple[int, bool, str]]:
    """Conditions on one parameter that every failure meets, with how many successes do too."""
    if not all(name in labels for labels in failures):
        return
    failed = [labels[name] for labels in failures]
    passed = [labels[name] for labels in successes if name in labels]
    counts, is_numeric = Counter(map(repr, passed)), all(map(is_number, failed + passed))
    is_continuous = is_numeric and len(counts) > _CONTINUOUS_SHARE * len(passed)
    if len(set(map(repr, failed))) == 1 and not (is_continuous and len(failed) < 3):
        yield counts[repr(failed[0])], False, f"{name}={shown(failed[0])}"
    if is_numeric:
        low, high = min(failed), max(failed)
        yield sum(value >= low for value in passed), True, f"{name} >= {shown(low)}"
        yield sum(value <= high for value in passed), True, f"{name} <= {shown(high)}"


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
