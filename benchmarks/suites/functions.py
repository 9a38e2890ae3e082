"""Standard test functions, on their usual coordinates."""

from functools import cache

import numpy as np

BRANIN_MINIMUM = 5 / (4 * np.pi)
HARTMANN6_MINIMUM = -3.32236801141551

_HARTMANN_WEIGHTS = np.array([1.0, 1.2, 3.0, 3.2])
_HARTMANN_SCALES = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
_HARTMANN_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def branin(x: np.ndarray) -> float:
    valley = x[1] - 5.1 / (4 * np.pi**2) * x[0] ** 2 + 5 / np.pi * x[0] - 6
    return float(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10)


def hartmann6(x: np.ndarray) -> float:
    distances = np.sum(_HARTMANN_SCALES * (x - _HARTMANN_CENTRES) ** 2, axis=1)
    return float(-_HARTMANN_WEIGHTS @ np.exp(-distances))


# The rest take any dimension and have their minimum, zero, at the origin.


def sphere(x: np.ndarray) -> float:
    return float(x @ x)


def rosenbrock(x: np.ndarray) -> float:
    z = x + 1
    return float(np.sum(100 * (z[1:] - z[:-1] ** 2) ** 2 + x[:-1] ** 2))


def ackley(x: np.ndarray) -> float:
    funnel = 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2)))
    return float(20 + np.e - funnel - np.exp(np.mean(np.cos(2 * np.pi * x))))


def levy(x: np.ndarray) -> float:
    w = 1 + x / 4
    middle = np.sum((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2))
    last = (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
    return float(np.sin(np.pi * w[0]) ** 2 + middle + last)


def rotated_ellipsoid(x: np.ndarray) -> float:
    """Condition number 1,000, with no axis along a parameter."""
    return float(np.logspace(0, 3, len(x)) @ (_rotation(len(x)) @ x) ** 2)


@cache
def _rotation(dimensions: int) -> np.ndarray:
    # RandomState's stream is frozen, so the calibration holds under any NumPy.
    return np.linalg.qr(np.random.RandomState(0).normal(size=(dimensions, dimensions)))[0]
