"""Compare trace files: relative regret, trials needed to match each rival, and overhead.

    python -m benchmarks.score results/smooth/*.jsonl --suite smooth --ours ours --per-task

Relative regret is (best loss so far - optimum) / (the same for 100 random trials), averaged over
seeds and then over tasks: 1 is as good as 100 random trials, 0 is the optimum. On a noisy task the
loss is the true one of the point that looked best, so a lucky draw earns nothing.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks import suites, traces
from benchmarks.options import parser_with_data
from benchmarks.regret import Regret

CHECKPOINTS = (25, 50, 100)


def summary(results: dict[str, Regret], ours: Regret | None) -> list[list[str]]:
    lengths = {result.n_trials for result in results.values()}
    marks = sorted(lengths | {mark for mark in CHECKPOINTS if mark < max(lengths)})
    rows = [
        ["", "seeds", *(f"@{mark}" for mark in marks), "s.e.", "ms/trial", "ours matches after"]
    ]
    for name, result in results.items():
        curve = result.curve()
        regrets = [f"{curve[mark - 1]:.3f}" if mark <= len(curve) else "-" for mark in marks]
        error = f"{result.standard_error():.3f}" if result.seeds > 1 else "-"
        match = str((ours and ours.trials_to_reach(curve[-1])) or "-")
        rows.append([name, str(result.seeds), *regrets, error, f"{result.ms_per_trial:.2f}", match])
    return rows


def breakdown(results: dict[str, Regret], groups: dict[str, list[str]], at: int) -> list[list[str]]:
    return [[f"@{at}", *results]] + [
        [label, *(f"{result.curve(tasks)[at - 1]:.3f}" for result in results.values())]
        for label, tasks in groups.items()
    ]


def print_table(rows: list[list[str]]) -> None:
    first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
    for label, *cells in rows:
        print(label.ljust(first), *map(str.rjust, cells, rest), sep="  ")
    print()


def main(argv: Sequence[str] | None = None) -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--suite", choices=suites.SUITES, default="shared")
    parser.add_argument("--ours", help="stem of the file to hold against the others")
    parser.add_argument("--per-task", action="store_true")
    parser.add_argument("--per-family", action="store_true")
    args = parser.parse_args(argv)

    scales = suites.scales(args.suite, args.data)
    results: dict[str, Regret] = {}
    for path in args.files:
        name = str(path) if path.stem in results else path.stem
        try:
            results[name] = Regret.of(traces.read(path), scales)
        except (OSError, ValueError) as error:
            print(f"Left out {path}: {error}", file=sys.stderr)
    if not results:
        parser.error(f"no file covers the suite {args.suite}")
    if args.ours and args.ours not in results:
        parser.error(f"--ours must be one of {', '.join(results)}")

    common = min(result.n_trials for result in results.values())
    results = dict(sorted(results.items(), key=lambda item: item[1].curve()[common - 1]))
    print_table(summary(results, results.get(args.ours)))
    if args.per_family:
        families: dict[str, list[str]] = {}
        for task in scales:
            families.setdefault(task.split("/")[0], []).append(task)
        print_table(breakdown(results, families, common))
    if args.per_task:
        print_table(breakdown(results, {task: [task] for task in scales}, common))


if __name__ == "__main__":
    main()
