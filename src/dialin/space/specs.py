"""What users write in a space, besides plain lists, ranges and distributions."""

from collections.abc import Iterable, Mapping
from typing import Any

from dialin.errors import suggests_keywords, worded


def worded_range(text: str) -> str:
    """A range for a message: the commands write `Float(0, 1)` as 0..1. Other text is unchanged."""
    kind, _, arguments = text.partition("(")
    if kind not in ("Float", "Int"):
        return text
    bounds = arguments.removesuffix(")").split(", ")[:2]
    return worded(text, "..".join(bounds))


class _Range:
    """Bounds are checked when the space is built, where an error can name the parameter."""

    @suggests_keywords
    def __init__(
        self, low: float, high: float, *, log: bool = False, step: float | None = None
    ) -> None:
        self.low, self.high, self.log, self.step = low, high, log, step

    def __repr__(self) -> str:
        options = ", log=True" * bool(self.log) + f", step={self.step!r}" * (self.step is not None)
        return f"{type(self).__name__}({self.low!r}, {self.high!r}{options})"


class Float(_Range):
    """Real numbers from `low` to `high`, both included; with `step`, only `low + k * step`."""


class Int(_Range):
    """Whole numbers from `low` to `high`, both included; with `step`, only `low + k * step`."""


class Choice:
    """Unordered options. A mapping gives each the label under which it is shown and stored."""

    def __init__(self, options: Mapping[Any, Any] | Iterable[Any]) -> None:
        self.options = options

    def __repr__(self) -> str:
        return f"Choice({self.options!r})"


class When:
    """A parameter that is present only while every named parent has one of the given values.

    The values are a list, a single value, a `range`, an `Int` or a `Float`.
    """

    def __init__(self, conditions: Mapping[str, Any], parameter: Any) -> None:
        self.conditions, self.parameter = conditions, parameter

    def __repr__(self) -> str:
        return f"When({self.conditions!r}, {self.parameter!r})"
