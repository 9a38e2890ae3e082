"""The spaces that are searched when none is given."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from dialin.errors import SpaceError
from dialin.sklearn.spaces.aliases import class_names, obeyed_name
from dialin.sklearn.spaces.given import Alternatives
from dialin.space.params import Params
from dialin.space.space import Space
from dialin.space.specs import Float, Int

Specs = dict[str, Any]


class Rows(NamedTuple):
    """The training rows. `weight` is their mean weight, to the nearest power of ten.

    A penalty that is set against a sum over the rows means the same only if it scales with that.
    """

    n: int
    is_weighted: bool = False
    weight: float = 1


def _log(low: float, high: float, scale: float = 1) -> Float:
    return Float(low * scale, high * scale, log=True)


def _count(low: int, high: int) -> Int:
    return Int(low, max(high, low + 1), log=True)


def _leaves(own: Params) -> Int:
    """A limit on depth would make all larger numbers of leaves the same."""
    depth = own["max_depth"]
    return _count(3, min(128, 2**depth) if depth and depth > 0 else 128)


def _tree(own: Params, rows: Rows) -> Specs:
    return {
        "max_depth": _count(2, 40),
        "min_samples_leaf": _count(1, rows.n // 10),
        "max_features": Float(0.2, 1),
    }


def _forest(own: Params, rows: Rows) -> Specs:
    """More trees never hurt, so a search would only learn to spend: their number stays."""
    specs = {"max_features": _log(0.05, 1), "min_samples_leaf": _count(1, min(rows.n // 20, 50))}
    # Since scikit-learn 1.9, `max_samples` is a share of the weights' sum, not of the rows.
    is_weighted = rows.is_weighted or isinstance(own.get("class_weight"), Mapping | list)
    if own["bootstrap"] and not is_weighted:
        specs["max_samples"] = Float(0.3, 1)
    return specs


def _boosting(own: Params, rows: Rows) -> Specs:
    return {
        "n_estimators": _count(30, 500),
        "learning_rate": _log(0.01, 0.5),
        "max_depth": range(1, 9),
        "min_samples_leaf": _count(1, min(rows.n // 10, 100)),
        "subsample": Float(0.4, 1),
        "max_features": Float(0.2, 1),
    }


def _histogram_boosting(own: Params, rows: Rows) -> Specs:
    return {
        "max_iter": _count(30, 500),
        "learning_rate": _log(0.01, 0.5),
        "max_leaf_nodes": _leaves(own),
        "min_samples_leaf": _count(2, min(rows.n // 10, 200)),
        "l2_regularization": _log(1e-3, 100, rows.weight),
        "max_features": Float(0.2, 1),
    }


def _adaboost(own: Params, rows: Rows) -> Specs:
    return {"n_estimators": _count(20, 500), "learning_rate": _log(0.01, 2)}


def _xgboost(own: Params, rows: Rows) -> Specs:
    specs = {"n_estimators": _count(30, 600), "learning_rate": _log(0.01, 0.5)}
    if own["booster"] == "gblinear":  # it divides its penalty by the weights itself
        return specs | {"reg_lambda": _log(1e-3, 100)}
    return specs | {
        "reg_lambda": _log(1e-3, 100, rows.weight),
        "max_depth": range(2, 11),
        "min_child_weight": _log(0.1, 30, rows.weight),
        "subsample": Float(0.5, 1),
        "colsample_bytree": Float(0.3, 1),
    }


def _lightgbm(own: Params, rows: Rows) -> Specs:
    specs: Specs = {
        "n_estimators": _count(30, 600),
        "learning_rate": _log(0.01, 0.5),
        "num_leaves": _leaves(own),
        "min_child_samples": _count(2, min(rows.n // 10, 200)),
        "colsample_bytree": Float(0.3, 1),
        "reg_lambda": _log(1e-3, 100, rows.weight),
    }
    kind = str(own["boosting_type"]).lower()
    is_goss = "goss" in (kind, str(own.get("data_sample_strategy")).lower())
    by_class = (own.get("pos_bagging_fraction"), own.get("neg_bagging_fraction"))
    # GOSS forbids `subsample`, and a share for each class overrides it.
    if not is_goss and all(share in (None, 1) for share in by_class):
        # It is ignored unless LightGBM is told how often to draw.
        specs |= {"subsample": Float(0.5, 1), "subsample_freq": own["subsample_freq"] or 1}
    if kind in ("rf", "random_forest"):
        del specs["learning_rate"]
    return specs


def _support_vectors(own: Params, rows: Rows) -> Specs:
    kernel = own["kernel"]
    low, high = (1e-2, 1e3) if kernel == "rbf" else (1e-3, 1e2)
    specs: Specs = {"C": _log(low, high, 1 / rows.weight)}
    if kernel in ("rbf", "sigmoid"):
        specs["gamma"] = _log(1e-5, 10)
    if kernel == "poly":
        specs |= {"degree": [2, 3, 4], "coef0": Float(0, 2)}
    return specs


def _support_vector_regression(own: Params, rows: Rows) -> Specs:
    return _support_vectors(own, rows) | {"epsilon": _log(1e-3, 10)}


def _kernel_ridge(own: Params, rows: Rows) -> Specs:
    specs = {"alpha": _log(1e-5, 1e3, rows.weight)}
    if own["kernel"] in ("rbf", "laplacian", "sigmoid", "chi2"):
        specs["gamma"] = _log(1e-5, 10)
    return specs


def _neighbours(own: Params, rows: Rows) -> Specs:
    specs = {"n_neighbors": _count(1, min(rows.n // 2, 200)), "weights": ["uniform", "distance"]}
    if own["metric"] == "minkowski" and "p" not in (own["metric_params"] or {}):
        specs["p"] = [1, 2]
    return specs


def _perceptron(own: Params, rows: Rows) -> Specs:
    specs = {
        "hidden_layer_sizes": [(32,), (100,), (256,), (64, 64), (128, 128)],
        "alpha": _log(1e-6, 10, rows.weight),
    }
    return specs | ({} if own["solver"] == "lbfgs" else {"learning_rate_init": _log(1e-4, 0.05)})


def _linear(own: Params, rows: Rows) -> Specs:
    if own.get("penalty", "l2") is None:  # `C` would be ignored
        return {}
    return {"C": _log(1e-4, 1e3, 1 / rows.weight)}


def _ridge(own: Params, rows: Rows) -> Specs:
    return {"alpha": _log(1e-5, 1e5, rows.weight)}


def _naive_bayes(own: Params, rows: Rows) -> Specs:
    return {"alpha": _log(1e-3, 100, rows.weight)}


def _gradient_descent(own: Params, rows: Rows) -> Specs:
    mixed = [] if own["l1_ratio"] is None else ["elasticnet"]
    return {"alpha": _log(1e-7, 1), "penalty": ["l2", "l1", *mixed]}


def _always(**specs: Any) -> Callable[[Params, Rows], Specs]:
    return lambda own, rows: specs


_SPACES: dict[str, Callable[[Params, Rows], Specs]] = {
    "LogisticRegression LinearSVC LinearSVR": _linear,
    "Ridge RidgeClassifier": _ridge,
    "Lasso": _always(alpha=_log(1e-5, 1e3)),
    "ElasticNet": _always(alpha=_log(1e-5, 1e3), l1_ratio=Float(0.05, 1)),
    "SGDClassifier SGDRegressor": _gradient_descent,
    "MultinomialNB ComplementNB BernoulliNB": _naive_bayes,
    "GaussianNB": _always(var_smoothing=_log(1e-12, 1)),
    "SVC": _support_vectors,
    "SVR": _support_vector_regression,
    "KernelRidge": _kernel_ridge,
    "KNeighborsClassifier KNeighborsRegressor": _neighbours,
    "MLPClassifier MLPRegressor": _perceptron,
    "DecisionTreeClassifier DecisionTreeRegressor": _tree,
    "RandomForestClassifier RandomForestRegressor": _forest,
    "ExtraTreesClassifier ExtraTreesRegressor": _forest,
    "AdaBoostClassifier AdaBoostRegressor": _adaboost,
    "GradientBoostingClassifier GradientBoostingRegressor": _boosting,
    "HistGradientBoostingClassifier HistGradientBoostingRegressor": _histogram_boosting,
    "XGBClassifier XGBRegressor": _xgboost,
    "LGBMClassifier LGBMRegressor": _lightgbm,
}
BY_CLASS = {name: space for names, space in _SPACES.items() for name in names.split()}
# These descend from a class above, but its parameters do not mean the same in them.
_UNLIKE = ("LogisticRegressionCV", "XGBRFClassifier", "XGBRFRegressor")
# What `_lightgbm` reads that is no argument of the constructor.
_KEYWORDS = ("data_sample_strategy", "pos_bagging_fraction", "neg_bagging_fraction")


def builtin_space(
    estimator: Any, n_rows: int, fit_params: Params | None = None
) -> tuple[Alternatives, Params]:
    """The space for `n_rows` of training data, and the point that is the estimator as it stands."""
    prefix, model = "", estimator
    while isinstance(model, Pipeline):
        name, model = model.steps[-1]
        prefix += f"{name}__"
    names = class_names(model)
    family = next((name for name in names if name in BY_CLASS or name in _UNLIKE), "")
    own = model.get_params(deep=False) if family in BY_CLASS else {}
    # A booster's setting is read, searched and reported under the name that the model obeys.
    obeyed = {name: obeyed_name(model, name, own) for name in [*own, *_KEYWORDS]}
    settings = {name: own[alias] for name, alias in obeyed.items() if alias in own}
    try:
        found = BY_CLASS[family](settings, _rows(n_rows, fit_params or {}, prefix))
    except KeyError:  # also a subclass that hides its parent's parameters
        found = {}
    specs = {prefix + obeyed[name]: spec for name, spec in found.items() if name in own}
    if not specs:
        which = f"{names[0]} with these settings" if family in BY_CLASS else names[0]
        raise SpaceError(
            f"There is no built-in space for {which}. Give one, as in"
            ' SearchCV(estimator, {"alpha": dialin.Float(1e-4, 1, log=True)}).'
        )
    point = {name: own[name.removeprefix(prefix)] for name in specs}
    space = Space(specs)
    if space.contains({name: space.vocabularies[name].label_of(v) for name, v in point.items()}):
        return [specs], point
    # Values such as gamma="scale" lie on no range, so they form an alternative of their own.
    return [specs, {name: [value] for name, value in point.items()}], point


def _rows(n: int, fit_params: Params, prefix: str) -> Rows:
    """With metadata routing, the weights' name has no prefix."""
    weights = fit_params.get(f"{prefix}sample_weight", fit_params.get("sample_weight"))
    if weights is None:
        return Rows(n)
    mean = float(np.mean(np.asarray(weights, float)))
    if not 0 < mean < np.inf:  # the model will say what is wrong with them
        return Rows(n, is_weighted=True)
    return Rows(n, is_weighted=True, weight=10.0 ** round(np.log10(mean)))
