"""Folds side by side, for a search that has more workers than candidates."""

from dataclasses import replace
from functools import partial

from dialin.engine.schedule import Split
from dialin.executors.job import Job, Objective, Outcome, run_job
from dialin.sklearn.evaluation.objective import CrossValidation
from dialin.sklearn.evaluation.record import FoldRecord
from dialin.space.params import Params


class FoldSchedule(Split):
    """A job for each fold. All candidates start at once, so none learns from another or races."""

    def __init__(self, objective: CrossValidation) -> None:
        self._objective, self.n_parts = objective, len(objective.folds)

    def worker_objective(self, objective: Objective) -> Objective:
        return partial(_run_fold, self._objective)

    def split(self, job: Job) -> list[Job]:
        folds = range(self.n_parts)
        return [replace(job, params={"params": job.params, "fold": fold}) for fold in folds]

    def join(self, job: Job, parts: list[Outcome]) -> Outcome:
        """The outcome that the folds would have given in turn."""
        record = FoldRecord()
        for part in parts:
            if not part.notes:  # its worker died
                return part
            record.extend(FoldRecord.from_notes(part.notes))
            if record.is_fatal:
                return replace(part, notes=record.as_notes())
        objective = replace(self._objective, fitted_before={job.number: record.as_notes()})
        outcome = run_job(objective, job)
        # The fit's own traceback says more than the objective can from its notes.
        error = outcome.error and next((part.error for part in parts if part.error), outcome.error)
        return replace(outcome, error=error, duration=sum(part.duration or 0 for part in parts))


def _run_fold(objective: CrossValidation, part: Params) -> dict[str, float]:
    """Its scores travel in the notes."""
    if error := objective.add_fold(part["params"], part["fold"], FoldRecord()):
        raise error
    return {objective.scoring.goal: 0.0}
