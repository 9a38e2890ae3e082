"""Descent steps in the unit cube, from gradients alone."""

import numpy as np

from dialin.arrays import Bools, Floats

_LEAST_COSINE = 1e-8
_EDGE = 1e-9  # a bound may not encode to exactly 0 or 1


def bounded_step(
    x: Floats, gradient: Floats, moves: Floats, changes: Floats, radius: float
) -> Floats:
    """A downhill step from `x`, at most `radius` long, that stays in the cube.

    `moves` are earlier steps, oldest first, and `changes` what each did to the gradient.
    """
    free = ~_is_blocked(x, -gradient)
    step = np.zeros(len(x))
    if not gradient[free].any():
        return step
    newton = _inverse_hessian_times(gradient[free], moves[:, free], changes[:, free])
    if newton is not None:
        step[free] = -newton
        step[_is_blocked(x, step)] = 0
        step = (x + step * radius / max(float(np.linalg.norm(step)), radius)).clip(0, 1) - x
        if step @ gradient < 0:
            return step
    return (x + steepest_step(x, gradient, radius)).clip(0, 1) - x


def steepest_step(x: Floats, gradient: Floats, length: float) -> Floats:
    downhill = np.where(_is_blocked(x, -gradient), 0, -gradient)
    return np.asarray(downhill * length / (np.linalg.norm(downhill) or 1))


def _is_blocked(x: Floats, direction: Floats) -> Bools:
    return np.asarray(np.where(direction < 0, x <= _EDGE, x >= 1 - _EDGE))


def _inverse_hessian_times(vector: Floats, moves: Floats, changes: Floats) -> Floats | None:
    """The L-BFGS recursion (Nocedal and Wright, algorithm 7.4). `None` without usable curvature."""
    curvatures = np.einsum("ij,ij->i", moves, changes)
    sizes = np.linalg.norm(moves, axis=1) * np.linalg.norm(changes, axis=1)
    is_convex = curvatures > _LEAST_COSINE * sizes
    # After a step over concave ground, older curvature would keep the steps too short.
    if not len(moves) or not is_convex[-1]:
        return None
    pairs = list(zip(moves[is_convex], changes[is_convex], curvatures[is_convex], strict=True))
    shares = []
    for move, change, curvature in reversed(pairs):
        shares.append(move @ vector / curvature)
        vector = vector - shares[-1] * change
    vector = vector * curvatures[-1] / (changes[-1] @ changes[-1])
    for (move, change, curvature), share in zip(pairs, reversed(shares), strict=True):
        vector = vector + (share - change @ vector / curvature) * move
    return vector
