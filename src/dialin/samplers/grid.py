"""Grid search."""

import numpy as np

from dialin.core.history import History
from dialin.errors import check_count, suggests_keywords
from dialin.samplers.base import Proposal, Request, StepwiseSampler
from dialin.samplers.sobol import next_sobol
from dialin.space.picker import Pick
from dialin.space.space import Space


class Grid(StepwiseSampler):
    """Every combination once, in an order that spreads any budget over the whole grid.

    Args:
        points: How many values a continuous range gets. They are evenly spaced on its own scale,
            and include both ends. A distribution gets evenly spaced quantiles.
    """

    is_finite, takes_several_goals, learns = True, True, False

    @suggests_keywords
    def __init__(self, points: int = 11) -> None:
        check_count("points", points, least=2)
        self.points = points

    def propose(
        self, space: Space, history: History, n: int, rng: np.random.Generator
    ) -> list[Proposal]:
        grid = space if space.levels.all() else space.on_grid(self.points)
        return super().propose(grid, history, n, rng)

    def choose(self, request: Request) -> Pick | None:
        # With repeats allowed, one whole round comes before the next.
        repeats = request.history.allow_repeats
        request.picker.max_visits = request.memory.get("round", 1) if repeats else 1
        pick = next_sobol(request)
        if pick is None and repeats:
            request.picker.max_visits += 1
            request.remember(round=request.picker.max_visits)
            pick = next_sobol(request)
        return pick
