"""Tune the default sampler's constants with Dialin itself, on the tuning suite.

    python -m benchmarks.tune --data PATH [--trials 60]

A trial runs every task once with a fresh seed, so it is noisy. The recommendation and today's
constants are then compared on further seeds. Adopt it only if it wins by more than the error.
"""

from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np

import dialin
from benchmarks import ours, suites, traces
from benchmarks.options import count, parser_with_data
from benchmarks.repeated import mean_and_error
from benchmarks.task import Params

N_TRIALS, FIRST_SCORED = 40, 20
SPACE = {
    "length": dialin.Float(0.15, 0.8, log=True),
    "length_spread": dialin.Float(0.4, 1.3),
    "trend": dialin.Float(0.2, 10, log=True),
    "variance": dialin.Float(0.5, 6, log=True),
    "noise": dialin.Float(5e-4, 0.05, log=True),
    "width": dialin.Float(2, 5),
    "leaps": dialin.Float(0, 0.4),
}


def patches(c: Params) -> dict[str, object]:
    length = (c["length"], c["length_spread"])
    prior = (length, (c["trend"], 1), (c["variance"], 1), (c["noise"], 1.5))
    return {"gp.SEARCH_PRIOR": prior, "acquisition._WIDTH": c["width"], "search._LEAPS": c["leaps"]}


def log_regrets(constants: Params | None, data: Path, seed: int) -> np.ndarray:
    """By task. The log keeps one stuck search from outweighing all the others."""
    scores = []
    with ExitStack() as stack:
        for name, value in (patches(constants) if constants else {}).items():
            stack.enter_context(patch(f"dialin.models.{name}", value))
        for index, (name, scale) in enumerate(suites.scales("tuning").items()):
            task = suites.load("tuning", name, data)
            trace = traces.record(ours.default, name, task, N_TRIALS, seed + index)
            regret = (np.minimum.accumulate(trace["losses"]) - scale.optimum) / scale.random_regret
            scores.append(np.log(regret[FIRST_SCORED:].clip(0) + 0.1).mean())
    return np.array(scores)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--trials", type=count, default=60)
    parser.add_argument("--seeds", type=count, default=10, help="for the final comparison")
    args = parser.parse_args()

    def objective(constants: Params) -> float:
        return log_regrets(constants, args.data, dialin.current_trial().seed).mean()

    advice = dialin.minimize(objective, SPACE, args.trials, seed=0).recommend()
    print(advice)
    for label, constants in (("today's", None), ("recommended", advice.params)):
        scores = [log_regrets(constants, args.data, 1000 * seed) for seed in range(args.seeds)]
        print(f"Log regret with the {label} constants: {mean_and_error(np.transpose(scores))}")


if __name__ == "__main__":
    main()
