"""Real models, really trained on real tables. The two parts share no table and no family."""

import warnings
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sklearn
from sklearn.metrics import roc_auc_score

from benchmarks.suites.real_models import FAMILIES
from benchmarks.task import Params, Task, active

TRAINING_ROWS = 400
MOST_HELD_OUT_ROWS = 1_000  # for validation, and as many again for the test
MOST_COLUMNS = 32
DIVERGED = 10.0  # the loss of a fit that broke down: targets are standardised, so 1 is useless

PARTS = {
    "real-tuning": {
        "lightgbm": "diamonds credit concrete",
        "lightgbm_wide": "deliveries mlc_churn airfoil",
        "random_forest": "wages kc1 puma32h",
        "svm": "concrete satellite deliveries",
        "adam_network": "diamonds orange_juice airfoil",
        "sgd": "college credit wages",
        "neighbours": "concrete mlc_churn college",
        "feature_pipeline": "puma32h satellite airfoil",
    },
    "real": {
        "xgboost": "ames health_insurance power_plant",
        "xgboost_wide": "chicago page_blocks fish_toxicity",
        "extra_trees": "college_distance attrition ames",
        "svm_kernels": "power_plant stackoverflow fish_toxicity",
        "sgd_network": "chicago lending_club college_distance",
        "splines": "ames power_plant fish_toxicity",
        "pca_neighbours": "chicago page_blocks college_distance",
        "model_pipeline": "ames attrition caravan",
    },
}


class Rows(NamedTuple):
    X: np.ndarray
    y: np.ndarray


class Table(NamedTuple):
    training: Rows
    validation: Rows
    test: Rows
    has_classes: bool


def names(part: str) -> list[str]:
    return [
        f"{family}/{table}" for family, tables in PARTS[part].items() for table in tables.split()
    ]


def load(name: str, folder: Path) -> Task:
    """`folder` has the tables."""
    family_name, table_name = name.split("/")
    family, table = FAMILIES[family_name], _table(folder / f"{table_name}.csv.gz")
    space = [p for p in family.space if not (table.has_classes and p.name == "epsilon")]

    def loss_on(rows: Rows, params: Params, seed: int) -> float:
        model = family.build(active(space, params), table.has_classes, seed)
        with warnings.catch_warnings(), sklearn.config_context(skip_parameter_validation=True):
            warnings.simplefilter("ignore")
            try:
                model.fit(*table.training)
                loss = _loss(model, rows, family.metric if table.has_classes else "rmse")
            except ValueError as error:
                if not any(sign in str(error) for sign in ("finite", "overflow", "NaN")):
                    raise
                return DIVERGED
        return loss if loss < DIVERGED else DIVERGED

    return Task(
        space,
        lambda params: loss_on(table.validation, params, seed=0),
        retest=lambda params: loss_on(table.test, params, seed=1),
        slow=True,
    )


def _loss(model: Any, rows: Rows, metric: str) -> float:
    if metric == "rmse":
        return float(np.sqrt(np.mean((model.predict(rows.X) - rows.y) ** 2)))
    if metric == "error":
        return float(np.mean(model.predict(rows.X) != rows.y))
    if not hasattr(model, "predict_proba"):
        return 1 - float(roc_auc_score(rows.y, model.decision_function(rows.X)))
    chances = model.predict_proba(rows.X)
    if metric == "auc":
        return 1 - float(roc_auc_score(rows.y, chances[:, 1]))
    return float(-np.log(chances[np.arange(len(rows.y)), rows.y].clip(1e-15)).mean())


@cache
def _table(path: Path) -> Table:
    frame = pd.read_csv(path)  # its rows are shuffled already
    target, has_classes = frame.iloc[:, -1], frame.columns[-1] == "class"
    features = pd.get_dummies(frame.iloc[:, :-1], drop_first=True).astype(float)
    features = features.fillna(features[:TRAINING_ROWS].median())
    training = features[:TRAINING_ROWS]
    # Wide tables keep the columns that say most by themselves, so that a fit stays quick.
    strength = training.loc[:, training.std() > 0].corrwith(target[:TRAINING_ROWS]).abs()
    X = features[strength.nlargest(MOST_COLUMNS).index].to_numpy()
    y = target.to_numpy()
    if not has_classes:
        y = (y - y[:TRAINING_ROWS].mean()) / y[:TRAINING_ROWS].std()
    n = min(MOST_HELD_OUT_ROWS, (len(y) - TRAINING_ROWS) // 2)
    ends = [TRAINING_ROWS, TRAINING_ROWS + n, TRAINING_ROWS + 2 * n]
    parts = map(Rows, np.split(X, ends)[:3], np.split(y, ends)[:3])
    return Table(*parts, has_classes)
