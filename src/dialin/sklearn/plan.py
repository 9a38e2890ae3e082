"""From the arguments of a search to what it will try, and how."""

import os
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Protocol, Self

from sklearn.utils import check_random_state

from dialin.errors import check_count
from dialin.pruners.racing import Racing
from dialin.samplers import Grid, Sampler, get_sampler
from dialin.samplers.racing import RacingSampler
from dialin.sklearn.evaluation.scoring import Scoring
from dialin.sklearn.folds import Fold
from dialin.sklearn.spaces.aliases import check_obeyed
from dialin.sklearn.spaces.builtin import builtin_space
from dialin.sklearn.spaces.given import Alternatives, alternatives, grid_size
from dialin.space.params import Params

DEFAULT_CANDIDATES = 50


class Arguments(Protocol):
    """The arguments of `SearchCV` that the modules below it read."""

    estimator: Any
    space: Any
    param_distributions: Any
    param_grid: Any
    n_iter: int | None
    scoring: Any
    n_jobs: int | None
    refit: Any
    verbose: int
    random_state: Any
    error_score: float | str
    sampler: str | Sampler
    racing: bool | str | Racing
    timeout: float | None
    trial_timeout: float | None
    executor: object
    storage: str | os.PathLike[str] | None


@dataclass(frozen=True)
class Plan:
    """`own` is the estimator's own point in a built-in space. No `n_trials` means a whole grid."""

    space: Alternatives
    own: Params | None
    n_points: int | None
    n_trials: int | None
    sampler: Sampler
    pruner: Racing | None
    seed: int | None

    @classmethod
    def of(cls, search: Arguments, scoring: Scoring, folds: list[Fold], fit_params: Params) -> Self:
        check_count("n_iter", search.n_iter)
        given, own = _given_space(search), None
        if given is None:
            n_rows = min(len(fold.train) for fold in folds)
            space, own = builtin_space(search.estimator, n_rows, fit_params)
        else:
            space = alternatives(given)
            check_obeyed(search.estimator, space)
        sampler, n_points, n_trials = get_sampler(search.sampler), grid_size(space), search.n_iter
        is_grid = isinstance(sampler, Grid)
        if n_trials is None and not (is_grid and own is None):
            is_promised = search.param_grid is not None and n_points
            n_trials = n_points if is_promised else DEFAULT_CANDIDATES
        pruner = _pruner(search, scoring, is_grid)
        # Under a timeout the sampler weighs cost itself, by measured times.
        if search.sampler == "auto" and search.timeout is None:
            if n_points and n_trials and n_trials >= n_points:
                sampler = Grid()  # no model is needed to choose what will all be tried
            elif pruner:
                sampler = RacingSampler(sampler, len(folds))
        return cls(space, own, n_points, n_trials, sampler, pruner, _seed(search.random_state))

    @property
    def n_candidates(self) -> int | None:
        """At most, if that is known."""
        return min(filter(None, (self.n_points, self.n_trials)), default=None)


def _given_space(search: Arguments) -> Any:
    names = ("space", "param_distributions", "param_grid")
    given = [name for name in names if getattr(search, name) is not None]
    if len(given) > 1:
        raise ValueError(f"Give the space once, not as {' and '.join(given)}.")
    return getattr(search, given[0]) if given else None


def _pruner(search: Arguments, scoring: Scoring, is_grid: bool) -> Racing | None:
    racing, refit = search.racing, search.refit
    if isinstance(racing, Racing):
        return racing
    if racing == "auto":
        # A race needs to know what wins. A callable or a reader may choose by any column.
        racing = not (is_grid or callable(refit) or (scoring.is_several and not refit))
    if racing not in (True, False):
        raise ValueError(f'racing must be "auto", True, False or a Racing pruner, not {racing!r}.')
    return Racing() if racing else None


def _seed(random_state: Any) -> int | None:
    if random_state is None or isinstance(random_state, Integral):
        check_count("random_state", random_state, least=0)
        return None if random_state is None else int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
