"""Whether pruning does harm: the same number of trials with and without it, on real models.

python -m benchmarks.pruning_live --seeds 10
"""

from argparse import ArgumentParser

import lightgbm
import numpy as np
from sklearn.datasets import load_digits, make_friedman1
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

import dialin
from benchmarks.options import count
from benchmarks.task import Params
from dialin.integrations.lightgbm import LightGBMCallback

PIXELS, DIGITS = load_digits(return_X_y=True)
X_FIT, X_HELD, Y_FIT, Y_HELD = train_test_split(PIXELS / 16, DIGITS, train_size=600, random_state=0)
FEATURES, TARGETS = make_friedman1(1000, noise=1, random_state=0)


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
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("pruners", nargs="*", default=["none", "auto"])
    parser.add_argument("--seeds", type=count, default=10)
    parser.add_argument("--trials", type=count, default=30)
    options = parser.parse_args()
    for objective, space in TASKS.items():
        for pruner in options.pruners:
            studies = [
                dialin.minimize(
                    objective, space, n_trials=options.trials, pruner=pruner, seed=s, progress=False
                )
                for s in range(options.seeds)
            ]
            bests = np.array([study.best_value for study in studies])
            steps = np.mean([sum(trial.n_reports for trial in study.trials) for study in studies])
            error = bests.std(ddof=1) / np.sqrt(len(bests))
            label = f"{objective.__name__:8} {pruner:10}"
            print(f"{label} best {bests.mean():.4f} ({error:.4f})   steps {steps:.0f}", flush=True)


if __name__ == "__main__":
    main()
