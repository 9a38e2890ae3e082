"""What the search gained over the defaults, in words."""

from dialin.analysis.text import counted, shown, shown_point
from dialin.core.goals import as_losses
from dialin.core.history import History
from dialin.core.trial import State, Trial
from dialin.space.defaults import centred_defaults, default_labels, defaults_hint
from dialin.space.labels import point_key


def defaults_notice(history: History) -> str | None:
    """How the defaults did beside the best, or `None` if no trial has run them."""
    trial = _trial_of_defaults(history)
    if trial is None:
        return None
    sentences = [_outcome(history, trial)]
    labels, defaults = history.labels[trial.number], default_labels(history.space)
    searched = {p.name for p in history.space.parameters if p.dimension.levels != 1}
    if rest := {n: v for n, v in labels.items() if n in searched and n not in defaults}:
        sentences.append(f"For what has no default, that trial took {shown_point(rest)}.")
    if history.best and history.predates_edit(trial.number) and history.best != trial:
        sentences.append("It ran before the objective was edited.")
    return " ".join(sentences)


def _trial_of_defaults(history: History) -> Trial | None:
    """The one that was started for them or, as after `add`, another with the same point."""
    space = history.space
    if not space.with_defaults:
        return None
    defaults, point = default_labels(space), centred_defaults(space)
    if (number := history.memory.get(defaults_hint(space))) is not None:
        started = history.labels[number]
        # Its params may have been amended since.
        if all(repr(started[name]) == repr(defaults[name]) for name in started.keys() & defaults):
            point = started
    if not point.keys() & defaults.keys():
        return None
    key = point_key(point)
    trials = [t for t in history.trials if point_key(history.labels[t.number]) == key]
    return min(trials, key=lambda trial: trial.state is not State.COMPLETE, default=None)


def _outcome(history: History, trial: Trial) -> str:
    subject = f"The defaults, in trial {trial.number},"
    if trial.state is State.RUNNING:
        return f"{subject} have no result yet."
    if trial.state is State.FAILED:
        return f"{subject} failed, so the gain over them is not known."
    if trial.state is State.PRUNED:
        return f"{subject} were pruned, so the gain over them is not known."
    result = shown(trial.value)
    if len(history.goals) > 1:
        result = shown_point(dict(zip(history.goals, trial.values, strict=True)))
    if trial.number in history.outside:
        return f"{subject} gave {result}, but lie outside this space or its constraint."
    if history.excess[trial.number] > 0:
        return f"{subject} gave {result}, but break a limit."
    if not history.is_eligible(trial):
        return f"{subject} gave {result}, which ranks worst."
    return f"{subject} gave {result}. {_gain(history, trial)}"


def _gain(history: History, trial: Trial) -> str:
    own = as_losses(trial.values, history.signs)
    better = [
        other
        for other in history.front
        if other.values != trial.values
        and all(a <= b for a, b in zip(as_losses(other.values, history.signs), own, strict=True))
    ]
    if not better:
        return "No trial has beaten them."
    if len(history.goals) > 1:
        return f"They are dominated by {counted(len(better), 'trial')} of the Pareto front."
    before, after = trial.values[0], better[0].values[0]
    text = f"The best is {abs(after - before):.4g} {'lower' if after < before else 'higher'}"
    if before > 0 and after > 0:  # a share of a negative score would mislead
        text += f" ({abs(after - before) / before:.1%})"
    return f"{text}."
