"""Failed fits, told as scikit-learn's searches tell them."""

import warnings
from collections import Counter
from collections.abc import Sequence

from sklearn.exceptions import FitFailedWarning

from dialin.core.trial import State, Trial
from dialin.errors import SearchFailedError
from dialin.sklearn.evaluation.objective import CrossValidation
from dialin.sklearn.evaluation.record import FoldRecord

_MAX_SHOWN = 5  # distinct tracebacks in one message


class FitsFailedError(SearchFailedError, ValueError):
    """Every fit failed, or a candidate was killed under `error_score="raise"`."""


def is_fatal(trial: Trial, objective: CrossValidation) -> bool:
    if trial.state is not State.FAILED:
        return False
    record = FoldRecord.of(trial)
    return record.is_fatal or (objective.scoring.raises and not record.test_scores)


def raise_again(trial: Trial, objective: CrossValidation) -> None:
    """Only the text of an error outlives its trial, so run that fold here for the error itself."""
    record = FoldRecord.of(trial)
    if record.is_fatal:  # and not, say, a crash, which would take this process with it
        fold = min(len(record.test_scores), len(objective.folds) - 1)
        objective.run_fold(trial.params, fold, FoldRecord())
    raise FitsFailedError(f"The candidate {trial.params} failed: {trial.error}")


def tell_failures(trials: Sequence[Trial], error_score: float) -> None:
    """Warn of failed fits and scorers, or raise if no fit succeeded."""
    records = list(map(FoldRecord.of, trials))
    killed = [str(t.error) for t, r in zip(trials, records, strict=True) if not r.test_scores]
    fits = [error for record in records for error in record.fit_errors] + killed
    scorers = [error for record in records for error in record.score_errors]
    n_fits = sum(len(record.test_scores) for record in records) + len(killed)
    advice = "error_score='raise' stops at the first failure."
    if len(fits) == n_fits:
        raise FitsFailedError(f"All the {n_fits} fits failed. {advice}{_grouped(fits)}")
    if not any(trial.state is State.COMPLETE for trial in trials):
        warnings.warn(
            "No candidate has a score, as each has a fold that failed or gave NaN. best_params_ is"
            " only the first of them.",
            stacklevel=3,
        )
    if fits:
        summary = f"{len(fits)} fits failed out of a total of {n_fits}, and score {error_score}."
        warnings.warn(f"{summary} {advice}{_grouped(fits)}", FitFailedWarning, stacklevel=3)
    if scorers:
        summary = f"Scoring failed {len(scorers)} times, and gave {error_score}."
        warnings.warn(f"{summary} {advice}{_grouped(scorers)}", stacklevel=3)


def _grouped(errors: list[str]) -> str:
    return "".join(f"\n\n{n} of:\n{error}" for error, n in Counter(errors).most_common(_MAX_SHOWN))
