"""A study's acquisition function, built from its goals, its limits and the cost of trials."""

import numpy as np
import scipy

from dialin.acquisition import hypervolume
from dialin.acquisition.functions import BY_NAME as ACQUISITIONS
from dialin.acquisition.functions import INFLATION
from dialin.acquisition.location_prior import log_location_prior
from dialin.acquisition.optimizer import Acquisition
from dialin.arrays import Floats, on_scale
from dialin.samplers.bayesian.surrogate_factory import LOSS, FittedSurrogate, SurrogateFactory

_OVERHEAD_SECONDS = 0.01  # differences in duration below this are noise
_COST_EXPONENT = 0.5  # the power of the duration that a gain is divided by
_UNEVEN_COST = 2  # the longest trial over the shortest, from which cost is modelled
_MAX_FRONT = 256  # points of the Pareto front, which bounds the cost of a proposal
_TIE_BREAK = 1e-9  # the size of the noise that orders equal scores


def build_acquisition(
    factory: SurrogateFactory, acquisition: str, is_optimistic: bool, has_location_prior: bool
) -> Acquisition:
    """The log of: expected improvement, times the probability of meeting the limits, per cost.

    With `has_location_prior`, also times the prior probability that the optimum lies there.
    """
    history = factory.request.history
    factors = [*_limit_terms(factory), *_cost_terms(factory)]
    if factors and acquisition == "ucb":
        acquisition = "bold"  # a bound is no expectation, so no probability can multiply it
    if len(history.goals) > 1:
        gain = _hypervolume_improvement(factory, acquisition, is_optimistic)
    else:
        gain = _improvement(factory, acquisition, is_optimistic)
    terms = [gain, *factors] if gain else factors
    if has_location_prior and gain:  # by itself, it would hold the search to one spot
        seen, space = factory.seen, factory.request.space
        terms.append(log_location_prior(space, seen.points, seen.losses, seen.scored))
    if len(terms) == 1:
        return terms[0]
    noise = factory.request.rng.random
    return lambda points: sum((term(points) for term in terms), _TIE_BREAK * noise(len(points)))


def _improvement(
    factory: SurrogateFactory, acquisition: str, is_optimistic: bool
) -> Acquisition | None:
    seen = factory.seen
    surrogate = factory.fit(LOSS, seen.measured[:, 0], is_optimistic)
    if surrogate is None or not seen.is_within[surrogate.numbers].any():
        return None
    within = surrogate.numbers[seen.is_within[surrogate.numbers]]
    known = np.concatenate([seen.points[within], factory.pending])
    # The incumbent is the best posterior mean, not the luckiest draw.
    best = float(surrogate.predict(known)[0].min())
    return lambda points: ACQUISITIONS[acquisition](*surrogate.predict(points), best)


def _hypervolume_improvement(
    factory: SurrogateFactory, acquisition: str, is_optimistic: bool
) -> Acquisition | None:
    seen, request = factory.seen, factory.request
    by_goal = {
        goal: surrogate
        for goal, losses in enumerate(seen.measured.T)
        if (surrogate := factory.fit(f"goal {goal}" if goal else LOSS, losses, is_optimistic))
    }
    numbers = [trial.number for trial in request.history.front]
    numbers = numbers[:: 1 + len(numbers) // _MAX_FRONT]
    numbers = np.intersect1d(numbers, seen.scored, assume_unique=True).tolist()
    if not (by_goal and numbers):
        return None
    surrogates, losses = list(by_goal.values()), seen.measured[:, list(by_goal)]
    reference = hypervolume.reference_point(losses[numbers], losses[factory.numbers])
    front = losses[numbers]
    if len(factory.pending):  # running trials are taken to give what is expected of them
        expected = [model.warp.undo(model.predict(factory.pending)[0]) for model in surrogates]
        front = np.concatenate([front, np.column_stack(expected)])
    samples, volumes = hypervolume.undominated_samples(front, reference, request.rng)
    levels = [model.warp(column) for model, column in zip(surrogates, samples.T, strict=True)]
    inflation = INFLATION if acquisition in ("ucb", "bold") else 1

    def gain(points: Floats) -> Floats:
        predictions = [surrogate.predict(points) for surrogate in surrogates]
        predictions = [(mean, inflation * deviation) for mean, deviation in predictions]
        return hypervolume.log_expected_volume(predictions, levels, volumes)

    return gain


def _limit_terms(factory: SurrogateFactory) -> list[Acquisition]:
    history, factors = factory.request.history, []
    for column, (name, (low, high)) in enumerate(history.limits.items()):
        # The warp is finest among low values, which should be the side that meets the limit.
        sign = 1 if high is not None else -1
        bounds = {side: sign * end for side, end in ((-sign, low), (sign, high)) if end is not None}
        values = _impute_violations(
            sign * history.arrays.limited[:, column], history.excess, bounds[1]
        )
        if surrogate := factory.fit(f"limit {name}", values):
            factors += [_log_probability(surrogate, end, side) for side, end in bounds.items()]
    return factors


def _impute_violations(values: Floats, excess: Floats, bound: float) -> Floats:
    """NaN, infinity and 1e30 break a limit too, so a model must see them beyond the bound."""
    is_usable = on_scale(values)
    known = np.append(values[is_usable], bound)
    beyond = known.max() + (np.ptp(known) or abs(bound) or 1)
    return np.where(~is_usable & (excess > 0) & ~(values < bound), beyond, values)


def _log_probability(surrogate: FittedSurrogate, bound: float, side: int) -> Acquisition:
    """Of a value below the bound if `side` is 1, and above it if -1."""
    level = surrogate.warp(np.array([bound]))

    def log_probability(points: Floats) -> Floats:
        mean, deviation = surrogate.predict(points)
        return np.asarray(scipy.special.log_ndtr(side * (level - mean) / deviation))

    return log_probability


def _cost_terms(factory: SurrogateFactory) -> list[Acquisition]:
    history = factory.request.history
    if not history.setup.weighs_time:
        return []
    seconds = history.arrays.durations + _OVERHEAD_SECONDS
    known = seconds[factory.numbers][~np.isnan(seconds[factory.numbers])]
    is_uneven = len(known) and known.max() > _UNEVEN_COST * known.min()
    if not is_uneven:
        return []
    surrogate = factory.fit("duration", np.log(seconds))
    if surrogate is None:
        return []
    return [lambda points: -_COST_EXPONENT * surrogate.warp.undo(surrogate.predict(points)[0])]
