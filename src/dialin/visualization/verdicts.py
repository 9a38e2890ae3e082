"""What to do next: whether the search has levelled off, and which bounds hold it back."""

import contextlib
from collections import Counter
from dataclasses import dataclass

import numpy as np

from dialin.analysis.effects_model import NoModelError
from dialin.analysis.summary import on_a_bound
from dialin.analysis.text import counted, shown
from dialin.arrays import Floats, on_scale
from dialin.visualization.plot_data import PlotData

_MIN_TRIALS = 15
_SMALL_GAIN = 0.01
_NEGLIGIBLE_SHARE = 0.01
_MAX_FRONT = 200


@dataclass(frozen=True)
class Trend:
    """`has_levelled_off` is `None` while it is too early to tell."""

    has_levelled_off: bool | None
    evidence: str


def trend(scene: PlotData, noise: float) -> Trend:
    """Compare what the last third of the trials gained with what the whole search did."""
    history = scene.history
    ended = np.array(list(dict.fromkeys(history.ended)), dtype=int)
    is_eligible, n_late = np.isin(ended, scene.ranked(0)), len(ended) // 3
    losses, n_early = history.losses[ended[is_eligible]], is_eligible[: len(ended) - n_late].sum()
    if len(ended) < _MIN_TRIALS or n_early < 3:
        results = counted(len(losses), "usable result")
        return Trend(None, f"There {'is' if len(losses) == 1 else 'are'} only {results} so far.")
    late = f"The last {n_late:,} trials"
    if len(scene.goals) > 1:
        gain = _gain_in_volume(losses, n_early)
        return Trend(gain < _SMALL_GAIN, f"{late} added {gain:.1%} of the front's hypervolume.")
    before, best = float(losses[:n_early].min()), float(losses.min())
    if before == best:
        return Trend(True, f"{late} found nothing better.")
    if before - best < noise:
        return Trend(True, f"{late} improved the best by {before - best:.2g}, within the noise.")
    first = losses[:n_early, 0][on_scale(losses[:n_early, 0])][:10]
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
    scaled = (losses / 2 - least) / np.where(spans > 0, spans, np.maximum(np.abs(least), 1))
    corner = np.full(losses.shape[1], 1.1)
    early, whole = (moocore.hypervolume(rows, ref=corner) for rows in (scaled[:n_early], scaled))
    return max(0.0, float(1 - early / whole))


@dataclass(frozen=True)
class Pressed:
    """A bound that the best trial, or most of the front, lies on."""

    name: str
    side: str
    bound: str
    matters: bool


def pressed_bounds(scene: PlotData) -> list[Pressed]:
    history = scene.history
    front = history.front[:: len(history.front) // _MAX_FRONT + 1]
    counts: Counter[tuple[str, str, str]] = Counter()
    for trial in front:
        point, sides = history.points[trial.number], on_a_bound(history, trial)
        for parameter in history.space.parameters:
            bounds, side = parameter.dimension.bounds, sides.get(parameter.name)
            if bounds and side and not np.isnan(point[parameter.columns.start]):
                counts[parameter.name, side, shown(bounds[side == "upper"])] += 1
    return [
        Pressed(name, side, bound, _may_matter(scene, name))
        for (name, side, bound), count in counts.items()
        if count > len(front) / 2
    ]


def _may_matter(scene: PlotData, name: str) -> bool:
    """A search often leaves a parameter with no effect on a bound. Widening it gains nothing."""
    with contextlib.suppress(NoModelError):
        shares = [scene.importance(goal).intervals[name][1] for goal in range(len(scene.goals))]
        return max(shares) > _NEGLIGIBLE_SHARE
    return True
