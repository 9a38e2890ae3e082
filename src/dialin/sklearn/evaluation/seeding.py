"""Seeds for estimators that have none, so that a stored score can be checked to the last digit."""

import zlib
from typing import Any

from dialin.engine.dispatch import random_stream
from dialin.sklearn.spaces.aliases import class_names

_SEEDED_ANYWAY = {"LGBMModel", "XGBModel"}  # to these, None means a fixed seed


def missing_seeds(model: Any, seed: int, fold: int) -> dict[str, int]:
    """Settings for `model`. They depend on no other setting, so that shared steps stay shared."""
    settings, seeds = model.get_params(), {}
    for name, value in settings.items():
        path, _, last = name.rpartition("__")
        is_missing = last == "random_state" and value is None
        if is_missing and _SEEDED_ANYWAY.isdisjoint(class_names(settings.get(path, model))):
            stream = random_stream(seed, fold, zlib.crc32(name.encode()))
            seeds[name] = int(stream.integers(2**31))
    return seeds
