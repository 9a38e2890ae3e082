"""What the top of the page says: the facts that `answer.html` words."""

from typing import Any

from dialin.analysis.axes import as_text
from dialin.analysis.defaults import defaults_notice
from dialin.analysis.failures import failure_groups
from dialin.analysis.noise import noise_at_best
from dialin.analysis.recommendation import recommend
from dialin.analysis.summary import tally
from dialin.analysis.text import counted, edit_notice, shown, shown_time
from dialin.core.goals import shown_limits
from dialin.core.redaction import redact_error
from dialin.visualization.diagnostics import active_bounds, trend
from dialin.visualization.plot_data import PlotData, Status


def answer(data: PlotData) -> dict[str, Any]:
    history = data.history
    failures, noise = failure_groups(history), noise_at_best(history)
    seconds = sum(trial.duration or 0 for trial in history.trials if not trial.added)
    # Of a front, show each goal's own best: the ends between which the rest trade off.
    front = history.front
    best_trials = [
        min(front, key=lambda trial: trial.values[goal] * sign)
        for goal, sign in enumerate(history.signs)
        if front
    ]
    tried = {name for trial in best_trials for name in history.labels[trial.number]}
    return {
        "history": history,
        "tally": tally(history),
        "limits": shown_limits(history.limits),
        "time": shown_time(seconds) if seconds >= 0.1 else None,
        "best_trials": best_trials,
        "n_front": len(front),
        "names": [name for name in history.space.names if name in tried],
        "defaults_notice": defaults_notice(history),
        "edit_notice": edit_notice(history, front),
        "noise": noise,
        "recommended": recommend(history) if noise else None,
        "n_over_limit": len(data.having(Status.OVER_LIMIT)),
        "n_outside": len(data.having(Status.OUTSIDE)),
        "trend": trend(data, noise.scatter if noise else 0),
        "bounds": active_bounds(data),
        "failures": failures,
        "n_other_failures": history.n_failed - sum(len(group.numbers) for group in failures),
        "as_text": as_text,
        "counted": counted,
        "redact": redact_error,  # an older file holds its errors unmasked
        "shown": shown,
    }
