"""Run one optimiser on every task of a suite and append its traces to a JSON Lines file.

    python -m benchmarks.run benchmarks.ours:default --suite smooth --out results/smooth/ours.jsonl

Runs that the file already holds are skipped.
"""

import pkgutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import suites, traces
from benchmarks.options import count, parser_with_data
from benchmarks.workers import map_in_workers


class Run(NamedTuple):
    """Everything by name, so that it can be sent to a worker."""

    search: str
    suite: str
    data: Path | None
    task: str
    n_trials: int
    seed: int

    def trace(self) -> traces.Trace:
        search = pkgutil.resolve_name(self.search)
        task = suites.load(self.suite, self.task, self.data)
        return traces.record(search, self.task, task, self.n_trials, self.seed)


def main(argv: Sequence[str] | None = None) -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("search", help="module:function")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--suite", choices=suites.SUITES, default="shared")
    parser.add_argument("--seeds", type=count, default=10)
    parser.add_argument("--trials", type=count, default=100)
    parser.add_argument("--jobs", type=count, default=1, help="worker processes")
    args = parser.parse_args(argv)

    held = traces.read(args.out) if args.out.exists() else []
    length = max((len(trace["losses"]) for trace in held), default=args.trials)
    if length != args.trials:
        parser.error(f"{args.out} holds runs of {length} trials, not {args.trials}: use a new file")
    done = {(trace["task"], trace["seed"]) for trace in held}
    names = suites.scales(args.suite, args.data)
    runs = [
        Run(args.search, args.suite, args.data, name, args.trials, seed)
        for seed in range(args.seeds)
        for name in names
        if (name, seed) not in done
    ]
    for trace in map_in_workers(Run.trace, runs, args.jobs):
        traces.append(args.out, trace)


if __name__ == "__main__":
    main()
