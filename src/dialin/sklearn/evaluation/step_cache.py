"""Fitting the leading steps of a pipeline once per fold, where candidates agree on them."""

import copy
import math
import pickle
from collections.abc import Callable, Hashable
from itertools import count
from typing import Any

import cloudpickle
from sklearn.pipeline import Pipeline

from dialin.executors.signals import heeding_interrupts
from dialin.space.labels import Description
from dialin.space.params import Params
from dialin.space.space import Space

MAX_CACHED_BYTES = 2**30  # in each process. Beyond it, steps are fitted again
_MAX_VARIANTS = 16  # of the cached steps' settings. With more, few candidates would share one


class StepCache:
    """Holds the results of a pipeline's leading steps, by fold and by their settings."""

    def __init__(self, estimator: Any, space: Space) -> None:
        is_cached = isinstance(estimator, Pipeline) and estimator.memory is None
        # These two names change every step at once.
        is_cached = is_cached and {"steps", "memory"}.isdisjoint(space.names)
        self._names = [name for name, _ in estimator.steps[:-1]] if is_cached else []
        while self._names and _n_variants(space, self._names) > _MAX_VARIANTS:
            self._names.pop()
        self._kept: dict[Hashable, Any] = {}
        self._n_bytes = 0.0

    def keys(self, params: Params, fold: int) -> list[Hashable]:
        """For each step that is cached, what its result depends on."""
        keys: list[Hashable] = []
        for step in self._names:
            given = {name: value for name, value in params.items() if _step_of(name) == step}
            description = Description(given)
            if not description.is_complete:  # two lambdas, say, have the same label
                break
            kinds = tuple(map(type, given.values()))
            keys.append((keys[-1] if keys else fold, repr(description.label), kinds))
        return keys

    def recall(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """`compute` gives data, or a tuple of data and fitted steps."""
        if key not in self._kept:
            with heeding_interrupts():  # a step that was cut short must not be kept
                result = compute()
            self._n_bytes += size_of(result) if self._n_bytes <= MAX_CACHED_BYTES else 0
            if self._n_bytes > MAX_CACHED_BYTES:
                return result
            self._kept[key] = result
        return _private(self._kept[key])

    def fit(self, model: Any, keys: list[Hashable], fit: Callable[[], Any]) -> None:
        """Call `fit`, with this cache as the pipeline's `memory`."""
        if not keys:
            fit()
            return
        active = [key for key, (_, step) in zip(keys, model.steps, strict=False) if _acts(step)]
        model.memory = _Memory(self, active)
        try:
            fit()
        finally:
            model.memory = None

    def shortened(self, model: Any, keys: list[Hashable], X: Any) -> tuple[Any, Any]:
        """The rest of a fitted pipeline, and test rows as they leave the cached steps."""
        if not keys or type(model) is not Pipeline:
            return model, X

        def transform() -> Any:
            result = X
            for _, step in model.steps[: len(keys)]:
                result = step.transform(result) if _acts(step) else result
            return result

        try:
            return model[len(keys) :], self.recall(("test", keys[-1]), transform)
        except Exception:  # the scorer will meet it again, and `error_score` says what then
            return model, X


class _Memory:
    """What `Pipeline` asks of a `joblib.Memory`. It calls the cached function once per step."""

    def __init__(self, cache: StepCache, keys: list[Hashable]) -> None:
        self._cache, self._keys, self._calls = cache, keys, count()

    def cache(self, function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
        def cached(*args: Any, **kwargs: Any) -> Any:
            if (step := next(self._calls)) >= len(self._keys):
                return function(*args, **kwargs)
            return self._cache.recall(self._keys[step], lambda: function(*args, **kwargs))

        return cached


def _acts(step: Any) -> bool:
    return not (step is None or isinstance(step, str))


def _step_of(name: str) -> str:
    return name.partition("__")[0]


def _n_variants(space: Space, steps: list[str]) -> float:
    return max(
        math.prod(p.dimension.levels or math.inf for p in group if _step_of(p.name) in steps)
        for group in space.alternatives
    )


def _private(result: Any) -> Any:
    """Later steps may overwrite their input, so each gets a copy."""
    if type(result) is tuple:
        return tuple(map(_private, result))
    return result if hasattr(type(result), "fit") else copy.deepcopy(result)


def size_of(value: Any) -> float:
    """Roughly, and with no copy of any array. What cannot be pickled counts as endless."""
    buffers: list[pickle.PickleBuffer] = []
    try:
        rest = cloudpickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    except Exception:
        return math.inf
    return len(rest) + sum(memoryview(buffer).nbytes for buffer in buffers)
