"""Tune extra trees on California house prices, repeating a published run (test RMSE 0.74).

The data is from the 1990 census (Pace and Barry, 1997). Without --csv, scikit-learn downloads it.
"""

import argparse
from pathlib import Path

import numpy as np
from housing_data import load_housing
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

import dialin


class Housing:
    """The published splits, model and space. Prices are in $100,000."""

    def __init__(self, csv=None):
        X, y = load_housing(csv)
        X, self.X_test, y, self.y_test = train_test_split(X, y, test_size=0.2, random_state=42)
        self.X, self.X_valid, self.y, self.y_valid = train_test_split(
            X, y, test_size=0.2, random_state=42
        )
        rows = len(self.X)
        self.space = {
            "max_depth": range(3, 10),
            "min_samples_split": dialin.Int(max(2, rows // 100), max(2, rows // 10)),
            "min_samples_leaf": dialin.Int(max(1, rows // 1000), max(1, rows // 100)),
            "max_features": ["sqrt", "log2", 1.0],
        }

    def rmse(self, params, X, y):
        model = ExtraTreesRegressor(**params, random_state=42).fit(self.X, np.log1p(self.y))
        return root_mean_squared_error(y, np.expm1(model.predict(X)))

    def validation_rmse(self, params):
        return self.rmse(params, self.X_valid, self.y_valid)

    def test_rmse(self, params):
        return self.rmse(params, self.X_test, self.y_test)


def read_arguments(parser, argv):
    """The options that both housing examples take, and the task that they name."""
    parser.add_argument("--csv", type=Path, help="the census table, with raw counts")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(argv)
    try:
        return args, Housing(args.csv)
    except (OSError, ValueError) as error:
        raise SystemExit(f"Cannot load the data: {error}") from None


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50)
    args, task = read_arguments(parser, argv)

    study = dialin.minimize(task.validation_rmse, task.space, n_trials=args.trials, seed=args.seed)
    print(study)
    print(f"\nTest RMSE: {task.test_rmse(study.best_params):.4f} (in $100,000)")


if __name__ == "__main__":
    main()
