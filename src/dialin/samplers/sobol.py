"""Quasi-random search, which is also the initial design of the samplers that learn."""

from functools import lru_cache

import numpy as np

from dialin.arrays import Floats
from dialin.samplers.base import Request, StepwiseSampler
from dialin.samplers.transfer import source_models_of
from dialin.space.picker import Pick
from dialin.space.space import Space

_BLOCK = 128  # points generated at once: a power of two keeps the sequence balanced
# Of a range. Far points of a real model mostly fail to learn, which says little of the good ones.
_WIDTH_AROUND_CENTRE, _WIDTH_AROUND_DEFAULT = 0.55, 0.35


class Sobol(StepwiseSampler):
    """A scrambled Sobol sequence, which covers the space more evenly than random draws."""

    takes_several_goals, learns = True, False

    def choose(self, request: Request) -> Pick | None:
        return next_sobol(request)


def next_sobol(request: Request, centre_first: bool = False, is_near: bool = False) -> Pick | None:
    """The next point of the study's sequence that may run, or failing that a random one.

    `centre_first` is for samplers that learn: they start with the portfolio of a warm start,
    or else with the centre. `is_near` draws the point in towards the defaults, or else the centre.
    """
    if centre_first and has_portfolio_points(request):
        opened = request.memory.get("opened", 0)
        request.remember(opened=opened + 1)
        portfolio = source_models_of(request.history).portfolio
        if pick := request.picker.take(portfolio[opened : opened + 1]):
            return pick
    space, cursor = request.space, request.memory.get("sobol", 0)
    for size in (1, _BLOCK, _BLOCK):
        block, offset = divmod(cursor, _BLOCK)
        sequence = _block(request.history.seed, int(space.is_free.sum()), block)
        ahead = sequence[offset : offset + size]
        positions = np.full((len(ahead), space.n_columns), 0.5)
        positions[:, space.is_free] = ahead
        positions = space.from_uniform(positions)
        if centre_first and cursor == 0:
            positions[0, space.is_ordered] = 0.5
        elif is_near and size == 1:  # if that point may not run, any other will do
            positions = _drawn_in(space, positions)
        pick = request.picker.take(space.snap(positions))
        cursor += pick.row + 1 if pick else len(ahead)
        if pick:
            request.remember(sobol=cursor)
            return pick
    # The cursor stays, so a nearly full or tightly constrained space does not run it far ahead.
    return request.picker.take_any()


def _drawn_in(space: Space, positions: Floats) -> Floats:
    has_default = ~np.isnan(space.defaults)
    numbers = np.where(
        has_default,
        space.defaults + (positions - 0.5) * _WIDTH_AROUND_DEFAULT,
        0.5 + (positions - 0.5) * _WIDTH_AROUND_CENTRE,
    )
    choices = np.where(has_default, space.defaults, positions)
    return np.where(space.is_ordered, numbers.clip(0, 1), choices)


def has_portfolio_points(request: Request) -> bool:
    """Whether a warm start still has points to try first."""
    history = request.history
    n_points = len(source_models_of(history).portfolio) if history.setup.related else 0
    return bool(request.memory.get("opened", 0) < n_points)


@lru_cache(maxsize=8)
def _block(seed: int, dimensions: int, block: int) -> Floats:
    from scipy.stats import qmc

    engine = qmc.Sobol(dimensions, rng=seed)
    if block:
        engine.fast_forward(block * _BLOCK)
    return engine.random(_BLOCK)
