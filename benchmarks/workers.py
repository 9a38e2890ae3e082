"""Single-threaded worker processes, so that CPU times compare like with like."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def map_in_workers(function: Callable[[T], R], items: Iterable[T], jobs: int = 1) -> Iterator[R]:
    """Results in order, from processes that start afresh and end with the iteration."""
    # Read when a worker loads its BLAS, which is why workers are spawned and not forked.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)
