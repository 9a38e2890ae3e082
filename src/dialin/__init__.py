"""Dialin finds good settings for something expensive to try, in the fewest trials."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Each name loads on first use, so that a command or a worker pays only for what it needs.
_HOMES = {
    "api": ["maximize", "minimize"],
    "core.current_trial": ["Pruned", "current_trial", "report"],
    "errors": [
        "ConflictError",
        "ResultError",
        "SearchFailedError",
        "SpaceError",
        "SpaceExhaustedError",
        "StorageError",
    ],
    "core.results": ["WithGradient"],
    "sklearn": ["SearchCV", "compare"],
    "space.specs": ["Choice", "Float", "Int", "When"],
    "study": ["Study", "load"],
    "core.trial": ["State", "Trial"],
    "tuner": ["MetaTuner", "Tuner", "scheduler"],
}
_MODULES = ["executors", "hypergradients", "integrations", "plots", "pruners", "samplers"]

if TYPE_CHECKING:
    from dialin import executors as executors
    from dialin import hypergradients as hypergradients
    from dialin import integrations as integrations
    from dialin import plots as plots
    from dialin import pruners as pruners
    from dialin import samplers as samplers
    from dialin.api import maximize as maximize
    from dialin.api import minimize as minimize
    from dialin.core.current_trial import Pruned as Pruned
    from dialin.core.current_trial import current_trial as current_trial
    from dialin.core.current_trial import report as report
    from dialin.core.results import WithGradient as WithGradient
    from dialin.core.trial import State as State
    from dialin.core.trial import Trial as Trial
    from dialin.errors import ConflictError as ConflictError
    from dialin.errors import ResultError as ResultError
    from dialin.errors import SearchFailedError as SearchFailedError
    from dialin.errors import SpaceError as SpaceError
    from dialin.errors import SpaceExhaustedError as SpaceExhaustedError
    from dialin.errors import StorageError as StorageError
    from dialin.sklearn import SearchCV as SearchCV
    from dialin.sklearn import compare as compare
    from dialin.space.specs import Choice as Choice
    from dialin.space.specs import Float as Float
    from dialin.space.specs import Int as Int
    from dialin.space.specs import When as When
    from dialin.study import Study as Study
    from dialin.study import load as load
    from dialin.tuner import MetaTuner as MetaTuner
    from dialin.tuner import Tuner as Tuner
    from dialin.tuner import scheduler as scheduler
else:
    __all__ = sorted(name for names in [*_HOMES.values(), _MODULES] for name in names)

    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            return import_module(f"dialin.{name}")
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"dialin.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'dialin' has no attribute {name!r}", name=name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
