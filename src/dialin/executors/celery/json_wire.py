"""Jobs and outcomes as JSON text, for brokers that must never be trusted with a pickle.

The standard library's dialect keeps NaN and infinity, and a broker passes text on unchanged.
"""

import json

import msgspec

from dialin.core.events import Reported
from dialin.core.json_values import escape, unescape
from dialin.core.results import Result
from dialin.executors.job import Job, Outcome
from dialin.executors.reporter import PruningPolicy


def encode_job(job: Job) -> str:
    params = {}
    for name, value in job.params.items():
        try:
            params[name] = escape(value, strict=True)
        except TypeError:
            raise TypeError(
                f"Celery carries only JSON, and the parameter {name!r} is {value!r}. Put a name in"
                " the space, and build the object from it inside the objective."
            ) from None
    policy = {**vars(job.pruning_policy), "bars": escape(job.pruning_policy.bars)}
    return json.dumps({**vars(job), "params": params, "pruning_policy": policy})


def decode_job(text: str) -> Job:
    fields = json.loads(text)
    params = {name: unescape(value) for name, value in fields["params"].items()}
    names = {name: tuple(fields[name]) for name in ("goals", "limited")}
    sent = fields["pruning_policy"]
    policy = PruningPolicy(**{**sent, "bars": unescape(sent["bars"])})
    return Job(**{**fields, "params": params, "pruning_policy": policy, **names})


def encode_outcome(outcome: Outcome) -> str:
    return json.dumps({**vars(outcome), "reported": msgspec.to_builtins(outcome.reported)})


def decode_outcome(text: str) -> Outcome:
    fields = json.loads(text)
    if result := fields["result"]:
        fields["result"] = Result(tuple(result[0]), *result[1:])
    fields["reported"] = msgspec.convert(fields["reported"], Reported | None)
    return Outcome(**fields)
