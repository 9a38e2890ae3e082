"""Dialin finds good settings for something expensive to try, in the fewest trials."""

from dialin import executors, samplers
from dialin.api import maximize, minimize
from dialin.context import current_trial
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
    "samplers",
]
