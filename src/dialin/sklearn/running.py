"""A plan carried out by a `Study`."""

import time
from typing import TYPE_CHECKING, Any

from dialin.analysis.text import shown, shown_point
from dialin.errors import SearchFailedError, check_seconds
from dialin.executors.job import Outcome
from dialin.sklearn.candidate import CrossValidation
from dialin.sklearn.executing import executor_for
from dialin.sklearn.failures import is_fatal, raise_again
from dialin.sklearn.naming import study_name
from dialin.sklearn.plan import Plan
from dialin.sklearn.record import Notes, Record
from dialin.space.records import record_space
from dialin.space.space import Space
from dialin.study import Study
from dialin.trial import State, Trial

if TYPE_CHECKING:
    from dialin.sklearn.search import SearchCV

_HELD = "ended_out_of_turn"  # a note on the study


def run_study(search: "SearchCV", plan: Plan, space: Space, objective: CrossValidation) -> Study:
    check_seconds("timeout", search.timeout)
    executor = executor_for(search, plan, objective, lambda held: _save_held(study, held))
    study = Study(
        plan.space,
        {objective.scoring.goal: "maximize"},
        sampler=plan.sampler,
        seed=plan.seed,
        storage=search.storage,
        name=None if search.storage is None else _name(search, plan, space, objective),
    )
    objective.fitted_before = _held(study)
    if plan.own is not None:
        study.enqueue(plan.own, once=True)

    def watch(study: Study, trial: Trial) -> bool:
        if search.verbose > 1:
            print(_line(trial, len(objective.folds)))
        return is_fatal(trial, objective)

    def optimize(n_trials: int | None, timeout: float | None, retry_failed: bool | None) -> bool:
        """Whether the engine gave up, as it does after ten failures and no success."""
        has_given_up = False
        try:
            study.optimize(
                objective,
                n_trials,
                timeout=timeout,
                retry_failed=retry_failed,
                executor=executor,
                trial_timeout=search.trial_timeout,
                pruner=plan.pruner,
                callbacks=[watch],
                progress=search.verbose == 1,
            )
        except SearchFailedError:
            has_given_up = True
        for trial in study.trials:
            if is_fatal(trial, objective):
                raise_again(trial, objective)
        return has_given_up

    began, left = time.monotonic(), search.timeout
    retries: bool | None = any(is_fatal(trial, objective) for trial in study.trials) or None
    while optimize(plan.n_trials, left, retries):  # most of a grid may be invalid by design
        left, retries = search.timeout and search.timeout - (time.monotonic() - began), False
        if left is not None and left <= 0:
            break
    # The time may all have gone on starting the workers, and a model is still wanted.
    if all(trial.state is State.RUNNING for trial in study.trials):
        optimize(1, None, None)
    if study.notes.get(_HELD):
        _save_held(study, [])
    return study


def _held(study: Study) -> dict[int, Notes]:
    """The folds of candidates that ended out of turn, and are not yet recorded as trials."""
    saved, trials = study.notes.get(_HELD, []), study.trials
    return {number: notes for number, notes in saved if trials[number].state is State.RUNNING}


def _save_held(study: Study, outcomes: list[Outcome]) -> None:
    new = {outcome.number: outcome.notes for outcome in outcomes if not outcome.error}
    study.annotate(**{_HELD: list((_held(study) | new).items())})


def _name(search: "SearchCV", plan: Plan, space: Space, objective: CrossValidation) -> str:
    """Neither the budget nor the workers count, so a search can go on with more of either."""
    scoring = search.scoring, objective.scoring.goal, search.error_score, objective.scores_training
    method = search.sampler, plan.pruner, plan.seed
    points = record_space(space), _objects(plan.space)
    return study_name(objective.estimator, objective.data, objective.folds, scoring, method, points)


def _objects(dicts: list[dict[str, Any]]) -> list[Any]:
    """Listed values in full: a label does not show a function's code."""
    return [values for specs in dicts for values in specs.values() if isinstance(values, list)]


def _line(trial: Trial, n_folds: int) -> str:
    outcome = f"failed, {trial.cause}"
    if trial.state is State.COMPLETE:
        outcome = f"score {shown(trial.value)}"
    elif trial.state is State.PRUNED:
        outcome = f"dropped after {len(Record.of(trial).test_scores)} of {n_folds} folds"
    return f"[CV] {shown_point(trial.params)}: {outcome} ({trial.duration or 0:.1f} s)"
