"""Rules for giving up on a trial early. Pass one, or its name, as `pruner=`."""

from dialin.pruners.base import Pruner

__all__ = ["Pruner", "get_pruner"]


def get_pruner(pruner: str | Pruner | None) -> Pruner | None:
    return pruner if isinstance(pruner, Pruner) else None
