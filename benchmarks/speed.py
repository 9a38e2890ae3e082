"""CPU time and peak memory of each feature as a study grows, beside the peers that have it.

    python -m benchmarks.speed results.jsonl [--only tpe load] [--tools dialin] [--sizes 20x2]

Each cell is a new process. It fills a study with random results, and then times further trials
(ms for each) or one call (ms). Results are added to the file, and the latest make the table.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.speed_cells import FEATURES

SIZES = [f"{trials}x{width}" for width in (2, 100) for trials in (20, 1000, 10_000)]
TOOLS = ("dialin", "optuna", "rustuna", "sklearn")


def measure(feature: str, tool: str, size: str, cap: int) -> list[float] | None:
    """Milliseconds and peak megabytes, or `None` if the process needs over `cap` CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [sys.executable, "-m", "benchmarks.speed_cells", feature, tool, size, folder],
            capture_output=True,
            text=True,
            # One thread, whose own clock stays exact under a limit, unlike the process's.
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (cap, cap)),
        )
    if done.returncode > 0:
        raise RuntimeError(done.stderr)
    return None if done.returncode else json.loads(done.stdout.splitlines()[-1])


def table(path: Path) -> str:
    costs = {tuple(key): cost for *key, cost in map(json.loads, path.read_text().splitlines())}
    lines = [f"| feature | tool | {' | '.join(SIZES)} |", "|---" * (2 + len(SIZES)) + "|"]
    for feature, by_tool in FEATURES.items():
        for tool in by_tool:
            keys = [(feature, tool, size) for size in SIZES]
            cells = [_shown(costs[key]) if key in costs else "-" for key in keys]
            lines.append(f"| {feature * (tool == 'dialin')} | {tool} | {' | '.join(cells)} |")
    return "\n".join(lines)


def _shown(cost: list[float] | None) -> str:
    return "capped" if cost is None else f"{float(f'{cost[0]:.2g}'):,g} ({cost[1]:.0f})"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--only", nargs="*", choices=FEATURES, default=FEATURES)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--sizes", nargs="+", default=SIZES, help="trials x parameters")
    parser.add_argument("--cap", type=int, default=12, help="CPU seconds for each cell")
    args = parser.parse_args()

    for feature in args.only:
        for tool in (tool for tool in FEATURES[feature] if tool in args.tools):
            for size in args.sizes:
                cost = measure(feature, tool, size, args.cap)
                print(feature, tool, size, _shown(cost), file=sys.stderr)
                with args.results.open("a") as results:
                    print(json.dumps([feature, tool, size, cost]), file=results)
    print(table(args.results))


if __name__ == "__main__":
    main()
