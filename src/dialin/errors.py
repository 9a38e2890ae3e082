"""Dialin's exceptions, the hints that go in their messages, and checks of simple arguments."""

import difflib
import functools
import inspect
from collections.abc import Callable, Collection, Iterable
from contextvars import ContextVar
from numbers import Integral, Real
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

_MAX_OPTIONS_SHOWN = 20


class SpaceError(ValueError):
    """A search space, or a point given for one, cannot be used as written.

    The message names the parameter at fault, if there is one.
    """


class SpaceExhaustedError(RuntimeError):
    """`ask` has no untried point left to hand out.

    Widen the space, or create the study with `allow_repeats=True`.
    """


class ResultError(TypeError, ValueError):
    """An objective returned, or a study was told, something that is not a result.

    A result is a number, or a dict with a number for each goal and each limited metric.
    """


class StorageError(OSError, ValueError):
    """A study file cannot be used. Nothing in it was overwritten.

    The message gives the cause, and the path of a rescued copy if one was saved.
    """


class ConflictError(RuntimeError):
    """A study changed during a `transaction`, so none of that was written."""


class HarnessError(OSError):
    """Dialin itself could not run a trial. The search stops, and the trial runs again later."""


class SearchFailedError(RuntimeError):
    """No trial of a search succeeded. It is chained to the first failure.

    Attributes:
        study: The study, whose trials hold each failure's `error`.
    """

    study: Any


is_command_line: ContextVar[bool] = ContextVar("dialin_command_line", default=False)


def worded(python: str, command: str) -> str:
    """Part of a message, in the terms of the interface that the user is calling."""
    return command if is_command_line.get() else python


def did_you_mean(word: object, options: Iterable[object]) -> str:
    """A sentence that names the option nearest to `word`, or lists a few if none is near."""
    by_text = {str(option).lower(): option for option in options}
    nearest = difflib.get_close_matches(str(word).lower(), by_text, n=1)
    if nearest:
        return f"Did you mean {by_text[nearest[0]]!r}?"
    shown = [repr(option) for option in list(by_text.values())[:_MAX_OPTIONS_SHOWN]]
    if len(by_text) > _MAX_OPTIONS_SHOWN:
        shown.append("...")
    return f"Choose from {', '.join(shown)}."


def check_option(name: str, value: object, options: Collection[str]) -> None:
    """Refuse a `value` of the option `name` that is not one of `options`."""
    if not (isinstance(value, str) and value in options):
        raise ValueError(f"There is no {name} {value!r}. {did_you_mean(value, options)}")


def check_keywords(caller: str, given: Iterable[str], known: Iterable[str]) -> None:
    """Refuse any keyword `given` to the function `caller` that is not `known`."""
    known = [name for name in known if name != "self"]
    for name in given:
        if name not in known:
            raise TypeError(f"{caller}() has no keyword {name!r}. {did_you_mean(name, known)}")


def suggests_keywords(function: Callable[P, R]) -> Callable[P, R]:
    """Answer a misspelt keyword with the nearest right one."""
    known = inspect.signature(function).parameters
    caller = function.__qualname__.removesuffix(".__init__")

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        check_keywords(caller, kwargs, known)
        return function(*args, **kwargs)

    return checked


def is_number(value: object) -> bool:
    """True for real numbers other than `True` and `False`."""
    return type(value) in (float, int) or (type(value) is not bool and isinstance(value, Real))


def check_count(name: str, value: Any, least: int = 1, required: bool = False) -> None:
    """Refuse anything but a whole number from `least` up, or `None` if it is not `required`."""
    if (required or value is not None) and not (is_number(value) and isinstance(value, Integral)):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if value is not None and value < least:
        raise ValueError(f"{name} must be at least {least}, not {value!r}.")


def check_seconds(name: str, value: Any) -> None:
    """Refuse anything but a positive number or `None`."""
    if value is not None and not (is_number(value) and value > 0):
        raise ValueError(f"{name} must be a positive number of seconds, not {value!r}.")
