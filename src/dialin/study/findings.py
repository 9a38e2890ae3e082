"""The part of a study that reads its results."""

import os
from typing import TYPE_CHECKING, Any

from dialin.analysis.frame import to_frame
from dialin.analysis.recommendation import Recommendation, recommend
from dialin.analysis.summary import summarise
from dialin.core.goals import Goals, Limits, direction_of, shown_limits
from dialin.core.history import History
from dialin.core.trial import Trial
from dialin.space.params import Params, detached
from dialin.storage.journal import Journal

if TYPE_CHECKING:
    import pandas as pd

    from dialin.analysis.importance import Importance


class Findings:
    _journal: Journal
    stop_reason: str | None = None  # why the last `optimize` ended, unless it used up its trials

    @property
    def _history(self) -> History:
        return self._journal.read()

    @property
    def seed(self) -> int:
        """The seed that was given, or else drawn. It reproduces this search."""
        return self._history.seed

    @property
    def direction(self) -> str | Goals:
        return direction_of(self._history.goals)

    @property
    def limits(self) -> Limits:
        return dict(self._history.limits)

    @property
    def notes(self) -> dict[str, Any]:
        return dict(detached(self._history.notes))

    @property
    def trials(self) -> list[Trial]:
        return self._history.trials[:]

    @property
    def best_trial(self) -> Trial:
        """The complete trial with the best value, among those in today's space and limits."""
        return self._required_best()

    def _required_best(self) -> Trial:
        history = self._history
        if len(history.goals) > 1:
            raise ValueError(
                "With several goals no one trial is best. study.best_trials has the trade-offs."
            )
        if history.best is None:
            if not history.trials:
                raise ValueError("There is no best trial: the study has no trials yet.")
            where = " inside today's space" * bool(history.outside)
            where += f" that meets {shown_limits(history.limits)}" * bool(history.limits)
            raise ValueError(
                f"There is no best trial: none of the {len(history.trials)} trials has a finite"
                f" result{where}."
            )
        return history.best

    @property
    def best_trials(self) -> list[Trial]:
        """The Pareto front: of the trials within the limits, those that no other beats."""
        return self._history.front

    @property
    def best_params(self) -> Params:
        return self.best_trial.params

    @property
    def best_value(self) -> float:
        return self.best_trial.values[0]

    def recommend(self) -> Recommendation:
        """The settings that a model of all the results believes best, with what to expect of them.

        Where results are noisy, these are a better bet than `best_params`.
        """
        self._required_best()
        return recommend(self._history)

    def importance(self, goal: str | None = None) -> "Importance":
        """How much each parameter matters to `goal` (by default the first), with uncertainty."""
        from dialin.analysis.importance import importance

        return importance(self._history, goal)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each trial, with a column for each parameter and metric."""
        return to_frame(self._history)

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML page on the study, which works offline."""
        from dialin.visualization.report import write_report

        write_report(self._history, path)

    def __str__(self) -> str:
        return summarise(self._history, self.stop_reason)

    def __repr__(self) -> str:
        history = self._history
        best = history.best and history.best.value
        return f"<Study: {self.direction}, {len(history.trials)} trials, best value {best}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))
