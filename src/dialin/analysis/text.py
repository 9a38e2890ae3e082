"""Numbers, values and counts as people read them."""

from typing import Any


def shown(value: Any, width: int = 60) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else repr(value)
    if isinstance(value, float) and text.lstrip("-").isdigit():
        text += ".0"
    return text if len(text) <= width else text[: width - 3] + "..."


def shown_point(labels: dict[str, Any], most: int = 12) -> str:
    pairs = [f"{name}={shown(label)}" for name, label in list(labels.items())[:most]]
    return ", ".join(pairs + ["..."] * (len(labels) > most))


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def shown_time(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min {seconds:02} s"
