"""Whether pruning does harm: real models with and without it, at equal trials and equal steps.

python -m benchmarks pruning-live --seeds 10
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

import lightgbm
import numpy as np
import xgboost
from sklearn.datasets import load_diabetes, load_digits, make_classification, make_friedman1
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

import dialin
from benchmarks.options import count
from benchmarks.task import Loss, Params
from dialin.integrations import LightGBMCallback, XGBoostCallback

PIXELS, DIGITS = load_digits(return_X_y=True)
X_FIT, X_HELD, Y_FIT, Y_HELD = train_test_split(PIXELS / 16, DIGITS, train_size=600, random_state=0)
FEATURES, TARGETS = make_friedman1(1000, noise=1, random_state=0)
PATIENTS, PROGRESS = load_diabetes(return_X_y=True)
POINTS, CLASSES = make_classification(1000, 10, n_informative=6, flip_y=0.05, random_state=0)


def network(params: Params) -> float:
    model = MLPClassifier(**params, batch_size=100, random_state=0)
    for epoch in range(1, 31):
        model.partial_fit(X_FIT, Y_FIT, classes=range(10))
        loss = -np.log(model.predict_proba(X_HELD)[np.arange(len(Y_HELD)), Y_HELD] + 1e-15).mean()
        dialin.report(loss, epoch)
    return loss


def booster(params: Params) -> float:
    """Its best settings have a low learning rate and many trees, and start slowest."""
    rounds, scores = params.pop("rounds"), {}
    fit = lightgbm.Dataset(FEATURES[:500], TARGETS[:500], params={"max_bin": 31})
    lightgbm.train(
        {**params, "objective": "l2", "max_bin": 31, "verbosity": -1, "num_threads": 1},
        fit,
        rounds,
        valid_sets=[fit.create_valid(FEATURES[500:], TARGETS[500:])],
        callbacks=[LightGBMCallback(), lightgbm.record_evaluation(scores)],
    )
    return scores["valid_0"]["l2"][-1]


def classifier(params: Params) -> float:
    """A fixed number of rounds, in which high learning rates overfit."""
    scores: dict = {}
    fit = xgboost.QuantileDMatrix(POINTS[:500], CLASSES[:500], max_bin=32)
    xgboost.train(
        {**params, "objective": "binary:logistic", "max_bin": 32, "nthread": 1},
        fit,
        150,
        evals=[(xgboost.DMatrix(POINTS[500:], CLASSES[500:]), "held")],
        evals_result=scores,
        callbacks=[XGBoostCallback()],
        verbose_eval=False,
    )
    return scores["held"]["logloss"][-1]


def stopper(params: Params) -> float:
    """Stops by itself once it overfits, so the lowest learning rates run longest."""
    fit = lightgbm.Dataset(PATIENTS[:300], PROGRESS[:300], params={"max_bin": 31})
    model = lightgbm.train(
        {**params, "objective": "l2", "max_bin": 31, "verbosity": -1, "num_threads": 1},
        fit,
        1000,
        valid_sets=[fit.create_valid(PATIENTS[300:], PROGRESS[300:])],
        callbacks=[LightGBMCallback(), lightgbm.early_stopping(30, verbose=False)],
    )
    return model.best_score["valid_0"]["l2"]


TASKS = {
    network: {
        "hidden_layer_sizes": dialin.Int(8, 96, log=True),
        "learning_rate_init": dialin.Float(1e-4, 0.3, log=True),
        "alpha": dialin.Float(1e-6, 10, log=True),
        "activation": ["relu", "tanh", "logistic"],
    },
    booster: {
        "learning_rate": dialin.Float(0.005, 1, log=True),
        "rounds": dialin.Int(20, 500, log=True),
        "num_leaves": dialin.Int(2, 32, log=True),
        "min_data_in_leaf": dialin.Int(2, 100, log=True),
        "feature_fraction": dialin.Float(0.2, 1),
    },
    classifier: {
        "eta": dialin.Float(0.005, 1, log=True),
        "max_depth": range(1, 9),
        "min_child_weight": dialin.Float(0.1, 30, log=True),
        "subsample": dialin.Float(0.3, 1),
        "lambda": dialin.Float(0.01, 100, log=True),
    },
    stopper: {
        "learning_rate": dialin.Float(0.005, 1, log=True),
        "num_leaves": dialin.Int(2, 32, log=True),
        "min_data_in_leaf": dialin.Int(2, 100, log=True),
        "feature_fraction": dialin.Float(0.2, 1),
        "lambda_l2": dialin.Float(0.01, 100, log=True),
    },
}


def outcomes(objective: Loss, n_trials: int, seed: int) -> list[tuple[float, int, int]]:
    """(best, trials, steps) unpruned, pruned at equal trials, and pruned within equal steps."""

    def search(n: int, **options: Any) -> list[dialin.Trial]:
        space = TASKS[objective]
        return list(
            dialin.minimize(objective, space, n, seed=seed, progress=False, **options).trials
        )

    def steps(trials: Sequence[dialin.Trial]) -> int:
        return sum(trial.n_reports for trial in trials)

    def is_spent(study: dialin.Study, trial: dialin.Trial) -> bool:
        return len(study.trials) >= n_trials and steps(study.trials) > steps(whole)

    whole = search(n_trials, pruner=None)
    pruned = search(100 * n_trials, callbacks=[is_spent])
    n_within = np.searchsorted(np.cumsum([t.n_reports for t in pruned]), steps(whole), "right")
    return [
        (min(t.value for t in trials if t.value is not None), len(trials), steps(trials))
        for trials in (whole, pruned[:n_trials], pruned[:n_within])
    ]


BY_NAME = {objective.__name__: objective for objective in TASKS}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--tasks", nargs="+", choices=BY_NAME, default=list(BY_NAME))
    parser.add_argument("--seeds", type=count, default=10)
    parser.add_argument("--trials", type=count, default=30)


def main(args: Namespace) -> None:
    for name in args.tasks:
        table = np.array([outcomes(BY_NAME[name], args.trials, s) for s in range(args.seeds)])
        errors = table[..., 0].std(axis=0, ddof=1) / np.sqrt(args.seeds)
        labels = "unpruned", "equal trials", "equal steps"
        for label, (best, trials, steps), error in zip(labels, table.mean(0), errors, strict=True):
            cells = f"best {best:.4f} ({error:.4f})   trials {trials:.0f}   steps {steps:.0f}"
            print(f"{name:11} {label:13} {cells}", flush=True)
