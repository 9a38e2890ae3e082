"""Objectives with exact gradients, for tuning the penalties of linear models.

    objective = RidgeObjective(X, y, X_valid, y_valid, per_feature=True)
    study = dialin.minimize(objective, objective.space, n_trials=50, sampler="gradient")
    coef, intercept = objective.coefficients(study.best_params)

The gradients come from implicit differentiation (Bengio, 2000; Pedregosa, 2016): one more linear
solve after the fit, however many penalties there are.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy

from dialin.arrays import Floats
from dialin.core.results import WithGradient
from dialin.errors import is_number, suggests_keywords
from dialin.space.specs import Float

__all__ = ["Coefficients", "LogisticObjective", "RidgeObjective"]

_MAX_NEWTON_STEPS = 200
_TOLERANCE = 1e-12  # of the training loss: the gain below which one last step is exact to rounding


class Coefficients(NamedTuple):
    """A linear model's weight for each feature, and its intercept, named as in scikit-learn."""

    coef: Floats
    intercept: float


class _PenalisedObjective(ABC):
    """Weights hold one entry for each centred feature, and then the intercept."""

    @suggests_keywords
    def __init__(
        self,
        X: Any,
        y: Any,
        X_valid: Any,
        y_valid: Any,
        *,
        per_feature: bool = False,
        bounds: tuple[float, float] = (1e-3, 1e5),
    ) -> None:
        train, valid = _matrix("X", X), _matrix("X_valid", X_valid)
        if train.shape[1] != valid.shape[1]:
            raise ValueError(f"X has {train.shape[1]} columns, but X_valid has {valid.shape[1]}.")
        if list(getattr(X, "columns", [])) != list(getattr(X_valid, "columns", [])) and all(
            hasattr(table, "columns") for table in (X, X_valid)
        ):
            raise ValueError("X and X_valid must have the same columns, in the same order.")
        if not (
            np.shape(bounds) == (2,) and all(map(_is_penalty, bounds)) and bounds[0] < bounds[1]
        ):
            raise ValueError(f"bounds must be (low, high) with 0 < low < high, not {bounds!r}.")
        self._y, self._y_valid = self._targets(
            _vector("y", y, len(train)), _vector("y_valid", y_valid, len(valid))
        )
        # The intercept absorbs the shift, and the Hessian is far better conditioned.
        self._centre = train.mean(axis=0)
        self._train, self._valid = (
            np.column_stack([rows - self._centre, np.ones(len(rows))]) for rows in (train, valid)
        )
        names = [f"alpha_{column}" for column in range(train.shape[1])]
        self._names = names if per_feature else ["alpha"]
        self.space = {name: Float(*bounds, log=True) for name in self._names}

    def __call__(self, params: Mapping[str, Any]) -> WithGradient:
        weights, hessian = self._fit(self._penalties(params))
        loss, by_prediction = self._validation_loss(self._valid @ weights)
        # At the fit, H dw = -w_j dalpha_j e_j.
        slopes = -(weights * np.linalg.solve(hessian, by_prediction @ self._valid))[:-1]
        by_name = slopes.reshape(len(self._names), -1).sum(axis=1)
        return WithGradient(loss, dict(zip(self._names, by_name.tolist(), strict=True)))

    def coefficients(self, params: Mapping[str, Any]) -> Coefficients:
        """The coefficients of the model that is fitted to the training data with these penalties.

        Args:
            params: A point of `space`, such as `study.best_params`.
        """
        weights, _ = self._fit(self._penalties(params))
        return Coefficients(weights[:-1], float(weights[-1] - self._centre @ weights[:-1]))

    def _penalties(self, params: Mapping[str, Any]) -> Floats:
        for name in self._names:
            if name not in params:
                raise ValueError(f"The params have no {name!r}. Search this objective's `space`.")
            if not _is_penalty(params[name]):
                raise ValueError(f"{name} must be a positive number, not {params[name]!r}.")
        penalties = np.zeros(self._train.shape[1])
        penalties[:-1] = [params[name] for name in self._names]
        return penalties

    @abstractmethod
    def _targets(self, y: Any, y_valid: Any) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def _fit(self, penalties: Floats) -> tuple[Floats, Floats]:
        """The weights that minimise `loss + penalties @ weights**2 / 2`, and its Hessian there."""

    @abstractmethod
    def _validation_loss(self, predictions: Floats) -> tuple[float, Floats]:
        """The loss, and its slope by each prediction."""


