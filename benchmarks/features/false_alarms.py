"""How often `compare` tells apart methods that are equally good, with and without its corrections.

python -m benchmarks false-alarms
"""

from itertools import combinations

import numpy as np
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

import dialin
from benchmarks.figures import print_table
from benchmarks.options import count
from dialin.sklearn.folds import fixed_folds
from dialin.sklearn.statistics import Noise

N_ROWS = 100


def stump_scores(rng, n_methods, folds, lead=0.0):
    """Accuracies, by method and fold, of a tuned threshold on a feature of each method's own.

    The features are equally telling, so no method is better, unless the first is given a `lead`.
    """
    y = rng.integers(2, size=N_ROWS)
    shifts = np.full(n_methods, 0.5)
    shifts[0] += lead
    x = rng.normal(size=(n_methods, N_ROWS)) + shifts[:, None] * (y - 0.5)
    is_right = (x[:, None, :] > np.linspace(-1.5, 1.5, 13)[:, None]) == y
    scores = []
    for train, test in folds:
        chosen = is_right[:, :, train].mean(axis=2).argmax(axis=1)
        scores.append(is_right[np.arange(n_methods), chosen][:, test].mean(axis=1))
    return np.transpose(scores)


def search_scores(rng, n_methods, folds):
    """The same for whole runs of `compare`, on random searches that differ only in their seeds."""
    X = rng.normal(size=(N_ROWS, 30))
    y = X @ rng.normal(size=30) + rng.normal(0, 4, N_ROWS)
    methods = {str(n): {"sampler": "random", "random_state": n} for n in range(n_methods)}
    space, seed = {"alpha": dialin.Float(0.1, 1000, log=True)}, int(rng.integers(2**31))
    options = {"n_iter": 3, "inner_cv": 2, "random_state": seed, "progress": False}
    return dialin.compare(Ridge(), space, X, y, methods, outer_cv=folds, **options).scores.T.values


def alarm_rates(draw, n_methods, n_folds, n_runs, **options):
    """The share of runs in which any pair is told apart: by `compare`, and by paired t-tests."""
    rng, folds = np.random.default_rng(0), fixed_folds(KFold(n_folds).split(np.zeros(N_ROWS)))
    noise, pairs = Noise(folds, 0.95), np.array(list(combinations(range(n_methods), 2)))
    ours, plain = [], []
    for _ in range(n_runs):
        scores = draw(rng, n_methods, folds, **options)
        ours.append(min(noise.difference(*scores[pair], len(pairs))[1] for pair in pairs))
        gaps = scores[pairs[:, 0]] - scores[pairs[:, 1]]
        bar = stats.t.isf(0.025, n_folds - 1) * gaps.std(axis=1, ddof=1) / np.sqrt(n_folds)
        plain.append((np.abs(gaps.mean(axis=1)) > bar).any())
    return np.mean(np.less(ours, 0.05)), np.mean(plain)


def add_options(parser):
    parser.add_argument("--runs", type=count, default=2000, help="a twentieth for whole searches")


def main(args):
    runs = args.runs
    rows = [["methods", "number", "outer folds", "data sets", "compare", "paired t-tests"]]
    for label, draw, shape, options in [
        ("equal thresholds", stump_scores, (2, 5, runs), {}),
        ("equal thresholds", stump_scores, (2, 10, runs), {}),
        ("equal thresholds", stump_scores, (6, 5, runs), {}),
        ("equal random searches", search_scores, (3, 5, max(1, runs // 20)), {}),
        ("one is 17 points better", stump_scores, (2, 5, runs), {"lead": 1.0}),
        ("one is 17 points better", stump_scores, (2, 10, runs), {"lead": 1.0}),
        ("one is 17 points better", stump_scores, (6, 5, runs), {"lead": 1.0}),
    ]:
        rates = [f"{rate:.1%}" for rate in alarm_rates(draw, *shape, **options)]
        rows.append([label, *shape, *rates])
    print_table(rows)
