"""Tune a neural network that reads digits, and compare it with its defaults and random search."""

import argparse
import warnings

from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

import dialin

EPOCHS = 15
SPACE = {
    "hidden_layer_sizes": dialin.Int(8, 256, log=True),
    "activation": ["relu", "tanh", "logistic"],
    "alpha": dialin.Float(1e-6, 10, log=True),
    "batch_size": dialin.Int(16, 512, log=True),
    "learning_rate_init": dialin.Float(1e-5, 1, log=True),
    "solver": ["adam", "sgd"],
    "momentum": dialin.When({"solver": ["sgd"]}, dialin.Float(0, 0.99)),
}


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(argv)

    X, y = load_digits(return_X_y=True)
    X, X_rest, y, y_rest = train_test_split(X / 16, y, test_size=0.5, random_state=0)
    X_valid, X_test, y_valid, y_test = train_test_split(
        X_rest, y_rest, test_size=0.5, random_state=0
    )

    def train(params):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return MLPClassifier(**params, max_iter=EPOCHS, random_state=0).fit(X, y)

    def validation_loss(params):
        return log_loss(y_valid, train(params).predict_proba(X_valid))

    print(f"Tuning a network that gets {EPOCHS} epochs on 8 x 8 digits.\n", flush=True)
    study = dialin.minimize(validation_loss, SPACE, n_trials=args.trials, seed=args.seed)
    print(f"\n{study}\n\nNow random search, for as many trials.\n", flush=True)
    random = dialin.minimize(validation_loss, SPACE, args.trials, seed=args.seed, sampler="random")

    print(f"\n{'':18}{'validation loss':>16}{'test loss':>11}{'test error':>12}")
    rows = {
        "model's defaults": {},
        "random search": random.best_params,
        "Dialin": study.best_params,
    }
    for name, params in rows.items():
        model = train(params)
        loss, error = log_loss(y_test, model.predict_proba(X_test)), 1 - model.score(X_test, y_test)
        print(f"{name:18}{validation_loss(params):16.4f}{loss:11.4f}{error:12.2%}")
    matches = [t.number + 1 for t in study.trials if t.values and t.value <= random.best_value]
    if matches:
        print(f"\nDialin matched random search's best after {matches[0]} of {args.trials} trials.")


if __name__ == "__main__":
    with threadpool_limits(1):  # the matrices are too small for threads to help
        main()
