"""Boosters know a setting by several names, and silently obey only one of those given."""

from typing import Any

from dialin.errors import SpaceError
from dialin.sklearn.spaces.given import Alternatives
from dialin.space.params import Params

# XGBoost applies its settings in alphabetical order, so the first of each pair prevails.
_XGBOOST = [
    ["learning_rate", "eta"],
    ["reg_lambda", "lambda"],
    ["reg_alpha", "alpha"],
    ["min_split_loss", "gamma"],
]


def class_names(model: Any) -> list[str]:
    """By name, so that no library is imported to find out that the model is not one of its own."""
    return [kind.__name__ for kind in type(model).__mro__]


def obeyed_name(model: Any, name: str, settings: Params) -> str:
    """The name under which `model` reads the setting `name`, if it is given `settings`."""
    given = (alias for alias in _aliases(model, name) if settings.get(alias) is not None)
    return next(given, name)


def _aliases(model: Any, name: str) -> list[str]:
    """All the names of one setting, each prevailing over those after it."""
    classes = class_names(model)
    if "XGBModel" in classes:
        return next((pair for pair in _XGBOOST if name in pair), [name])
    if "LGBMModel" not in classes:
        return [name]
    from lightgbm.basic import _ConfigAliases  # LightGBM has no public list

    known = _ConfigAliases.get_by_alias(name)
    names = max(map(_ConfigAliases.get_sorted, known), key=len)  # only the main name lists them
    # The scikit-learn wrapper lets any other name prevail over these two.
    return sorted(names, key=lambda alias: alias in ("n_estimators", "objective"))


def check_obeyed(estimator: Any, dicts: Alternatives) -> None:
    """Refuse a space whose results would name settings that the model ignored."""
    parts = estimator.get_params()
    for specs in dicts:
        for searched in specs:
            path, separator, name = str(searched).rpartition("__")
            if path in specs:  # the part is itself searched
                continue
            model, prefix = parts.get(path) if path else estimator, path + separator
            names = _aliases(model, name)
            for other in names[: names.index(name)]:
                if prefix + other in specs or parts.get(prefix + other) is not None:
                    raise SpaceError(
                        f"{type(model).__name__} would ignore {searched!r}, because {other!r} is"
                        f" another name for it and prevails. Search {prefix + other!r} instead."
                    )
