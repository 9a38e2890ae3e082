"""An objective may return `(params, values)` with altered copies of its dicts, in any order."""

import numpy as np
import pytest
from scipy.stats import uniform

from dialin import MetaTuner, Tuner

SPACE = {"x": uniform(0, 1), "y": uniform(0, 50), "k": range(3)}
OPTIONS = {
    "initial_random": 4,
    "batch_size": 4,
    "num_iteration": 2,
    "seed": 0,
    "log_progress": False,
}


def loss(params):
    return params["x"] + params["y"] + params["k"]


def search(alter, keep=slice(None, None, -1), **options):
    sizes = []

    def objective(batch):
        sizes.append(len(batch))
        return [alter(params) for params in batch[keep]], list(map(loss, batch[keep]))

    results = Tuner(SPACE, objective, OPTIONS | options).minimize()
    assert results["objective_values"].tolist() == list(map(loss, results["params_tried"]))
    return sizes, len(results["params_tried"])


@pytest.mark.parametrize(
    "alter",
    [
        lambda p: {**p, "y": int(p["y"])},
        lambda p: {name: round(value, 3) for name, value in p.items()},
        lambda p: {name: np.float32(value) for name, value in p.items()},
        lambda p: {**p, "k": str(p["k"]), "seconds": 3},
    ],
    ids=["whole", "rounded", "cast", "text"],
)
def test_each_result_goes_to_the_point_that_gave_it(alter):
    assert search(alter) == ([4] * 3, 12)
    assert search(alter, keep=slice(None, 0, -1)) == ([4] * 3, 9)


def test_a_parameter_may_be_dropped_where_the_others_tell_the_points_apart():
    assert search(lambda p: {"x": p["x"]}, optimizer="Random") == ([4] * 2, 8)


def test_points_that_cannot_be_told_apart_run_alone(capsys):
    sizes, n_results = search(lambda p: {"x": 10 ** p["x"], "y": -1 - p["y"], "k": p["k"]})
    assert (sizes, n_results) == ([4] + [1] * 12, 12)
    assert capsys.readouterr().err.count("each point runs alone") == 1


def test_a_meta_tuner_takes_them_too():
    def objective(batch):
        return [{"x": 10 ** p["x"]} for p in batch], [p["x"] for p in batch]

    results = MetaTuner([{"x": uniform(0, 1)}], [objective], n_iter=2, log_progress=False).run()
    assert results["objective_values"] == [params["x"] for params in results["params_tried"]]
