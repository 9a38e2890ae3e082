"""What a trial at each candidate would be worth, given the study's goals, limits and budget."""

import numpy as np
import scipy

from dialin.acquisition import hypervolume
from dialin.acquisition.functions import BOLDNESS
from dialin.acquisition.functions import BY_NAME as ACQUISITIONS
from dialin.acquisition.optimizer import Score
from dialin.arrays import Floats, on_scale
from dialin.samplers.bayesian.surrogate_factory import LOSS, Forecast, Forecaster

_OVERHEAD_SECONDS = 0.01  # differences in duration below this are noise
_THRIFT = 0.5  # the power of the duration that a gain is divided by
_MAX_FRONT = 256


def worth(forecaster: Forecaster, acquisition: str, is_hopeful: bool) -> Score:
    """The log of the expected gain, times the chance of meeting the limits, over the cost."""
    history = forecaster.request.history
    factors = [*_limit_factors(forecaster), *_time_factors(forecaster)]
    if factors and acquisition == "ucb":
        acquisition = "bold"  # a bound is no expectation, so no chance can multiply it
    if len(history.goals) > 1:
        gain = _volume_gain(forecaster, is_hopeful, acquisition)
    else:
        gain = _gain(forecaster, acquisition, is_hopeful)
    terms = [gain, *factors] if gain else factors
    if len(terms) == 1:
        return terms[0]
    noise = forecaster.request.rng.random
    return lambda points: sum((term(points) for term in terms), 1e-9 * noise(len(points)))


def _gain(forecaster: Forecaster, acquisition: str, is_hopeful: bool) -> Score | None:
    seen = forecaster.seen
    forecast = forecaster(LOSS, seen.measured[:, 0], is_hopeful)
    if forecast is None or not seen.is_within[forecast.numbers].any():
        return None
    within = forecast.numbers[seen.is_within[forecast.numbers]]
    known = np.concatenate([seen.points[within], forecaster.pending])
    # The best that the model believes in, not the luckiest draw.
    best = float(forecast.predict(known)[0].min())
    return lambda points: ACQUISITIONS[acquisition](*forecast.predict(points), best)


def _volume_gain(forecaster: Forecaster, is_hopeful: bool, acquisition: str) -> Score | None:
    seen, request = forecaster.seen, forecaster.request
    by_goal = {
        goal: forecast
        for goal, losses in enumerate(seen.measured.T)
        if (forecast := forecaster(f"goal {goal}" if goal else LOSS, losses, is_hopeful))
    }
    numbers = [trial.number for trial in request.history.front]
    numbers = numbers[:: 1 + len(numbers) // _MAX_FRONT]
    numbers = np.intersect1d(numbers, seen.scored, assume_unique=True).tolist()
    if not (by_goal and numbers):
        return None
    forecasts, losses = list(by_goal.values()), seen.measured[:, list(by_goal)]
    reference = hypervolume.reference_point(losses[numbers], losses[forecaster.numbers])
    front = losses[numbers]
    if len(forecaster.pending):  # running trials are taken to give what is expected of them
        expected = [f.warp.undo(f.predict(forecaster.pending)[0]) for f in forecasts]
        front = np.concatenate([front, np.column_stack(expected)])
    places, volumes = hypervolume.undominated_places(front, reference, request.rng)
    levels = [f.warp(column) for f, column in zip(forecasts, places.T, strict=True)]
    boldness = BOLDNESS if acquisition in ("ucb", "bold") else 1

    def gain(points: Floats) -> Floats:
        predictions = [forecast.predict(points) for forecast in forecasts]
        predictions = [(mean, boldness * deviation) for mean, deviation in predictions]
        return hypervolume.log_expected_volume(predictions, levels, volumes)

    return gain


def _limit_factors(forecaster: Forecaster) -> list[Score]:
    history, factors = forecaster.request.history, []
    for column, (name, (low, high)) in enumerate(history.limits.items()):
        # The warp is finest among low values, which should be the side that meets the limit.
        sign = 1 if high is not None else -1
        bounds = {side: sign * end for side, end in ((-sign, low), (sign, high)) if end is not None}
        values = _with_stand_ins(
            sign * history.arrays.limited[:, column], history.excess, bounds[1]
        )
        if forecast := forecaster(f"limit {name}", values):
            factors += [_log_chance(forecast, end, side) for side, end in bounds.items()]
    return factors


def _with_stand_ins(values: Floats, excess: Floats, bound: float) -> Floats:
    """NaN, infinity and 1e30 break a limit too, so a model must see them beyond the bound."""
    is_usable = on_scale(values)
    known = np.append(values[is_usable], bound)
    beyond = known.max() + (np.ptp(known) or abs(bound) or 1)
    return np.where(~is_usable & (excess > 0) & ~(values < bound), beyond, values)


def _log_chance(forecast: Forecast, bound: float, side: int) -> Score:
    """Of a value below the bound if `side` is 1, and above it if -1."""
    level = forecast.warp(np.array([bound]))

    def log_chance(points: Floats) -> Floats:
        mean, deviation = forecast.predict(points)
        return np.asarray(scipy.special.log_ndtr(side * (level - mean) / deviation))

    return log_chance


def _time_factors(forecaster: Forecaster) -> list[Score]:
    history = forecaster.request.history
    if not history.setup.weighs_time:
        return []
    seconds = history.arrays.durations + _OVERHEAD_SECONDS
    known = seconds[forecaster.numbers][~np.isnan(seconds[forecaster.numbers])]
    is_uneven = len(known) and known.max() > 2 * known.min()
    if not (forecast := is_uneven and forecaster("duration", np.log(seconds))):
        return []
    return [lambda points: -_THRIFT * forecast.warp.undo(forecast.predict(points)[0])]
