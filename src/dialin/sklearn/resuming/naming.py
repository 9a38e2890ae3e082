"""A name for a stored search, from its data and settings. Code counts by its name alone."""

import copyreg
import hashlib
from collections.abc import Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any, cast

import joblib
import numpy as np
import scipy.sparse

from dialin.sklearn.spaces.given import Alternatives
from dialin.space.specs import Choice, When

_DIGITS = 14  # 0.1.0 used 16, by which its studies are known


def study_name(estimator: Any, *ingredients: Any) -> str:
    digest = hashlib.sha256()
    for part in _parts((estimator, ingredients), ()):
        digest.update(part.encode(errors="backslashreplace") + b"\0")
    return f"{type(estimator).__name__}-{digest.hexdigest()[:_DIGITS]}"


def objects_in(dicts: Alternatives) -> list[Any]:
    """Listed values in full: a label need not show what stands behind it."""
    objects = []
    for spec in (spec for specs in dicts for spec in specs.values()):
        while isinstance(spec, When):
            spec = spec.parameter
        if isinstance(spec, Choice):
            spec = spec.options
        if isinstance(spec, list | tuple | Mapping):
            objects.append(spec)
    return objects


def _parts(value: Any, path: tuple[int, ...]) -> Iterator[str]:
    """A pickle will not do: it refuses lambdas, and holds caches."""
    if value is None or isinstance(value, str | bytes | int | float | np.generic):
        yield repr(value)
    elif isinstance(value, type):
        yield f"{value.__module__}.{value.__qualname__}"
    elif isinstance(value, FunctionType):
        yield value.__qualname__
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif id(value) in path:
        yield "itself"
    elif isinstance(value, set | frozenset):
        yield from sorted(" ".join(_parts(item, path)) for item in value)
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield joblib.hash(value, coerce_mmap=True)
    else:
        contents = _contents(value)
        yield f"{type(value).__qualname__} of {len(contents)}"
        for item in contents:
            yield from _parts(item, (*path, id(value)))


def _contents(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda pair: repr(pair[0]))
    if isinstance(value, np.ndarray):
        return [value.shape, *value.ravel()]
    if scipy.sparse.issparse(value):
        matrix = scipy.sparse.csr_array(cast("Any", value), copy=True)
        matrix.sum_duplicates()
        return [matrix.shape, matrix.data, matrix.indices, matrix.indptr]
    if hasattr(value, "columns") and hasattr(value, "items"):
        return list(value.items())
    if hasattr(value, "iloc"):
        return [str(value.dtype), np.asarray(value.index), np.asarray(value)]
    if hasattr(value, "__array__"):
        return [list(getattr(value, "columns", ())), np.asarray(value)]
    return _state(value)


def _state(value: Any) -> list[Any]:
    """What a pickle of it would hold."""
    reduce = copyreg.dispatch_table.get(type(value), lambda item: item.__reduce_ex__(4))
    try:
        reduced = reduce(value)
    except TypeError as error:
        raise TypeError(
            f"A stored search is named after its estimator, scoring and data, but {error}."
            " Create such objects inside fit or the scorer, or drop storage=."
        ) from None
    if isinstance(reduced, str):
        return [reduced]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]
