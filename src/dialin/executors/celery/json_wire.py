"""Jobs and outcomes as JSON text, for brokers that must never be trusted with a pickle.

The standard library's dialect keeps NaN and infinity, and a broker passes text on unchanged.
"""

import json
from typing import Any

import msgspec

from dialin.core.events import Reported
from dialin.core.results import Result
from dialin.executors.job import Job, Outcome
from dialin.executors.reporter import PruningPolicy


def encode_job(job: Job) -> str:
    params = {}
    for name, value in job.params.items():
        try:
            params[name] = _tagged(value)
        except TypeError:
            raise TypeError(
                f"Celery carries only JSON, and the parameter {name!r} is {value!r}. Put a name in"
                " the space, and build the object from it inside the objective."
            ) from None
    orders = {**vars(job.orders), "bars": _tagged(job.orders.bars)}
    return json.dumps({**vars(job), "params": params, "orders": orders})


def decode_job(text: str) -> Job:
    fields = json.loads(text)
    params = {name: _untagged(value) for name, value in fields["params"].items()}
    names = {name: tuple(fields[name]) for name in ("goals", "limited")}
    orders = PruningPolicy(**{**fields["orders"], "bars": _untagged(fields["orders"]["bars"])})
    return Job(**{**fields, "params": params, "orders": orders, **names})


def encode_outcome(outcome: Outcome) -> str:
    return json.dumps({**vars(outcome), "reported": msgspec.to_builtins(outcome.reported)})


def decode_outcome(text: str) -> Outcome:
    fields = json.loads(text)
    if result := fields["result"]:
        fields["result"] = Result(tuple(result[0]), *result[1:])
    fields["reported"] = msgspec.convert(fields["reported"], Reported | None)
    return Outcome(**fields)


def _tagged(value: Any) -> Any:
    """Plain JSON would turn tuples into lists and every key into text."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind not in (list, tuple, dict):
        raise TypeError(kind)
    return {kind.__name__: [_tagged(item) for item in (value.items() if kind is dict else value)]}


def _untagged(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    [(kind, items)] = value.items()
    return {"list": list, "tuple": tuple, "dict": dict}[kind](map(_untagged, items))
