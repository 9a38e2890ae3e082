"""Which stored searches of a comparison still hold."""

import sys
from collections.abc import Sequence
from typing import Any

from dialin.core.trial import State, Trial
from dialin.sklearn.comparison.methods import fingerprint
from dialin.sklearn.comparison.outer_folds import OuterFoldEvaluation
from dialin.sklearn.evaluation.record import FoldRecord
from dialin.sklearn.resuming.reruns import Checker, Probe


def stored_labels(
    evaluation: OuterFoldEvaluation, trials: Sequence[Trial], **workers: Any
) -> dict[str, str]:
    """For each method, the label of its stored searches if they hold, or else a new label.

    Methods are told apart inside the study, so that changing one keeps the others' results.
    """
    checker, labels = Checker(evaluation.rerun, **workers), {}
    known = list(dict.fromkeys(trial.params["method"] for trial in reversed(trials)))
    for name, search in evaluation.searches.items():
        first = f"{name} ({fingerprint(search)})"
        versions = [label for label in known if label.startswith(first)]
        for label in versions:
            probes = _probes(name, [trial for trial in trials if trial.params["method"] == label])
            # Noise costs many reruns, so only the latest version gets the benefit of the doubt.
            if checker.refuted(probes, allows_noise=label == versions[0]) is None:
                labels[name] = label
                break
        else:
            labels[name] = f"{first} {len(versions) + 1}" if versions else first
            if versions:
                print(
                    f"dialin: {name} runs again, as its stored scores no longer hold. They stay in"
                    " the file.",
                    file=sys.stderr,
                )
    return labels


def _probes(method: str, trials: list[Trial]) -> list[Probe]:
    """The choice of each search, and the other candidates that the first one kept."""
    probes: list[Probe] = []
    for trial in (trial for trial in trials if trial.state is State.COMPLETE):
        points, scores = trial.notes["checked_points"], FoldRecord.of(trial).test_scores
        pairs = list(zip(points, scores, strict=True))
        fold = trial.params["fold"]
        probes += [
            Probe((method, point), {fold: score}) for point, score in pairs[: 1 if probes else None]
        ]
    return probes
