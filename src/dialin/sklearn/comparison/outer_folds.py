"""The unit of work: one method's search on one outer fold, and its choice put to the test."""

import math
import os
import time
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from sklearn.base import clone

from dialin.arrays import Floats
from dialin.core.current_trial import current_trial
from dialin.core.trial import State
from dialin.engine.dispatch import trial_seed
from dialin.executors.signals import heeding_interrupts
from dialin.sklearn.comparison.methods import space_of
from dialin.sklearn.comparison.nesting import Nest
from dialin.sklearn.comparison.points import Points, Written
from dialin.sklearn.evaluation.caller_config import CallerConfig
from dialin.sklearn.evaluation.objective import configured
from dialin.sklearn.evaluation.record import FoldRecord, Notes
from dialin.sklearn.evaluation.scoring import Scores
from dialin.sklearn.evaluation.seeding import missing_seeds
from dialin.sklearn.resuming.reruns import covering
from dialin.sklearn.search import SearchCV
from dialin.space.labels import plain
from dialin.space.params import Params


@dataclass
class OuterFoldEvaluation:
    """An objective of `method` and `fold`. It returns the outer score, and notes all else.

    `names` has the name of the search behind each value of `method`.
    """

    searches: dict[str, Any]
    nests: list[Nest]
    X: Any
    y: Any
    params: dict[str, Any]
    seed: int
    is_stored: bool
    names: dict[str, str] = field(default_factory=dict)
    caller: CallerConfig = field(default_factory=CallerConfig)
    source_digest = None  # stored scores are checked by running outer folds again

    def __call__(self, point: Params) -> float:
        with self.caller.applied(), heeding_interrupts():
            search = self._search(self.names[point["method"]], point["fold"])
            return self._run(search, point["fold"])

    def rerun(self, case: tuple[str, Written], fold: int) -> float:
        """The outer score of a method's point."""
        method, point = case
        with self.caller.applied():
            search = self._search(method, fold)
            params = Points(space_of(search)).read(point)
            return self._outer_score(search, params, fold)

    def _search(self, method: str, fold: int) -> Any:
        search = clone(self.searches[method]).set_params(cv=self.nests[fold].inner)
        if hasattr(search, "random_state"):
            # A seed for each fold, so that a method's luck counts as noise and not as merit.
            own = search.random_state
            seed = self.seed if own is None else trial_seed(self.seed, own)
            search.set_params(random_state=trial_seed(seed, fold))
        return search

    def _run(self, search: Any, fold: int) -> float:
        trial, nest = current_trial(), self.nests[fold]
        assert trial is not None
        began, start, cpu_start = time.time(), time.perf_counter(), _cpu_time()
        search.fit(self.X, self.y, **self.params)  # its folds hold none of the outer test rows
        seconds, cpu_seconds = time.perf_counter() - start, _cpu_time() - cpu_start
        scores, ends = _trajectory(search, began, seconds)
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
        score = self._outer_score(search, search.best_params_, fold)
        if not math.isfinite(score):
            raise ValueError(f"The chosen model scored {score} on the outer test rows.")
        if self.is_stored:
            trial.notes.update(self._evidence(search, fold, score))
        return score

    def _outer_score(self, search: Any, params: Params, fold: int) -> float:
        """A search of one candidate and one fold, so that weights count as in the inner folds."""
        model = configured(search.estimator, params)
        if self.is_stored:
            model.set_params(**missing_seeds(model, self.seed, fold))
        options = {"scoring": search.scoring, "refit": False, "error_score": "raise"}
        test = SearchCV(model, {}, cv=[self.nests[fold].outer], sampler="grid", **options)
        return float(test.fit(self.X, self.y, **self.params).best_score_)

    def _evidence(self, search: Any, fold: int, score: float) -> Notes:
        """Outer scores for a later call to check: the choice's, then one for each other label."""
        results, points = search.cv_results_, Points(space_of(search))
        tried = list(results["params"])
        if getattr(search, "trial_timeout", None):  # here, nothing would stop one that hangs
            tried = list(compress(tried, np.isfinite(results["mean_test_score"])))
        chosen = covering((p, points.labels(p)) for p in [search.best_params_, *tried])
        scores: list[float | Scores] = [score]
        for params in chosen[1:]:
            try:
                scores.append(self._outer_score(search, params, fold))
            except Exception:
                scores.append(math.nan)
        return {"checked_points": list(map(points.write, chosen))} | FoldRecord(scores).as_notes()


def _trajectory(search: Any, began: float, seconds: float) -> tuple[Floats, Floats]:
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
    value = plain(value)
    is_plain = math.isfinite(value) if isinstance(value, float) else isinstance(value, int | str)
    return value if is_plain or value is None else repr(value)
