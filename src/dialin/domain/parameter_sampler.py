"""Plain random draws, for a `param_sampler` to build on."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dialin.space.params import Params, detached
from dialin.space.space import Space


def parameter_sampler(
    param_dist: Mapping[str, Any], n_size: int, *, random_state: Any = None
) -> list[Params]:
    """Independent random points of a space.

    Args:
        param_dist: The search space.
        n_size: The number of points.
        random_state: A seed, or a NumPy generator.
    """
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    space = Space(param_dist)
    points = space.sample(n_size, np.random.default_rng(random_state))
    return [detached(space.values(labels)) for labels in space.decode(points)]
