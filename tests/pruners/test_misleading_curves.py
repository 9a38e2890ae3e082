"""Curves whose early steps mislead: pruning must not cost the best result."""

import math

import numpy as np
import pytest

import dialin
from dialin import State
from tests.pruners.test_pruner_contract import Unreachable, every_pruner

EPOCHS = 40
RATE = dialin.Float(1e-3, 1, log=True)
BATCHES = {"rate": RATE, "batch": [16, 32, 64, 128, 256]}

either_way = pytest.mark.parametrize("executor", [None, Unreachable()], ids=["live", "bars"])


def bowl(params):
    return 0.1 + 0.05 * (math.log10(params["rate"]) + 0.5) ** 2


def batched(params, epoch):
    return bowl(params) + 0.04 * math.log2(params["batch"] / 16) + 1 / epoch


def by_epoch(step_at):
    def curve(params):
        epochs = range(1, params.get("epochs", EPOCHS) + 1)
        return [(step_at(epoch, params["batch"]), batched(params, epoch)) for epoch in epochs]

    return curve


def every_32_batches(params):
    per_epoch = 1024 // params["batch"]
    steps = range(32, EPOCHS * per_epoch + 1, 32)
    return [(step, batched(params, step / per_epoch)) for step in steps]


def scheduled(shape):
    """The best rates are high, and cost most until the schedule has lowered them."""

    def curve(params):
        n = params.get("epochs", EPOCHS)
        return [
            (e, bowl(params) + params["rate"] * shape(e / n) + math.exp(-e / 4))
            for e in range(1, n + 1)
        ]

    return curve


def warmed_up(params):
    floor = bowl(params) + 0.01 * abs(params["warm_up"] - 15)
    return [(e, floor + math.exp(-max(0, e - params["warm_up"]) / 3)) for e in range(1, EPOCHS + 1)]


def regularised(params):
    return [
        (e, bowl(params) + params["decay"] * (0.3 - 0.4 * e / EPOCHS) + math.exp(-e / 4))
        for e in range(1, EPOCHS + 1)
    ]


def cosine(share):
    return 1 + math.cos(math.pi * share)


CLOCKS = {
    "batches": lambda epoch, batch: epoch * 4096 // batch,
    "samples": lambda epoch, batch: epoch * 100 * batch,
    "seconds": lambda epoch, batch: 3 + epoch * (1 + 50 / batch),
}
TASKS = {
    **{name: (BATCHES, by_epoch(step_at)) for name, step_at in CLOCKS.items()},
    "tuned epochs": ({**BATCHES, "epochs": range(10, 50)}, by_epoch(CLOCKS["batches"])),
    "fixed stride": (BATCHES, every_32_batches),
    "cosine": ({"rate": RATE}, scheduled(cosine)),
    "cosine, tuned epochs": ({"rate": RATE, "epochs": range(20, 60)}, scheduled(cosine)),
    "step": ({"rate": RATE}, scheduled(lambda s: (s < 0.5) + 0.1 * (s < 0.8))),
    "one cycle": ({"rate": RATE}, scheduled(lambda s: math.sin(math.pi * s))),
    "warm-up": ({"rate": RATE, "warm_up": range(21)}, warmed_up),
    "regularisation": ({"rate": RATE, "decay": dialin.Float(0, 1)}, regularised),
}


def search(space, curve, n_trials=20, points=(), seed=0, **options):
    def objective(params):
        for step, loss in curve(params):
            dialin.report(loss, step)
        return loss

    study = dialin.Study(space, sampler="random", seed=seed)
    for point in points:
        study.enqueue(point)
    return study.optimize(objective, len(points) or n_trials, progress=False, **options)


def lengths(study):
    return [len(trial.reports) for trial in study.trials]


def regrets(task, executor, n_seeds):
    """For each seed, by how much the best result trails the best that its points could give."""
    space, curve = TASKS[task]
    studies = (search(space, curve, seed=seed, executor=executor) for seed in range(n_seeds))
    return [s.best_value - min(curve(t.params)[-1][1] for t in s.trials) for s in studies]


@either_way
@pytest.mark.parametrize("task", [task for task in TASKS if task != "one cycle"])
def test_the_best_of_the_same_points_is_kept(task, executor):
    assert np.mean(regrets(task, executor, 5)) < 0.002


@either_way
def test_a_loss_that_first_rises_costs_little(executor):
    """Here the winner starts worst, and is stopped in about two searches of five."""
    assert np.mean(regrets("one cycle", executor, 16)) < 0.011  # results range from 0.1 to 0.4


@every_pruner
@pytest.mark.parametrize("clock", CLOCKS)
@either_way
def test_the_unit_of_steps_makes_no_difference(pruner, clock, executor):
    rng = np.random.default_rng(0)
    points = [{"rate": 10 ** rng.uniform(-3, 0), "batch": 16 << n % 5} for n in range(20)]
    plain, scaled = (
        search(BATCHES, by_epoch(step_at), points=points, pruner=pruner, executor=executor)
        for step_at in (lambda epoch, batch: epoch, CLOCKS[clock])
    )
    assert lengths(scaled) == lengths(plain)
    assert min(lengths(scaled)) < EPOCHS


@pytest.mark.parametrize("pruner", ["auto", "median"])
def test_trials_that_end_at_one_step_are_compared_by_step_however_often_they_report(pruner):
    def curve(params):
        return [(s, params["x"] + 50 / s) for s in range(params["every"], 601, params["every"])]

    pairs = [*((x, 30) for x in (0.5, 0.9, 0.6, 0.7, 0.8)), (0.4, 2), (0.3, 3), (0.95, 5)]
    space = {"x": dialin.Float(0, 1), "every": range(1, 31)}
    study = search(space, curve, points=[{"x": x, "every": n} for x, n in pairs], pruner=pruner)
    assert [trial.state for trial in study.trials[5:]] == [*[State.COMPLETE] * 2, State.PRUNED]


@either_way
def test_an_option_is_not_judged_by_the_curves_of_others(executor):
    def curve(params):
        is_late = params["schedule"] == "step"
        ends = (params["x"] + is_late * (0.3 if e < 30 else -0.3) for e in range(EPOCHS))
        return [(e, end + 0.1 / e) for e, end in enumerate(ends, 1)]

    pairs = [(0.4, "constant"), (0.9, "constant"), (0.8, "constant"), (0.5, "step")]
    space = {"x": dialin.Float(0, 1), "schedule": ["constant", "step"]}
    points = [{"x": x, "schedule": schedule} for x, schedule in pairs]
    study = search(space, curve, points=points, executor=executor)
    assert study.trials[2].state is State.PRUNED
    assert study.best_params["schedule"] == "step"
