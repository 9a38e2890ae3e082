"""Folds side by side, for a search that has more workers than candidates."""

from collections import deque
from dataclasses import replace
from functools import partial

from dialin.executors.base import Executor
from dialin.executors.job import Job, Objective, Outcome, run_job
from dialin.sklearn.evaluation.objective import CrossValidation
from dialin.sklearn.evaluation.record import Record
from dialin.space.params import Params


class ByFold(Executor):
    """Takes all the candidates at once, so none could have learned from another or raced it."""

    def __init__(self, executor: Executor, objective: CrossValidation) -> None:
        self._executor, self._objective, self._n_folds = executor, objective, len(objective.folds)

    def start(self, objective: Objective, trial_timeout: float | None) -> None:
        self._executor.start(partial(_run_fold, self._objective), trial_timeout)
        self._queued: deque[Job] = deque()
        self._open: dict[int, tuple[Job, dict[int, Outcome]]] = {}

    def free(self) -> int:
        return 1

    def submit(self, job: Job) -> None:
        self._open[job.number] = job, {}
        for fold in range(self._n_folds):
            number, order = job.number * self._n_folds + fold, {"params": job.params, "fold": fold}
            self._queued.append(replace(job, number=number, params=order))

    def poll(self, timeout: float) -> list[Outcome]:
        while timeout and self._queued and self._executor.free():
            self._executor.submit(self._queued.popleft())
        for outcome in self._executor.poll(timeout):
            number, fold = divmod(outcome.number, self._n_folds)
            self._open[number][1][fold] = outcome
        whole = [n for n, (_, parts) in self._open.items() if len(parts) == self._n_folds]
        return [self._joined(*self._open.pop(number)) for number in whole]

    def close(self) -> None:
        self._executor.close()

    def _joined(self, job: Job, by_fold: dict[int, Outcome]) -> Outcome:
        """The outcome that the folds would have given in turn."""
        parts, record = [by_fold[fold] for fold in range(self._n_folds)], Record()
        for part in parts:
            if not part.notes:  # its worker died
                return replace(part, number=job.number)
            record.extend(Record.from_notes(part.notes))
            if record.is_fatal:
                return replace(part, number=job.number, notes=record.as_notes())
        objective = replace(self._objective, fitted_before={job.number: record.as_notes()})
        outcome = run_job(objective, job)
        # The fit's own traceback says more than the objective can from its notes.
        error = outcome.error and next((part.error for part in parts if part.error), outcome.error)
        return replace(outcome, error=error, duration=sum(part.duration or 0 for part in parts))


def _run_fold(objective: CrossValidation, order: Params) -> dict[str, float]:
    """Its scores travel in the notes."""
    if error := objective.add_fold(order["params"], order["fold"], Record()):
        raise error
    return {objective.scoring.goal: 0.0}
