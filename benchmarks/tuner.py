"""Dialin's `Tuner` on the script that Mango gets, and the CPU per trial of both on one task.

    python -m benchmarks.run benchmarks.tuner:search --data PATH --out results/tuner.jsonl
    python -m benchmarks.tuner [--data PATH] [--trials 30]

The second needs arm-mango, which takes seconds per trial.
"""

from scipy.stats import uniform

import dialin
from benchmarks import traces
from benchmarks.options import count, parser_with_data
from benchmarks.overhead import TASKS
from benchmarks.peers import _scale_numbers
from benchmarks.run import Run
from benchmarks.task import Loss, Param
from benchmarks.workers import map_in_workers

SEARCHES = {"Tuner": "benchmarks.tuner:search", "Mango": "benchmarks.peers:mango"}
WARM_UP_TRIALS = 6  # so that lazy imports are not charged to the trials


def search(space: list[Param], loss: Loss, n_trials: int, seed: int) -> None:
    dialin.Tuner(
        {p.name: list(p.choices) or uniform(0, 1) for p in space},
        lambda batch: [loss(_scale_numbers(space, x)) for x in batch],
        {"num_iteration": n_trials - 2, "log_progress": False, "seed": seed},
    ).minimize()


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--trials", type=count, default=30)
    args = parser.parse_args()

    suite = "shared" if args.data else "smooth"
    task = TASKS[suite][0]
    print(f"CPU per trial over {args.trials} trials of {task}")
    costs = {}
    for name, path in SEARCHES.items():
        runs = [Run(path, suite, args.data, task, n, seed=0) for n in (WARM_UP_TRIALS, args.trials)]
        _, trace = map_in_workers(Run.trace, runs)
        costs[name] = traces.ms_per_trial([trace])
        print(f"  {name:8}{costs[name]:10.2f} ms", flush=True)
    print(f"  Mango takes {costs['Mango'] / costs['Tuner']:.0f} times as long")


if __name__ == "__main__":
    main()
