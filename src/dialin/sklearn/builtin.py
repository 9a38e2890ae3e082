"""The spaces that are searched when none is given."""

from collections.abc import Callable
from typing import Any

from sklearn.pipeline import Pipeline

from dialin.errors import SpaceError
from dialin.sklearn.spaces import Alternatives
from dialin.space.space import Space
from dialin.space.specs import Float, Int
from dialin.trial import Params

Specs = dict[str, Any]


def _log(low: float, high: float) -> Float:
    return Float(low, high, log=True)


def _count(low: int, high: int) -> Int:
    return Int(low, max(high, low + 1), log=True)


def _tree(own: Params, n_rows: int) -> Specs:
    return {
        "max_depth": _count(2, 40),
        "min_samples_leaf": _count(1, n_rows // 10),
        "max_features": Float(0.2, 1),
    }


def _forest(own: Params, n_rows: int) -> Specs:
    """More trees never hurt, so a search would only learn to spend: their number stays."""
    specs = {"max_features": _log(0.05, 1), "min_samples_leaf": _count(1, min(n_rows // 20, 50))}
    return specs | ({"max_samples": Float(0.3, 1)} if own["bootstrap"] else {})


def _boosting(own: Params, n_rows: int) -> Specs:
    return {
        "n_estimators": _count(30, 500),
        "learning_rate": _log(0.01, 0.5),
        "max_depth": range(1, 9),
        "min_samples_leaf": _count(1, min(n_rows // 10, 100)),
        "subsample": Float(0.4, 1),
        "max_features": Float(0.2, 1),
    }


def _histogram_boosting(own: Params, n_rows: int) -> Specs:
    return {
        "max_iter": _count(30, 500),
        "learning_rate": _log(0.01, 0.5),
        "max_leaf_nodes": _count(3, 128),
        "min_samples_leaf": _count(2, min(n_rows // 10, 200)),
        "l2_regularization": _log(1e-3, 100),
        "max_features": Float(0.2, 1),
    }


def _adaboost(own: Params, n_rows: int) -> Specs:
    return {"n_estimators": _count(20, 500), "learning_rate": _log(0.01, 2)}


def _xgboost(own: Params, n_rows: int) -> Specs:
    specs = {
        "n_estimators": _count(30, 600),
        "learning_rate": _log(0.01, 0.5),
        "reg_lambda": _log(1e-3, 100),
    }
    trees = {
        "max_depth": range(2, 11),
        "min_child_weight": _log(0.1, 30),
        "subsample": Float(0.5, 1),
        "colsample_bytree": Float(0.3, 1),
    }
    return specs if own["booster"] == "gblinear" else specs | trees


def _lightgbm(own: Params, n_rows: int) -> Specs:
    specs = {
        "n_estimators": _count(30, 600),
        "learning_rate": _log(0.01, 0.5),
        "num_leaves": _count(3, 128),
        "min_child_samples": _count(2, min(n_rows // 10, 200)),
        "colsample_bytree": Float(0.3, 1),
        "reg_lambda": _log(1e-3, 100),
    }
    # LightGBM ignores `subsample` unless it is told how often to draw, and GOSS forbids it.
    rows = {"subsample": Float(0.5, 1), "subsample_freq": 1}
    return specs if own["boosting_type"] == "goss" else specs | rows


def _support_vectors(own: Params, n_rows: int) -> Specs:
    kernel = own["kernel"]
    specs: Specs = {"C": _log(1e-2, 1e3) if kernel == "rbf" else _log(1e-3, 1e2)}
    specs |= {"gamma": _log(1e-5, 10)} if kernel in ("rbf", "sigmoid") else {}
    return specs | ({"degree": [2, 3, 4], "coef0": Float(0, 2)} if kernel == "poly" else {})


def _support_vector_regression(own: Params, n_rows: int) -> Specs:
    return _support_vectors(own, n_rows) | {"epsilon": _log(1e-3, 10)}


def _kernel_ridge(own: Params, n_rows: int) -> Specs:
    has_width = own["kernel"] in ("rbf", "laplacian", "sigmoid", "chi2")
    return {"alpha": _log(1e-5, 1e3)} | ({"gamma": _log(1e-5, 10)} if has_width else {})


def _neighbours(own: Params, n_rows: int) -> Specs:
    specs = {"n_neighbors": _count(1, min(n_rows // 2, 200)), "weights": ["uniform", "distance"]}
    return specs | ({"p": [1, 2]} if own["metric"] == "minkowski" else {})


def _perceptron(own: Params, n_rows: int) -> Specs:
    specs = {
        "hidden_layer_sizes": [(32,), (100,), (256,), (64, 64), (128, 128)],
        "alpha": _log(1e-6, 10),
    }
    return specs | ({} if own["solver"] == "lbfgs" else {"learning_rate_init": _log(1e-4, 0.05)})


def _always(**specs: Any) -> Callable[[Params, int], Specs]:
    return lambda own, n_rows: specs


_SPACES: dict[str, Callable[[Params, int], Specs]] = {
    "LogisticRegression LinearSVC LinearSVR": _always(C=_log(1e-4, 1e3)),
    "Ridge RidgeClassifier": _always(alpha=_log(1e-5, 1e5)),
    "Lasso": _always(alpha=_log(1e-5, 1e3)),
    "ElasticNet": _always(alpha=_log(1e-5, 1e3), l1_ratio=Float(0.05, 1)),
    "SGDClassifier SGDRegressor": _always(alpha=_log(1e-7, 1), penalty=["l2", "l1", "elasticnet"]),
    "MultinomialNB ComplementNB BernoulliNB": _always(alpha=_log(1e-3, 100)),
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
# By name, so that no library is imported to find out that the estimator is not one of its own.
BY_CLASS = {name: space for names, space in _SPACES.items() for name in names.split()}
# These descend from a class above, but its parameters do not mean the same in them.
_UNLIKE = ("LogisticRegressionCV", "XGBRFClassifier", "XGBRFRegressor")


def builtin_space(estimator: Any, n_rows: int) -> tuple[Alternatives, Params]:
    """The space for `n_rows` of training data, and the point that is the estimator as it stands."""
    prefix, model = "", estimator
    while isinstance(model, Pipeline):
        name, model = model.steps[-1]
        prefix += f"{name}__"
    names = [kind.__name__ for kind in type(model).__mro__]
    family = next((name for name in names if name in BY_CLASS or name in _UNLIKE), "")
    own = model.get_params(deep=False) if family in BY_CLASS else {}
    try:
        found = BY_CLASS[family](own, n_rows)
    except KeyError:  # also a subclass that hides its parent's parameters
        found = {}
    specs = {prefix + name: spec for name, spec in found.items() if name in own}
    if not specs:
        raise SpaceError(
            f"There is no built-in space for {names[0]}. Give one, as in"
            ' SearchCV(estimator, {"alpha": dialin.Float(1e-4, 1, log=True)}).'
        )
    point = {name: own[name.removeprefix(prefix)] for name in specs}
    space = Space(specs)
    if space.contains({name: space.vocabularies[name].label_of(v) for name, v in point.items()}):
        return [specs], point
    # Values such as gamma="scale" lie on no range, so they form an alternative of their own.
    return [specs, {name: [value] for name, value in point.items()}], point
