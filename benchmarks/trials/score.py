"""Compare trace files by relative regret, with standard errors over seeds in brackets.

    python -m benchmarks score results/real/*.jsonl --peer optuna_gp --per-family

Relative regret is the best loss so far less the optimum, divided by the same for 100 random trials.
On the real suites the optimum is the least loss in any of the files, so compare figures only within
one call. "test" is the loss on other rows, less the least seen there, in the same unit. On a noisy
task the loss is the true one of the point that looked best, so a lucky draw earns nothing.
"""

from argparse import ArgumentParser, Namespace

from benchmarks import suites
from benchmarks.figures import Mean, print_table
from benchmarks.trials.regret import Result, add_file_options, read_results

CHECKPOINTS = (10, 20, 25, 50, 100)
# Steadier than one checkpoint. Before trial 6 every optimiser is still guessing.
FIRST, LAST = 6, 50


def figures(result: Result, marks: list[int]) -> dict[str, Mean | None]:
    columns = {f"@{mark}": result.regret.mean(mark, mark) for mark in marks}
    columns[f"mean {FIRST}-{LAST}"] = result.regret.mean(FIRST, LAST)
    if result.test_regret:
        columns[f"test {FIRST}-{LAST}"] = result.test_regret.mean(FIRST, LAST)
    return columns


def summary(results: dict[str, Result], marks: list[int]) -> list[list[object]]:
    rows: list[list[object]] = []
    for name, result in results.items():
        columns = figures(result, marks)
        rows.append([name, result.regret.n_seeds, *columns.values(), f"{result.ms_per_trial:.2f}"])
    return [["", "seeds", *columns, "CPU ms"], *rows]


def ratios(results: dict[str, Result], peer: str, marks: list[int]) -> list[list[object]]:
    rival = results[peer]
    theirs = figures(rival, marks)
    rows: list[list[object]] = [
        [f"ratio to {peer}", *theirs, "CPU", f"trials to match its {rival.regret.n_trials}"]
    ]
    for name, result in results.items():
        if name == peer:
            continue
        pairs = zip(figures(result, marks).values(), theirs.values(), strict=True)
        cells = [own.over(their) if own and their else None for own, their in pairs]
        cpu = f"{result.ms_per_trial / rival.ms_per_trial:.3g}" if rival.ms_per_trial else None
        rows.append([name, *cells, cpu, result.regret.trials_to_match(rival.regret)])
    return rows


def breakdown(results: dict[str, Result], groups: dict[str, list[str]]) -> list[list[object]]:
    last = min(LAST, *(result.regret.n_trials for result in results.values()))
    first = min(FIRST, last)
    rows: list[list[object]] = [[f"mean {first}-{last}", *results]]
    for label, tasks in groups.items():
        rows.append([label, *(each.regret.mean(first, last, tasks) for each in results.values())])
    return rows


def add_options(parser: ArgumentParser) -> None:
    add_file_options(parser)
    parser.add_argument("--peer", nargs="+", default=[], metavar="NAME", help="add ratios to these")
    parser.add_argument("--per-family", action="store_true")
    parser.add_argument("--per-task", action="store_true")


def main(args: Namespace) -> None:
    results = read_results(args)
    if not set(args.peer) <= results.keys():
        raise SystemExit(f"--peer must be among {', '.join(results)}.")
    lengths = {result.regret.n_trials for result in results.values()}
    marks = sorted(lengths | {mark for mark in CHECKPOINTS if mark < max(lengths)})
    print_table(summary(results, marks))
    for peer in args.peer:
        print_table(ratios(results, peer, marks))

    tasks = list(next(iter(results.values())).regret.curves)
    if args.per_family:
        families: dict[str, list[str]] = {}
        for task in tasks:
            families.setdefault(suites.family(task), []).append(task)
        print_table(breakdown(results, families))
    if args.per_task:
        print_table(breakdown(results, {task: [task] for task in tasks}))
