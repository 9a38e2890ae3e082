"""Cross-validation as a trial reports it: the running mean after each fold."""

from collections.abc import Sequence

import numpy as np

from dialin.arrays import Floats


def fold_scores(reports: Sequence[tuple[float, float]]) -> Floats:
    """The score of each fold, from (step, running mean) pairs."""
    means = np.array([mean for _, mean in reports])
    scores: Floats = np.diff(means * np.arange(1, len(means) + 1), prepend=0)
    return scores
