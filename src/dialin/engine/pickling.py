"""Pickling a study, which every exception from a search carries, whatever its space holds."""

import pickle
from contextlib import suppress
from typing import Any

import cloudpickle

from dialin.core.history import Setup
from dialin.samplers import get_sampler
from dialin.storage.journal import Journal


def dump_state(state: dict[str, Any]) -> bytes:
    """If the user's objects cannot be pickled at all, it is as if loaded without a space."""
    # Plain pickle comes first: it keeps a script's classes by name, and cloudpickle copies them.
    for dumps in (pickle.dumps, cloudpickle.dumps):
        with suppress(pickle.PicklingError, AttributeError, TypeError, RuntimeError):
            return bytes(dumps(state))
    journal: Journal = state["_journal"]
    bare = {"_journal": journal.with_setup(Setup(None)), "sampler": get_sampler("auto")}
    return pickle.dumps(state | bare)
