"""Space files: a space in TOML."""

import tomllib
from pathlib import Path
from typing import Any

from dialin.errors import SpaceError, did_you_mean, is_number
from dialin.space.parameters import naming
from dialin.space.specs import Choice, Float, Int, When, WithDefault

_RANGE_KEYS = ("low", "high", "log", "step")
_KEYS = (*_RANGE_KEYS, "choices", "ordered", "value", "default", "when")
_OTHER_WORDS = {"min": "low", "max": "high", "values": "choices", "options": "choices"}


def read_space(path: str) -> dict[str, Any]:
    try:
        tables = tomllib.loads(Path(path).expanduser().read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise SpaceError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SpaceError(
            f"{path} is not valid TOML: {error}. Its lines look like"
            ' days = { low = 5, high = 21 } or yeast = ["wild", "cultured"]. Write each name once,'
            " numbers like 0.5, true and false in lower case, and straight quotes round text and"
            " round names with spaces or accents."
        ) from None
    space = {}
    for name, entry in tables.items():
        with naming(name):
            space[name] = _parameter(entry)
    return space


def bounded(low: Any, high: Any, log: bool = False, step: Any = None) -> Float | Int:
    """Whole-number bounds mean integers."""
    is_whole = type(low) is type(high) is int and (step is None or type(step) is int)
    if is_whole and (low, high) == (0, 1):
        raise SpaceError(
            "the range 0 to 1 is ambiguous. Write its bounds as 0.0 and 1.0 for real numbers, or"
            " list 0 and 1 as choices"
        )
    if is_whole:
        return Int(low, high, log=log, step=step)
    return Float(low, high, log=log, step=step)


def _parameter(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return _plain(entry)
    _check_keys(entry, _KEYS)
    keys = entry.keys() - {"default", "when"}
    if keys == {"value"}:
        spec = _plain([entry["value"]])
    elif "choices" in keys and keys <= {"choices", "ordered"}:
        if not isinstance(entry["choices"], list):
            raise SpaceError('choices must be a list, such as ["wild", "cultured"]')
        choices = _plain(entry["choices"])
        spec = choices if _flag(entry, "ordered", True) else Choice(choices)
    elif keys <= set(_RANGE_KEYS):
        low, high = _bounds(entry)
        spec = bounded(low, high, _flag(entry, "log", False), entry.get("step"))
    else:
        raise SpaceError("give it one of: low and high, choices, or value")
    if "default" in entry:
        spec = WithDefault(spec, _plain(entry["default"]))
    return When(_conditions(entry["when"]), spec) if "when" in entry else spec


def _conditions(when: Any) -> dict[str, Any]:
    if not (isinstance(when, dict) and when):
        raise SpaceError('when must name a parent and its values: when = { yeast = ["wild"] }')
    conditions = {}
    for parent, wanted in when.items():
        if isinstance(wanted, dict):
            _check_keys(wanted, ("low", "high"))
        conditions[parent] = Float(*_bounds(wanted)) if isinstance(wanted, dict) else _plain(wanted)
    return conditions


def _check_keys(entry: dict[str, Any], known: tuple[str, ...]) -> None:
    for key, value in entry.items():
        if key not in known:
            hint = did_you_mean(_OTHER_WORDS.get(key, key), known)
            if isinstance(value, dict | list) and key not in _OTHER_WORDS:
                hint += " Parameters go above any [heading], and a name with a dot needs quotes."
            raise SpaceError(f"there is no setting {key!r}. {hint}")


def _bounds(entry: dict[str, Any]) -> tuple[float, float]:
    if not {"low", "high"} <= entry.keys():
        raise SpaceError("a range needs both low and high")
    for key in ("low", "high", "step"):
        if not is_number(entry.get(key, 0)):
            raise SpaceError(f"{key} must be a number, without quotes, not {entry[key]!r}")
    return entry["low"], entry["high"]


def _flag(entry: dict[str, Any], key: str, default: bool) -> bool:
    flag = entry.get(key, default)
    if not isinstance(flag, bool):
        raise SpaceError(f"{key} must be true or false, without quotes, not {flag!r}")
    return flag


def _plain(value: Any) -> Any:
    """Dates and times become their text."""
    if isinstance(value, dict):
        if {"low", "high"} <= value.keys():
            raise SpaceError(
                "a range inside a list is not searched. Make it a parameter of its own"
            )
        return {key: _plain(value[key]) for key in sorted(value, key=repr)}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float) else value.isoformat()
