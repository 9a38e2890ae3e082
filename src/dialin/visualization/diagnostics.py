"""Diagnostics: whether the search has levelled off, and which bounds hold it back."""

import contextlib
from collections import Counter
from dataclasses import dataclass

import numpy as np

from dialin.analysis.effects_model import NoModelError
from dialin.analysis.summary import on_a_bound
from dialin.analysis.text import counted, shown
from dialin.arrays import Floats, on_scale
from dialin.visualization.plot_data import PlotData

_MIN_TRIALS, _MIN_EARLY = 15, 3  # in all, and usable in the first two thirds, to judge a trend
_N_TYPICAL = 10  # the first results, whose median is a typical early trial
_SMALL_GAIN = 0.01  # of the whole search's gain
_REFERENCE = 1.1  # the hypervolume's reference point, with the front scaled to [0, 1]
_NEGLIGIBLE_SHARE = 0.01  # of the importance
_MAX_FRONT = 200  # trials that are checked for bounds


@dataclass(frozen=True)
class Trend:
    """`has_levelled_off` is `None` while it is too early to tell."""

    has_levelled_off: bool | None
    evidence: str


def trend(data: PlotData, noise: float) -> Trend:
    """Compare what the last third of the trials gained with what the whole search did."""
    history = data.history
    ended = np.array(list(dict.fromkeys(history.ended)), dtype=int)
    is_eligible, n_late = np.isin(ended, data.ranked(0)), len(ended) // 3
    losses, n_early = history.losses[ended[is_eligible]], is_eligible[: len(ended) - n_late].sum()
    if len(ended) < _MIN_TRIALS or n_early < _MIN_EARLY:
        results = counted(len(losses), "usable result")
        return Trend(None, f"There {'is' if len(losses) == 1 else 'are'} only {results} so far.")
    late = f"The last {n_late:,} trials"
    if len(data.goals) > 1:
        gain = _gain_in_volume(losses, n_early)
        return Trend(gain < _SMALL_GAIN, f"{late} added {gain:.1%} of the front's hypervolume.")
    before, best = float(losses[:n_early].min()), float(losses.min())
    if before == best:
        return Trend(True, f"{late} found nothing better.")
    if before - best < noise:
        return Trend(True, f"{late} improved the best by {before - best:.2g}, within the noise.")
    first = losses[:n_early, 0][on_scale(losses[:n_early, 0])][:_N_TYPICAL]
    typical = max(before, float(np.median(first))) if len(first) else before
    gain, sign = (before - best) / (typical - best), history.signs[0]
    whole = "of the gain over a typical early trial."
    if gain < _SMALL_GAIN:
        return Trend(True, f"{late} improved the best by {before - best:.2g}, under 1% {whole}")
    move = f"from {shown(before * sign)} to {shown(best * sign)}"
    return Trend(False, f"{late} moved the best {move}, which is {gain:.0%} {whole}")


def _gain_in_volume(losses: Floats, n_early: int) -> float:
    import moocore

    front = losses[moocore.is_nondominated(losses)] / 2  # halves cannot overflow in a difference
    least, spans = front.min(axis=0), np.ptp(front, axis=0)
    units = np.where(spans > 0, spans, np.maximum(np.abs(least), 1))
    with np.errstate(over="ignore"):  # whatever lies beyond the reference point adds no volume
        scaled = np.minimum((losses / 2 - least) / units, _REFERENCE)
    corner = np.full(losses.shape[1], _REFERENCE)
    early, whole = (moocore.hypervolume(rows, ref=corner) for rows in (scaled[:n_early], scaled))
    return max(0.0, float(1 - early / whole))


@dataclass(frozen=True)
class ActiveBound:
    """A bound that the best trial, or most of the front, lies on."""

    name: str
    side: str
    bound: str
    matters: bool


def active_bounds(data: PlotData) -> list[ActiveBound]:
    history = data.history
    front = history.front[:: len(history.front) // _MAX_FRONT + 1]
    counts: Counter[tuple[str, str, str]] = Counter()
    for trial in front:
        point, sides = history.points[trial.number], on_a_bound(history, trial)
        for parameter in history.space.parameters:
            bounds, side = parameter.dimension.bounds, sides.get(parameter.name)
            if bounds and side and not np.isnan(point[parameter.columns.start]):
                low, high = bounds
                counts[parameter.name, side, shown(high if side == "upper" else low)] += 1
    return [
        ActiveBound(name, side, bound, _may_matter(data, name))
        for (name, side, bound), count in counts.items()
        if count > len(front) / 2
    ]


def _may_matter(data: PlotData, name: str) -> bool:
    """A search often leaves a parameter with no effect on a bound. Widening it gains nothing."""
    with contextlib.suppress(NoModelError):
        shares = [data.importance(goal).intervals[name][1] for goal in range(len(data.goals))]
        return max(shares) > _NEGLIGIBLE_SHARE
    return True
