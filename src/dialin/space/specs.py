"""What users write in a space, besides plain lists, ranges and distributions."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from dialin.errors import suggests_keywords, worded


class _Missing(Enum):
    """`None` may be a choice. Unlike `object()`, a member stays itself when it is copied."""

    NO_DEFAULT = "no default"

    def __repr__(self) -> str:
        return self.name


NO_DEFAULT = _Missing.NO_DEFAULT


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
        self,
        low: float,
        high: float,
        *,
        log: bool = False,
        step: float | None = None,
        default: float | None = None,
    ) -> None:
        self.low, self.high, self.log, self.step, self.default = low, high, log, step, default

    def __repr__(self) -> str:
        arguments = [repr(self.low), repr(self.high)]
        if self.log:
            arguments.append("log=True")
        if self.step is not None:
            arguments.append(f"step={self.step!r}")
        if self.default is not None:
            arguments.append(f"default={self.default!r}")
        return f"{type(self).__name__}({', '.join(arguments)})"


class Float(_Range):
    """A hyperparameter that takes real numbers between two bounds.

    Example:
        space = {"rate": dialin.Float(1e-5, 1, log=True), "dropout": dialin.Float(0, 0.5, step=0.1)}

    Args:
        low: The lowest value, which is included.
        high: The highest value, which is included if `step` reaches it.
        log: Search on a log scale, where each order of magnitude gets equal room. It needs
            `low > 0`.
        step: Take only the values `low + k * step`. By default, any value is taken.
        default: The value that you would start from, which is tried first.
    """


class Int(_Range):
    """A hyperparameter that takes whole numbers between two bounds.

    Example:
        space = {"depth": dialin.Int(2, 12), "trees": dialin.Int(10, 1000, log=True)}

    Args:
        low: The lowest value, which is included.
        high: The highest value. Unlike the stop of a `range`, it is included if `step` reaches it.
        log: Search on a log scale, where each order of magnitude gets equal room. It needs
            `low > 0`.
        step: Take only the values `low + k * step`. By default it is 1.
        default: The value that you would start from, which is tried first.
    """


class Choice:
    """A categorical hyperparameter: one of several options, which have no order.

    A plain list also lists options, but a list of numbers is modelled as ordered.

    Example:
        space = {"scaler": dialin.Choice({"standard": StandardScaler(), "none": None})}

    Args:
        options: The values, or a dict of them by label. The objective gets the value, and the
            label is what is shown and stored. A label is text, a number or a tuple of them.
        default: The option that you would start from, or its label. It is tried first.
    """

    @suggests_keywords
    def __init__(
        self, options: Mapping[Any, Any] | Iterable[Any], *, default: Any = NO_DEFAULT
    ) -> None:
        self.options, self.default = options, default

    def __repr__(self) -> str:
        if self.default is NO_DEFAULT:
            return f"Choice({self.options!r})"
        return f"Choice({self.options!r}, default={self.default!r})"


class When:
    """A conditional hyperparameter, which is absent from the params unless its conditions hold.

    Example:
        space = {"kernel": ["rbf", "poly"], "degree": dialin.When({"kernel": "poly"}, range(2, 6))}

    Args:
        conditions: For each parent, by name, the values that make this parameter active: a list,
            a single value, a `range`, an `Int` or a `Float`. Every parent must have one of its own.
        parameter: What to search while it is active: anything that a space takes, such as a
            `Float`, a list or another `When`.
    """

    def __init__(self, conditions: Mapping[str, Any], parameter: Any) -> None:
        self.conditions, self.parameter = conditions, parameter

    def __repr__(self) -> str:
        return f"When({self.conditions!r}, {self.parameter!r})"


@dataclass(frozen=True)
class WithDefault:
    """A default for any parameter, such as a list of ordered numbers from a file."""

    parameter: Any
    default: Any


def split_default(spec: Any) -> tuple[Any, Any]:
    """A parameter without its default, and that default or `NO_DEFAULT`."""
    if isinstance(spec, WithDefault):
        return spec.parameter, spec.default
    if isinstance(spec, Choice):
        return Choice(spec.options), spec.default
    if isinstance(spec, Float | Int) and spec.default is not None:
        bare = copy.copy(spec)
        bare.default = None
        return bare, spec.default
    return spec, NO_DEFAULT
