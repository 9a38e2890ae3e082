"""The outer and inner folds that all methods share."""

import copy
from numbers import Integral
from typing import Any, NamedTuple

from sklearn.base import is_classifier
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold, check_cv

from dialin.errors import check_count, is_number
from dialin.sklearn.folds import Fold, fixed_folds, take


class Nest(NamedTuple):
    """`inner` splits the training rows of `outer`. Both count rows in the whole data."""

    outer: Fold
    inner: list[Fold]


def nested_folds(
    model: Any, X: Any, y: Any, groups: Any, outer_cv: Any, inner_cv: Any, seed: int
) -> list[Nest]:
    if not (inner_cv is None or is_number(inner_cv) or hasattr(inner_cv, "split")):
        raise TypeError(
            "inner_cv must be a number of folds or a splitter such as KFold(5): it splits each"
            " outer training set anew, which a fixed list of splits cannot."
        )
    outer, inner = (
        _splitter(name, cv, model, y, groups, seed)
        for name, cv in [("outer_cv", outer_cv), ("inner_cv", inner_cv)]
    )
    nests = []
    for fold in fixed_folds(outer.split(X, y, groups)):
        rows = fold.train
        within = fixed_folds(
            inner.split(*(a if a is None else take(a, rows) for a in (X, y, groups)))
        )
        if any(part.max(initial=0) >= len(rows) for split in within for part in split):
            raise ValueError(
                f"inner_cv names rows beyond the {len(rows):,} of an outer training set."
                " Use a splitter that adapts to its data, such as KFold or GroupKFold."
            )
        nests.append(Nest(fold, [Fold(rows[train], rows[test]) for train, test in within]))
    if len(nests) < 2:
        raise ValueError("outer_cv gave one split. It takes two or more to measure the noise.")
    return nests


def _splitter(name: str, cv: Any, model: Any, y: Any, groups: Any, seed: int) -> Any:
    if is_number(cv):
        check_count(name, cv, least=2)
    splitter = check_cv(cv, y, classifier=is_classifier(model))
    if groups is not None and (cv is None or isinstance(cv, Integral)):
        # scikit-learn would ignore the groups, and let each leak into its own test rows.
        kind = StratifiedGroupKFold if isinstance(splitter, StratifiedKFold) else GroupKFold
        return kind(splitter.n_splits)
    splitter = copy.deepcopy(splitter)
    if getattr(splitter, "shuffle", True) and getattr(splitter, "random_state", seed) is None:
        splitter.random_state = seed  # or a resumed comparison would meet other folds
    return splitter
