"""A user's own regressor as a surrogate."""

import warnings
from typing import Any

import numpy as np

from dialin.arrays import Floats

_FIX = (
    "Pass a model with fit(X, y) and predict(X, return_std=True), such as scikit-learn's"
    ' GaussianProcessRegressor() or BayesianRidge(). For trees, use sampler="forest" or "gbrt".'
)


def check_regressor(model: Any) -> None:
    if isinstance(model, type):
        raise TypeError(f"surrogate must be an instance, not a class: write {model.__name__}().")
    for method in ("fit", "predict"):
        if not callable(getattr(model, method, None)):
            raise TypeError(f"The surrogate {model!r} has no {method} method. {_FIX}")


class FittedCopy:
    """A copy of `model` fitted to `y`. Where its `random_state` is unset, `rng` seeds it."""

    def __init__(self, model: Any, x: Floats, y: Floats, rng: np.random.Generator) -> None:
        from sklearn.base import clone
        from sklearn.exceptions import ConvergenceWarning

        self._model, self._name = clone(model, safe=False), type(model).__name__
        if hasattr(model, "get_params") and hasattr(model, "set_params"):
            for name, value in self._model.get_params().items():
                if name.rpartition("__")[2] == "random_state" and value is None:
                    self._model.set_params(**{name: int(rng.integers(2**31))})
        with warnings.catch_warnings():
            # Fits to a handful of points often end on a bound, and would say so at every trial.
            warnings.simplefilter("ignore", ConvergenceWarning)
            try:
                self._model.fit(x, y)
            except Exception as error:
                error.add_note(f"The surrogate {self._name} raised this for X of shape {x.shape}.")
                raise

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        try:
            with warnings.catch_warnings():
                # Rounding causes this at the training points, where the deviation is zero anyway.
                warnings.filterwarnings("ignore", "Predicted variances smaller than 0")
                returned = self._model.predict(x, return_std=True)
        except TypeError as error:
            raise TypeError(
                f"The surrogate {self._name} gives no standard deviation ({error}). {_FIX}"
            ) from error
        is_pair = isinstance(returned, tuple | list) and len(returned) == 2
        if not is_pair or any(np.size(part) != len(x) for part in returned):
            raise TypeError(
                f"The surrogate {self._name} did not return a mean and a standard deviation for"
                f" each row. {_FIX}"
            )
        mean, deviation = (np.asarray(part, dtype=float).ravel() for part in returned)
        if not (np.isfinite(mean).all() and np.isfinite(deviation).all()):
            raise ValueError(f"The surrogate {self._name} predicted NaN or infinity.")
        return mean, deviation
