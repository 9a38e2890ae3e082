"""Trials as the table that scikit-learn calls `cv_results_`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.stats import rankdata

from dialin.arrays import Bools, Floats
from dialin.core.trial import State, Trial
from dialin.sklearn.evaluation.record import FoldRecord, by_fold
from dialin.sklearn.evaluation.scoring import Scoring
from dialin.space.params import Params

_N_REFERENCES = 8  # the best candidates, whose scores show how hard each fold is


class CvResults:
    """A row for each of `trials`, whose settings are `params`."""

    def __init__(
        self, trials: Sequence[Trial], params: list[Params], scoring: Scoring, n_folds: int
    ) -> None:
        self._params, self._n_folds = params, n_folds
        self._records = list(map(FoldRecord.of, trials))
        named = next((record.names for record in self._records if record.names), [])
        self.is_multimetric, self.names = bool(named), named or scoring.names
        self.goal = scoring.goal if scoring.goal in self.names else self.names[0]
        self._dropped = np.array([trial.state is State.PRUNED for trial in trials])
        self._failed = np.array([trial.state is State.FAILED for trial in trials])
        # A trial that was killed left no record. It counts as having failed in every fold.
        for record, trial in zip(self._records, trials, strict=True):
            if not record.test_scores:
                record.test_scores = record.train_scores = [scoring.error_score] * n_folds
                record.fit_times, record.score_times = [trial.duration or 0.0], [0.0]

    def table(self, has_train_scores: bool, has_raced: bool) -> dict[str, Any]:
        records, table = self._records, dict[str, Any]()
        table |= _moments("fit_time", [record.fit_times for record in records])
        table |= _moments("score_time", [record.score_times for record in records])
        for name in dict.fromkeys(name for params in self._params for name in params):
            table[f"param_{name}"] = _column(name, self._params)
        table["params"] = self._params
        for name in self.names:
            scores = [by_fold(record.test_scores, name) for record in records]
            table |= self._splits(f"test_{name}", scores) | _moments(f"test_{name}", scores)
            means = table[f"mean_test_{name}"]
            if self._dropped.any():
                means[self._dropped] = self._estimates(scores, means)
            table[f"rank_test_{name}"] = _ranks(means, self._dropped, self._failed)
            if has_train_scores:
                scores = [by_fold(record.train_scores, name) for record in records]
                table |= self._splits(f"train_{name}", scores) | _moments(f"train_{name}", scores)
        if has_raced:
            table["dropped"] = self._dropped
            table["n_folds"] = np.array([len(record.test_scores) for record in records])
        return table

    def _padded(self, rows: list[list[float]]) -> Floats:
        return np.array([row + [np.nan] * (self._n_folds - len(row)) for row in rows])

    def _splits(self, name: str, rows: list[list[float]]) -> dict[str, Floats]:
        return {f"split{fold}_{name}": column for fold, column in enumerate(self._padded(rows).T)}

    def _estimates(self, rows: list[list[float]], means: Floats) -> Floats:
        """The mean of a few folds says as much about them as about the candidate, so allow for how
        hard the leaders found those folds. No estimate reaches the best mean that was measured.
        """
        finished = np.flatnonzero(~self._dropped & ~self._failed & np.isfinite(means))
        if not len(finished):
            return np.asarray(means[self._dropped])
        leaders = finished[np.argsort(-means[finished], kind="stable")[:_N_REFERENCES]]
        ease = (self._padded(rows)[leaders] - means[leaders, None]).mean(axis=0)
        offsets = [ease[: len(rows[row])].mean() for row in np.flatnonzero(self._dropped)]
        ceiling = np.nextafter(means[leaders[0]], -np.inf)
        return np.asarray(np.minimum(means[self._dropped] - offsets, ceiling))


def _moments(name: str, rows: list[list[float]]) -> dict[str, Floats]:
    with np.errstate(invalid="ignore"):
        return {
            f"mean_{name}": np.array([np.mean(row) for row in rows]),
            f"std_{name}": np.array([np.std(row) for row in rows]),
        }


def _ranks(means: Floats, dropped: Bools, failed: Bools) -> Any:
    """Finished candidates, then dropped ones, then those without a score. Equals share a rank."""
    is_lost = np.isnan(means) | (failed & (means > np.min(means[~failed], initial=np.inf)))
    order = rankdata(-np.where(is_lost, 0, means), method="dense")
    tiers = np.where(is_lost, 2, dropped)
    return rankdata(tiers * (len(means) + 1) + order, method="min").astype(np.int32)


def _column(name: str, rows: list[Params]) -> Any:
    """Masked where a candidate lacks the parameter, and typed if all its values are numbers."""
    values, dtype = [params[name] for params in rows if name in params], np.dtype(object)
    if all(isinstance(value, int | float | np.number | np.bool_) for value in values):
        with suppress(OverflowError):
            dtype = np.array(values).dtype
    column = np.ma.masked_array(np.zeros(len(rows), dtype), mask=True)
    for row, params in enumerate(rows):
        if name in params:
            column[row] = params[name]
    return column
