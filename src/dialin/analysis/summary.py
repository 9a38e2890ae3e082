"""What `print(study)` shows."""

import math
from collections import Counter
from collections.abc import Iterator

from dialin.analysis.failures import failure_groups
from dialin.analysis.noise import luck_of_best
from dialin.analysis.text import counted, shown, shown_point
from dialin.history import History
from dialin.trial import State, Trial


def summarise(history: History, stop_reason: str | None = None) -> str:
    goals = " and ".join(f"{way} {metric}" for metric, way in history.goals.items())
    lines = [f"Study to {goals}, seed {history.seed}: {tally(history)}"]
    if stop_reason:
        lines.append(f"Stopped because {stop_reason}.")
    if best := history.best:
        lines += ["", *_best(history, best)]
    elif history.trials:
        lines += ["", "No trial has a finite result in this space yet."]
    lines += _better_outside(history)
    if history.n_failed:
        lines += ["", *_failures(history)]
    return "\n".join(lines)


def tally(history: History) -> str:
    states = Counter(trial.state for trial in history.trials if not trial.added)
    states[State.RUNNING] -= len(history.released)
    parts = {state.value: states[state] for state in State} | {"interrupted": len(history.released)}
    detail = ", ".join(f"{count:,} {name}" for name, count in parts.items() if count)
    added = f" and {counted(history.n_added, 'added result')}" * bool(history.n_added)
    is_plain = states[State.COMPLETE] == history.n_counted
    return counted(history.n_counted, "trial") + f" ({detail})" * (not is_plain) + added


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
    if luck := luck_of_best(history):
        yield (
            f"The results look noisy (about +/-{luck.scatter:.2g} a trial), so the best is partly"
            f" luck: expect about {luck.expected:.4g} from these settings."
        )


def on_a_bound(history: History, trial: Trial) -> dict[str, str]:
    """Which of a trial's parameters lie at the "lower" or "upper" end of their range."""
    labels, point, edges = history.labels[trial.number], history.points[trial.number], {}
    for parameter in history.space.parameters:
        dimension, position = parameter.dimension, point[parameter.columns.start]
        # With two values, each is a bound and neither is news.
        if dimension.bounds and dimension.levels not in (1, 2) and not math.isnan(position):
            for side, bound, end in zip(("lower", "upper"), dimension.bounds, (0, 1), strict=True):
                if labels[parameter.name] == bound or abs(position - end) < 0.005:
                    edges[parameter.name] = side
    return edges


def _better_outside(history: History) -> list[str]:
    outside = [history.trials[number] for number in sorted(history.outside)]
    rival = min(outside, key=history.loss, default=None)
    least = history.loss(history.best) if history.best else math.inf
    if rival is None or history.loss(rival) >= least:
        return []
    return [
        f"Trial {rival.number} gave {shown(rival.value)}, but lies outside this space or its"
        f" constraint: {shown_point(history.labels[rival.number])}"
    ]


def _failures(history: History) -> Iterator[str]:
    yield "Failures:"
    groups = failure_groups(history)
    for group in groups:
        yield f"  {len(group.numbers):,} x {group.cause[:300]}"
        numbers = ", ".join([*map(str, group.numbers[:8]), *["..."] * (len(group.numbers) > 8)])
        several = len(group.numbers) > 1
        shared = f", {'all ' * several}with {group.shared}" if group.shared else ""
        yield f"      trial{'s' * several} {numbers}{shared}"
    if rest := history.n_failed - sum(len(group.numbers) for group in groups):
        yield f"  {rest:,} more, with other causes"
