"""Whether stored scores still hold, judged by running some of their folds again.

No digest can see every edit: a score may depend on any global, class or file.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from dialin.core.current_trial import current_trial
from dialin.errors import SearchFailedError, is_number
from dialin.sklearn.evaluation.record import FoldRecord
from dialin.sklearn.evaluation.scoring import SINGLE, Scores
from dialin.space.labels import Labels
from dialin.space.params import Params
from dialin.study import Study

T = TypeVar("T")
Rerun = Callable[[Any, int], float | Scores]

_ROUNDING = 1e-7  # relative. Another BLAS or number of threads changes a score's last digits
# Gaps from the stored scores, in standard deviations between reruns. A small gap is accepted
# as soon as the noise has a rough estimate. Rejecting costs a whole search, so it takes a large gap
# and a good estimate, whose reruns would also bring up a score that chance gives only at times.
_SMALL_GAP, _FEW_DEGREES = 2, 2
_LARGE_GAP, _MANY_DEGREES = 4, 15


@dataclass(eq=False)
class Probe:
    """A candidate's stored scores on some folds. `case` is what it takes to run them again."""

    case: Any
    stored: dict[int, float | Scores]
    reruns: dict[int, list[float | Scores]] = field(default_factory=dict)

    @property
    def differing(self) -> list[int]:
        """The folds whose stored score no rerun has given."""
        return [
            fold
            for fold, stored in self.stored.items()
            if not any(_is_same(stored, rerun) for rerun in self.reruns.get(fold, []))
        ]

    @property
    def degrees(self) -> int:
        """Of freedom, in the estimate of the noise."""
        return sum(len(reruns) - 1 for reruns in self.reruns.values())

    @property
    def gap(self) -> float:
        """The root mean square over folds, in standard deviations, for the metric that is worst."""
        names = _named(next(iter(self.stored.values())))
        return max(map(self._gap, names))

    def _gap(self, metric: str) -> float:
        gaps, squares = [], 0.0
        for fold, scores in self.reruns.items():
            stored = _named(self.stored[fold]).get(metric, math.nan)
            reruns = np.array([_named(score).get(metric, math.nan) for score in scores])
            if all(_is_same(stored, rerun) for rerun in reruns):
                continue
            if not np.isfinite([stored, *reruns]).all():
                return math.inf
            gaps.append(stored - reruns.mean())
            squares += float(np.sum((reruns - reruns.mean()) ** 2))
        if not gaps:
            return 0.0
        noise = math.sqrt(squares / self.degrees) if squares else 0.0
        return math.sqrt(np.mean(np.square(gaps))) / noise if noise else math.inf


class Checker:
    """Calls `rerun(case, fold)` where the search itself runs. `workers` go to `Study.optimize`."""

    def __init__(self, rerun: Rerun, **workers: Any) -> None:
        self._rerun, self._workers = rerun, workers

    def refuted(self, probes: Sequence[Probe], allows_noise: bool = True) -> Probe | None:
        """A probe whose stored scores today's code does not give, if there is one."""
        self.run(probes)
        for probe in probes:
            if probe.differing and not (allows_noise and self._is_chance(probe)):
                return probe
        return None

    def _is_chance(self, probe: Probe) -> bool:
        while probe.differing and probe.degrees < _MANY_DEGREES:
            if probe.degrees >= _FEW_DEGREES and probe.gap <= _SMALL_GAP:
                return True
            n_rounds = math.ceil(max(probe.degrees, _FEW_DEGREES) / len(probe.differing))
            self.run([probe] * n_rounds)
        return not probe.differing or probe.gap <= _LARGE_GAP

    def run(self, probes: Iterable[Probe]) -> None:
        """Rerun each fold that has not yet given its stored score. One that fails scores NaN."""
        runs = [(probe, fold) for probe in probes for fold in probe.differing]
        if not runs:
            return
        objective = _Reruns(self._rerun, [(probe.case, fold) for probe, fold in runs])
        study = Study({"run": list(range(len(runs)))}, sampler="grid", seed=0)
        with suppress(SearchFailedError):  # every one crashed or timed out
            study.optimize(objective, pruner=None, progress=False, **self._workers)
        scores = {trial.params["run"]: FoldRecord.of(trial).test_scores for trial in study.trials}
        for number, (probe, fold) in enumerate(runs):
            probe.reruns.setdefault(fold, []).extend(scores.get(number) or [math.nan])


@dataclass
class _Reruns:
    rerun: Rerun
    runs: list[tuple[Any, int]]
    source_digest = None

    def __call__(self, params: Params) -> float:
        """The scores travel in the notes."""
        trial = current_trial()
        assert trial is not None
        with suppress(Exception):  # the search that follows meets the error, and tells it
            trial.notes.update(FoldRecord([self.rerun(*self.runs[params["run"]])]).as_notes())
        return 0.0


def covering(candidates: Iterable[tuple[T, Labels]], few: int = 0) -> list[T]:
    """The first candidate, and few others, so that each choice that is not a number is in one.

    A name or an object can lead to code of its own, which no other candidate runs. So can a
    number, so those of a parameter are covered too if it took at most `few` values.
    """
    candidates = list(candidates)
    tried = {(name, repr(label)) for _, labels in candidates for name, label in labels.items()}
    n_values = Counter(name for name, _ in tried)

    def choices_in(labels: Labels) -> set[Hashable]:
        return {
            (name, repr(label))
            for name, label in labels.items()
            if n_values[name] <= few or not _is_numeric(label)
        }

    left = [(candidate, choices_in(labels)) for candidate, labels in candidates]
    chosen: list[T] = []
    seen: set[Hashable] = set()
    while left:
        candidate, choices = max(left, key=lambda pair: len(pair[1] - seen)) if chosen else left[0]
        chosen.append(candidate)
        seen |= choices
        left = [pair for pair in left if pair[1] - seen]
    return chosen


def _is_numeric(label: Any) -> bool:
    if isinstance(label, dict):
        label = list(label.values())
    return all(map(_is_numeric, label)) if isinstance(label, list | tuple) else is_number(label)


def _named(score: float | Scores) -> Scores:
    return score if isinstance(score, dict) else {SINGLE: score}


def _is_same(first: float | Scores, second: float | Scores) -> bool:
    ours, theirs = _named(first), _named(second)
    return ours.keys() == theirs.keys() and all(
        np.isclose(ours[name], theirs[name], rtol=_ROUNDING, atol=0, equal_nan=True)
        for name in ours
    )
