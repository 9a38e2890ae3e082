import numpy as np

import dialin
from dialin.core.history import Setup
from dialin.core.observations import Observations
from dialin.storage.journal import Journal
from dialin.storage.sqlite import SqliteStorage


def thinned(history):
    seen = Observations.of(history)
    return seen.thinned(seen.scored, 16).tolist()


def opened(path):
    return Journal(SqliteStorage(path, None, create=False), Setup(None))


def test_remembered_distances_change_nothing_as_trials_come_and_are_corrected(tmp_path):
    space = {"x": dialin.Float(0, 1), "k": [0, 1], "y": dialin.When({"k": [1]}, dialin.Float(0, 1))}
    path, rng = tmp_path / "run.db", np.random.default_rng(0)
    study = dialin.Study(space, sampler="random", seed=0, storage=path)
    watcher = opened(path)
    for number in range(80):
        trial = study.ask()
        study.tell(trial, trial.params["x"])
        if number % 7 == 6:
            study.amend(int(rng.integers(number)), params={"x": study.best_params["x"] + 1e-3})
        assert thinned(watcher.read()) == thinned(opened(path).read())