class RidgeObjective(_PenalisedObjective):
    """The mean squared validation error of scikit-learn's `Ridge(alpha)`, with its gradient.

    Args:
        X: The training features: a dense array or table of shape (rows, features).
        y: The training targets.
        X_valid: The validation features, with the same columns.
        y_valid: The validation targets.
        per_feature: Whether `space` has a penalty for each column (`alpha_0`, `alpha_1`, ...)
            in place of one `alpha`. The intercept never has one.
        bounds: The range of each penalty in `space`, which is searched on a log scale.
    """

    def _targets(self, y: Any, y_valid: Any) -> tuple[Floats, Floats]:
        return _numbers("y", y), _numbers("y_valid", y_valid)

    @cached_property
    def _gram(self) -> Floats:
        return self._train.T @ self._train

    def _fit(self, penalties: Floats) -> tuple[Floats, Floats]:
        hessian = self._gram + np.diag(penalties)
        return np.asarray(np.linalg.solve(hessian, self._y @ self._train), dtype=float), hessian

    def _validation_loss(self, predictions: Floats) -> tuple[float, Floats]:
        errors = predictions - self._y_valid
        return float(np.mean(errors**2)), 2 * errors / len(errors)


class LogisticObjective(_PenalisedObjective):
    """The mean validation log loss of `LogisticRegression(C=1 / alpha)`, with its gradient.

    Args:
        X: The training features: a dense array or table of shape (rows, features).
        y: The training labels, of two `classes`. The coefficients favour the second.
        X_valid: The validation features, with the same columns.
        y_valid: The validation labels.
        per_feature: Whether `space` has a penalty for each column (`alpha_0`, `alpha_1`, ...)
            in place of one `alpha`. The intercept never has one.
        bounds: The range of each penalty in `space`, which is searched on a log scale.
    """

    def _targets(self, y: Any, y_valid: Any) -> tuple[Floats, Floats]:
        if (y != y).any():
            raise ValueError("y has NaN. Drop or fill those rows.")
        self.classes = np.unique(y)
        if len(self.classes) != 2:
            raise ValueError(
                f"y must have two classes, not {len(self.classes)}. For more, tune one class"
                " against the rest at a time, as in y == label."
            )
        if unknown := [v for v in y_valid.tolist() if v not in self.classes.tolist()]:
            raise ValueError(f"y_valid has the class {unknown[0]!r}, which y does not.")
        return (y == self.classes[1]).astype(float), (y_valid == self.classes[1]).astype(float)

    def _fit(self, penalties: Floats) -> tuple[Floats, Floats]:
        """Newton's method, always from zero, so that a result never depends on earlier calls."""

        def penalised(weights: Floats) -> float:
            return float(
                _log_losses(self._train @ weights, self._y).sum() + penalties @ weights**2 / 2
            )

        weights, has_converged = np.zeros(len(penalties)), False
        for _ in range(_MAX_NEWTON_STEPS):
            probabilities = scipy.special.expit(self._train @ weights)
            hessian = self._train.T * (probabilities * (1 - probabilities)) @ self._train + np.diag(
                penalties
            )
            if has_converged:
                return weights, hessian
            gradient = (probabilities - self._y) @ self._train + penalties * weights
            step, loss = np.linalg.solve(hessian, gradient), penalised(weights)
            has_converged = float(step @ gradient) <= _TOLERANCE * max(loss, 1e-3)
            while not has_converged and penalised(weights - step) > loss:
                step /= 2
            weights = weights - step
        raise RuntimeError("The fit did not converge. Standardise X, or raise the lower bound.")

    def _validation_loss(self, predictions: Floats) -> tuple[float, Floats]:
        errors = scipy.special.expit(predictions) - self._y_valid
        return float(_log_losses(predictions, self._y_valid).mean()), errors / len(errors)


def _log_losses(logits: Floats, y: Floats) -> Floats:
    return np.asarray(np.logaddexp(0, (1 - 2 * y) * logits))


def _is_penalty(value: Any) -> bool:
    return is_number(value) and bool(0 < value < math.inf)


def _numbers(name: str, given: Any) -> Floats:
    try:
        numbers = np.array(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold only numbers: {error}.") from None
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} has NaN or infinity. Drop or fill those rows.")
    return numbers


def _matrix(name: str, given: Any) -> Floats:
    if hasattr(given, "toarray"):
        raise TypeError(f"{name} is sparse, and must be dense: pass {name}.toarray().")
    matrix = _numbers(name, given)
    if matrix.ndim != 2 or not matrix.size:
        raise ValueError(f"{name} must have shape (rows, features), not {matrix.shape}.")
    return matrix


def _vector(name: str, given: Any, n_rows: int) -> Any:
    vector = np.asarray(given)
    if vector.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"{name} must have one value for each of the {n_rows} rows, not shape {vector.shape}."
        )
    return vector.ravel()
