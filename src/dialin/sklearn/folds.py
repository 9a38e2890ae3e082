"""The data, its folds, and the rows of either."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
import scipy.sparse

from dialin.arrays import Ints


class Fold(NamedTuple):
    train: Ints
    test: Ints


@dataclass(frozen=True)
class Data:
    """All that `fit` was given. The params go to the estimator's `fit` and to the scorers.

    The name of a stored search depends on this class's module, name and fields.
    """

    X: Any
    y: Any
    fit_params: Mapping[str, Any]
    score_params: Mapping[str, Any]

    def features(self, rows: Ints, train: Ints, is_pairwise: bool) -> Any:
        """A precomputed kernel keeps only the columns of the training rows."""
        return self.X[np.ix_(rows, train)] if is_pairwise else take(self.X, rows)

    def targets(self, rows: Ints) -> tuple[Any, ...]:
        """The arguments that follow X: without targets, a method may take none."""
        return () if self.y is None else (take(self.y, rows),)

    def cut(self, params: Mapping[str, Any], rows: Ints) -> dict[str, Any]:
        """Only the params that have an entry for each row, such as weights, are cut."""
        n_rows = _length(self.X)
        return {
            name: take(value, rows) if _length(value) == n_rows else value
            for name, value in params.items()
        }

    def check_square(self) -> None:
        shape: tuple[int, ...] = getattr(self.X, "shape", ())
        if len(shape) != 2 or shape[0] != shape[1]:
            given = type(self.X).__name__
            if shape:
                given += f" of shape {shape}"
            raise ValueError(
                "For a precomputed kernel or distances, X should be a square array or sparse"
                f" matrix, not a {given}."
            )


def fixed_folds(splits: Iterable[tuple[Any, Any]]) -> list[Fold]:
    """Drawn once, so that every candidate sees the same ones."""
    folds = [Fold(_positions(train), _positions(test)) for train, test in splits]
    if not folds:
        raise ValueError(
            "No fits were performed: cv gave no splits. A generator of splits can be used only"
            " once, so pass list(splits) to fit more than once."
        )
    return folds


def _positions(rows: Any) -> Ints:
    array = np.asarray(rows)
    return np.flatnonzero(array) if array.dtype == bool else array.astype(np.intp, copy=False)


def take(data: Any, rows: Ints) -> Any:
    """A copy of some rows, in the same kind of container."""
    if scipy.sparse.issparse(data):
        return cast("Any", data).tocsr()[rows]
    if hasattr(data, "iloc") or type(data).__module__.startswith("pyarrow"):
        return data.take(rows)
    if hasattr(data, "shape"):
        return data[rows]
    if hasattr(data, "__getitem__"):
        return [data[row] for row in rows.tolist()]
    return np.asarray(data)[rows]


def _length(value: Any) -> int | None:
    if hasattr(value, "shape"):
        return int(value.shape[0]) if len(value.shape) else None
    if isinstance(value, str | Mapping) or hasattr(value, "fit"):
        return None
    if hasattr(value, "__len__"):
        return len(value)
    return _length(np.asarray(value)) if hasattr(value, "__array__") else None
