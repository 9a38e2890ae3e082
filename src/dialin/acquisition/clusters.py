"""Spreading a batch by k-means over promising candidates (Groves and Pyzer-Knapp, 2018)."""

import numpy as np

from dialin.arrays import Floats, Ints

_PROMISING_SHARE = 0.1  # of the candidates, which is clustered
_MIN_PER_CLUSTER = 4  # candidates, on average


def promising_clusters(
    ranked: Floats, pending: Floats, n: int, rng: np.random.Generator
) -> list[Ints]:
    """Up to `n` clusters of rows of `ranked` (features, best first), the best cluster first.

    Each pending point adds a cluster and then claims the one nearest to it.
    """
    from sklearn.cluster import KMeans

    k = n + len(pending)
    head = ranked[: max(int(_PROMISING_SHARE * len(ranked)), _MIN_PER_CLUSTER * k)]
    k = min(k, len(np.unique(head, axis=0)))
    model = KMeans(k, n_init=1, random_state=int(rng.integers(2**31))).fit(head)
    claimed = set(model.predict(pending)) if len(pending) else set()
    free = [label for label in dict.fromkeys(model.labels_) if label not in claimed]
    return [np.flatnonzero(model.labels_ == label) for label in free[:n]]
