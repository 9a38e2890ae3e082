"""Dialin finds good settings for something expensive to try, in the fewest trials."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dialin import executors, pruners, samplers
from dialin.api import maximize, minimize
from dialin.context import Pruned, current_trial, report
from dialin.errors import (
    ResultError,
    SearchFailedError,
    SpaceError,
    SpaceExhaustedError,
    StorageError,
)
from dialin.results import WithGradient
from dialin.space.specs import Choice, Float, Int, When
from dialin.study import Study, load
from dialin.trial import State, Trial

__version__ = "0.1.0"

__all__ = [
    "Choice",
    "Float",
    "Int",
    "Pruned",
    "ResultError",
    "SearchFailedError",
    "SpaceError",
    "SpaceExhaustedError",
    "State",
    "StorageError",
    "Study",
    "Trial",
    "When",
    "WithGradient",
    "current_trial",
    "executors",
    "load",
    "maximize",
    "minimize",
    "pruners",
    "report",
    "samplers",
]

# These need heavy libraries, so they load on first use.
_LAZY = {
    "MetaTuner": "dialin.tuner",
    "SearchCV": "dialin.sklearn",
    "Tuner": "dialin.tuner",
    "compare": "dialin.sklearn",
    "scheduler": "dialin.tuner",
}
_LAZY_MODULES = ("hypergradients", "integrations", "plots")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _LAZY_MODULES:
            return import_module(f"dialin.{name}")
        if name in _LAZY:
            return getattr(import_module(_LAZY[name]), name)
        raise AttributeError(f"module 'dialin' has no attribute {name!r}")
