"""Limiting BLAS to one thread while a model is fitted or asked."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any


def single_threaded() -> AbstractContextManager[Any]:
    """Our matrices are small: more BLAS threads only spin, on cores that trials need."""
    limit: AbstractContextManager[Any] = _blas().limit(limits=1)
    return limit


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401 (it loads a BLAS of its own, which must be found too)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
