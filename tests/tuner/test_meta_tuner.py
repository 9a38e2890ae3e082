import pytest
from scipy import stats

from dialin import MetaTuner, scheduler

SPACES = [{"x": range(100)}, {"x": stats.uniform(0, 1), "kind": ["a", "b"]}, {"y": [1, 2, 3]}]
FUNCTIONS = [
    lambda x: x / 1000,
    lambda x, kind: (kind == "b") + 1 - (x - 0.3) ** 2,
    lambda y: -y,
]


def meta_tuner(objectives=None, **options):
    objectives = objectives or map(scheduler.serial, FUNCTIONS)
    return MetaTuner(SPACES, objectives, seed=0, log_progress=False, **options)


def test_the_best_objective_is_found_and_each_gets_only_its_own_params():
    tuner = meta_tuner()
    results = tuner.run()
    assert results["random_objective_fid"] == [0, 0, 1, 1, 2, 2]
    assert results["random_params"] == results["params_tried"][:6]
    assert results["random_params_objective"] == results["objective_values"][:6]
    pairs = zip(results["objective_fid"], results["params_tried"], strict=True)
    assert results["objective_values"] == [FUNCTIONS[fid](**params) for fid, params in pairs]
    assert tuner.objectives_evaluated == results["objective_fid"][6:]
    assert len(tuner.objectives_evaluated) == 20
    assert results["best_objective_fid"] == 1
    assert results["best_objective"] == FUNCTIONS[1](**results["best_params"]) > 1.99


def test_one_broken_objective_spares_the_others():
    calls = []

    def working(batch):
        calls.append(len(batch))
        return batch, [params.get("x", 0) for params in batch]

    tuner = meta_tuner([lambda batch: 1 / 0, working, working], n_init=3)
    tuner.num_of_iterations = 0
    assert tuner.run()["objective_fid"] == [1, 1, 1, 2, 2, 2]
    assert calls == [3, 3]


def test_a_stored_search_goes_on_where_it_stopped(tmp_path):
    meta_tuner(n_iter=2, storage=tmp_path / "run.db").run()
    assert meta_tuner(n_iter=5, storage=tmp_path / "run.db").run() == meta_tuner(n_iter=5).run()


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="3 in param_dict_list and 1 in objective_list"):
        meta_tuner([len])
    with pytest.raises(TypeError, match="Did you mean 'n_iter'"):
        meta_tuner(n_iters=3)
    with pytest.raises(ValueError, match="Rename"):
        MetaTuner([{"objective_fid": [1, 2]}], [len])
