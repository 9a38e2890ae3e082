"""The housing search of california_housing.py, written as for Mango: serially, or on Dask.

The published list for max_features is kept. Today's scikit-learn rejects its "auto", so those
trials fail, the search goes on, and the summary names the cause.

--dask needs: pip install ".[dask]"
"""

import argparse
import logging
from contextlib import contextmanager

from california_housing import Housing, read_arguments

from dialin import Tuner


@contextmanager
def serially(task):
    yield lambda batch: [task.validation_rmse(params) for params in batch]


@contextmanager
def on_dask(task, n_workers):
    from dask.distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.CRITICAL,  # Dialin reports the trials that fail
    )
    with cluster, Client(cluster) as client:
        sent = client.scatter(task, broadcast=True)  # the data travels once

        def objective(batch):
            jobs = [client.submit(Housing.validation_rmse, sent, p, pure=False) for p in batch]
            return client.gather(jobs)

        yield objective


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=40)
    parser.add_argument(
        "--dask", type=int, metavar="WORKERS", help="run a trial on each worker in each iteration"
    )
    args, task = read_arguments(parser, argv)

    space = {**task.space, "max_features": ["sqrt", "log2", "auto"]}
    options = {"num_iteration": args.iterations, "initial_random": 10, "seed": args.seed}
    with on_dask(task, args.dask) if args.dask else serially(task) as objective:
        tuner = Tuner(space, objective, {**options, "batch_size": args.dask or 1})
        results = tuner.minimize()

    print(tuner.study)
    print(f"\nValidation RMSE: {results['best_objective']:.4f}")
    print(f"Test RMSE: {task.test_rmse(results['best_params']):.4f} (in $100,000)")


if __name__ == "__main__":
    main()
