"""What `print(study)` shows."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from dialin.analysis.defaults import defaults_notice
from dialin.analysis.failures import failure_groups
from dialin.analysis.noise import noise_at_best
from dialin.analysis.recommendation import recommend
from dialin.analysis.text import counted, edit_notice, shown, shown_point, shown_trials
from dialin.core.goals import shown_limits
from dialin.core.history import History
from dialin.core.trial import State, Trial

_MAX_SHOWN = 8  # trials of a front
_NEAR_BOUND = 0.005  # of a range: nearer than this counts as on the bound


def summarise(history: History, stop_reason: str | None = None) -> str:
    goals = " and ".join(f"{way} {metric}" for metric, way in history.goals.items())
    lines = [f"Study to {goals}, seed {history.seed}: {tally(history)}"]
    if history.limits:
        lines.append(f"Limits: {shown_limits(history.limits)}")
    if damage := history.notes.get("damage"):
        lines.append(str(damage))
    if stop_reason:
        lines.append(f"Stopped because {stop_reason}.")
    if best := history.best:
        lines += ["", *_best(history, best)]
    elif history.front:
        lines += ["", *_front(history)]
    elif nearest := _nearest_to_limits(history):
        metrics, point = shown_point(nearest.metrics), shown_point(history.labels[nearest.number])
        lines += ["", f"No trial meets the limits. The nearest is trial {nearest.number}:"]
        lines += [f"  {metrics}", f"  with {point}"]
    elif history.trials and history.n_pruned == len(history.trials):
        lines += ["", "Every trial was pruned, so none has a result."]
    elif history.trials:
        lines += ["", "No trial has a finite result in this space yet."]
    if notice := defaults_notice(history):
        lines.append(notice)
    if notice := edit_notice(history, history.front):
        lines.append(notice)
    lines += _better_outside(history)
    if history.n_failed:
        lines += ["", *_failures(history)]
    return "\n".join(lines)


def tally(history: History) -> str:
    states = Counter(trial.state for trial in history.trials if not trial.added)
    states[State.RUNNING] -= len(history.released)
    parts = {state.value: states[state] for state in State} | {"interrupted": len(history.released)}
    detail = ", ".join(f"{count:,} {name}" for name, count in parts.items() if count)
    text = counted(history.n_counted, "trial")
    if states[State.COMPLETE] != history.n_counted:
        text += f" ({detail})"
    if history.n_added:
        text += f" and {counted(history.n_added, 'added result')}"
    return text


def _best(history: History, best: Trial) -> Iterator[str]:
    yield f"Best observed: {shown(best.value)}, in trial {best.number}"
    labels, edges = history.labels[best.number], on_a_bound(history, best)
    width = max(map(len, labels), default=0)
    for name, label in labels.items():
        remark = f"   (at its {edges[name]} bound)" if name in edges else ""
        yield f"  {name:<{width}} = {shown(label, 100)}{remark}"
    if len(best.metrics) > 1:
        yield f"Its metrics: {shown_point(best.metrics)}"
    if edges:
        yield "A parameter at a bound may do better still in a wider range."
    if noise := noise_at_best(history):
        yield (
            f"The results look noisy (about +/-{noise.scatter:.2g} a trial), so the best is partly"
            f" luck: expect about {noise.expected:.4g} from these settings."
        )
        recommended = recommend(history)
        if recommended.is_distinct:
            yield (
                f"Trial {recommended.trial.number} is probably better, at about"
                f" {recommended.estimate:.4g}: {shown_point(recommended.labels)}."
                " See study.recommend()."
            )


def _front(history: History) -> Iterator[str]:
    front = history.front
    yield f"Pareto front: {counted(len(front), 'trial')} that no other beats on every goal"
    rows = np.unique(np.linspace(0, len(front) - 1, _MAX_SHOWN).round().astype(int))
    for trial in (front[row] for row in rows):
        values = shown_point(dict(zip(history.goals, trial.values, strict=True)))
        yield f"  trial {trial.number}: {values}"
        yield f"      with {shown_point(history.labels[trial.number])}"
    if len(rows) < len(front):
        yield f"  and {len(front) - len(rows):,} between these, in study.best_trials"


def _nearest_to_limits(history: History) -> Trial | None:
    """The trial in today's space that breaks the limits by least."""
    numbers = np.flatnonzero(history.inside & (history.excess > 0))
    return history.trials[numbers[history.excess[numbers].argmin()]] if len(numbers) else None


def on_a_bound(history: History, trial: Trial) -> dict[str, str]:
    """Which of a trial's parameters lie at the "lower" or "upper" end of their range."""
    labels, point, edges = history.labels[trial.number], history.points[trial.number], {}
    for parameter in history.space.parameters:
        dimension, position = parameter.dimension, point[parameter.columns.start]
        # With two values, each is a bound and neither is news.
        if dimension.bounds and dimension.levels not in (1, 2) and not math.isnan(position):
            for side, bound, end in zip(("lower", "upper"), dimension.bounds, (0, 1), strict=True):
                if labels[parameter.name] == bound or abs(position - end) < _NEAR_BOUND:
                    edges[parameter.name] = side
    return edges


def _better_outside(history: History) -> list[str]:
    outside = [history.trials[number] for number in sorted(history.outside)]
    better = min(outside, key=history.loss, default=None)
    least = history.loss(history.best) if history.best else math.inf
    if better is None or len(history.goals) > 1 or history.loss(better) >= least:
        return []
    return [
        f"Trial {better.number} gave {shown(better.value)}, but lies outside this space or its"
        f" constraint: {shown_point(history.labels[better.number])}"
    ]


def _failures(history: History) -> Iterator[str]:
    yield "Failures:"
    groups = failure_groups(history)
    for group in groups:
        yield f"  {len(group.numbers):,} x {group.cause[:300]}"
        trials = shown_trials(group.numbers)
        if not group.shared:
            yield f"      {trials}"
        elif len(group.numbers) == 1:
            yield f"      {trials}, with {group.shared}"
        else:
            yield f"      {trials}, all with {group.shared}"
    if rest := history.n_failed - sum(len(group.numbers) for group in groups):
        yield f"  {rest:,} more, with other causes"
