"""How good `study.recommend()` is under noise, beside the best trial observed.

    python -m benchmarks.recommend --data PATH [--suite heldout] [--seeds 15]

Each search has 60 trials, with Gaussian noise of twice the task's `random_regret`.
"""

import zlib
from pathlib import Path

import numpy as np

import dialin
from benchmarks import ours, suites
from benchmarks.repeated import mean_and_error, parser_for_repeats, surrogate_tasks

N_TRIALS, NOISE = 60, 2


def one_search(suite: str, name: str, data: Path, seed: int) -> tuple[float, float, bool]:
    """The true regrets of the best observed and the recommended, and whether the interval held."""
    task, scale = suites.load(suite, name, data), suites.scales(suite)[name]
    rng = np.random.default_rng([zlib.crc32(name.encode()), seed])
    study = dialin.minimize(
        lambda params: rng.normal(task.loss(params), NOISE * scale.random_regret),
        ours.space_of(task.space),
        N_TRIALS,
        seed=seed,
        progress=False,
    )
    advice = study.recommend()
    truths = np.array([task.loss(study.best_params), task.loss(advice.params)])
    observed, recommended = (truths - scale.optimum) / scale.random_regret
    return observed, recommended, advice.interval[0] <= truths[1] <= advice.interval[1]


def main() -> None:
    args = parser_for_repeats(__doc__).parse_args()
    observed, recommended, held = np.array(
        [
            [one_search(args.suite, name, args.data, seed) for seed in range(args.seeds)]
            for name in surrogate_tasks(args)
        ]
    ).transpose(2, 0, 1)
    print(f"True regret of the best observed: {mean_and_error(observed)}")
    print(f"True regret of the recommended:   {mean_and_error(recommended)}")
    print(f"Paired difference:                {mean_and_error(observed - recommended)}")
    print(f"The recommended is {1 - recommended.mean() / observed.mean():.0%} lower")
    print(f"Its 90% interval held the truth in {held.mean():.0%} of runs")


if __name__ == "__main__":
    main()
