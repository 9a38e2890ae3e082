"""Events to and from the JSON text that a study file holds."""

from collections.abc import Sequence

import msgspec

from dialin.core.events import Event
from dialin.core.json_values import TAG_START, escape, unescape

_decoder = msgspec.json.Decoder(Event)
_UNTYPED_FIELDS = ("space", "params", "notes", "hints", "metrics", "gradient")


class UndecodableError(ValueError):
    """Text that is not an event."""


def encode(event: Event) -> str:
    fields = msgspec.to_builtins(event)
    for name, value in fields.items():
        if name in _UNTYPED_FIELDS:
            fields[name] = escape(getattr(event, name))
        elif isinstance(value, tuple | list):
            fields[name] = escape(list(value))
    return msgspec.json.encode(fields).decode()


def decode(texts: Sequence[str]) -> list[Event]:
    try:
        return [_decode_one(text) for text in texts]
    except (msgspec.DecodeError, TypeError, ValueError, RecursionError) as error:
        raise UndecodableError(error) from error


def _decode_one(text: str) -> Event:
    event: Event
    if TAG_START in text:
        event = msgspec.convert(unescape(msgspec.json.decode(text)), Event)
    else:  # most events, and far quicker
        event = _decoder.decode(text)
    return event
