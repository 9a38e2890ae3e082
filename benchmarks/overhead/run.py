"""Measure what Dialin itself costs, most of it beside Optuna.

    python -m benchmarks overhead [PART ...]

`busy`, `speedup`, `commands`, `run` and `report` measure wall time, so they need an idle machine.
`report` needs Playwright and Chromium. The CPU of a suggestion is in the output of `score`.
"""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from benchmarks.overhead import commands, report, search, storage

# Each takes a folder for its files.
PARTS = {
    "import": search.importing,
    "long": search.long_run,
    "speedup": search.speedup,
    "busy": search.busy,
    "storing": storage.storing,
    "opening": storage.opening,
    "commands": commands.by_hand,
    "run": commands.run,
    "report": report.speed,
}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))


def main(args: Namespace) -> None:
    if not set(args.parts) <= PARTS.keys():
        raise SystemExit(f"The parts are {', '.join(PARTS)}.")
    for name in args.parts:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder))
