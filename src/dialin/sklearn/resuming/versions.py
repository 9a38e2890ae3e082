"""Which study in a file a search may go on with."""

import math
import re
import sys
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from dialin.analysis.text import shown_point
from dialin.core.trial import State, Trial
from dialin.sklearn.evaluation.objective import CrossValidation
from dialin.sklearn.evaluation.record import FoldRecord, Notes, by_fold
from dialin.sklearn.evaluation.scoring import Scores
from dialin.sklearn.evaluation.step_cache import StepCache
from dialin.sklearn.plan import Arguments, Plan
from dialin.sklearn.resuming.naming import objects_in, study_name
from dialin.sklearn.resuming.reruns import Checker, Probe, covering
from dialin.space.labels import Labels
from dialin.space.records import record_space, without_defaults
from dialin.space.space import Space
from dialin.storage.sqlite import study_names
from dialin.study import Study, load

# Notes on a study
HELD = "ended_out_of_turn"
_TAKEN_BY = "resumed_as"

_FEW_VALUES = 16  # of a numeric parameter, up to which each is checked, at one fit apiece
_FIRST_DIGITS = 16  # in the names that 0.1.0 gave, which hold a digest of code


def held(study: Study) -> dict[int, Notes]:
    """The folds of candidates that ended out of turn, and are not yet recorded as trials."""
    saved, trials = study.notes.get(HELD, []), study.trials
    return {number: notes for number, notes in saved if trials[number].state is State.RUNNING}


class Resumption:
    """After an edit, a search starts a new version of its study, and leaves the old one whole.

    `workers` go to `Study.optimize`, for the folds that run again.
    """

    def __init__(
        self, search: Arguments, plan: Plan, objective: CrossValidation, **workers: Any
    ) -> None:
        assert search.storage is not None
        self._path, self._plan, self._objective = search.storage, plan, objective
        self._space = Space(plan.space)
        self._name = _name(search, plan, self._space, objective)
        self._checker = Checker(partial(_rerun, objective, self._space), **workers)
        self.notes: Notes = {}  # for the study that is chosen
        self.has_mended_failures = False

    def choose(self) -> str:
        """The name of a study whose scores still hold, or else of a new one."""
        names = study_names(self._path)
        versions = {n: load(self._path, n) for n in names if n.startswith(self._name)}
        scored = {name: study for name, study in versions.items() if _scored(study)}
        winners = [_scored(study)[0][0].params for study in scored.values()]
        stale = None
        for name, study in scored.items():
            # Noise costs many reruns, so only the latest version gets the benefit of the doubt.
            refuted = self._checker.refuted(_probes(study, winners), allows_noise=stale is None)
            if refuted is None:
                return self._resume(name, study)
            stale = stale or (name, refuted)
        if name_of_old := self._adopt(names):
            return name_of_old
        for name, study in versions.items():
            if name not in scored:
                return self._resume(name, study)
        if stale:
            _tell_stale(*stale)
        numbered = (f"{self._name}-{number}" for number in count(2))
        return next(name for name in numbered if name not in names) if versions else self._name

    def _resume(self, name: str, study: Study) -> str:
        """A failure that is gone says nothing against the other scores: it only needs a retry."""
        failed = [(t, t.params) for t in study.trials if t.state is State.FAILED]
        probes = []
        with_scores = (pair for pair in failed if FoldRecord.of(pair[0]).test_scores)
        for trial in covering(with_scores, _FEW_VALUES):
            record = FoldRecord.of(trial)
            folds = (f for f, score in enumerate(record.test_scores) if _has_nan(score))
            probes.append(_probe(trial, record, [next(folds, 0)]))
        self._checker.run(probes)
        self.has_mended_failures = any(
            not _has_nan(probe.reruns[fold][0]) for probe in probes for fold in probe.differing
        )
        return name

    def _adopt(self, names: list[str]) -> str | None:
        """The name of a study from 0.1.0 says nothing now, so it is known by its scores alone."""
        kind = re.escape(type(self._objective.estimator).__name__)
        old = (name for name in names if re.fullmatch(f"{kind}-[0-9a-f]{{{_FIRST_DIGITS}}}", name))
        studies = {name: load(self._path, name) for name in old}
        alike = {name: study for name, study in studies.items() if self._is_alike(study)}
        for name, study in alike.items():
            owner = study.notes.get(_TAKEN_BY)
            if owner not in (None, self._name):
                continue
            # Among several, as from a nested cross-validation, chance could match the wrong one.
            allows_noise = owner is not None or len(alike) == 1
            if self._checker.refuted(_probes(study, []), allows_noise) is None:
                self.notes = {_TAKEN_BY: self._name}
                return self._resume(name, study)
        return None

    def _is_alike(self, study: Study) -> bool:
        objective, scope, scored = self._objective, study.history.scope, _scored(study)
        if not (scored and scope and scope.space == without_defaults(record_space(self._space))):
            return False
        best = scored[0][1]
        return (
            list(study.direction) == [objective.scoring.goal]
            and self._plan.seed in (None, study.seed)
            and len(best.test_scores) == len(objective.folds)
            and bool(best.train_scores) == objective.scores_training
            and (objective.races or all(t.state is not State.PRUNED for t in study.trials))
        )


