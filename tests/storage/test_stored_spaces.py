import numpy as np
import pytest
from scipy import stats

import dialin
from dialin import Choice, Float, Int, When

PLAIN = {
    "rate": Float(1e-4, 1, log=True),
    "share": Float(0.8, 1.0, step=0.1),
    "width": Int(8, 512, log=True),
    "layers": range(1, 9, 2),
    "kind": ["a", None, True, 1, (1, 2), [1, 2]],
    "order": Choice([3, 1, 2]),
    "sizes": [1, 2.5, 10],
    "fixed": "text",
    "third": When({"layers": range(3, 9)}, Int(1, 4)),
    "nested": When({"kind": [(1, 2), None]}, When({"rate": Float(0.01, 1)}, Float(0, 1))),
}


def loss(params):
    return params["rate"] + params["width"]


@pytest.mark.parametrize("space", [PLAIN, [PLAIN, {"rate": [5.0], "width": range(3)}]])
def test_a_loaded_study_searches_on_as_if_it_had_its_space(tmp_path, space):
    whole = dialin.minimize(loss, space, 25, seed=0, sampler="random", progress=False)
    dialin.minimize(loss, space, 5, seed=0, sampler="random", storage=tmp_path / "a.db")
    loaded = dialin.load(tmp_path / "a.db", sampler="random").optimize(loss, 25)
    assert repr([t.params for t in loaded.trials]) == repr([t.params for t in whole.trials])


@pytest.mark.parametrize(
    "parameter",
    [
        stats.norm(0, 1),
        stats.poisson(3),
        stats.dirichlet([1, 1, 1]),
        Choice({"len": len, "abs": abs}),
    ],
)
def test_what_a_file_cannot_hold_is_read_but_not_searched(tmp_path, parameter):
    space = {"p": parameter, "x": Float(0, 1)}
    study = dialin.minimize(lambda p: p["x"], space, 25, seed=0, storage=tmp_path / "a.db")
    loaded = dialin.load(tmp_path / "a.db")
    assert f"in trial {study.best_trial.number}" in str(loaded)
    assert np.isfinite(loaded.history.points[:, -1]).all()
    with pytest.raises(ValueError, match=r"load\(path, space="):
        loaded.ask()


def test_a_constraint_is_not_dropped_by_loading(tmp_path):
    dialin.Study({"x": range(9)}, storage=tmp_path / "a.db", constraint=lambda p: p["x"] > 4)
    with pytest.raises(ValueError, match="constraint"):
        dialin.load(tmp_path / "a.db").ask()


def test_opening_again_with_the_same_space_writes_nothing(tmp_path):
    space = PLAIN | {"odd": [float("nan"), float("inf")], "normal": stats.norm()}
    options = {"storage": tmp_path / "a.db", "limits": {"value": (0, None)}, "allow_repeats": True}
    first = dialin.Study(space, **options)
    first.annotate(data="v1")
    n_events = first.history.n_events
    dialin.Study(space, **options).annotate(data="v1")
    again = dialin.load(tmp_path / "a.db", space=space)
    assert again.history.n_events == n_events
    assert (again.notes, again.limits) == ({"data": "v1"}, {"value": (0.0, None)})
