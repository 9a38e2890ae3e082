"""Tune a booster on real tables for a fixed CPU time, and test it on rows that it never saw.

    python -m benchmarks contest search_cv flaml optuna_tpe --seconds 20 --seeds 2

The gain is the per cent less test loss than the untuned model's: 100 log(untuned / tuned). A method
is one of those above, or module:function for your own `(model, X, y, seconds, seed)`, which returns
something fitted. Runs that the file already holds are skipped, and all that it holds are printed.
"""

import pkgutil
import time
import warnings
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score, train_test_split
from xgboost import XGBClassifier, XGBRegressor

from benchmarks import suites, traces
from benchmarks.figures import Mean, print_table
from benchmarks.options import count
from benchmarks.workers import map_in_workers

TEST_SHARE = 0.35
N_FOLDS = 5
WARM_UP_SECONDS = 2
ENDLESS = 100_000  # candidates, so that only the time ends a search


class Run(NamedTuple):
    method: str
    model: str
    seconds: float
    data: str
    seed: int


def _has_classes(y: pd.Series) -> bool:
    return y.name == "class"


def _split(path: Path, seed: int) -> list[Any]:
    rows = pd.read_csv(path)
    X, y = rows.iloc[:, :-1], rows.iloc[:, -1]
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]), "category"))
    X.columns = [f"x{i}" for i in range(X.shape[1])]  # the boosters refuse some names
    strata = y if _has_classes(y) else None
    return train_test_split(X, y, test_size=TEST_SHARE, random_state=seed, stratify=strata)


def _estimator(model: str, y: pd.Series) -> Any:
    if model == "xgboost":
        kind = XGBClassifier if _has_classes(y) else XGBRegressor
        return kind(n_jobs=1, enable_categorical=True)
    kind = LGBMClassifier if _has_classes(y) else LGBMRegressor
    return kind(n_jobs=1, verbose=-1)


def _validation(y: pd.Series, seed: int) -> dict[str, Any]:
    if _has_classes(y):
        splitter, scoring = StratifiedKFold, "neg_log_loss"
    else:
        splitter, scoring = KFold, "neg_root_mean_squared_error"
    return {"cv": splitter(N_FOLDS, shuffle=True, random_state=seed), "scoring": scoring}


def search_cv(
    model: str, X: pd.DataFrame, y: pd.Series, seconds: float, seed: int, **options: Any
) -> Any:
    """With its built-in space."""
    import dialin

    options |= _validation(y, seed) | {"n_iter": ENDLESS, "timeout": seconds, "random_state": seed}
    return dialin.SearchCV(_estimator(model, y), **options).fit(X, y)


def flaml(model: str, X: pd.DataFrame, y: pd.Series, seconds: float, seed: int) -> Any:
    from flaml import AutoML

    task, metric = ("classification", "log_loss") if _has_classes(y) else ("regression", "rmse")
    learner = {"lightgbm": "lgbm", "xgboost": "xgboost"}[model]
    options = {"time_budget": seconds, "seed": seed, "n_jobs": 1, "verbose": 0}
    search = AutoML()
    search.fit(X, y, task=task, metric=metric, estimator_list=[learner], **options)
    return search


def optuna_tpe(model: str, X: pd.DataFrame, y: pd.Series, seconds: float, seed: int) -> Any:
    """As people write it: an ordinary space, and the mean of five folds."""
    import optuna

    def objective(trial: optuna.Trial) -> float:
        trial.suggest_int("n_estimators", 30, 600, log=True)
        trial.suggest_float("learning_rate", 0.01, 0.5, log=True)
        trial.suggest_float("colsample_bytree", 0.3, 1)
        trial.suggest_float("subsample", 0.5, 1)
        trial.suggest_float("reg_lambda", 1e-3, 100, log=True)
        if model == "xgboost":
            trial.suggest_int("max_depth", 2, 10)
            trial.suggest_float("min_child_weight", 0.1, 30, log=True)
        else:
            trial.suggest_int("num_leaves", 3, 128, log=True)
            trial.suggest_int("min_child_samples", 2, 200, log=True)
            trial.suggest_int("subsample_freq", 1, 1)
        candidate = _estimator(model, y).set_params(**trial.params)
        return cross_val_score(candidate, X, y, **_validation(y, seed)).mean()

    def stop_when_due(study: optuna.Study, trial: Any) -> None:
        if time.process_time() > deadline:  # its own `timeout` reads the calendar's clock
            study.stop()

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    deadline = time.process_time() + seconds
    study.optimize(objective, callbacks=[stop_when_due])
    return _estimator(model, y).set_params(**study.best_params).fit(X, y)


