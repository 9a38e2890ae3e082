"""Pairs of model and data set, each with a space as a user of RandomizedSearchCV writes it."""

from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.stats import loguniform, randint, uniform
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import ElasticNet, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor


def load(name, housing_csv):
    if name == "housing":
        table = pd.read_csv(housing_csv).select_dtypes("number").dropna()
        prices = table.pop("median_house_value") / 100_000
        return table.to_numpy(), prices.to_numpy()
    return DATA[name]()


DATA = {
    "digits": partial(datasets.load_digits, return_X_y=True),
    "cancer": partial(datasets.load_breast_cancer, return_X_y=True),
    "diabetes": partial(datasets.load_diabetes, return_X_y=True),
    "friedman1": partial(datasets.make_friedman1, 4000, noise=1, random_state=0),
    "friedman3": partial(datasets.make_friedman3, 4000, noise=0.1, random_state=0),
    "hastie": partial(datasets.make_hastie_10_2, 6000, random_state=0),
    "clusters": partial(
        datasets.make_classification, 6000, 12, n_informative=7, flip_y=0.05, random_state=0
    ),
    "clusters3": partial(
        datasets.make_classification, 6000, 16, n_informative=6, n_classes=3, random_state=1
    ),
}


def scaled(model, space, *steps):
    pipeline = Pipeline([("scale", StandardScaler()), *steps, ("model", model)])
    return pipeline, {f"model__{name}": values for name, values in space.items()}


KERNEL = {"C": loguniform(1e-2, 1e3), "gamma": loguniform(1e-4, 1)}
TUBE = KERNEL | {"C": loguniform(1e-2, 1e2), "epsilon": loguniform(1e-3, 1)}
RIDGE = {"alpha": loguniform(1e-5, 10), "gamma": loguniform(1e-4, 1)}
NET = {"alpha": loguniform(1e-3, 10), "l1_ratio": uniform(0.05, 0.95)}
NEIGHBOURS = {"n_neighbors": randint(1, 60), "weights": ["uniform", "distance"], "p": [1, 2]}
TREE = {
    "max_depth": randint(2, 25),
    "min_samples_leaf": randint(1, 60),
    "min_samples_split": randint(2, 60),
    "max_features": uniform(0.2, 0.8),
}
FOREST = {
    "n_estimators": randint(5, 30),
    "max_depth": randint(2, 20),
    "min_samples_leaf": randint(1, 20),
    "max_features": uniform(0.1, 0.9),
}
BOOSTING = {
    "n_estimators": randint(10, 60),
    "learning_rate": loguniform(0.01, 1),
    "max_depth": randint(1, 7),
    "subsample": uniform(0.4, 0.6),
}
XGBOOST = BOOSTING | {
    "min_child_weight": loguniform(0.5, 30),
    "colsample_bytree": uniform(0.4, 0.6),
}
LIGHTGBM = {
    "n_estimators": randint(10, 100),
    "learning_rate": loguniform(0.01, 1),
    "num_leaves": randint(2, 40),
    "min_child_samples": randint(2, 80),
    "colsample_bytree": uniform(0.4, 0.6),
    "reg_lambda": loguniform(1e-3, 100),
}
ONE_CORE = {"n_jobs": 1, "random_state": 0}
SQUARES = ("squares", PolynomialFeatures(2)), ("rescale", StandardScaler())

# By name: the data set, its training rows, the metric, the model and the space.
REPORTED = {
    "SVC": ("digits", 650, "accuracy", *scaled(SVC(), KERNEL)),
    "SVR": ("housing", 1100, "r2", *scaled(SVR(), TUBE)),
    "random forest": ("housing", 600, "r2", RandomForestRegressor(random_state=0), FOREST),
    "decision tree": ("housing", 8000, "r2", DecisionTreeRegressor(random_state=0), TREE),
    "XGBoost": ("clusters", 2000, "roc_auc", XGBClassifier(max_bin=64, **ONE_CORE), XGBOOST),
    "LightGBM": ("friedman1", 2000, "r2", LGBMRegressor(verbose=-1, **ONE_CORE), LIGHTGBM),
    "PCA and neighbours": (
        "digits",
        1400,
        "accuracy",
        *scaled(KNeighborsClassifier(), NEIGHBOURS, ("pca", PCA(25))),
    ),
    "logistic regression": (
        "cancer",
        380,
        "neg_log_loss",
        *scaled(LogisticRegression(max_iter=300), {"C": loguniform(1e-4, 1e3)}, *SQUARES),
    ),
}
# The racing rule was developed on these alone.
TUNING = {
    "SVC": ("clusters3", 500, "accuracy", *scaled(SVC(), KERNEL)),
    "kernel ridge": ("friedman3", 500, "r2", *scaled(KernelRidge(kernel="rbf"), RIDGE)),
    "extra trees": ("cancer", 400, "roc_auc", ExtraTreesClassifier(random_state=0), FOREST),
    "decision tree": ("clusters3", 2500, "accuracy", DecisionTreeClassifier(random_state=0), TREE),
    "XGBoost": ("friedman3", 600, "r2", XGBRegressor(max_bin=64, **ONE_CORE), XGBOOST),
    "LightGBM": ("hastie", 700, "accuracy", LGBMClassifier(verbose=-1, **ONE_CORE), LIGHTGBM),
    "boosting": ("diabetes", 300, "r2", GradientBoostingRegressor(random_state=0), BOOSTING),
    "neighbours": ("friedman1", 900, "r2", *scaled(KNeighborsRegressor(), NEIGHBOURS)),
    "elastic net": ("diabetes", 300, "r2", *scaled(ElasticNet(), NET, *SQUARES)),
}
SUITES = {"reported": REPORTED, "tuning": TUNING}


def split(X, y, n_rows, seed):
    """Training rows, and up to 3,000 of the others held out."""
    order = np.random.default_rng(seed).permutation(len(y))
    train, test = order[:n_rows], order[n_rows : n_rows + 3000]
    return X[train], y[train], X[test], y[test]
