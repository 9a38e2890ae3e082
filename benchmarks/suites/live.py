"""The `live` suite: real models, small enough to train in milliseconds on one thread."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import SGDRegressor
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler, scale
from sklearn.svm import SVC, SVR

from benchmarks.task import Param, Params, Task, active

Data = tuple[np.ndarray, np.ndarray]
Metric = Callable[[Any, np.ndarray, np.ndarray], float]


def rmse(model: Any, X: np.ndarray, y: np.ndarray) -> float:
    return float(np.sqrt(np.mean((model.predict(X) - y) ** 2)))


def error_rate(model: Any, X: np.ndarray, y: np.ndarray) -> float:
    return float(np.mean(model.predict(X) != y))


def brier(model: Any, X: np.ndarray, y: np.ndarray) -> float:
    probabilities = model.predict_proba(X)
    return float(np.mean(np.sum((probabilities - np.eye(probabilities.shape[1])[y]) ** 2, axis=1)))


def holdout_loss(model: Any, data: Data, n_train: int, metric: Metric, split: int = 0) -> float:
    X_train, X_test, y_train, y_test = train_test_split(
        *data, train_size=n_train, random_state=split
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # iterations are capped on purpose
        return metric(model.fit(X_train, y_train), X_test, y_test)


def friedman(rows: int, features: int) -> Data:
    X, y = datasets.make_friedman1(rows, features, noise=1.0, random_state=0)
    return scale(X), scale(y)


def _clusters(rows: int, classes: int) -> Data:
    X, y = datasets.make_classification(
        rows, 12, n_informative=6, n_classes=classes, flip_y=0.03, random_state=0
    )
    return scale(X), y


def _sparse_linear() -> Data:
    X, y = datasets.make_regression(700, 80, n_informative=8, noise=40, random_state=0)
    return X, scale(y)


def _digits() -> Data:
    X, y = datasets.load_digits(return_X_y=True)
    return X / 16, y


def _task(
    make: Callable[..., Any], data: Data, n_train: int, metric: Metric, *space: Param, **fixed: Any
) -> Task:
    def loss(params: Params) -> float:
        return holdout_loss(make(**active(list(space), params), **fixed), data, n_train, metric)

    return Task(list(space), loss, slow=True)


def _mlp(width: int, **params: Any) -> Any:
    return MLPClassifier((width,), **params)


def _knn(scaler: str, reducer: str, components: int = 0, kept: int = 0, **params: Any) -> Any:
    scalers = {"standard": StandardScaler(), "minmax": MinMaxScaler()}
    reducers = {"pca": PCA(components, svd_solver="full"), "select": SelectKBest(k=kept)}
    return make_pipeline(scalers.get(scaler), reducers.get(reducer), KNeighborsClassifier(**params))


def _xgboost(**params: Any) -> Any:
    from xgboost import XGBRegressor

    return XGBRegressor(**params, max_bin=32, n_jobs=1, random_state=0)


def _lightgbm(**params: Any) -> Any:
    from lightgbm import LGBMClassifier

    repeatable = {"deterministic": True, "force_col_wise": True, "n_jobs": 1, "random_state": 0}
    return LGBMClassifier(**params, **repeatable, max_bin=31, subsample_freq=1, verbose=-1)


LIVE = {
    "sklearn/svr": _task(
        SVR,
        friedman(500, 8),
        200,
        rmse,
        Param("C", "float", 1e-2, 1e3, log=True),
        Param("gamma", "float", 1e-4, 10, log=True),
        Param("epsilon", "float", 1e-3, 1, log=True),
        max_iter=5000,
    ),
    "sklearn/svc": _task(
        SVC,
        _clusters(1200, classes=3),
        250,
        error_rate,
        Param("C", "float", 1e-2, 1e3, log=True),
        Param("gamma", "float", 1e-4, 10, log=True),
        Param("kernel", "choice", choices=("rbf", "poly", "sigmoid")),
        Param("degree", "int", 2, 5, parent="kernel", parent_values=("poly",)),
        Param("coef0", "float", 0, 2, parent="kernel", parent_values=("poly", "sigmoid")),
        max_iter=2000,
    ),
    "sklearn/forest": _task(
        ExtraTreesRegressor,
        friedman(1000, 12),
        300,
        rmse,
        Param("max_depth", "int", 2, 16),
        Param("max_features", "float", 0.1, 1),
        Param("max_samples", "float", 0.2, 1),
        Param("min_samples_leaf", "int", 1, 30, log=True),
        Param("min_impurity_decrease", "float", 1e-5, 1e-1, log=True),
        n_estimators=8,
        bootstrap=True,
        random_state=0,
    ),
    "sklearn/mlp": _task(
        _mlp,
        _digits(),
        300,
        brier,
        Param("width", "int", 8, 96, log=True),
        Param("activation", "choice", choices=("relu", "tanh", "logistic")),
        Param("alpha", "float", 1e-6, 10, log=True),
        Param("batch_size", "int", 32, 256, log=True),
        Param("learning_rate_init", "float", 1e-4, 1, log=True),
        Param("beta_1", "float", 0.1, 0.99),
        max_iter=5,
        random_state=0,
    ),
    "sklearn/sgd": _task(
        SGDRegressor,
        _sparse_linear(),
        100,
        rmse,
        Param("alpha", "float", 1e-5, 1, log=True),
        Param("l1_ratio", "float", 0, 1),
        Param("eta0", "float", 1e-4, 1e-1, log=True),
        Param("power_t", "float", 0.05, 0.8),
        Param("epsilon", "float", 1e-2, 2, log=True),
        loss="huber",
        penalty="elasticnet",
        max_iter=30,
        tol=None,
        random_state=0,
    ),
    "sklearn/knn_pipeline": _task(
        _knn,
        datasets.load_breast_cancer(return_X_y=True),
        200,
        brier,
        Param("scaler", "choice", choices=("none", "standard", "minmax")),
        Param("reducer", "choice", choices=("none", "pca", "select")),
        Param("components", "int", 1, 30, parent="reducer", parent_values=("pca",)),
        Param("kept", "int", 1, 30, parent="reducer", parent_values=("select",)),
        Param("n_neighbors", "int", 1, 60, log=True),
        Param("weights", "choice", choices=("uniform", "distance")),
        Param("metric", "choice", choices=("euclidean", "manhattan", "chebyshev")),
    ),
    "xgboost/friedman": _task(
        _xgboost,
        friedman(1000, 8),
        400,
        rmse,
        Param("n_estimators", "int", 5, 50, log=True),
        Param("learning_rate", "float", 1e-2, 1, log=True),
        Param("max_depth", "int", 1, 6),
        Param("min_child_weight", "float", 1, 64, log=True),
        Param("subsample", "float", 0.3, 1),
        Param("colsample_bytree", "float", 0.3, 1),
        Param("reg_lambda", "float", 1e-2, 100, log=True),
        Param("reg_alpha", "float", 1e-3, 30, log=True),
    ),
    "lightgbm/clusters": _task(
        _lightgbm,
        _clusters(1200, classes=2),
        400,
        brier,
        Param("n_estimators", "int", 5, 50, log=True),
        Param("learning_rate", "float", 1e-2, 1, log=True),
        Param("num_leaves", "int", 2, 32, log=True),
        Param("min_child_samples", "int", 2, 80, log=True),
        Param("subsample", "float", 0.3, 1),
        Param("colsample_bytree", "float", 0.3, 1),
        Param("reg_lambda", "float", 1e-2, 100, log=True),
    ),
}
