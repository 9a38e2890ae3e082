"""Mango's `Tuner`."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from dialin.errors import check_keywords
from dialin.space.labels import Description
from dialin.space.params import Params
from dialin.study import Study
from dialin.tuner.batches import BatchObjective, check_batch_objective
from dialin.tuner.config import TunerConfig
from dialin.tuner.sampling import sampler_for
from dialin.tuner.search import Iterations, Results, as_space, results_of, run_iterations


class Tuner:
    """Mango's tuner: a search in batches, with an objective that takes a list of dicts.

    Example:
        tuner = Tuner({"x": range(-9, 9)}, lambda batch: [p["x"] ** 2 for p in batch])
        tuner.minimize()["best_params"]

    Args:
        param_dict: The search space: a distribution, range or list for each parameter.
        objective: Takes a list of dicts. Returns a list of values, or `(params, values)` for the
            points that finished. The decorators in `dialin.scheduler` make one from a function of
            a single point.
        conf_dict: Options, by the names of `TunerConfig`'s fields.

    Attributes:
        config: The `TunerConfig`, which may be changed until a search begins.
        study: Once a search has begun, the `Study` with every trial, the failed ones too.
    """

    def __init__(
        self,
        param_dict: Mapping[str, Any],
        objective: BatchObjective,
        conf_dict: Mapping[str, Any] | None = None,
    ) -> None:
        check_keywords("Tuner", conf_dict or {}, inspect.signature(TunerConfig).parameters)
        self.param_dict = as_space(param_dict)
        check_batch_objective(objective)
        self.objective_function = objective
        self.config = TunerConfig(**(conf_dict or {}))
        self.config.batch_size = getattr(objective, "batch_size", self.config.batch_size)
        self.config.check()
        self.maximize_objective = True
        self.results: Results = {}
        self.study: Study | None = None

    def maximize(self) -> Results:
        """Search for the greatest value, and return the results as a dict."""
        self.maximize_objective = True
        return self.run()

    def minimize(self) -> Results:
        """Search for the least value, and return the results as a dict."""
        self.maximize_objective = False
        return self.run()

    def run(self) -> Results:
        """Maximise, unless the last search was `minimize`."""
        config = self.config
        config.check()
        starts = _starts(config.initial_custom)
        self.study = study = Study(
            self.param_dict,
            "maximize" if self.maximize_objective else "minimize",
            sampler=sampler_for(config, self.param_dict),
            seed=config.seed,
            storage=config.storage,
            name=config.name,
            constraint=config.constraint and _OnePoint(config.constraint),
        )
        if starts:
            n_opening = _bring_in(study, starts, config)
        else:
            n_opening = config.initial_random if config.optimizer == "Bayesian" else 0
        iterations = Iterations(n_opening, n_opening, config.num_iteration, config.batch_size)
        run_iterations(
            study, self.objective_function, iterations, config.log_progress, config.early_stopping
        )
        self.results = results_of(study.history, iterations)
        return self.results


@dataclass(frozen=True)
class _OnePoint:
    """Mango's constraint, which judges a list of points, as a study's, which judges one."""

    constraint: Callable[[list[Params]], Iterable[Any]]

    def __call__(self, params: Params) -> bool:
        returned = self.constraint([params])
        verdicts = list(returned) if isinstance(returned, Iterable) else []
        if len(verdicts) != 1:
            raise TypeError(
                "constraint gets a list of dicts and must return a list with True or False for"
                f" each, but for one point it returned {returned!r}."
            )
        return bool(verdicts[0])


def _starts(initial_custom: Iterable[Any] | None) -> list[tuple[Params, Any]]:
    """Each point with its value, or with `None` if it has yet to run."""
    starts = []
    for entry in () if initial_custom is None else initial_custom:
        pair = (entry, None) if isinstance(entry, Mapping) else entry
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], Mapping)):
            raise TypeError(
                "initial_custom must be a list of dicts of params, or of (params, value) pairs,"
                f" but it holds {entry!r}."
            )
        starts.append((dict(pair[0]), pair[1]))
    return starts


def _bring_in(study: Study, starts: list[tuple[Params, Any]], config: TunerConfig) -> int:
    """Add or enqueue what a stored study does not hold yet. Returns the number of points to run."""
    is_resumed, seen, n_to_run = bool(study.trials), set(), 0
    for params, value in starts:
        key = repr(Description(params).label)
        once = is_resumed or key not in seen  # a point listed twice is meant twice
        seen.add(key)
        if value is not None:
            study.add(params, value, once=once)
        elif config.constraint is None or _OnePoint(config.constraint)(dict(params)):
            study.enqueue(params, once=once, outside=True)
            n_to_run += 1
        else:
            message = f"initial_custom: {params} breaks the constraint, so it does not run."
            warnings.warn(message, stacklevel=4)
    return n_to_run
