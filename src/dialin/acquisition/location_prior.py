"""A prior on where the optimum lies, whose log is added to the acquisition (Hvarfner et al., 2022).

A Gaussian process is least sure in the corners, and left to itself spends its first trials there.
But people draw a range around the values that they expect to work, so the optimum of a real model
is seldom in one. The prior fades as results come in, and the constants were tuned on real models.
"""

import numpy as np

from dialin.acquisition.optimizer import Acquisition
from dialin.arrays import Floats, Ints
from dialin.space.space import Space

_BOUND_FADES_AFTER = 15  # results: the cost of a bound is 1 until then, and falls as 1 / results
_MEAN_BOUND_COST = 0.2  # of a random value; taken off, or branches with fewer parameters would win
_MODE_FADES_AFTER = 10  # results: the weight of the defaults then falls as 1 / results**2
_MODE_WEIGHT = 1.2
_NEAR_MODE_COST = 1.0  # taken off too, so that leaving the defaults' branch gains nothing
_MODE_WIDTH = 0.1  # of a range: the scale of a Cauchy density around a default


def log_location_prior(space: Space, points: Floats, losses: Floats, scored: Ints) -> Acquisition:
    """Lower near the bounds, and higher near the user's defaults, given the `scored` rows."""
    is_number = space.is_free & space.is_ordered
    has_mode = space.is_free & ~np.isnan(space.prior_modes)
    modes, is_choice = space.prior_modes[has_mode], ~space.is_ordered[has_mode]
    trust = _trust(modes, points[:, has_mode][scored], losses[scored])
    # A default may lie on a bound for good reason.
    bound_weights = min(1, _BOUND_FADES_AFTER / len(scored)) * (1 - trust * has_mode[is_number])

    def log_prior(candidates: Floats) -> Floats:
        # NaN marks an inactive parameter, which costs nothing.
        costs = np.square(np.square(2 * candidates[:, is_number] - 1)) - _MEAN_BOUND_COST
        total = np.where(np.isnan(costs), 0, costs) @ bound_weights
        if trust:
            gaps = candidates[:, has_mode] - modes
            costs = np.log1p(np.square(gaps / _MODE_WIDTH)) - _NEAR_MODE_COST
            costs[:, is_choice] = np.abs(gaps[:, is_choice]) > 1e-9
            total += _MODE_WEIGHT * trust * np.nansum(costs, axis=1)
        return np.asarray(-total)

    return log_prior


def _trust(modes: Floats, points: Floats, losses: Floats) -> float:
    """From 1 to 0. It falls with the number of results, and with those that beat the modes."""
    if not len(modes):
        return 0.0
    nearest = np.nan_to_num(np.abs(points - modes), nan=1).sum(axis=1).argmin()
    share_no_better = np.mean(losses >= losses[nearest])
    return float(min(1, _MODE_FADES_AFTER / len(losses)) * share_no_better) ** 2
