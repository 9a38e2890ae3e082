"""What `dialin run` says as its trials end."""

import sys

from dialin.cli.output import outcome_of, pairs, visible
from dialin.core.history import History
from dialin.core.trial import State, Trial
from dialin.study import Study

_FEWEST_REPORTS = 4  # with fewer, the default pruner never judges a trial
_TRIALS_TO_TELL = 3  # that complete with too few reports, before the user is warned


class TrialPrinter:
    """A line for each trial, and the end of the output of each that fails."""

    def __init__(self, prunes: bool) -> None:
        self._has_failure = False
        self._watches_reports = prunes
        self._n_complete = 0

    def __call__(self, study: Study, trial: Trial) -> None:
        history = study.history
        point = pairs(history.labels[trial.number])
        if trial.state is not State.FAILED:
            mark = "  (best so far)" if history.best == trial else ""
            text = visible(f"{outcome_of(history, trial)}, with {point}{mark}")
            _say(f"trial {trial.number}: {text}")
        elif self._has_failure:  # the search itself shows the first
            cause, _, ending = str(trial.error).partition("\n")
            _say(f"trial {trial.number} failed, with {visible(point)}\n{ending or cause}")
        self._has_failure |= trial.state is State.FAILED
        if self._watches_reports:
            self._check_pruning(history, trial)

    def _check_pruning(self, history: History, trial: Trial) -> None:
        self._n_complete += trial.state is State.COMPLETE
        if len(history.goals) > 1:
            _say("--prune stops nothing in a study with several goals.")
        elif trial.n_reports < _FEWEST_REPORTS:
            if self._n_complete < _TRIALS_TO_TELL:
                return
            _say(
                f"--prune can stop nothing: no trial printed {visible(next(iter(history.goals)))}"
                f" {_FEWEST_REPORTS} times before its result. Print it on a line of its own after"
                " each epoch."
            )
        self._watches_reports = False


def _say(text: str) -> None:
    print(f"dialin: {text}", file=sys.stderr)
