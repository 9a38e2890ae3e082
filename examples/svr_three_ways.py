"""Tune an RBF SVR on the diabetes data three ways: a whole grid, random search and Dialin.

The three calls differ in little but the name. All see the same grid and the same folds.
"""

import argparse
import time

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import dialin

GRID = {  # 4 x 11 x 7 = 308 points
    "svr__C": [1, 10, 100, 1000],
    "svr__epsilon": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100],
    "svr__gamma": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1],
}


def count_fits(search):
    """A candidate that Dialin dropped has no score for its later folds."""
    results, folds = search.cv_results_, range(search.n_splits_)
    return int(np.isfinite([results[f"split{fold}_test_score"] for fold in folds]).sum())


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=30, help="for random search and Dialin")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help="32 points, 3 folds and 10 trials")
    args = parser.parse_args(argv)
    grid, n_iter, cv = GRID, args.trials, 5
    if args.quick:
        grid = {name: values[:: len(values) // 4 + 1] for name, values in GRID.items()}
        n_iter, cv = 10, 3

    X, y = load_diabetes(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X, y, random_state=args.seed)
    model = make_pipeline(StandardScaler(), SVR(kernel="rbf"))
    searches = [
        GridSearchCV(model, grid, cv=cv),
        RandomizedSearchCV(model, grid, cv=cv, n_iter=n_iter, random_state=args.seed),
        dialin.SearchCV(model, grid, cv=cv, n_iter=n_iter, random_state=args.seed),
    ]
    print(f"{'search':20}{'CV R2':>8}{'test R2':>9}{'fits':>7}{'CPU seconds':>13}  best settings")
    for search in searches:
        start = time.process_time()
        search.fit(X, y)
        seconds = time.process_time() - start
        scores = f"{search.best_score_:8.4f}{search.score(X_test, y_test):9.4f}"
        best = ", ".join(
            f"{name.removeprefix('svr__')}={search.best_params_[name]}" for name in grid
        )
        print(f"{type(search).__name__:20}{scores}{count_fits(search):7}{seconds:13.2f}  {best}")


if __name__ == "__main__":
    main()
