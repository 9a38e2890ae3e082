"""The pruner and the sampler of a race, on fold scores with a known structure."""

import numpy as np
import pytest

import dialin
from dialin.pruners.racing import Racing
from dialin.samplers import GP
from dialin.samplers.racing import RacingSampler


def race(table, direction="maximize", pruner=None):
    def objective(params):
        for fold, mean in enumerate(table[params["row"]].cumsum() / np.arange(1, 6), 1):
            dialin.report(mean, fold)
        return mean

    study = dialin.Study({"row": range(len(table))}, direction, sampler="random", seed=0)
    return study.optimize(objective, len(table), pruner=pruner or Racing(), progress=False)


def scores(seed, n_rows=25):
    """Folds differ as much as candidates do, and each candidate suits some better than others."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=5) - rng.exponential(1, (n_rows, 1)) + rng.normal(0, 0.2, (n_rows, 5))


def n_folds(study):
    return [len(trial.reports) for trial in study.trials]


def test_the_winner_is_rarely_dropped_and_many_folds_are_saved():
    tables = list(map(scores, range(41)))
    studies = list(map(race, tables))
    found = [study.best_params["row"] for study in studies]
    assert np.mean(np.mean(tables, axis=2).argmax(axis=1) != found) < 0.05
    assert np.mean(list(map(n_folds, studies))) < 3


def test_direction_scale_and_offset_make_no_difference():
    table = scores(0)
    assert n_folds(race(table)) == n_folds(race(5 - 1e-3 * table, "minimize"))


def test_a_smaller_risk_drops_later():
    bold, careful = (sum(n_folds(race(scores(0), pruner=Racing(risk)))) for risk in (0.3, 1e-4))
    assert bold < careful


def test_equal_candidates_all_finish():
    assert set(n_folds(race(np.tile(scores(0, 1), (8, 1))))) == {5}


def test_a_risk_that_is_no_chance_is_refused():
    with pytest.raises(ValueError, match="risk must be a chance"):
        Racing(risk=5)


def test_sobol_points_take_over_once_the_peak_is_found():
    def objective(params):
        folds = np.sin(np.arange(5) + params["x"]) / 10 - 30 * (params["x"] - 0.3) ** 2
        for fold, mean in enumerate(folds.cumsum() / np.arange(1, 6), 1):
            dialin.report(mean, fold)
        return mean

    options = {"n_trials": 60, "seed": 0, "pruner": Racing(), "progress": False}
    space = {"x": dialin.Float(0, 1)}
    study = dialin.maximize(objective, space, sampler=RacingSampler(GP(), 5), **options)
    assert study.best_params["x"] == pytest.approx(0.3, abs=0.01)
    assert np.ptp([trial.params["x"] for trial in study.trials[-15:]]) > 0.7
    assert np.mean(n_folds(study)[-25:]) < 2
