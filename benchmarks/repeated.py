"""What the benchmarks that repeat a search over surrogate tasks and seeds have in common."""

from argparse import ArgumentParser, Namespace

import numpy as np

from benchmarks import suites
from benchmarks.options import count, parser_with_data


def parser_for_repeats(description: str | None) -> ArgumentParser:
    parser = parser_with_data(description)
    parser.add_argument("--suite", choices=suites.DRAWN, default="heldout")
    parser.add_argument("--seeds", type=count, default=15)
    parser.add_argument("--every", type=count, default=1, help="take every nth task of the suite")
    return parser


def surrogate_tasks(args: Namespace) -> list[str]:
    return list(suites.scales(args.suite))[:: args.every]


def mean_and_error(figures: np.ndarray) -> str:
    """Of (tasks, seeds). The tasks are fixed: only seeds count as chance."""
    error = np.sqrt(figures.var(axis=1, ddof=1).mean() / figures.size)
    return f"{figures.mean():.3f} ({error:.3f})"
