"""Numbers, values and counts as people read them."""

from collections.abc import Sequence
from typing import Any

from dialin.core.history import History
from dialin.core.trial import Trial


def shown(value: Any, width: int = 60) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else repr(value)
    if isinstance(value, float) and text.lstrip("-").isdigit():
        text += ".0"
    return text if len(text) <= width else text[: width - 3] + "..."


def shown_point(labels: dict[str, Any], most: int = 12) -> str:
    pairs = [f"{name}={shown(label)}" for name, label in list(labels.items())[:most]]
    if len(labels) > most:
        pairs.append("...")
    return ", ".join(pairs)


def counted(n: int, noun: str) -> str:
    return f"1 {noun}" if n == 1 else f"{n:,} {noun}s"


def shown_trials(numbers: Sequence[int], most: int = 8) -> str:
    """The word "trial" or "trials", and up to `most` of their numbers."""
    listed = ", ".join(map(str, numbers[:most]))
    if len(numbers) > most:
        listed += ", ..."
    return f"trial {listed}" if len(numbers) == 1 else f"trials {listed}"


def shown_time(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min {seconds:02} s"


def edit_notice(history: History, trials: Sequence[Trial]) -> str | None:
    """What to say beside these best trials if the objective has changed since any of them ran."""
    numbers = [trial.number for trial in trials if history.predates_edit(trial.number)]
    if not numbers:
        return None
    subject = shown_trials(numbers).capitalize()
    return f"{subject} ran before the objective was edited, and may not compare with newer runs."
