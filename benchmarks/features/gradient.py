"""Hold 50 trials of the gradient sampler against 500 of the default, on 50 per-feature penalties.

    python -m benchmarks gradient

Each seed draws new data. Losses are means over seeds; the test set plays no part in the search.
"""

from argparse import ArgumentParser, Namespace
from collections import defaultdict

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.figures import print_table
from benchmarks.options import count
from examples.per_feature_penalties import OBJECTIVES, compare


def report(model: str, seeds: int, default_trials: int) -> None:
    curves, test_losses = defaultdict(list), defaultdict(list)
    for seed in range(seeds):
        for way, study, test_loss in compare(model, seed, default_trials):
            curves[way].append(np.minimum.accumulate([trial.value for trial in study.trials]))
            test_losses[way].append(test_loss)
    rows = [[model, "trials", "validation", "test"]]
    for way, runs in curves.items():
        losses = np.mean(runs, axis=0)[-1], np.mean(test_losses[way])
        rows.append([way, str(len(runs[0])), *(f"{loss:.4f}" for loss in losses)])
    print_table(rows)
    pairs = zip(curves["per feature, gradient"], curves["per feature, default"], strict=True)
    ahead = [np.flatnonzero(ours < theirs[-1]) for ours, theirs in pairs]
    needed = [str(trials[0] + 1) if len(trials) else "never" for trials in ahead]
    print(f"Trials until gradient passes the default's best, by seed: {', '.join(needed)}\n")


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--seeds", type=count, default=5)
    parser.add_argument("--default-trials", type=count, default=500)


def main(args: Namespace) -> None:
    with threadpool_limits(1):
        for model in OBJECTIVES:
            report(model, args.seeds, args.default_trials)
