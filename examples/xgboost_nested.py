"""Compare six search methods by nested cross-validation, on generated data with three classes.

The default is 100 rows with 50 to 500 features. Other sizes to try are `--rows 1000 --features 100`
and `--rows 10000 --features 20`. With --storage, the same command goes on where it was stopped.

It needs: pip install ".[examples]"
"""

import argparse
from pathlib import Path

import pandas as pd
import plotly.express as px
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import dialin

SAMPLERS = ["grid", "random", "tpe", "gp", "forest", "gbrt"]
QUICK = {"rows": 60, "features": [10, 20], "trials": 3, "folds": 2, "trees": 5}


def xgboost_task(args):
    """The model, its space, and the grid that grid search gets instead."""
    space = {
        "max_depth": range(1, 9),
        "learning_rate": dialin.Float(0.01, 1, log=True),
        "n_estimators": dialin.Int(2, args.trees, log=True),
        "gamma": dialin.Float(0.001, 10, log=True),
        "min_child_weight": dialin.Float(0.1, 20, log=True),
        "subsample": dialin.Float(0.4, 1),
        "colsample_bytree": dialin.Float(0.2, 1),
    }
    grid = {
        "max_depth": [2, 6],
        "learning_rate": [0.05, 0.3],
        "n_estimators": [args.trees // 4 + 1, args.trees],
        "gamma": [0, 1],
        "min_child_weight": [1, 5],
        "subsample": [0.6, 1.0],
        "colsample_bytree": [0.5, 1.0],
    }
    return XGBClassifier(n_jobs=1, random_state=args.seed), space, grid


def logistic_task(args):
    space = {
        "logisticregression__C": dialin.Float(1e-4, 1e3, log=True),
        "logisticregression__class_weight": [None, "balanced"],
    }
    grid = space | {"logisticregression__C": [10.0**power for power in range(-4, 4)]}
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)), space, grid


TASKS = {"xgboost": xgboost_task, "logistic": logistic_task}


def run(args, n_features):
    X, y = make_classification(
        args.rows, n_features, n_informative=5, n_classes=3, class_sep=1.5, random_state=args.seed
    )
    model, space, grid = TASKS[args.model](args)
    methods = {name: name for name in SAMPLERS}
    methods["grid"] = {"space": grid, "n_iter": None if args.whole_grid else args.trials}
    return dialin.compare(
        model,
        space,
        X,
        y,
        samplers=methods,
        n_iter=args.trials,
        outer_cv=args.folds,
        inner_cv=args.folds,
        scoring="accuracy",
        racing=not args.no_racing,
        random_state=args.seed,
        n_jobs=args.jobs,
        storage=args.storage,
    )


def against_features(comparisons):
    """Figures of score and of time. `comparisons` has one for each number of features."""
    tables = {n_features: comparison.table for n_features, comparison in comparisons.items()}
    table = pd.concat(tables, names=["features"]).reset_index().sort_values("features")
    table["margin"] = table.high - table.score
    # Side by side, or the intervals would hide each other.
    table["place"] = table.features * 1.02 ** (table.method.map(SAMPLERS.index) - 2.5)
    look = {
        "color": "method",
        "markers": True,
        "log_x": True,
        "template": "simple_white",
        "category_orders": {"method": SAMPLERS},
        "labels": {"place": "features", "score": "outer accuracy", "cpu_seconds": "CPU seconds"},
    }
    figures = [
        px.line(table, "place", "score", error_y="margin", hover_data={"place": False}, **look),
        px.line(table, "features", "cpu_seconds", log_y=True, **look),
    ]
    figures[1].update_yaxes(dtick="D2", tickformat="~g")
    return [figure.update_xaxes(tickvals=list(comparisons)) for figure in figures]


def write_page(comparisons, path):
    parts = ["<h2>Against the number of features</h2>", *against_features(comparisons)]
    for n_features, result in comparisons.items():
        parts += [f"<h2>{n_features} features</h2>", result._repr_html_()]
        parts += [result.plot_scores(), result.plot_time(), result.plot_convergence()]
    body = [
        part if isinstance(part, str) else part.to_html(full_html=False, include_plotlyjs=n == 1)
        for n, part in enumerate(parts)
    ]
    style = "body {font-family: sans-serif} td, th {padding: 0.2em 0.7em; text-align: right}"
    head = f'<!doctype html><meta charset="utf-8"><style>{style}</style>'
    path.write_text("\n".join([head, *body]), encoding="utf-8")


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=TASKS, default="xgboost")
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--features", type=int, nargs="+", default=[50, 100, 200, 500])
    parser.add_argument("--trials", type=int, default=50, help="for each search")
    parser.add_argument("--folds", type=int, default=5, help="outer and inner")
    parser.add_argument("--trees", type=int, default=200, help="the most that XGBoost may grow")
    parser.add_argument("--whole-grid", action="store_true", help="free the grid from --trials")
    parser.add_argument("--no-racing", action="store_true", help="run every fold of every trial")
    parser.add_argument("--jobs", type=int, default=1, help="-1 uses every core")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--storage", type=Path, help="a file to keep finished searches in")
    parser.add_argument("--out", type=Path, default=Path("nested.html"))
    parser.add_argument("--quick", action="store_true", help="tiny data, 3 trials and 2 folds")
    args = parser.parse_args(argv)
    if args.quick:
        vars(args).update(QUICK)
    if min(args.features) < 7 or args.trees < 3:
        parser.error("it takes at least 7 features and 3 trees")
    if not args.out.parent.is_dir():
        parser.error(f"the folder of {args.out} does not exist")

    comparisons = {}
    for n_features in args.features:
        comparisons[n_features] = run(args, n_features)
        print(f"\n{args.model}, {args.rows:,} rows, {n_features} features")
        print(comparisons[n_features], flush=True)
    write_page(comparisons, args.out)
    print(f"\nWrote {args.out}")
    return comparisons


if __name__ == "__main__":
    main()
