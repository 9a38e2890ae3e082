"""Descent steps in the unit cube, from gradients alone."""

import numpy as np

from dialin.arrays import Bools, Floats, Ints

_LEAST_COSINE = 1e-8  # between a move and its change of gradient: the curvature condition
_LEAST_NOVELTY = 0.05  # of a move's length
_EDGE = 1e-9  # a bound may not encode to exactly 0 or 1


def bounded_step(
    x: Floats, gradient: Floats, moves: Floats, changes: Floats, radius: float
) -> Floats:
    """A downhill step from `x`, at most `radius` long, that stays in the cube.

    `moves` are earlier steps, oldest first, and `changes` what each did to the gradient.
    """
    free = ~_is_blocked(x, -gradient) & (gradient != 0)
    step = np.zeros(len(x))
    if not gradient[free].any():
        return step
    newton = _inverse_hessian_times(gradient[free], moves[:, free], changes[:, free])
    if newton is not None:
        step[free] = -newton
        step[_is_blocked(x, step)] = 0
        step = (x + step * radius / max(float(np.linalg.norm(step)), radius)).clip(0, 1) - x
        if step @ gradient < 0:
            return np.asarray(step)
    return np.asarray((x + steepest_step(x, gradient, radius)).clip(0, 1) - x)


def steepest_step(x: Floats, gradient: Floats, length: float) -> Floats:
    downhill = np.where(_is_blocked(x, -gradient), 0, -gradient)
    return np.asarray(downhill * length / (np.linalg.norm(downhill) or 1))


def conjugated(moves: Floats, changes: Floats, origins: Ints) -> tuple[Floats, Floats]:
    """Moves from one origin, each without what the later ones explain (Gram-Schmidt).

    Trials that ran side by side move almost alike. L-BFGS would learn one direction from them all.
    """
    moves, changes = moves.copy(), changes.copy()
    lengths, is_kept = np.linalg.norm(moves, axis=1), np.ones(len(moves), dtype=bool)
    for row in reversed(range(len(moves))):
        is_kept[row] = np.linalg.norm(moves[row]) > _LEAST_NOVELTY * lengths[row]
        siblings = np.flatnonzero(origins[:row] == origins[row])
        if len(siblings) and is_kept[row] and (curvature := moves[row] @ changes[row]) > 0:
            shares = moves[siblings] @ changes[row] / curvature
            moves[siblings] -= np.outer(shares, moves[row])
            changes[siblings] -= np.outer(shares, changes[row])
    return moves[is_kept], changes[is_kept]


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
    return np.asarray(vector)
