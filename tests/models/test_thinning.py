import copy

import numpy as np

import dialin
from dialin.models.observations import Observations
from dialin.standings import Distances


def thinned(history):
    seen = Observations.of(history)
    return seen.thinned(seen.scored, 16).tolist()


def test_remembered_distances_change_nothing_as_trials_come_and_are_corrected():
    space = {"x": dialin.Float(0, 1), "k": [0, 1], "y": dialin.When({"k": [1]}, dialin.Float(0, 1))}
    study, rng = dialin.Study(space, sampler="random", seed=0), np.random.default_rng(0)
    for number in range(80):
        trial = study.ask()
        study.tell(trial, trial.params["x"])
        if number % 7 == 6:
            study.amend(int(rng.integers(number)), params={"x": study.best_params["x"] + 1e-3})
        afresh = copy.copy(study._history)
        afresh.distances = Distances()
        assert thinned(study._history) == thinned(afresh)
