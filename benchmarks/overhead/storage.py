"""The cost of storing a study and of opening it, beside Optuna's SQLite storage."""

import time
from collections.abc import Callable
from pathlib import Path

import dialin
from dialin.storage.sqlite import SqliteStorage

SPACE = {f"x{i}": dialin.Float(0, 1) for i in range(5)}
N_STORED, N_OURS, N_THEIRS = 300, 100_000, 10_000


def bowl(params: dict[str, float]) -> float:
    return sum((value - 0.3) ** 2 for value in params.values())


def timed(action: Callable[[], object]) -> tuple[float, float]:
    """CPU and wall seconds."""
    cpu, wall = time.process_time(), time.perf_counter()
    action()
    return time.process_time() - cpu, time.perf_counter() - wall


def store(study: dialin.Study, path: Path) -> None:
    """In one transaction, because a stored search would wait for the disk after every trial."""
    SqliteStorage(path, None, create=True).append(study._journal.storage.read(0), 0)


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
    store(study, folder / "long.db")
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