METHODS = {"search_cv": search_cv, "flaml": flaml, "optuna_tpe": optuna_tpe}


@cache
def _warm_method(name: str, model: str) -> Callable[..., Any]:
    """After a short search, so that lazy imports do not eat into the first run's time."""
    method = METHODS.get(name) or pkgutil.resolve_name(name)
    X = pd.DataFrame(np.random.default_rng(0).random((200, 3)), columns=["a", "b", "c"])
    method(model, X, X.sum(axis=1).rename("target"), WARM_UP_SECONDS, 0)
    return method


def _measure(folder: Path, run: Run) -> dict[str, Any]:
    """Only for a worker process: its clocks become CPU time, so a busy machine is fair to all."""
    time.time = time.monotonic = time.perf_counter = time.process_time
    warnings.simplefilter("ignore")
    method = _warm_method(run.method, run.model)
    X, X_test, y, y_test = _split(folder / f"{run.data}.csv.gz", run.seed)

    def loss(fitted: Any) -> float:
        if _has_classes(y):
            return log_loss(y_test, fitted.predict_proba(X_test))
        return root_mean_squared_error(y_test, fitted.predict(X_test))

    untuned = loss(_estimator(run.model, y).fit(X, y))
    began = time.process_time()
    fitted = method(run.model, X, y, run.seconds, run.seed)
    cpu = round(time.process_time() - began, 2)
    return run._asdict() | {"cpu_s": cpu, "loss": loss(fitted), "untuned": untuned}


def _summary(results: list[dict[str, Any]]) -> list[list[object]]:
    rows: list[list[object]] = [["", "model", "seconds", "tables", "runs", "gain", "CPU s"]]
    frame = pd.DataFrame(results)
    frame["gain"] = 100 * np.log(frame.untuned / frame.loss)
    for (model, seconds, method), runs in frame.groupby(["model", "seconds", "method"]):
        gains = defaultdict(dict)
        for run in runs.itertuples():
            gains[run.data][run.seed] = run.gain
        gain, cpu = Mean.of(list(gains.values())), f"{runs.cpu_s.mean():.1f}"
        rows.append([method, model, f"{seconds:g}", len(gains), len(runs), gain, cpu])
    return rows


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("methods", nargs="*", default=list(METHODS), metavar="METHOD")
    parser.add_argument("--model", choices=["lightgbm", "xgboost"], default="lightgbm")
    parser.add_argument("--seconds", type=float, nargs="+", default=[20])
    parser.add_argument("--seeds", type=count, default=1)
    parser.add_argument("--data", type=Path, help=f"a folder of tables (default: {suites.TABLES})")
    parser.add_argument("--every", type=count, default=1, metavar="N", help="only every Nth table")
    parser.add_argument("--out", type=Path, default=Path("results/contest.jsonl"))
    parser.add_argument("--jobs", type=count, default=1, help="worker processes")


def main(args: Namespace) -> None:
    if unknown := [name for name in args.methods if name not in METHODS and ":" not in name]:
        raise SystemExit(f"No method {unknown[0]}. Give {', '.join(METHODS)} or module:function.")
    folder = suites.tables(args.data)
    tables = sorted(path.name.removesuffix(".csv.gz") for path in folder.glob("*.csv.gz"))
    results = traces.read(args.out) if args.out.exists() else []
    done = {Run(*(result[field] for field in Run._fields)) for result in results}
    cases = product(range(args.seeds), tables[:: args.every], args.seconds, args.methods)
    runs = [Run(method, args.model, seconds, table, seed) for seed, table, seconds, method in cases]
    runs = [run for run in runs if run not in done]
    for result in map_in_workers(partial(_measure, folder), runs, args.jobs):
        traces.append(args.out, result)
        results.append(result)
    print_table(_summary(results))
