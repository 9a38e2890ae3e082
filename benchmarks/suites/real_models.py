"""Families of real models, each with a wide space as people write them.

Each kind of model has one family for tuning the sampler and another for reporting on it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, neighbors, neural_network, preprocessing, svm, tree
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectPercentile, f_classif, f_regression
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier, XGBRegressor

from benchmarks.task import Param, Params


class Family(NamedTuple):
    """`build(params, has_classes, seed)` gives the model. `metric` is the one used for classes."""

    space: list[Param]
    build: Callable[[Params, bool, int], Any]
    metric: str = "log loss"


def real(name: str, low: float, high: float, log: bool = False, when: str = "") -> Param:
    return Param(name, "float", low, high, log, **_condition(when))


def whole(name: str, low: int, high: int, log: bool = False, when: str = "") -> Param:
    return Param(name, "int", low, high, log, **_condition(when))


def choice(name: str, choices: str, when: str = "") -> Param:
    return Param(name, "choice", choices=choices.split(), **_condition(when))


def _condition(when: str) -> dict[str, Any]:
    """`when` is like "kernel=rbf|poly"."""
    parent, _, values = when.partition("=")
    return {"parent": parent, "parent_values": values.split("|")} if when else {}


def _scaler(name: str) -> Any:
    return {
        "none": None,
        "standard": preprocessing.StandardScaler(),
        "minmax": preprocessing.MinMaxScaler(),
        "maxabs": preprocessing.MaxAbsScaler(),
        "unit": preprocessing.Normalizer(),
    }[name]


def _selector(percentile: float, has_classes: bool) -> Any:
    return SelectPercentile(f_classif if has_classes else f_regression, percentile=percentile)


def _pipeline(*steps: Any) -> Any:
    return make_pipeline(*(step for step in steps if step is not None))


def _lightgbm(params: Params, has_classes: bool, seed: int) -> Any:
    params = params | {"extra_trees": params.get("extra_trees") == "yes"}
    kind = LGBMClassifier if has_classes else LGBMRegressor
    fixed = {"max_bin": 63, "subsample_freq": 1, "force_col_wise": True}
    return kind(**fixed | params, n_jobs=1, verbose=-1, random_state=seed)


LIGHTGBM = [
    whole("n_estimators", 5, 100, log=True),
    real("learning_rate", 1e-3, 1, log=True),
    whole("num_leaves", 2, 64, log=True),
    whole("min_child_samples", 2, 100, log=True),
    real("subsample", 0.3, 1),
    real("colsample_bytree", 0.2, 1),
    real("reg_alpha", 1e-8, 10, log=True),
    real("reg_lambda", 1e-8, 100, log=True),
]
LIGHTGBM_WIDE = [
    *LIGHTGBM,
    whole("max_depth", 2, 12),
    whole("max_bin", 7, 127, log=True),
    whole("subsample_freq", 1, 7),
    whole("min_data_in_bin", 1, 20),
    real("min_split_gain", 1e-8, 1, log=True),
    real("min_child_weight", 1e-3, 20, log=True),
    real("path_smooth", 1e-3, 100, log=True),
    real("feature_fraction_bynode", 0.3, 1),
    choice("extra_trees", "no yes"),
]


def _xgboost(params: Params, has_classes: bool, seed: int) -> Any:
    kind = XGBClassifier if has_classes else XGBRegressor
    return kind(**{"max_bin": 32} | params, n_jobs=1, random_state=seed)


XGBOOST = [
    whole("n_estimators", 10, 60),
    real("learning_rate", 5e-3, 1, log=True),
    whole("max_depth", 1, 9),
    real("min_child_weight", 0.1, 64, log=True),
    real("subsample", 0.4, 1),
    real("colsample_bytree", 0.3, 1),
    real("reg_lambda", 1e-3, 1e3, log=True),
]
XGBOOST_WIDE = [
    *XGBOOST,
    real("reg_alpha", 1e-6, 100, log=True),
    real("gamma", 1e-6, 10, log=True),
    real("colsample_bylevel", 0.3, 1),
    real("colsample_bynode", 0.3, 1),
    real("max_delta_step", 0.1, 10, log=True),
    whole("max_bin", 8, 64, log=True),
    choice("grow_policy", "depthwise lossguide"),
    whole("max_leaves", 2, 32, log=True, when="grow_policy=lossguide"),
]


def _random_forest(params: Params, has_classes: bool, seed: int) -> Any:
    kind = ensemble.RandomForestClassifier if has_classes else ensemble.RandomForestRegressor
    return kind(10, **params, random_state=seed)


RANDOM_FOREST = [
    whole("max_depth", 2, 32, log=True),
    whole("min_samples_leaf", 1, 50, log=True),
    whole("min_samples_split", 2, 40),
    real("max_features", 0.05, 1),
    real("max_samples", 0.1, 1),
]


def _extra_trees(params: Params, has_classes: bool, seed: int) -> Any:
    kind = ensemble.ExtraTreesClassifier if has_classes else ensemble.ExtraTreesRegressor
    return kind(12, **params | {"bootstrap": params["bootstrap"] == "yes"}, random_state=seed)


EXTRA_TREES = [
    whole("max_leaf_nodes", 4, 512, log=True),
    whole("min_samples_leaf", 1, 20),
    real("max_features", 0.1, 1),
    real("min_impurity_decrease", 1e-7, 0.1, log=True),
    choice("bootstrap", "no yes"),
]

_SVM_STEPS = 5_000  # a badly scaled kernel may never converge


def _svm(params: Params, has_classes: bool, seed: int) -> Any:
    params = dict(params)
    scaler, epsilon = _scaler(params.pop("scaler", "standard")), params.pop("epsilon", 0.1)
    if has_classes:
        return _pipeline(scaler, svm.SVC(**params, max_iter=_SVM_STEPS))
    return _pipeline(scaler, svm.SVR(**params, epsilon=epsilon, max_iter=_SVM_STEPS))


SVM = [
    real("C", 1e-3, 1e4, log=True),
    real("gamma", 1e-6, 10, log=True),
    real("epsilon", 1e-3, 1, log=True),
]
SVM_KERNELS = [
    choice("scaler", "standard minmax"),
    choice("kernel", "rbf poly sigmoid"),
    real("C", 2**-5, 2**15, log=True),
    real("gamma", 2**-15, 2**3, log=True),
    whole("degree", 2, 5, when="kernel=poly"),
    real("coef0", -1, 1, when="kernel=poly|sigmoid"),
]


def _network(params: Params, has_classes: bool, seed: int) -> Any:
    params = dict(params)
    params["hidden_layer_sizes"] = (params.pop("width"),) * params.pop("depth")
    if "momentum" in params:
        params["solver"] = "sgd"
    kind = neural_network.MLPClassifier if has_classes else neural_network.MLPRegressor
    return _pipeline(_scaler("standard"), kind(**{"max_iter": 10} | params, random_state=seed))


ADAM_NETWORK = [
    real("learning_rate_init", 1e-5, 1, log=True),
    real("alpha", 1e-6, 10, log=True),
    whole("width", 4, 64, log=True),
    whole("depth", 1, 3),
    whole("batch_size", 32, 256, log=True),
    real("beta_1", 0.5, 0.99),
    choice("activation", "relu tanh logistic"),
]
SGD_NETWORK = [
    real("learning_rate_init", 1e-4, 0.5, log=True),
    real("momentum", 0, 0.99),
    real("alpha", 1e-5, 1, log=True),
    whole("width", 8, 64, log=True),
    whole("depth", 1, 2),
    whole("batch_size", 24, 200, log=True),
    whole("max_iter", 3, 20),
    choice("activation", "relu tanh"),
]


def _sgd(params: Params, has_classes: bool, seed: int) -> Any:
    params = params | {"average": params["average"] == "yes", "tol": None, "random_state": seed}
    scaler = _scaler(params.pop("scaler"))
    if has_classes:
        return _pipeline(scaler, linear_model.SGDClassifier("log_loss", **params))
    return _pipeline(scaler, linear_model.SGDRegressor(**params))


SGD = [
    choice("scaler", "standard minmax"),
    choice("penalty", "l2 l1 elasticnet"),
    real("l1_ratio", 0, 1, when="penalty=elasticnet"),
    real("alpha", 1e-7, 1, log=True),
    choice("learning_rate", "constant invscaling"),
    real("eta0", 1e-5, 1, log=True),
    real("power_t", 0.05, 0.9, when="learning_rate=invscaling"),
    whole("max_iter", 20, 500, log=True),
    choice("average", "no yes"),
]


def _splines(params: Params, has_classes: bool, seed: int) -> Any:
    basis = preprocessing.SplineTransformer(params["n_knots"], params["degree"])
    model = linear_model.ElasticNet(params["alpha"], l1_ratio=params["l1_ratio"], max_iter=100)
    return _pipeline(_selector(params["percentile"], has_classes), basis, model)


SPLINES = [
    real("percentile", 25, 100),
    whole("n_knots", 2, 12),
    whole("degree", 1, 3),
    real("alpha", 1e-6, 10, log=True),
    real("l1_ratio", 0.01, 1),
]


def _neighbours(params: Params, has_classes: bool, seed: int) -> Any:
    kind = neighbors.KNeighborsClassifier if has_classes else neighbors.KNeighborsRegressor
    distance = params.get("metric", "euclidean")
    model = kind(
        params["n_neighbors"], weights=params["weights"], metric=distance, algorithm="brute"
    )
    if "variance" in params:
        reducer = PCA(params["variance"], whiten=params["whiten"] == "yes", svd_solver="full")
    else:
        reducer = _selector(params["percentile"], has_classes)
    return _pipeline(_scaler(params["scaler"]), reducer, model)


NEIGHBOURS = [
    choice("scaler", "none standard minmax"),
    real("percentile", 25, 100),
    whole("n_neighbors", 1, 150, log=True),
    choice("weights", "uniform distance"),
    choice("metric", "euclidean manhattan cosine"),
]
PCA_NEIGHBOURS = [
    choice("scaler", "standard minmax maxabs"),
    real("variance", 0.3, 0.999),
    choice("whiten", "no yes"),
    whole("n_neighbors", 1, 100),
    choice("weights", "uniform distance"),
]


def _ridge(alpha: float, has_classes: bool) -> Any:
    return (linear_model.RidgeClassifier if has_classes else linear_model.Ridge)(alpha)


def _feature_pipeline(params: Params, has_classes: bool, seed: int) -> Any:
    """Selection, then one of several feature maps, then a ridge."""
    selector = _selector(params["percentile"], has_classes) if "percentile" in params else None
    features = None
    if params["features"] == "nystroem":
        size = params["n_components"]
        features = Nystroem(gamma=params["gamma"], n_components=size, random_state=seed)
    elif params["features"] == "fourier":
        size = params["n_components"]
        features = RBFSampler(gamma=params["gamma"], n_components=size, random_state=seed)
    elif params["features"] == "pca":
        features = PCA(params["variance"], svd_solver="full")
    ridge = _ridge(params["alpha"], has_classes)
    return _pipeline(_scaler(params["scaler"]), selector, features, ridge)


FEATURE_PIPELINE = [
    choice("scaler", "standard minmax unit"),
    choice("select", "no yes"),
    real("percentile", 25, 95, when="select=yes"),
    choice("features", "none pca nystroem fourier"),
    real("variance", 0.5, 0.999, when="features=pca"),
    real("gamma", 1e-4, 10, log=True, when="features=nystroem|fourier"),
    whole("n_components", 10, 200, log=True, when="features=nystroem|fourier"),
    real("alpha", 1e-6, 1e3, log=True),
]


def _model_pipeline(params: Params, has_classes: bool, seed: int) -> Any:
    """A choice of preprocessing, and of the model itself."""
    name = params["model"]
    own = {key.partition(".")[2]: v for key, v in params.items() if key.startswith(f"{name}.")}
    if name == "ridge":
        model = _ridge(own["alpha"], has_classes)
    elif name == "svm":
        model = (svm.SVC if has_classes else svm.SVR)(**own, max_iter=_SVM_STEPS)
    elif name == "tree":
        kind = tree.DecisionTreeClassifier if has_classes else tree.DecisionTreeRegressor
        model = kind(**own, random_state=seed)
    elif name == "knn":
        kind = neighbors.KNeighborsClassifier if has_classes else neighbors.KNeighborsRegressor
        model = kind(**own, algorithm="brute")
    else:
        model = _lightgbm(own | {"n_estimators": 40}, has_classes, seed)
    reducer = None
    if params["reduce"] == "pca":
        reducer = PCA(params["variance"], svd_solver="full")
    elif params["reduce"] == "select":
        reducer = _selector(params["percentile"], has_classes)
    return _pipeline(_scaler(params["scaler"]), reducer, model)


MODEL_PIPELINE = [
    choice("scaler", "standard minmax"),
    choice("reduce", "none pca select"),
    real("variance", 0.5, 0.999, when="reduce=pca"),
    real("percentile", 25, 95, when="reduce=select"),
    choice("model", "ridge svm tree knn booster"),
    real("ridge.alpha", 1e-4, 1e4, log=True, when="model=ridge"),
    real("svm.C", 1e-2, 1e3, log=True, when="model=svm"),
    real("svm.gamma", 1e-4, 10, log=True, when="model=svm"),
    whole("tree.max_depth", 1, 20, when="model=tree"),
    whole("tree.min_samples_leaf", 1, 50, log=True, when="model=tree"),
    whole("knn.n_neighbors", 1, 100, log=True, when="model=knn"),
    choice("knn.weights", "uniform distance", when="model=knn"),
    real("booster.learning_rate", 5e-3, 1, log=True, when="model=booster"),
    whole("booster.num_leaves", 2, 32, log=True, when="model=booster"),
    whole("booster.min_child_samples", 2, 60, log=True, when="model=booster"),
    real("booster.colsample_bytree", 0.3, 1, when="model=booster"),
]

FAMILIES = {
    "lightgbm": Family(LIGHTGBM, _lightgbm),
    "lightgbm_wide": Family(LIGHTGBM_WIDE, _lightgbm),
    "random_forest": Family(RANDOM_FOREST, _random_forest, "auc"),
    "svm": Family(SVM, _svm, "error"),
    "adam_network": Family(ADAM_NETWORK, _network),
    "sgd": Family(SGD, _sgd),
    "neighbours": Family(NEIGHBOURS, _neighbours, "auc"),
    "feature_pipeline": Family(FEATURE_PIPELINE, _feature_pipeline, "auc"),
    "xgboost": Family(XGBOOST, _xgboost),
    "xgboost_wide": Family(XGBOOST_WIDE, _xgboost),
    "extra_trees": Family(EXTRA_TREES, _extra_trees, "auc"),
    "svm_kernels": Family(SVM_KERNELS, _svm, "auc"),
    "sgd_network": Family(SGD_NETWORK, _network),
    "splines": Family(SPLINES, _splines),
    "pca_neighbours": Family(PCA_NEIGHBOURS, _neighbours, "error"),
    "model_pipeline": Family(MODEL_PIPELINE, _model_pipeline, "auc"),
}
