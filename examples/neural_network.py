"""Tune a neural network epoch by epoch, and stop the trials that cannot win."""

import argparse

from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

import dialin

SPACE = {
    "hidden_layer_sizes": dialin.Int(8, 128, log=True),
    "activation": ["relu", "tanh", "logistic"],
    "alpha": dialin.Float(1e-6, 10, log=True),
    "learning_rate_init": dialin.Float(1e-4, 0.3, log=True),
}


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer trials and epochs")
    parser.add_argument("--pruner", default="auto", choices=dialin.pruners.BY_NAME)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(argv)
    n_trials, n_epochs = (10, 16) if args.quick else (50, 50)

    X, y = load_digits(return_X_y=True)
    X, X_valid, y, y_valid = train_test_split(X / 16, y, random_state=0)

    def validation_loss(params):
        network = MLPClassifier(**params, random_state=0)
        for epoch in range(1, n_epochs + 1):
            network.partial_fit(X, y, classes=range(10))
            loss = log_loss(y_valid, network.predict_proba(X_valid))
            dialin.report(loss, epoch)  # raises dialin.Pruned if the trial should stop
        return loss

    study = dialin.minimize(validation_loss, SPACE, n_trials, pruner=args.pruner, seed=args.seed)
    trained = sum(len(trial.reports) for trial in study.trials)
    print(f"\n{study}\n\nTrained {trained:,} epochs of {n_trials * n_epochs:,}.")
    return study


if __name__ == "__main__":
    main()
