"""Draw relative regret against trials, from the files that `score` takes.

    python -m benchmarks plot results/real/*.jsonl --ours default --out regret.png

Dots mark the trial at which `--ours` matches each other's last result.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from benchmarks.trials.regret import add_file_options, read_results
from benchmarks.trials.score import FIRST

LABELS = {
    "default": "Dialin",
    "optuna_gp": "Optuna GP",
    "optuna_tpe": "Optuna TPE",
    "random_search": "Random search",
    "hebo": "HEBO",
}
OUR_COLOUR = "#1f5fbf"
COLOURS = ("#d9822b", "#3b9c6a", "#8a8f98", "#a356b5", "#c2453d", "#8c6d31", "#2aa5b8")


def add_options(parser: ArgumentParser) -> None:
    add_file_options(parser)
    parser.add_argument("--ours", default="default", metavar="NAME", help="the file drawn boldest")
    parser.add_argument("--out", type=Path, required=True)


def main(args: Namespace) -> None:
    regrets = {name: result.regret for name, result in read_results(args).items()}
    if args.ours not in regrets:
        raise SystemExit(f"--ours must be one of {', '.join(regrets)}.")
    ours = regrets.pop(args.ours)
    figure = Figure(figsize=(7.2, 3.8), layout="constrained")
    axes = figure.subplots()

    def draw(name: str, curve: np.ndarray, colour: str, width: float) -> None:
        trials = np.arange(FIRST, len(curve) + 1)
        axes.plot(trials, curve[FIRST - 1 :], color=colour, lw=width, label=LABELS.get(name, name))

    draw(args.ours, ours.curve(), OUR_COLOUR, 2.6)
    for index, (name, regret) in enumerate(regrets.items()):
        curve, colour = regret.curve(), COLOURS[index % len(COLOURS)]
        draw(name, curve, colour, 1.5)
        if matched := ours.trials_to_match(regret):
            axes.plot([matched, len(curve)], [curve[-1]] * 2, ":", color=colour, lw=1)
            axes.plot(matched, curve[-1], "o", color=colour)
            axes.text(matched - 1.2, curve[-1], matched, color=colour, ha="right", va="top")
    axes.set(yscale="log", xlabel="trials", ylabel="relative regret (lower is better)")
    axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_title(f"Trials to match each peer's result, over {len(ours.curves)} tasks", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(args.out, dpi=110)
