"""Draw relative regret against trials for some trace files. The first is drawn boldest.

python -m benchmarks.plot results/*.jsonl --suite heldout --labels Dialin ... --out regret.png
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from benchmarks import suites, traces
from benchmarks.options import parser_with_data
from benchmarks.regret import Regret

COLOURS = ("#1f5fbf", "#d9822b", "#3b9c6a", "#8a8f98", "#a356b5")


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--labels", nargs="+", required=True)
    parser.add_argument("--suite", choices=suites.SUITES, default="heldout")
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()

    scales = suites.scales(args.suite, args.data)
    results = [Regret.of(traces.read(path), scales) for path in args.files]
    figure, axes = plt.subplots(figsize=(7.2, 3.8), layout="constrained")
    for result, label, colour in zip(results, args.labels, COLOURS, strict=False):
        curve, is_first = result.curve(), result is results[0]
        axes.plot(np.arange(1, len(curve) + 1), curve, color=colour, lw=2.6 if is_first else 1.5)
        axes.text(len(curve) + 1.5, curve[-1], label, color=colour, va="center")
        if not is_first and (matched := results[0].trials_to_reach(curve[-1])):
            axes.plot([matched, len(curve)], [curve[-1]] * 2, ":", color=colour, lw=1)
            axes.plot(matched, curve[-1], "o", color=colour)
            axes.text(matched - 1.2, curve[-1], matched, color=colour, ha="right", va="top")
    axes.set(yscale="log", xlim=(5, 100), ylim=(0.08, 5), xlabel="trials")
    axes.set_ylabel("relative regret (lower is better)")
    axes.set_yticks([0.1, 0.3, 1, 3], ["0.1", "0.3", "1", "3"])
    axes.set_title(f"Trials to match each peer's 100, over {len(scales)} tasks", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(args.out, dpi=110)


if __name__ == "__main__":
    main()
