"""Search methods. Pass one, or its name, as `sampler=`."""

from collections.abc import Callable

from dialin.errors import check_option
from dialin.samplers.base import Proposal, Sampler
from dialin.samplers.gp import GP
from dialin.samplers.grid import Grid
from dialin.samplers.random import Random
from dialin.samplers.sobol import Sobol

__all__ = ["GP", "Grid", "Proposal", "Random", "Sampler", "Sobol", "get_sampler"]

BY_NAME: dict[str, Callable[[], Sampler]] = {
    "auto": GP,
    "gp": GP,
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
