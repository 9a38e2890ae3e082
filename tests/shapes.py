"""Losses on the unit cube, each with its least value, 0, where x, y and z equal `centre`.

A bowl is exactly the Gaussian process's trend, so it flatters the default sampler. The others are
not.
"""

import math

from dialin import Float

CUBE = dict.fromkeys("xyz", Float(0, 1))


def _offsets(params, centre):
    return [params[name] - centre for name in "xyz"]


def bowl(params, centre=0.3):
    return sum(offset**2 for offset in _offsets(params, centre))


def kink(params, centre=0.3):
    return sum(map(abs, _offsets(params, centre))) / 3


def ridge(params, centre=0.3):
    """A sharp valley that runs along no axis."""
    x, y, z = _offsets(params, centre)
    return math.hypot(x + y, y - z) + 0.3 * abs(x - y - z)


def plateau(params, centre=0.3):
    """Level over most of the cube."""
    return min(math.hypot(*_offsets(params, centre)), 0.45)


def valleys(params, centre=0.3):
    """Three along each axis."""
    return sum(abs(offset) + math.sin(9 * offset) ** 2 / 2 for offset in _offsets(params, centre))


SHAPES = [bowl, kink, ridge, plateau, valleys]
