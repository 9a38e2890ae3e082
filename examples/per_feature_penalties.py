"""Tune one penalty for each of 50 features by following exact gradients."""

import argparse

import numpy as np

import dialin
from dialin.hypergradients import LogisticObjective, RidgeObjective

OBJECTIVES = {"ridge": RidgeObjective, "logistic": LogisticObjective}
N_FEATURES, N_USEFUL = 50, 8


def make_data(model, seed):
    """Training, validation and test sets, each (X, y). Only the first few features matter."""
    rng = np.random.default_rng(seed)
    weights = np.zeros(N_FEATURES)
    weights[:N_USEFUL] = rng.choice([-1, 1], N_USEFUL) * rng.uniform(0.5, 1.5, N_USEFUL)

    def draw(n_rows):
        X = rng.normal(size=(n_rows, N_FEATURES))
        if model == "ridge":
            return X, X @ weights + rng.normal(size=n_rows)
        return X, X @ weights + rng.logistic(size=n_rows) > 0

    return draw(100), draw(1000), draw(5000)


def compare(model, seed, default_trials):
    """For each way to tune: the study, and the loss of its best penalties on the test set."""
    train, valid, test = make_data(model, seed)
    ways = {
        "one penalty, gradient": (False, "gradient", 20),
        "per feature, default": (True, "auto", default_trials),
        "per feature, gradient": (True, "gradient", 50),
    }
    for way, (per_feature, sampler, n_trials) in ways.items():
        objective = OBJECTIVES[model](*train, *valid, per_feature=per_feature)
        study = dialin.minimize(
            objective, objective.space, n_trials, sampler=sampler, seed=seed, progress=False
        )
        on_test = OBJECTIVES[model](*train, *test, per_feature=per_feature)
        yield way, study, on_test(study.best_params).value


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=OBJECTIVES, default="ridge")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help="30 default trials instead of 500")
    args = parser.parse_args(argv)

    print(f"{'':22}{'trials':>7}{'validation loss':>17}{'test loss':>11}", flush=True)
    for way, study, test_loss in compare(args.model, args.seed, 30 if args.quick else 500):
        print(f"{way:22}{len(study.trials):7}{study.best_value:17.4f}{test_loss:11.4f}", flush=True)
    penalties = list(study.best_params.values())
    useful, useless = np.median(penalties[:N_USEFUL]), np.median(penalties[N_USEFUL:])
    print(f"\nMedian penalty: {useful:,.2f} for useful features, {useless:,.0f} for the others.")


if __name__ == "__main__":
    main()
