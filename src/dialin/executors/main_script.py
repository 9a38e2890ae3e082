"""Standing in for the user's script, in a worker and in the processes that an objective starts.

Plain pickle, as in an objective's own `multiprocessing.Pool`, looks functions and classes up by
name in `__main__`. A child started by spawn or forkserver would get them by running the script
again, but the script may have no `__main__` guard, or be a notebook.
"""

import pickle
import sys
from collections.abc import Callable
from multiprocessing import spawn
from typing import Any, NoReturn

import cloudpickle

_definitions: dict[str, Any] = {}
_get_preparation_data = spawn.get_preparation_data


def adopt(definitions: dict[str, Any]) -> None:
    """Make these the script's functions and classes, here and in new children."""
    vars(sys.modules["__main__"]).update(definitions)
    _definitions.clear()
    _definitions.update(definitions)
    # The one thing that a child unpickles before its `Process`, whose class may be the script's.
    spawn.get_preparation_data = _with_definitions


def _with_definitions(name: str) -> dict[str, Any]:
    data = _get_preparation_data(name)
    if not _definitions:
        return data
    set_path = _CallOnLoading(spawn.prepare, {"sys_path": data["sys_path"]})
    return {**data, "dialin": [set_path, _CallOnLoading(_adopt_packed, _pack())]}


class _CallOnLoading:
    def __init__(self, function: Callable[[Any], None], argument: Any) -> None:
        self._call = function, (argument,)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


def _adopt_packed(packed: bytes) -> None:
    adopt(pickle.loads(packed))


def _pack() -> bytes:
    """Anew for each child: a kept copy would double the data in every worker."""
    try:
        return bytes(cloudpickle.dumps(_definitions))
    except Exception:  # the trial has put something like an open file in a global
        sendable = {name: _sendable(name, value) for name, value in _definitions.items()}
        return bytes(cloudpickle.dumps(sendable))


def _sendable(name: str, definition: Any) -> Any:
    """The definition, or else one that raises. A pool hangs on a name that is missing."""
    try:
        cloudpickle.dumps(definition)
    except Exception as error:
        message = f"{name} uses a global that cannot be sent to a new process: {error}"

        def refuse(*args: Any, **kwargs: Any) -> NoReturn:
            raise pickle.PicklingError(message)

        return refuse
    return definition
