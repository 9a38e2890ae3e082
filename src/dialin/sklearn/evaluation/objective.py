"""The objective of a search: one candidate, fold after fold."""

import math
import time
import traceback
from dataclasses import dataclass, field, replace
from typing import Any

from sklearn.base import clone
from sklearn.utils import get_tags

from dialin.core.current_trial import current_trial, running
from dialin.errors import SpaceError, did_you_mean
from dialin.executors.signals import heeding_interrupts
from dialin.sklearn.evaluation.caller_config import CallerConfig
from dialin.sklearn.evaluation.record import FoldRecord, Notes
from dialin.sklearn.evaluation.scoring import Scores, Scoring, check_refit
from dialin.sklearn.evaluation.seeding import missing_seeds
from dialin.sklearn.evaluation.step_cache import StepCache
from dialin.sklearn.folds import Data, Fold
from dialin.sklearn.spaces.given import settings
from dialin.space.params import Params


def configured(estimator: Any, params: Params) -> Any:
    """A fresh estimator. The params are cloned too, as they may be estimators themselves."""
    model, given = clone(estimator), clone(settings(params), safe=False)
    try:
        return model.set_params(**given)
    except ValueError as error:
        known = model.get_params()
        for name in (name for name in given if name not in known):
            nested = [other for other in known if other.endswith(f"__{name}")]
            raise SpaceError(f"{error} {did_you_mean([*nested, name][0], known)}") from None
        raise


@dataclass
class CrossValidation:
    """It holds the data, so that a worker loads it once for all its candidates."""

    estimator: Any
    data: Data
    folds: list[Fold]
    scoring: Scoring
    steps: StepCache
    refit: Any
    scores_training: bool
    races: bool
    caller: CallerConfig = field(default_factory=CallerConfig)
    fitted_before: dict[int, Notes] = field(default_factory=dict)  # by trial, and not run again
    seed: int | None = None  # for estimators that have none
    source_digest = None  # stored scores are checked by running folds again

    def __call__(self, params: Params) -> Scores:
        trial, goal, error = current_trial(), self.scoring.goal, None
        assert trial is not None
        record = FoldRecord.from_notes(self.fitted_before.get(trial.number, {}))
        trial.notes.update(record.as_notes())
        for fold in range(len(self.folds)):
            if fold == len(record.test_scores):
                error = self.add_fold(params, fold, record) or error
            means = record.means(fold + 1)
            value = means.get(goal, next(iter(means.values())))
            if self.races and (goal in means or not record.names):
                if math.isnan(value):  # no later fold can mend that
                    break
                trial.report(value, fold + 1)
        if record.fit_errors and (math.isnan(value) or len(record.fit_errors) == len(self.folds)):
            raise error or RuntimeError(record.fit_errors[-1].splitlines()[-1])
        return means | {goal: value}

    def add_fold(self, params: Params, number: int, record: FoldRecord) -> Exception | None:
        """`run_fold` within a trial, whose notes then have the record, however the fold ends."""
        trial = current_trial()
        assert trial is not None
        record.is_fatal = True
        try:
            # What a model reports as it trains must not pass for the score of a fold.
            with running(replace(trial, report=lambda *args, **kwargs: None)):
                error = self.run_fold(params, number, record)
            record.is_fatal = False
            return error
        finally:
            trial.notes.update(record.as_notes())

    def run_fold(self, params: Params, number: int, record: FoldRecord) -> Exception | None:
        """Add a fold to `record`. Returns the error of its fit, if `error_score` excuses it."""
        with self.caller.applied(), heeding_interrupts():
            data, (train, test) = self.data, self.folds[number]
            model, keys = configured(self.estimator, params), self.steps.keys(params, number)
            if self.seed is not None and (seeds := missing_seeds(model, self.seed, number)):
                model.set_params(**seeds)
                record.seed = self.seed
            is_pairwise = hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.pairwise
            if is_pairwise:
                data.check_square()
            start = time.perf_counter()
            training = data.features(train, train, is_pairwise), *data.targets(train)
            fit_params = data.cut(data.fit_params, train)
            try:
                self.steps.fit(model, keys, lambda: model.fit(*training, **fit_params))
            except Exception as error:
                if self.scoring.raises:
                    raise
                record.fit_errors.append(traceback.format_exc())
                record.fit_times.append(time.perf_counter() - start)
                record.score_times.append(0.0)
                record.test_scores.append(self.scoring.error_score)
                if self.scores_training:
                    record.train_scores.append(self.scoring.error_score)
                return error
            fitted = time.perf_counter()
            scored, X = model, data.features(test, train, is_pairwise)
            if self.scoring.is_standard and not self.caller.config["enable_metadata_routing"]:
                scored, X = self.steps.shortened(model, keys, X)
            testing, score_params = (X, *data.targets(test)), data.cut(data.score_params, test)
            score, errors = self.scoring.measure(scored, testing, score_params)
            record.fit_times.append(fitted - start)
            record.score_times.append(time.perf_counter() - fitted)
            record.test_scores.append(score)
            record.score_errors += errors
            if record.names:
                check_refit(self.refit, record.names)
            if self.scores_training:
                score_params = data.cut(data.score_params, train)
                score, errors = self.scoring.measure(model, training, score_params)
                record.train_scores.append(score)
                record.score_errors += errors
            return None
