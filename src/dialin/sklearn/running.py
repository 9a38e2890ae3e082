"""A plan carried out by a `Study`."""

import time
from functools import partial

from dialin.analysis.text import shown, shown_point
from dialin.core.trial import State, Trial
from dialin.errors import SearchFailedError, check_seconds
from dialin.executors.cluster import Cluster
from dialin.executors.job import Outcome
from dialin.sklearn.evaluation.failures import is_fatal, raise_again
from dialin.sklearn.evaluation.objective import CrossValidation
from dialin.sklearn.evaluation.record import FoldRecord
from dialin.sklearn.parallel.choose import schedule_for, workers_for
from dialin.sklearn.plan import Arguments, Plan
from dialin.sklearn.resuming.versions import HELD, Resumption, held
from dialin.study import Study


def run_study(search: Arguments, plan: Plan, objective: CrossValidation) -> Study:
    check_seconds("timeout", search.timeout)
    workers = workers_for(search, plan, objective)
    name, resumption = None, None
    if search.storage is not None:
        options = {"executor": workers.executor, "trial_timeout": search.trial_timeout}
        resumption = Resumption(search, plan, objective, **options)
        name = resumption.choose()
    study = Study(
        plan.space,
        {objective.scoring.goal: "maximize"},
        sampler=plan.sampler,
        seed=plan.seed,
        storage=search.storage,
        name=name,
    )
    if resumption:
        if resumption.notes:
            study.annotate(**resumption.notes)
        objective.fitted_before = held(study)
        objective.seed = study.seed + 1  # a record leaves out a zero
    schedule = schedule_for(workers, search, plan, objective, partial(_save_held, study))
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
                executor=workers.executor,
                schedule=schedule,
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
    if resumption and resumption.has_mended_failures:
        retries = True
    while optimize(plan.n_trials, left, retries):  # most of a grid may be invalid by design
        left, retries = search.timeout and search.timeout - (time.monotonic() - began), False
        if left is not None and left <= 0:
            break
    # The time may all have gone on starting the workers, and a model is still wanted.
    if all(trial.state is State.RUNNING for trial in study.trials):
        optimize(1, search.timeout if isinstance(workers.executor, Cluster) else None, None)
        if all(trial.state is State.RUNNING for trial in study.trials):
            raise TimeoutError(
                f"No worker took a candidate within timeout={search.timeout} seconds. Start the"
                " cluster's workers, or allow more time."
            )
    if study.notes.get(HELD):
        _save_held(study, [])
    return study


def _save_held(study: Study, outcomes: list[Outcome]) -> None:
    new = {outcome.number: outcome.notes for outcome in outcomes if not outcome.error}
    study.annotate(**{HELD: list((held(study) | new).items())})


def _line(trial: Trial, n_folds: int) -> str:
    outcome = f"failed, {trial.cause}"
    if trial.state is State.COMPLETE:
        outcome = f"score {shown(trial.value)}"
    elif trial.state is State.PRUNED:
        outcome = f"dropped after {len(FoldRecord.of(trial).test_scores)} of {n_folds} folds"
    return f"[CV] {shown_point(trial.params)}: {outcome} ({trial.duration or 0:.1f} s)"
