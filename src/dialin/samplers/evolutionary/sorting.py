"""Ordering results on several goals, as NSGA-II does (Deb et al., 2002)."""

import numpy as np

from dialin.arrays import Floats, Ints


def pareto_ranks(losses: Floats) -> Ints:
    """For (trials, goals): 0 where nothing is better on every goal, 1 for the next front, ..."""
    if losses.shape[1] == 1:
        return np.unique(losses[:, 0], return_inverse=True)[1]
    import moocore

    return np.asarray(moocore.pareto_rank(losses), dtype=np.int64)


def crowding_distances(losses: Floats, ranks: Ints) -> Floats:
    """The gap between each trial's neighbours in its front, summed over goals. Ends get `inf`."""
    distances = np.zeros(len(losses))
    for goal in losses.T:
        order = np.lexsort((goal, ranks))
        values, fronts = goal[order], ranks[order]
        first, last = fronts.searchsorted(fronts), fronts.searchsorted(fronts, "right") - 1
        spans, rows = values[last] - values[first], np.arange(len(values))
        gaps = values[np.minimum(rows + 1, last)] - values[np.maximum(rows - 1, first)]
        gaps[(rows == first) | (rows == last)] = np.inf
        # A goal on which a front is level has no ends to keep.
        distances[order] += np.divide(gaps, spans, out=np.zeros(len(gaps)), where=spans > 0)
    return distances


def fittest_first(losses: Floats) -> Ints:
    """Rows by front, and the least crowded first within one. Rows that are not finite come last."""
    is_finite = np.isfinite(losses).all(axis=1)
    rows = np.flatnonzero(is_finite)
    if len(rows):
        ranks = pareto_ranks(losses[rows])
        rows = rows[np.lexsort((-crowding_distances(losses[rows], ranks), ranks))]
    return np.concatenate([rows, np.flatnonzero(~is_finite)])
