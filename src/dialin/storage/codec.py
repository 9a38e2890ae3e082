"""Events to and from JSON. What JSON cannot tell apart is wrapped in a one-key object."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec

from dialin.core.events import Event

_decoder = msgspec.json.Decoder(Event)
_PLAIN = (str, int, bool, type(None))
_UNTYPED_FIELDS = ("space", "params", "notes", "hints", "metrics", "gradient")


class UndecodableError(ValueError):
    """Text that is not an event."""


def encode(event: Event) -> str:
    fields = msgspec.to_builtins(event)
    for name, value in fields.items():
        if name in _UNTYPED_FIELDS:
            fields[name] = _wrap(getattr(event, name))
        elif isinstance(value, tuple | list):
            fields[name] = _wrap(list(value))
    return msgspec.json.encode(fields).decode()


def decode(texts: Sequence[str]) -> list[Event]:
    try:
        return [_decode_wrapped(text) if '{"$' in text else _decoder.decode(text) for text in texts]
    except (msgspec.DecodeError, TypeError, ValueError, RecursionError) as error:
        raise UndecodableError(error) from error


def _decode_wrapped(text: str) -> Event:
    event: Event = msgspec.convert(_unwrap(msgspec.json.decode(text)), Event)
    return event


def _wrap(value: Any) -> Any:
    kind = type(value)
    if kind in _PLAIN or (kind is float and math.isfinite(value)):
        return value
    if kind is list:
        return [_wrap(item) for item in value]
    if kind is tuple:
        return {"$tuple": _wrap(list(value))}
    if kind is dict:
        if all(type(key) is str and not key.startswith("$") for key in value):
            return {key: _wrap(item) for key, item in value.items()}
        return {"$dict": [_wrap(list(pair)) for pair in value.items()]}
    return float(value) if math.isfinite(value) else {"$float": str(value)}


def _unwrap(value: Any) -> Any:
    if type(value) is list:
        return [_unwrap(item) for item in value]
    if type(value) is not dict:
        return value
    for tag, build in (("$tuple", tuple), ("$dict", dict), ("$float", float)):
        if tag in value:
            return build(_unwrap(value[tag]))
    return {key: _unwrap(item) for key, item in value.items()}
