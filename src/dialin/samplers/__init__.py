"""Search methods. Pass one, or its name, as `sampler=`."""

from collections.abc import Callable

from dialin.errors import check_option
from dialin.samplers.auto import Auto
from dialin.samplers.base import Proposal, Sampler
from dialin.samplers.cmaes import CMAES
from dialin.samplers.forest import Forest
from dialin.samplers.gbrt import GBRT
from dialin.samplers.gp import GP
from dialin.samplers.gradient import Gradient
from dialin.samplers.grid import Grid
from dialin.samplers.nsga2 import NSGA2
from dialin.samplers.random import Random
from dialin.samplers.sobol import Sobol
from dialin.samplers.tpe import TPE

__all__ = [
    "CMAES",
    "GBRT",
    "GP",
    "NSGA2",
    "TPE",
    "Auto",
    "Forest",
    "Gradient",
    "Grid",
    "Proposal",
    "Random",
    "Sampler",
    "Sobol",
    "get_sampler",
]

BY_NAME: dict[str, Callable[[], Sampler]] = {
    "auto": Auto,
    "gp": GP,
    "tpe": TPE,
    "forest": Forest,
    "gbrt": GBRT,
    "cmaes": CMAES,
    "nsga2": NSGA2,
    "gradient": Gradient,
    "random": Random,
    "sobol": Sobol,
    "grid": Grid,
}


def get_sampler(sampler: str | Sampler) -> Sampler:
    if isinstance(sampler, Sampler):
        return sampler
    if not isinstance(sampler, str):
        raise TypeError(
            f"sampler must be a name or an object such as dialin.samplers.GP(), not {sampler!r}."
        )
    check_option("sampler", sampler.lower(), BY_NAME)
    return BY_NAME[sampler.lower()]()
