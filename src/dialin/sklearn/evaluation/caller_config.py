"""The caller's scikit-learn configuration and warning filters, carried to the workers."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import sklearn

_EVERYWHERE = ("builtins", "numpy", "scipy", "sklearn")  # a worker may lack any other package


class CallerConfig:
    """As they stand when it is made."""

    def __init__(self) -> None:
        self.config, self._pid = sklearn.get_config(), os.getpid()
        self._filters = [
            rule
            for rule in warnings.filters
            if getattr(rule[2], "__module__", "").startswith(_EVERYWHERE)
        ]

    @contextmanager
    def applied(self) -> Iterator[None]:
        is_elsewhere = os.getpid() != self._pid
        catching = warnings.catch_warnings() if is_elsewhere else nullcontext()
        with sklearn.config_context(**self.config), catching:
            if is_elsewhere:
                warnings.filters = list(self._filters)
            yield
