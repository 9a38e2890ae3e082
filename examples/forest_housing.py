"""Tune a random forest on California house prices by its cross-validated squared error.

The data is from the 1990 census (Pace and Barry, 1997). Without --csv, scikit-learn downloads it.
"""

import argparse
import time
from pathlib import Path

from housing_data import load_housing
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import cross_val_score, train_test_split

import dialin

SPACE = {
    "n_estimators": dialin.Int(10, 200, log=True),
    "max_depth": dialin.Int(3, 40, log=True),
    "max_features": range(1, 9),
    "max_samples": dialin.Float(0.2, 1),
    "max_leaf_nodes": dialin.Int(16, 16384, log=True),
}
QUICK = {"rows": 300, "trials": 8, "folds": 2}


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--csv", type=Path, help="the census table, with raw counts")
    parser.add_argument("--rows", type=int, help="train on only this many")
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=1, help="-1 uses every core")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help="300 rows, 8 trials and 2 folds")
    args = parser.parse_args(argv)
    if args.quick:
        vars(args).update(QUICK)
    try:
        X, y = load_housing(args.csv)
    except (OSError, ValueError) as error:
        raise SystemExit(f"Cannot load the data: {error}") from None
    # This also shuffles the rows, which come sorted by place.
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, random_state=args.seed)
    X, y = X[: args.rows], y[: args.rows]

    model = RandomForestRegressor(random_state=args.seed)
    options = {"scoring": "neg_mean_squared_error", "cv": args.folds, "n_jobs": args.jobs}
    search = dialin.SearchCV(
        model, SPACE, n_iter=args.trials, random_state=args.seed, verbose=1, **options
    )
    start, cpu_start = time.perf_counter(), time.process_time()
    search.fit(X, y)
    cpu = f" ({time.process_time() - cpu_start:.0f} s of CPU)" * (args.jobs == 1)
    n_fits, seconds = search.cv_results_["n_folds"].sum(), time.perf_counter() - start
    print(f"{n_fits} fits on {len(X):,} rows in {seconds:.0f} s{cpu}")
    print(f"Best settings: {search.best_params_}\n\n{'forest':10}{'CV MSE':>8}{'test MSE':>10}")
    for name, forest, score in [
        ("default", model.fit(X, y), cross_val_score(model, X, y, **options).mean()),
        ("tuned", search.best_estimator_, search.best_score_),
    ]:
        print(f"{name:10}{-score:8.4f}{mean_squared_error(y_test, forest.predict(X_test)):10.4f}")


if __name__ == "__main__":
    main()
