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
    """What `Tuner`'s `conf_dict` sets. It may be changed until a search begins.

    Args:
        num_iteration: The batches after the opening one.
        initial_random: The size of the opening batch, which is spread evenly over the space.
        initial_custom: Replaces those points. Dicts run, and `(params, value)` pairs are taken as
            results.
        batch_size: The points in each iteration. A decorator's `n_jobs` overrides it.
        optimizer: "Bayesian", or "Random", which ignores `initial_random`.
        parallel_strategy: How a batch is chosen: "clustering", "penalty", or by default Dialin's
            own way.
        constraint: Takes a list of dicts, and returns for each whether it may be tried.
        early_stopping: Takes the results after each iteration. A true answer stops the search.
        surrogate: A model with `fit(X, y)` and `predict(X, return_std=True)`, in place of the GP.
        param_sampler: `param_sampler(param_dict, n)` returns dicts, and only those are tried.
        domain_size: The `n` for `param_sampler`, by default 2,000.
        log_progress: Whether to show progress on standard error.
        seed: Repeats a search, also a parallel one.
        storage: The path of a file that keeps the study, and resumes it.
        name: Tells the studies in one file apart.
        alpha, exploration, exploration_decay, exploration_min, fixed_domain, scale_params: These
            steer Mango's own optimiser, and have no effect here.
    """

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
    domain_size: int | None = None
    log_progress: bool = True

    seed: int | None = None
    storage: str | os.PathLike[str] | None = None
    name: str | None = None

    alpha: float = 2.0
    exploration: float = 1.0
    exploration_decay: float = 0.9
    exploration_min: float = 0.1
    fixed_domain: bool = False
    scale_params: bool = False

    def check(self) -> None:
        check_count("num_iteration", self.num_iteration, least=0, required=True)
        check_count("initial_random", self.initial_random, least=0, required=True)
        check_count("batch_size", self.batch_size, required=True)
        check_count("domain_size", self.domain_size)
        check_option("optimizer", self.optimizer, ["Bayesian", "Random"])
        if self.parallel_strategy is not None:
            check_option("parallel_strategy", self.parallel_strategy, BATCH_STRATEGIES)
        for name in ("constraint", "early_stopping", "param_sampler"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise TypeError(f"{name} must be a function, not {getattr(self, name)!r}.")
