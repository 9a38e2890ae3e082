"""Mango's options, under Mango's names."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from dialin.errors import check_count, check_option
from dialin.space.params import Params

BATCH_STRATEGIES = {"clustering": "kmeans", "penalty": "bucb"}


@dataclass
class TunerConfig:
    """What `conf_dict` sets. It may be changed until a search begins."""

    num_iteration: int = 20
    initial_random: int = 2
    initial_custom: Iterable[Any] | None = None
    batch_size: int = 1
    optimizer: str = "Bayesian"
    parallel_strategy: str | None = None
    constraint: Callable[[list[Params]], Iterable[Any]] | None = None
    early_stopping: Callable[[dict[str, Any]], Any] | None = None
    surrogate: Any = None
    param_sampler: Callable[..., Iterable[Params]] | None = None
    domain_size: int | None = None  # the draws asked of `param_sampler`
    log_progress: bool = True

    seed: int | None = None
    storage: str | os.PathLike[str] | None = None
    name: str | None = None

    # These steer Mango's own optimiser, and have no effect here.
    alpha: float = 2.0
    exploration: float = 1.0
    exploration_decay: float = 0.9
    exploration_min: float = 0.1
    fixed_domain: bool = False
    scale_params: bool = False

    def check(self) -> None:
        require_count("num_iteration", self.num_iteration, least=0)
        require_count("initial_random", self.initial_random, least=0)
        require_count("batch_size", self.batch_size)
        check_count("domain_size", self.domain_size)
        check_option("optimizer", self.optimizer, ["Bayesian", "Random"])
        if self.parallel_strategy is not None:
            check_option("parallel_strategy", self.parallel_strategy, BATCH_STRATEGIES)
        for name in ("constraint", "early_stopping", "param_sampler"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise TypeError(f"{name} must be a function, not {getattr(self, name)!r}.")


def require_count(name: str, value: object, least: int = 1) -> None:
    if value is None:
        raise TypeError(f"{name} must be a whole number, not None.")
    check_count(name, value, least)
