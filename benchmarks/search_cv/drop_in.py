"""SearchCV against RandomizedSearchCV, OptunaSearchCV and BayesSearchCV, on one core.

    python -m benchmarks search-cv --housing california_housing.csv

A seed fixes the held-out rows, the five folds and the searches. Times are CPU seconds, with the
refit. Runs that are already in the output file are not repeated.
"""

import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.model_selection import KFold, RandomizedSearchCV, StratifiedKFold, cross_val_score

import dialin
from benchmarks import traces
from benchmarks.options import count
from benchmarks.search_cv.pairs import SUITES, load, split

N_FOLDS = 5
METRICS = {
    "accuracy": (metrics.accuracy_score, {}),
    "r2": (metrics.r2_score, {}),
    "roc_auc": (metrics.roc_auc_score, {"response_method": "predict_proba"}),
    "neg_log_loss": (
        metrics.log_loss,
        {"response_method": "predict_proba", "greater_is_better": False},
    ),
}


def translated(space, integer, real, choice):
    """The same space in a peer's terms."""

    def one(spec):
        if isinstance(spec, list):
            return choice(spec)
        if spec.dist.name == "randint":
            return integer(*map(int, spec.support()))
        return real(*map(float, spec.support()), spec.dist.name == "loguniform")

    return {name: one(spec) for name, spec in space.items()}


def optuna_search(model, space, **options):
    import optuna
    from optuna import distributions as d
    from optuna_integration import OptunaSearchCV

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space = translated(space, d.IntDistribution, d.FloatDistribution, d.CategoricalDistribution)
    return OptunaSearchCV(model, space, n_trials=50, **options)


def bayes_search(model, space, **options):
    from skopt import BayesSearchCV
    from skopt.space import Categorical, Integer, Real

    def real(low, high, log):
        return Real(low, high, "log-uniform" if log else "uniform")

    return BayesSearchCV(model, translated(space, Integer, real, Categorical), n_iter=50, **options)


SEARCHES = {
    "dialin": lambda *given, **options: dialin.SearchCV(*given, n_iter=100, **options),
    "random": lambda *given, **options: RandomizedSearchCV(*given, n_iter=100, **options),
    "optuna": optuna_search,
    "bayes": bayes_search,
}


def run(method, pair, seed, housing_csv):
    name, n_rows, metric, model, space = pair
    X, y = load(name, housing_csv)
    y = (y > 0).astype(int) if name == "hastie" else y
    X, y, X_test, y_test = split(X, y, n_rows, seed)
    splitter = StratifiedKFold if is_classifier(model) else KFold
    folds = splitter(N_FOLDS, shuffle=True, random_state=seed)
    function, response = METRICS[metric]
    clock = []

    def clocked(truth, predicted):
        value = function(truth, predicted)
        clock.append(time.process_time())
        return value

    scorer = metrics.make_scorer(clocked, **response)
    search = SEARCHES[method](model, space, cv=folds, scoring=scorer, random_state=seed)
    start = time.process_time()
    search.fit(X, y)
    end = time.process_time()
    row = {"seconds": end - start, "score": search.best_score_}
    if method == "dialin":
        results = search.cv_results_
        # When each candidate's last fold was scored, plus what the search does after its last one.
        ends = np.array(clock)[results["n_folds"].cumsum() - 1] - start + end - clock[-1]
        kept = ~results["dropped"]
        row["trace"] = np.column_stack([ends, results["mean_test_score"]])[kept].tolist()
        row["n_folds"] = results["n_folds"].tolist()
        row["folds"] = completed(search, X, y, folds, metric)
    return row | {"held_out": search.score(X_test, y_test)}


def completed(search, X, y, folds, metric):
    """Every candidate's score on every fold, to see whether a dropped one would have won."""
    results, splits, table = search.cv_results_, list(folds.split(X, y)), []
    for row, (params, n) in enumerate(zip(results["params"], results["n_folds"], strict=True)):
        table.append([results[f"split{fold}_test_score"][row] for fold in range(n)])
        if n < N_FOLDS:
            model = clone(search.estimator).set_params(**params)
            table[-1] += list(cross_val_score(model, X, y, cv=splits[n:], scoring=metric))
    return table


def share_to_reach(ours, theirs):
    """Our time to the peer's final score, as a share of the peer's time."""
    reached = (seconds for seconds, score in ours["trace"] if score >= theirs["score"] - 1e-12)
    return next(reached, np.inf) / theirs["seconds"]


def report(runs):
    by_key = {(run["pair"], run["seed"], run["method"]): run for run in runs}
    rows = [
        {
            "peer": method,
            "pair": pair,
            "peer's seconds": theirs["seconds"],
            "to reach": share_to_reach(ours, theirs),
            "time": ours["seconds"] / theirs["seconds"],
            "cv gain": ours["score"] - theirs["score"],
            "held-out gain": ours["held_out"] - theirs["held_out"],
        }
        for (pair, seed, method), theirs in by_key.items()
        if method != "dialin" and (ours := by_key.get((pair, seed, "dialin")))
    ]
    for peer, table in pd.DataFrame(rows).groupby("peer") if rows else ():
        both = pd.concat([table, table.assign(pair="all")]).groupby("pair", sort=False)
        summary = both[["peer's seconds", "to reach", "time"]].median()
        summary["cv gain"] = both["cv gain"].mean()
        summary["higher"] = both["cv gain"].agg(lambda gains: (gains > 1e-12).sum())
        summary["lower"] = both["cv gain"].agg(lambda gains: (gains < -1e-12).sum())
        summary["held-out gain"] = both["held-out gain"].mean()
        summary["its error"] = both["held-out gain"].sem()
        print(f"\nAgainst {peer}, {len(table)} searches\n{summary.round(4).to_string()}")
    ours = [run for run in runs if run["method"] == "dialin"]
    losses = [np.mean(run["folds"], axis=1).max() - run["score"] for run in ours]
    lost = [f"{loss:.2g}" for loss in losses if loss > 1e-12]
    print(f"\nFolds per candidate: {np.mean([run['n_folds'] for run in ours]):.2f} of {N_FOLDS}")
    print(f"Racing dropped the winner in {len(lost)} of {len(ours)} searches, losing {lost}")


def add_options(parser):
    parser.add_argument("--housing", type=Path, required=True, help="the California housing CSV")
    parser.add_argument("--out", type=Path, default=Path("results/search-cv.jsonl"))
    parser.add_argument("--suite", choices=SUITES, default="reported")
    parser.add_argument("--methods", nargs="*", choices=SEARCHES, default=list(SEARCHES))
    parser.add_argument("--seeds", type=count, default=3)


def main(args):
    warnings.simplefilter("ignore")
    runs = traces.read(args.out) if args.out.exists() else []
    done = {(run["seed"], run["pair"], run["method"]) for run in runs}
    pairs = SUITES[args.suite]
    for seed, name, method in product(range(args.seeds), pairs, args.methods):
        if (seed, name, method) not in done:
            key = {"seed": seed, "pair": name, "method": method}
            runs.append(key | run(method, pairs[name], seed, args.housing))
            traces.append(args.out, runs[-1])
    report(runs)
