"""Rules for giving up on a trial early. Pass one, or its name, as `pruner=`."""

from collections.abc import Callable

from dialin.errors import check_option
from dialin.pruners.auto import Auto
from dialin.pruners.base import Pruner
from dialin.pruners.hyperband import Hyperband
from dialin.pruners.median import Median
from dialin.pruners.racing import Racing

__all__ = ["Auto", "Hyperband", "Median", "Pruner", "Racing", "get_pruner"]

BY_NAME: dict[str, Callable[[], Pruner | None]] = {
    "auto": Auto,
    "median": Median,
    "hyperband": Hyperband,
    "none": lambda: None,
}


def get_pruner(pruner: str | Pruner | None) -> Pruner | None:
    """The pruner that `pruner=` stands for, or `None` for no pruning.

    Args:
        pruner: A name in `BY_NAME`, in any case, a `Pruner`, which is returned as it is, or `None`.
    """
    if pruner is None or isinstance(pruner, Pruner):
        return pruner
    if not isinstance(pruner, str):
        raise TypeError(
            "pruner must be a name, None or an object such as dialin.pruners.Median(), not"
            f" {pruner!r}."
        )
    check_option("pruner", pruner.lower(), BY_NAME)
    return BY_NAME[pruner.lower()]()
