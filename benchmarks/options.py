"""Command-line options that several benchmarks take."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path

from benchmarks import suites


def count(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError("must be at least 1")
    return int(text)


def add_suite_options(parser: ArgumentParser, choices: Sequence[str] = suites.SUITES) -> None:
    """The first of `choices` is the default."""
    parser.add_argument("--suite", choices=choices, default=choices[0], help="default: %(default)s")
    parser.add_argument(
        "--data",
        type=Path,
        help=f"the folder with tasks.json, or the real tables (default: {suites.TABLES})",
    )
    parser.add_argument("--tasks", nargs="+", metavar="NAME", help="only these tasks or families")
    parser.add_argument("--every", type=count, default=1, metavar="N", help="only every Nth task")


def chosen_tasks(args: Namespace) -> list[str]:
    names = suites.names(args.suite, args.data)
    if args.tasks:
        if unknown := set(args.tasks) - {*names, *map(suites.family, names)}:
            raise SystemExit(f"{args.suite} has no {min(unknown)}. It has {', '.join(names)}.")
        names = [name for name in names if {name, suites.family(name)} & set(args.tasks)]
    return names[:: args.every]
