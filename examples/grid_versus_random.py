"""Set grid search against random search and the default, where few of many parameters matter.

A grid spends its trials on the same few values of the parameters that matter. Random search tries
a new value each time, and the default sampler also learns which parameters those are.

It needs: pip install ".[examples]"
"""

import argparse
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

import dialin

DIMENSIONS = (10, 50)
N_IMPORTANT = 3
SAMPLERS = {
    "grid,\n3 values": dialin.samplers.Grid(points=3),
    "grid,\n11 values": "grid",
    "random": "random",
    "default": "auto",
}
COLOURS = ("#b8b8b8", "#8c8c8c", "#e69f00", "#0072b2")


def make_problem(dimensions, seed):
    """A rippled bowl with its minimum, 0, at a random place. The error is the value itself."""
    rng = np.random.default_rng([dimensions, seed])
    best = rng.uniform(0, 1, dimensions)
    weights = np.full(dimensions, 1e-4)
    weights[rng.choice(dimensions, N_IMPORTANT, replace=False)] = 1

    def error(params):
        offsets = np.array(list(params.values())) - best
        return weights @ (offsets**2 + 0.01 * np.sin(10 * offsets) ** 2)

    return error, {f"x{i}": dialin.Float(0, 1) for i in range(dimensions)}


def measure(sampler, dimensions, n_trials, n_problems):
    """The least error found on each problem, and the CPU seconds that each search took."""
    errors, seconds = [], []
    for seed in range(n_problems):
        error, space = make_problem(dimensions, seed)
        start = time.process_time()
        study = dialin.minimize(error, space, n_trials, sampler=sampler, seed=seed, progress=False)
        seconds.append(time.process_time() - start)
        errors.append(study.best_value)
    return errors, seconds


def draw(results, title):
    """`results[dimensions][name]` is what `measure` returned."""
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    figure.suptitle(title)
    axes = figure.subplots(2, len(results), sharex=True, sharey="row", height_ratios=(2, 1))
    for (above, below), (dimensions, by_name) in zip(axes.T, results.items(), strict=True):
        errors, seconds = zip(*by_name.values(), strict=True)
        places = range(len(by_name))
        above.boxplot(errors, positions=places, whis=(0, 100), medianprops={"color": "black"})
        for place, values, colour in zip(places, errors, COLOURS, strict=True):
            above.scatter(place + np.linspace(-0.15, 0.15, len(values)), values, 18, colour)
        above.set(title=f"{dimensions} parameters, of which {N_IMPORTANT} matter", yscale="log")
        above.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        below.bar_label(below.bar(places, np.median(seconds, axis=1), color=COLOURS), fmt="%.2f")
        below.set_xticks(places, list(by_name))
        below.margins(y=0.2)
    axes[0, 0].set_ylabel("least error found")
    axes[1, 0].set_ylabel("CPU seconds a search")
    return figure


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=60)
    parser.add_argument("--problems", type=int, default=15, help="for each dimension")
    parser.add_argument("--out", type=Path, default=Path("grid_versus_random.png"))
    parser.add_argument("--quick", action="store_true", help="2 problems and 20 trials")
    args = parser.parse_args(argv)
    n_trials, n_problems = (20, 2) if args.quick else (args.trials, args.problems)

    measure("auto", 10, 10, 1)  # loads SciPy, which no sampler should be charged for
    results = {dimensions: {} for dimensions in DIMENSIONS}
    print(f"{'parameters':11}{'sampler':16}{'median error':>13}{'worst':>9}{'CPU seconds':>13}")
    for dimensions, by_name in results.items():
        for name, sampler in SAMPLERS.items():
            errors, seconds = by_name[name] = measure(sampler, dimensions, n_trials, n_problems)
            figures = f"{np.median(errors):13.4f}{max(errors):9.4f}{np.median(seconds):13.2f}"
            print(f"{dimensions:<11}{' '.join(name.split()):16}{figures}", flush=True)
    draw(results, f"{n_trials} trials on each of {n_problems} problems").savefig(args.out)
    print(f"\nWrote {args.out}")


if __name__ == "__main__":
    main()
