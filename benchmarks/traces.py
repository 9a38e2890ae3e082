"""Recording one run, and the JSON Lines files that hold many."""

import gzip
import json
import time
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np

from benchmarks.task import Loss, Params, Search, Task


class Trace(TypedDict):
    task: str
    seed: int
    cpu_s: float
    """The optimiser's own CPU seconds, from the first evaluation on."""
    losses: list[float]
    """What the optimiser saw, in the order tried."""
    true_losses: NotRequired[list[float]]
    """On a noisy task: after each trial, the true loss of the point that had looked best."""
    test_losses: NotRequired[list[float]]
    """On a real model: after each trial, the task's `retest` of the best so far."""
    trial_ms: NotRequired[list[float]]
    """On a real model: each trial's CPU time."""


def record(search: Search, name: str, task: Task, n_trials: int, seed: int) -> Trace:
    # Not the bare seed: an optimiser that uses it would draw the same numbers as the noise.
    noise = np.random.default_rng([zlib.crc32(name.encode()), seed])
    tried: list[Params] = []
    losses: list[float] = []
    trial_ms: list[float] = []
    calls, spent, left_at = 0, 0.0, 0.0

    def loss(params: Params) -> float:
        nonlocal calls, spent, left_at
        began = time.process_time()
        if calls:
            spent += began - left_at
        calls += 1
        losses.append(task.observe(params, noise) if task.observe else task.loss(params))
        if task.observe or task.retest:
            tried.append(dict(params))
            trial_ms.append(round(1000 * (time.process_time() - began), 1))
        left_at = time.process_time()
        return losses[-1]

    search(task.space, loss, n_trials, seed)
    if not losses or len(losses) < calls:
        # An optimiser that survives failed trials would otherwise hide a broken task.
        raise RuntimeError(f"{name}, seed {seed}: {len(losses)} of {calls} evaluations succeeded")
    del losses[n_trials:]
    trace = Trace(task=name, seed=seed, cpu_s=round(spent, 4), losses=_rounded(losses))
    if task.observe:
        trace["true_losses"] = _rounded(_of_best_so_far(task.loss, tried[:n_trials], losses))
    if task.retest:
        trace["test_losses"] = _rounded(_of_best_so_far(task.retest, tried[:n_trials], losses))
        trace["trial_ms"] = trial_ms[:n_trials]
    return trace


def read(path: Path) -> list[Any]:
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        return [json.loads(line) for line in file]


def name_of(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def append(path: Path, run: Mapping[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(json.dumps(run, separators=(",", ":")) + "\n")


def ms_per_trial(traces: Iterable[Trace]) -> float:
    return 1000 * float(np.mean([trace["cpu_s"] / len(trace["losses"]) for trace in traces]))


def _of_best_so_far(loss: Loss, tried: list[Params], observed: list[float]) -> Iterable[float]:
    best = true = np.inf
    for params, value in zip(tried, observed, strict=True):
        if value < best:
            best, true = value, loss(params)
        yield true


def _rounded(values: Iterable[float]) -> list[float]:
    return [float(f"{value:.6g}") for value in values]
