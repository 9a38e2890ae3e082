import numpy as np
import pytest

import dialin
from dialin import Float

SPACE = {f"x{i}": Float(0, 1) for i in range(6)}


def bowl(centre, scale=1):
    return lambda params: scale * sum((value - centre) ** 2 for value in params.values())


def search(objective, n_trials, space=SPACE, **options):
    return dialin.minimize(objective, space, n_trials, seed=0, progress=False, **options)


@pytest.fixture(scope="module")
def related():
    return search(bowl(0.22, scale=1e6), 50)


@pytest.mark.parametrize("sampler", ["gp", "forest", "tpe", "cmaes"])
def test_a_related_study_saves_trials_but_is_never_counted(related, sampler):
    warm = search(bowl(0.2), 8, warm_start=[related], sampler=sampler)
    assert warm.best_value < search(bowl(0.2), 16, sampler=sampler).best_value
    assert [trial.number for trial in warm.trials] == list(range(8))
    assert warm.best_value == bowl(0.2)(warm.best_params)


def test_misleading_studies_lose_their_weight(related):
    assert search(bowl(0.8), 45, warm_start=[related] * 3).best_value < 0.01


def test_the_space_and_direction_may_differ(tmp_path):
    old = {"x0": Float(0.01, 2, log=True), "x1": [0.0, 0.2, 0.7], "x2": Float(0, 1), "gone": "a"}
    score = lambda p: -sum((p[name] - 0.2) ** 2 for name in ("x0", "x1", "x2"))  # noqa: E731
    dialin.maximize(score, old, 30, seed=0, storage=tmp_path / "old.db", progress=False)
    first = dialin.Study(SPACE, warm_start=tmp_path / "old.db").ask().params
    assert np.allclose([first[name] for name in ("x0", "x1", "x2")], 0.2, atol=0.06)


def test_resuming_equals_no_interruption(related, tmp_path):
    search(bowl(0.3), 1, warm_start=related, storage=tmp_path / "a.db")
    resumed = search(bowl(0.3), 9, warm_start=related, storage=tmp_path / "a.db")
    unbroken = search(bowl(0.3), 9, warm_start=related)
    assert [t.params for t in resumed.trials] == [t.params for t in unbroken.trials]


def test_the_constraint_holds_against_all_advice(related):
    study = search(bowl(0.2), 10, warm_start=related, constraint=lambda p: p["x0"] > 0.9)
    assert all(trial.params["x0"] > 0.9 for trial in study.trials)


def test_a_study_with_nothing_in_common_changes_nothing(related):
    space = {"y": Float(0, 1)}
    with pytest.warns(UserWarning, match="matched by name"):
        warm = search(bowl(0.2), 8, space, warm_start=[related])
    assert warm.best_params == search(bowl(0.2), 8, space).best_params


def test_mistakes_are_named(related, tmp_path):
    with pytest.raises(ValueError, match="ignores results"):
        dialin.Study(SPACE, sampler="random", warm_start=related)
    with pytest.raises(TypeError, match="studies or their paths"):
        dialin.Study(SPACE, warm_start=[{"x0": 1}])
    with pytest.raises(FileNotFoundError, match=r"none\.db"):
        dialin.Study(SPACE, warm_start=tmp_path / "none.db")


@pytest.mark.parametrize("n_trials", [0, 1, 5])
def test_a_study_without_contrast_is_left_out_with_the_cause(n_trials):
    with pytest.warns(UserWarning, match="no two results that differ"):
        dialin.Study(SPACE, warm_start=search(lambda params: 1, n_trials))


def test_a_file_of_several_studies_says_how_to_pick_one(tmp_path):
    for name in "ab":
        search(bowl(0.2), 3, storage=tmp_path / "all.db", name=name)
    with pytest.raises(ValueError, match=r"dialin\.load\(path, name\)"):
        dialin.Study(SPACE, warm_start=tmp_path / "all.db")
    first = dialin.Study(SPACE, warm_start=dialin.load(tmp_path / "all.db", "b")).ask()
    assert first.params in [trial.params for trial in dialin.load(tmp_path / "all.db", "b").trials]
