"""Transfer learning's input: earlier studies, as points of today's space."""

import warnings
from collections.abc import Sequence

import numpy as np

from dialin.arrays import Floats
from dialin.core.goals import Goals
from dialin.core.history import History
from dialin.core.learning_curves import final_losses
from dialin.space.space import Space

MAX_STUDIES = 100


def related_results(
    earlier: Sequence[History], space: Space, goals: Goals
) -> tuple[tuple[Floats, Floats], ...]:
    """The points and losses of each study that has something to say about this space."""
    related = []
    for position, history in enumerate(earlier):
        names = list(history.goals)
        goal = next((names.index(name) for name in list(goals)[:1] if name in names), 0)
        losses = history.losses[:, goal] if goal else final_losses(history)
        points, _ = space.encode(history.labels)
        is_shared = ~np.isnan(points[:, space.is_free])[:, len(space.alternatives) > 1 :]
        usable = is_shared.any(axis=1) & np.isfinite(losses)
        if len(np.unique(losses[usable])) > 1:
            related.append((points[usable], losses[usable]))
            continue
        cause = "it has no two results that differ"
        if len(points) and not is_shared.any():
            cause = "it has no parameter of this space. Parameters are matched by name"
        warnings.warn(f"warm_start[{position}] is of no use: {cause}.", stacklevel=4)
    return tuple(related)
