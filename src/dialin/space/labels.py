"""Labels: the plain literals that stand for parameter values in the log."""

import hashlib
import inspect
import marshal
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from dialin.errors import SpaceError

Label = Any  # None, bool, int, float, str, or a tuple, list or dict of labels
Labels = dict[str, Label]

MAX_NESTING = 32
_MAX_LISTED = 20  # entries of an array in its label; a larger one goes by its digest
_SCALARS = (type(None), bool, int, float, str)


def point_key(labels: Labels) -> str:
    """Equal for the same point only: `True`, `1` and `1.0` differ, as do tuples and lists.

    It is for comparing within one process, not for showing or storing.
    """
    # Far quicker than `repr` for floats. Versions after 2 also record which objects are shared.
    return marshal.dumps(sorted(labels.items()), 2).decode("latin-1")


def plain(value: Any) -> Any:
    """A NumPy scalar as Python's own. Anything else is unchanged."""
    return value.item() if isinstance(value, np.generic) else value


class Description:
    """A value's label, and how far that label can be trusted to stand for it."""

    def __init__(self, value: Any) -> None:
        self.is_literal = True  # the label is the value
        self.is_complete = True  # values with this label are interchangeable
        self.is_named = True  # the label says more than the value's type
        self.label = self._describe(value, 0)

    def _describe(self, value: Any, depth: int) -> Label:
        if depth > MAX_NESTING:
            raise SpaceError(f"a value is nested more than {MAX_NESTING} deep")
        value = plain(value)
        kind = type(value)
        if kind in _SCALARS:
            return value
        self.is_literal &= kind in (tuple, list, dict)
        if isinstance(value, tuple | list):
            items = [self._describe(item, depth + 1) for item in value]
            return items if isinstance(value, list) else tuple(items)
        if isinstance(value, dict):
            pairs = [self._describe(pair, depth + 1) for pair in value.items()]
            ordered = sorted(pairs, key=repr)
            self.is_literal &= ordered == pairs  # the objective gets the keys in their own order
            return dict(ordered)
        return self._name(value, depth + 1)

    def _name(self, value: Any, depth: int) -> str:
        kind = type(value).__name__
        if isinstance(value, Enum):
            return f"{kind}.{value.name}"
        if isinstance(value, set | frozenset):
            return f"{{{', '.join(sorted(repr(self._describe(v, depth)) for v in value))}}}"
        if isinstance(value, np.ndarray) and value.dtype != object:
            if value.size <= _MAX_LISTED:
                return f"array({value.tolist()})"
            digest = hashlib.sha256(value.tobytes()).hexdigest()[:8]
            return f"array({value.shape}, {digest})"
        if isinstance(value, partial):
            name = self._name(value.func, depth + 1)
            return self._call(name, value.args, value.keywords, depth)
        if hasattr(value, "get_params") and not inspect.isclass(value):
            is_fitted = any(name.endswith("_") for name in getattr(value, "__dict__", ()))
            self.is_complete &= not is_fitted
            return self._call(kind, (), _changed_settings(value), depth)
        self.is_complete = False
        text = str(getattr(value, "__name__", None) or repr(value))
        if " at 0x" in text or text == "<lambda>":
            self.is_named = False
            return text if text == "<lambda>" else f"<{kind}>"
        return text

    def _call(self, name: str, args: tuple[Any, ...], keywords: dict[str, Any], depth: int) -> str:
        def shown(value: Any) -> str:
            label = self._describe(value, depth)
            return repr(label) if isinstance(value, str) else str(label)

        named = [f"{key}={shown(value)}" for key, value in sorted(keywords.items())]
        return f"{name}({', '.join([*map(shown, args), *named])})"


def _changed_settings(estimator: Any) -> dict[str, Any]:
    """scikit-learn's own `repr` would do, but it cuts long settings short."""
    signature = inspect.signature(type(estimator)).parameters
    defaults = {name: repr(parameter.default) for name, parameter in signature.items()}
    settings = estimator.get_params(deep=False)
    return {k: v for k, v in settings.items() if repr(v) != defaults.get(k, "None")}


class Vocabulary:
    """The listed values of one parameter name, across all alternative spaces, by label."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._labels_by_identity: dict[int, Label] = {}
        self._has_unnamed = self._has_collision = False
        self.has_objects = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        labels = self._labels_by_identity.values()  # copied objects have new identities
        self._labels_by_identity = {id(self.value_of(label)): label for label in labels}

    @property
    def is_stable(self) -> bool:
        """Whether each label will mean the same value in another run."""
        return not (self._has_collision or (self._has_unnamed and len(self._values) > 1))

    def add(self, value: Any) -> Label:
        value = plain(value)
        if id(value) in self._labels_by_identity and type(value) not in _SCALARS:
            return self._labels_by_identity[id(value)]
        description = Description(value)
        label = description.label
        self._has_unnamed |= not description.is_named
        if repr(label) in self._values:
            if self._is_same(label, value):
                return label
            self._has_collision = True
            label = f"{label} #{len(self._values) + 1}"
        self._keep(label, value, description.is_literal and label is description.label)
        return label

    def add_as(self, label: Label, value: Any) -> Label:
        description = Description(label)
        if not description.is_literal:
            raise SpaceError(f"the label {label!r} is not text, a number or a tuple of them")
        label = description.label
        if repr(label) not in self._values:
            self._keep(label, plain(value), is_literal=False)
        elif not self._is_same(label, value):
            raise SpaceError(f"the label {label!r} stands for two different values. Rename one")
        return label

    def value_of(self, label: Label) -> Any:
        return self._values.get(repr(label), label)

    def label_of(self, value: Any) -> Label:
        """The label of a value that a user passed, which may be the label itself."""
        if type(value) in _SCALARS and not self.has_objects:
            return value
        if id(value) in self._labels_by_identity and type(value) not in _SCALARS:
            return self._labels_by_identity[id(value)]
        label = Description(value).label
        if not self.has_objects or self._is_same(label, value):
            return label
        kept = self._labels_by_identity.values()
        return next((known for known in kept if self._is_same(known, value)), label)

    def _keep(self, label: Label, value: Any, is_literal: bool) -> None:
        # A literal is kept as its label, a private copy that later edits to the space can't reach.
        self._values[repr(label)] = label if is_literal else value
        if not is_literal:
            self._labels_by_identity[id(value)] = label
            self.has_objects = True

    def _is_same(self, label: Label, value: Any) -> bool:
        if repr(label) not in self._values:
            return False
        known = self._values[repr(label)]
        if known is value:
            return True
        ours, theirs = Description(known), Description(value)
        return (
            ours.is_complete
            and theirs.is_complete
            and type(known) is type(plain(value))
            and repr(ours.label) == repr(theirs.label)
        )
