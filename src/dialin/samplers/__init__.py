"""Search methods. Pass one, or its name, as `sampler=`."""

from collections.abc import Callable

from dialin.errors import check_option
from dialin.samplers.base import Proposal, Sampler
from dialin.samplers.bayesian.auto import Auto
from dialin.samplers.bayesian.forest import Forest
from dialin.samplers.bayesian.gbrt import GBRT
from dialin.samplers.bayesian.gp import GP
from dialin.samplers.evolutionary.cmaes import CMAES
from dialin.samplers.evolutionary.nsga2 import NSGA2
from dialin.samplers.gradient.sampler import Gradient
from dialin.samplers.grid import Grid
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
    """The sampler that `sampler=` stands for.

    Args:
        sampler: A name in `BY_NAME`, in any case, or a `Sampler`, which is returned as it is.
    """
    if isinstance(sampler, Sampler):
        return sampler
    if not isinstance(sampler, str):
        raise TypeError(
            f"sampler must be a name or an object such as dialin.samplers.GP(), not {sampler!r}."
        )
    check_option("sampler", sampler.lower(), BY_NAME)
    return BY_NAME[sampler.lower()]()
