"""The unit of work: one method's search on one outer fold, and its choice put to the test."""

import math
import os
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone

from dialin.arrays import Floats
from dialin.context import current_trial
from dialin.dispatch import trial_seed
from dialin.sklearn.caller import Caller
from dialin.sklearn.candidate import configured
from dialin.sklearn.comparison.nesting import Nest
from dialin.sklearn.search import SearchCV
from dialin.trial import Params, State


@dataclass
class Contest:
    """An objective of `method` and `fold`. It returns the outer score, and notes all else."""

    searches: dict[str, Any]
    nests: list[Nest]
    X: Any
    y: Any
    params: dict[str, Any]
    seed: int
    caller: Caller = field(default_factory=Caller)

    def __call__(self, point: Params) -> float:
        with self.caller.applied():
            return self._run(
                self._search(point["method"], point["fold"]), self.nests[point["fold"]]
            )

    def _search(self, method: str, fold: int) -> Any:
        search = clone(self.searches[method]).set_params(cv=self.nests[fold].inner)
        if hasattr(search, "random_state"):
            # A seed for each fold, so that a method's luck counts as noise and not as merit.
            own = search.random_state
            seed = self.seed if own is None else trial_seed(self.seed, own)
            search.set_params(random_state=trial_seed(seed, fold))
        return search

    def _run(self, search: Any, nest: Nest) -> float:
        trial = current_trial()
        assert trial is not None
        began, start, cpu_start = time.time(), time.perf_counter(), _cpu_time()
        search.fit(self.X, self.y, **self.params)  # its folds hold none of the outer test rows
        seconds, cpu_seconds = time.perf_counter() - start, _cpu_time() - cpu_start
        scores, ends = _course(search, began, seconds)
        best = np.fmax.accumulate(np.concatenate([[-np.inf], scores]))
        records = np.flatnonzero(best[1:] > best[:-1])
        if not len(records):
            raise ValueError("No candidate got a score on all the inner folds.")
        results = search.cv_results_
        trial.notes.update(
            inner_score=float(getattr(search, "best_score_", best[-1])),
            seconds=seconds,
            cpu_seconds=cpu_seconds,
            trials=len(scores),
            fits=int(sum(results.get("n_folds", [len(nest.inner) * len(scores)]))),
            params={name: _plain(value) for name, value in search.best_params_.items()},
            records=np.column_stack([records + 1, ends[records], scores[records]]).tolist(),
        )
        return self._outer_score(search, nest)

    def _outer_score(self, search: Any, nest: Nest) -> float:
        """A search of one candidate and one fold, so that weights count as in the inner folds."""
        model = configured(search.estimator, search.best_params_)
        options = {"scoring": search.scoring, "refit": False, "error_score": "raise"}
        test = SearchCV(model, {}, cv=[nest.outer], sampler="grid", **options)
        score = float(test.fit(self.X, self.y, **self.params).best_score_)
        if not math.isfinite(score):
            raise ValueError(f"The chosen model scored {score} on the outer test rows.")
        return score


def _course(search: Any, began: float, seconds: float) -> tuple[Floats, Floats]:
    """Each candidate's score, or NaN, and the seconds into the search at which it ended."""
    if not hasattr(search, "best_params_"):
        raise ValueError("compare takes one metric, but scoring returned several.")
    if isinstance(search, SearchCV):
        trials = search.study_.trials
        scores = [trial.value if trial.state is State.COMPLETE else np.nan for trial in trials]
        ends = [(trial.started or began) + (trial.duration or 0) - began for trial in trials]
        return np.array(scores, float), np.maximum.accumulate(np.clip(ends, 1e-6, seconds))
    results = search.cv_results_
    spent = np.nancumsum(np.add(results["mean_fit_time"], results["mean_score_time"]))
    return np.array(results["mean_test_score"], float), spent / spent[-1] * seconds


def _cpu_time() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _plain(value: Any) -> Any:
    """What JSON would not give back as it is becomes text."""
    value = value.item() if isinstance(value, np.generic) else value
    is_plain = math.isfinite(value) if isinstance(value, float) else isinstance(value, int | str)
    return value if is_plain or value is None else repr(value)
