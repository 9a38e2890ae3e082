"""What storage and workers cost: beside Optuna's SQLite storage, and against the serial rate.

    python -m benchmarks.durability [--only storing opening busy speedup]

`busy` and `speedup` measure wall time, so they need an idle machine.
"""

import random
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

import numpy as np

import dialin
from dialin.storage.sqlite import SqliteStorage

SPACE = {f"x{i}": dialin.Float(0, 1) for i in range(5)}
N_STORED, N_OURS, N_THEIRS = 300, 100_000, 10_000
N_WORKERS, BUSY_SECONDS = 64, 90


def bowl(params: dict[str, float]) -> float:
    return sum((value - 0.3) ** 2 for value in params.values())


def timed(action: Callable[[], object]) -> tuple[float, float]:
    """CPU and wall seconds."""
    cpu, wall = time.process_time(), time.perf_counter()
    action()
    return time.process_time() - cpu, time.perf_counter() - wall


def optuna_study(path: Path | None):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage = path and f"sqlite:///{path}"
    sampler = optuna.samplers.RandomSampler(0)
    return optuna.create_study(storage=storage, sampler=sampler, study_name="run")


def optuna_bowl(trial) -> float:
    return bowl({name: trial.suggest_float(name, 0, 1) for name in SPACE})


def storing(folder: Path) -> None:
    own = dialin.Study(SPACE, sampler="random", storage=folder / "stored.db")
    theirs = optuna_study(folder / "stored-optuna.db")
    costs = {
        "dialin": timed(lambda: own.optimize(bowl, N_STORED, progress=False)),
        "optuna": timed(lambda: theirs.optimize(optuna_bowl, N_STORED)),
    }
    print("Per stored trial, random sampler")
    for name, (cpu, wall) in costs.items():
        print(f"  {name}  {1e3 * cpu / N_STORED:.2f} ms CPU  {1e3 * wall / N_STORED:.2f} ms wall")


def opening(folder: Path) -> None:
    import optuna

    study = dialin.minimize(bowl, SPACE, N_OURS, sampler="random", progress=False)
    SqliteStorage(folder / "long.db", None, create=True).append(study._journal.storage.read(0), 0)
    del study
    in_memory = optuna_study(None)
    in_memory.optimize(optuna_bowl, N_THEIRS)
    optuna_study(folder / "long-optuna.db").add_trials(in_memory.trials)
    url = f"sqlite:///{folder / 'long-optuna.db'}"
    own, _ = timed(lambda: dialin.load(folder / "long.db").trials)
    theirs, _ = timed(lambda: optuna.load_study(study_name="run", storage=url).trials)
    print("Opening a study and listing its trials")
    print(
        f"  dialin, {N_OURS:,} trials  {own:.2f} s\n  optuna, {N_THEIRS:,} trials  {theirs:.2f} s"
    )


def busy(folder: Path) -> None:
    def sleeper(params: dict[str, float]) -> dict[str, float]:
        began = time.time()
        time.sleep(random.uniform(5, 15))
        return {"value": bowl(params), "began": began, "ended": time.time()}

    began = time.time()
    options = {"n_jobs": N_WORKERS, "storage": folder / "busy.db", "progress": False}
    study = dialin.minimize(sleeper, SPACE, 10_000, timeout=BUSY_SECONDS, **options)
    spans = np.array([[t.metrics["began"], t.metrics["ended"]] for t in study.trials]) - began
    ready = spans[:N_WORKERS, 0].max()
    print(f"{N_WORKERS} workers for {BUSY_SECONDS} s, {len(spans)} trials of 5-15 s")
    for label, start in (("from the call", 0), (f"once all had started, at {ready:.1f} s", ready)):
        worked = np.diff(spans.clip(start, BUSY_SECONDS)).sum()
        print(f"  {worked / N_WORKERS / (BUSY_SECONDS - start):.1%} busy {label}")


def speedup(folder: Path) -> None:
    def burner(params: dict[str, float]) -> float:
        end = time.process_time() + 1
        while time.process_time() < end:
            pass
        return bowl(params)

    serial, parallel = (
        timed(lambda n=n: dialin.minimize(burner, SPACE, 20, n_jobs=n, progress=False))[1]
        for n in (1, 2)
    )
    print(
        f"20 trials of 1 s of CPU: n_jobs=2 runs at {serial / parallel:.2f} times the serial rate"
    )


def main() -> None:
    parts = {part.__name__: part for part in (storing, opening, busy, speedup)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    with tempfile.TemporaryDirectory() as folder:
        for name in parser.parse_args().only:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
