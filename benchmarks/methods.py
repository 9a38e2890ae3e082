"""Run several optimisers side by side, and print their regret along the way and their CPU time.

    python -m benchmarks.methods ours:tpe peers:rustuna_tpe --suite smooth --trials 5000 --seeds 1

They take turns on each task, so that a change in the machine's load falls on all of them.
"""

from collections.abc import Sequence

from benchmarks import suites
from benchmarks.options import count, parser_with_data
from benchmarks.overhead import WARM_UP_TRIALS
from benchmarks.regret import Regret
from benchmarks.run import Run
from benchmarks.score import breakdown, print_table
from benchmarks.traces import Trace

CHECKPOINTS = (100, 300, 1000)


def summary(results: dict[str, Regret], n_trials: int) -> list[list[str]]:
    marks = [*(mark for mark in CHECKPOINTS if mark < n_trials), n_trials]
    rows = [["", *(f"@{mark}" for mark in marks), "s.e.", "ms/trial"]]
    for name, result in results.items():
        regrets = [f"{result.curve()[min(mark, result.n_trials) - 1]:.3f}" for mark in marks]
        error = f"{result.standard_error():.3f}" if result.seeds > 1 else "-"
        rows.append([name, *regrets, error, f"{result.ms_per_trial:.2f}"])
    return rows


def main(argv: Sequence[str] | None = None) -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("searches", nargs="+", help="module:function, within benchmarks")
    parser.add_argument("--suite", choices=suites.SUITES, default="shared")
    parser.add_argument("--seeds", type=count, default=10)
    parser.add_argument("--trials", type=count, default=100)
    parser.add_argument("--every", type=count, default=1, help="take only every nth task")
    args = parser.parse_args(argv)

    scales = dict(list(suites.scales(args.suite, args.data).items())[:: args.every])

    def trace(search: str, task: str, n_trials: int, seed: int) -> Trace:
        return Run(f"benchmarks.{search}", args.suite, args.data, task, n_trials, seed).trace()

    for search in args.searches:  # so that lazy imports are not charged to the trials
        trace(search, next(iter(scales)), 2 * WARM_UP_TRIALS, seed=0)
    traces: dict[str, list[Trace]] = {search: [] for search in args.searches}
    for seed in range(args.seeds):
        for task in scales:
            for search, runs in traces.items():
                runs.append(trace(search, task, args.trials, seed))
    results = {search: Regret.of(runs, scales) for search, runs in traces.items()}
    print_table(summary(results, args.trials))
    common = min(result.n_trials for result in results.values())
    print_table(breakdown(results, {task: [task] for task in scales}, common))


if __name__ == "__main__":
    main()