def _name(search: Arguments, plan: Plan, space: Space, objective: CrossValidation) -> str:
    """Neither the budget nor the workers count, so a search can go on with more of either."""
    scoring = search.scoring, objective.scoring.goal, search.error_score, objective.scores_training
    method = search.sampler, plan.pruner, plan.seed
    points = without_defaults(record_space(space)), objects_in(plan.space)
    return study_name(objective.estimator, objective.data, objective.folds, scoring, method, points)


def _scored(study: Study) -> list[tuple[Trial, FoldRecord]]:
    """The trials that have scores: the complete ones from the best down, then the others."""
    waiting, trials = held(study), study.trials
    records = [(t, FoldRecord.from_notes(waiting.get(t.number, t.notes))) for t in trials]
    scored = [(t, record) for t, record in records if record.test_scores and not t.error]

    def rank(pair: tuple[Trial, FoldRecord]) -> tuple[bool, float]:
        return pair[0].state is not State.COMPLETE, -(pair[0].value or 0)

    return sorted(scored, key=rank)


def _probes(study: Study, winners: list[Labels]) -> list[Probe]:
    """Every fold of the best, and a fold of few others.

    These include the `winners` of other versions, as an edit that dethroned one may be undone.
    """
    scored = _scored(study)
    (best, record), others = scored[0], scored[1:]
    chosen = set(covering(((trial.number, trial.params) for trial, _ in scored), _FEW_VALUES))
    chosen |= {trial.number for trial, _ in others if trial.params in winners}
    checked = [pair for pair in others if pair[0].number in chosen]
    if others and not checked:  # the best may be blind to an edit, as when it scores 1.0 throughout
        checked = [others[len(others) // 2]]
    whole = _probe(best, record, list(range(len(record.test_scores))))
    goal = next(iter(study.direction))
    return [whole, *(_probe(trial, kept, [_worst_fold(kept, goal)]) for trial, kept in checked)]


def _worst_fold(record: FoldRecord, goal: str) -> int:
    """It has the most room to show a gain."""
    metric = goal if goal in record.names else next(iter(record.names), goal)
    return int(np.argmin(by_fold(record.test_scores, metric)))


def _probe(trial: Trial, record: FoldRecord, folds: list[int]) -> Probe:
    return Probe((trial.params, record.seed), {fold: record.test_scores[fold] for fold in folds})


def _rerun(
    objective: CrossValidation, space: Space, case: tuple[Labels, int | None], fold: int
) -> float | Scores:
    (labels, seed), record = case, FoldRecord()
    # Steps that were kept from one rerun would hide their noise from the next.
    alone = replace(objective, steps=StepCache(None, space), seed=seed)
    alone.add_fold(space.values(labels), fold, record)
    return record.test_scores[0]


def _has_nan(score: float | Scores) -> bool:
    return any(map(math.isnan, score.values() if isinstance(score, dict) else [score]))


def _tell_stale(name: str, probe: Probe) -> None:
    fold = probe.differing[0]
    print(
        f"dialin: starting a new search, as the stored scores no longer hold. On fold {fold},"
        f" {shown_point(probe.case[0])} scored {probe.stored[fold]} and now scores"
        f" {probe.reruns[fold][0]}. The earlier trials stay in the file, as the study {name!r}.",
        file=sys.stderr,
    )
