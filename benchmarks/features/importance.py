"""How near `study.importance()` comes to exactly known shares.

    python -m benchmarks importance

"error" is the mean distance from the true share, "width" that of the 90% interval, and "covered"
how often the interval holds the truth.
"""

import math

import numpy as np

import dialin
from benchmarks.figures import print_table
from benchmarks.options import count

# Each is a function of a, b, c and an unused d on [-1, 1], with its exact total effects.
KNOWN = {
    "linear": (lambda a, b, c, d: 3 * a + 2 * b + c, [9, 4, 1, 0]),
    "bowl": (lambda a, b, c, d: 3 * a**2 + 2 * b**2 + c**2, [9, 4, 1, 0]),
    "noisy bowl": (lambda a, b, c, d: 3 * a**2 + 2 * b**2 + c**2, [9, 4, 1, 0]),
    "product": (lambda a, b, c, d: 3 * a * b + c, [3, 3, 1, 0]),
    "Ishigami": (
        lambda a, b, c, d: (
            math.sin(math.pi * a) * (1 + 0.1 * (math.pi * c) ** 4) + 7 * math.sin(math.pi * b) ** 2
        ),
        [0.5576, 0.4424, 0.2437, 0],
    ),
}
NOISE = {"noisy bowl": 0.5}


def known_study(name, n_trials, seed, sampler="random"):
    """A search on one of `KNOWN`, and each parameter's true share."""
    function, effects = KNOWN[name]
    space = dict.fromkeys("abcd", dialin.Float(-1, 1))
    study = dialin.Study(space, sampler=sampler, seed=seed)
    rng, noise = np.random.default_rng(seed), NOISE.get(name, 0.0)
    study.optimize(lambda p: function(**p) + rng.normal(0, noise), n_trials, progress=False)
    return study, dict(zip(space, np.divide(effects, sum(effects)), strict=True))


def add_options(parser):
    parser.add_argument("--seeds", type=count, default=20)


def main(args):
    rows = [["", "trials", "sampler", "error", "width", "covered", "unused not last"]]
    for name in KNOWN:
        for n_trials, sampler in [(20, "random"), (20, "auto"), (100, "random")]:
            shares, n_misplaced = [], 0
            for seed in range(args.seeds):
                study, truth = known_study(name, n_trials, seed, sampler)
                found = study.importance()
                if list(found)[-1] != "d":
                    n_misplaced += 1
                for key in "abc":
                    low, high = found.intervals[key]
                    shares.append(
                        [abs(found[key] - truth[key]), high - low, low < truth[key] < high]
                    )
            error, width, covered = np.mean(shares, axis=0)
            cells = (
                f"{error:.3f}",
                f"{width:.2f}",
                f"{covered:.0%}",
                f"{n_misplaced} of {args.seeds}",
            )
            rows.append([name, n_trials, sampler, *cells])
    print_table(rows)
