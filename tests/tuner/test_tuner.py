import copy
import math

import numpy as np
import pytest
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import Ridge

import dialin
from dialin import Tuner

SPACE = {"x": stats.uniform(-2, 4), "k": range(10)}
KEYS = {
    "best_params",
    "best_objective",
    "params_tried",
    "objective_values",
    "random_params",
    "random_params_objective",
    "surrogate_values",
}


def loss(params):
    return 5 + (params["x"] - 1) ** 2 + abs(params["k"] - 3)


def losses(batch):
    return [loss(params) for params in batch]


def tuner(objective=losses, space=SPACE, **options):
    return Tuner(space, objective, {"seed": 0, "log_progress": False, **options})


def recording(objective=losses):
    def recorded(batch):
        recorded.sizes.append(len(batch))
        return objective(batch)

    recorded.sizes = []
    return recorded


@pytest.mark.parametrize(("method", "sign"), [("minimize", 1), ("maximize", -1), ("run", -1)])
def test_results_have_mangos_keys_and_the_objectives_sign(method, sign):
    results = getattr(tuner(lambda batch: sign * np.array(losses(batch))), method)()
    assert results.keys() == KEYS
    assert all(isinstance(results[key], np.ndarray) for key in KEYS if "best" not in key)
    values = [sign * loss(params) for params in results["params_tried"]]
    assert len(values) == 22
    assert results["objective_values"].tolist() == values
    assert results["random_params"].tolist() == results["params_tried"][:2].tolist()
    assert results["random_params_objective"].tolist() == values[:2]
    assert results["best_objective"] == sign * loss(results["best_params"])
    assert sign * results["best_objective"] == min(sign * value for value in values) < 5.1
    expected = results["surrogate_values"]
    assert expected[:2].tolist() == values[:2]
    assert 0 < np.median(np.abs(expected - values)[12:]) < 0.5


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ({"initial_random": 5, "batch_size": 3}, [5, 3, 3, 3]),
        ({"initial_random": 1, "batch_size": 4, "parallel_strategy": "penalty"}, [1, 4, 4, 4]),
        ({"initial_random": 4, "batch_size": 3, "parallel_strategy": "clustering"}, [4, 3, 3, 3]),
        ({"initial_random": 0}, [1, 1, 1]),
        ({"initial_random": 5, "batch_size": 2, "optimizer": "Random"}, [2, 2, 2]),
        ({"initial_random": 5, "initial_custom": [{"x": 0, "k": 1}] * 3}, [3, 1, 1, 1]),
        ({"initial_custom": [({"x": 0, "k": 1}, 8)], "batch_size": 2}, [2, 2, 2]),
        ({"domain_size": 9, "alpha": 1, "exploration": 0, "scale_params": True}, [2, 1, 1, 1]),
    ],
)
def test_batches_count_as_in_mango(options, sizes):
    objective = recording()
    tuner(objective, num_iteration=3, **options).minimize()
    assert objective.sizes == sizes


def test_config_can_change_between_searches():
    search = tuner(num_iteration=1)
    assert len(search.minimize()["params_tried"]) == 3
    search.config.num_iteration = 2
    results = search.maximize()
    assert results is search.results
    assert results["best_objective"] == max(results["objective_values"])
    assert len(search.study.trials) == 4


def test_a_small_space_ends_the_search_early():
    results = tuner(space={"x": [0, 1], "k": [2, 3, 4]}, batch_size=4).minimize()
    assert len(results["params_tried"]) == 6
    assert results["best_params"] == {"x": 1, "k": 3}


@pytest.mark.parametrize("send_back", [lambda params: params, copy.deepcopy])
def test_partial_results_find_their_points_in_any_order(send_back):
    space = {**SPACE, "model": [Ridge(1), Ridge(2)], "mix": stats.dirichlet([1, 1, 1])}

    def objective(batch):
        finished = [params for params in reversed(batch) if params["k"] % 2]
        for params in finished:
            params["verbose"] = params.pop("mix")
        return [send_back(params) for params in finished], losses(finished)

    search = tuner(objective, space, initial_random=8, batch_size=4, num_iteration=2)
    results = search.minimize()
    assert results["objective_values"].tolist() == losses(results["params_tried"])
    assert {trial.state for trial in search.study.trials} == {"complete", "failed"}
    for trial in search.study.trials:
        assert "mix" in trial.params
        assert ("no value for this point" in (trial.cause or "")) == (trial.params["k"] % 2 == 0)


def test_copies_of_equal_values_of_other_types_stay_apart():
    def objective(batch):
        return [dict(p) for p in batch[::-1]], [len(repr(p["flag"])) for p in batch[::-1]]

    results = tuner(objective, {"flag": [True, 1, 1.0]}, initial_random=3).minimize()
    tried = [len(repr(params["flag"])) for params in results["params_tried"]]
    assert results["objective_values"].tolist() == tried


def test_a_batch_that_raises_runs_again_point_by_point(capsys):
    def fragile(batch):
        if any(params.pop("mode") == "auto" for params in batch):
            raise ValueError("auto is gone")
        return losses(batch)

    objective = recording(fragile)
    space = {**SPACE, "mode": ["sqrt", "log2", "auto"]}
    search = tuner(objective, space, initial_random=6, num_iteration=10)
    results = search.minimize()
    assert objective.sizes == [6] + [1] * 16
    for trial in search.study.trials:
        assert (trial.state == "failed") == (trial.params["mode"] == "auto")
    assert all(params["mode"] != "auto" for params in results["params_tried"])
    assert "mode='auto'" in str(search.study)
    assert "ValueError: auto is gone" in capsys.readouterr().err


def test_nan_and_exceptions_among_the_values_fail_only_their_points():
    objective = recording(lambda batch: (1.5, math.nan, OSError("no disk")))
    search = tuner(objective, initial_random=3, num_iteration=0)
    assert search.minimize()["objective_values"].tolist() == [1.5]
    assert search.study.trials[2].cause == "OSError: no disk"
    assert objective.sizes == [3]


def test_an_objective_that_always_raises_is_the_cause():
    with pytest.raises(dialin.SearchFailedError) as caught:
        tuner(lambda batch: [params["typo"] for params in batch]).minimize()
    assert isinstance(caught.value.__cause__, KeyError)


@pytest.mark.parametrize(
    ("objective", "message"),
    [
        (lambda batch: 1.0, "list of length 2"),
        (lambda batch: None, "list of length 2"),
        (lambda batch: [1.0], r"return \(params, values\)"),
        (lambda batch: ["a", "b"], "a number"),
        (lambda batch: (batch, [1.0]), "list of length 2"),
        (lambda batch: (["x"], [1.0]), "not among the points"),
        (lambda batch: (batch[:1] * 2, [1.0, 2.0]), "twice"),
    ],
)
def test_a_malformed_return_stops_at_once(objective, message):
    objective = recording(objective)
    with pytest.raises(dialin.ResultError, match=message):
        tuner(objective).minimize()
    assert objective.sizes == [2]


def test_initial_points_outside_the_space_run_but_are_not_best():
    starts = [{"x": 1, "k": 3}, {"x": -50, "k": 30}]
    results = tuner(initial_custom=starts, num_iteration=4).maximize()
    assert results["random_params"].tolist() == starts
    assert results["random_params_objective"].tolist() == losses(starts)
    assert -2 <= results["best_params"]["x"] <= 2


def test_earlier_results_warm_a_search_without_running_again():
    first = tuner(num_iteration=15).minimize()
    objective = recording()
    pairs = zip(first["params_tried"], first["objective_values"], strict=True)
    second = tuner(objective, initial_custom=pairs, num_iteration=3, seed=1).minimize()
    assert objective.sizes == [1, 1, 1]
    assert second["random_params_objective"].tolist() == first["objective_values"].tolist()
    assert second["best_objective"] <= first["best_objective"]


def test_the_constraint_judges_lists():
    def constraint(samples):
        return np.array([params["x"] for params in samples]) < 0

    search = tuner(constraint=constraint, initial_custom=[{"x": 1, "k": 3}, {"x": -1, "k": 3}])
    with pytest.warns(UserWarning, match="breaks the constraint"):
        results = search.minimize()
    assert len(results["params_tried"]) == 21
    assert constraint(results["params_tried"]).all()
    assert results["best_objective"] < 6.5


def test_early_stopping_sees_each_iteration_once():
    counts = []

    def early_stopping(results):
        assert results.keys() == KEYS
        assert results["best_objective"] == min(results["objective_values"])
        counts.append(len(results["params_tried"]))
        results["best_params"].clear()
        return len(counts) == 3

    results = tuner(early_stopping=early_stopping, initial_random=4, batch_size=3).minimize()
    assert counts == [7, 10, 13]
    assert len(results["params_tried"]) == 13
    assert results["best_params"].keys() == SPACE.keys()


@pytest.mark.parametrize(("answer", "n_trials"), [(1, 3), ("stop", 3), (None, 5), (0, 5)])
def test_early_stopping_takes_any_true_answer_as_mango_does(answer, n_trials):
    results = tuner(early_stopping=lambda results: answer, num_iteration=3).minimize()
    assert len(results["params_tried"]) == n_trials


def test_the_users_surrogate_makes_the_predictions():
    class Counted(GaussianProcessRegressor):
        def fit(self, X, y):
            sizes.append(len(X))
            return super().fit(X, y)

    sizes = []
    results = tuner(surrogate=Counted(optimizer=None), num_iteration=6).minimize()
    assert sizes[-2:] == [6, 7]
    assert results["surrogate_values"][-1] != results["objective_values"][-1]


@pytest.mark.parametrize(("optimizer", "reach"), [("Bayesian", 0.01), ("Random", 1)])
def test_only_what_param_sampler_draws_is_tried(optimizer, reach):
    def on_a_line(param_dict, n, random_state=None):
        xs = param_dict["x"].rvs(n, random_state=random_state)
        return [{"x": x, "y": 1 - x} for x in xs]

    def objective(batch):
        return [math.hypot(params["x"] - 0.3, params["y"] - 0.7) for params in batch]

    space = {"x": stats.uniform(0, 1), "y": stats.uniform(0, 1)}
    options = {"param_sampler": on_a_line, "domain_size": 300, "num_iteration": 12}
    first, second = (
        tuner(objective, space, optimizer=optimizer, **options).minimize() for _ in "12"
    )
    assert all(params["y"] == 1 - params["x"] for params in first["params_tried"])
    assert first["best_objective"] < reach
    assert first["params_tried"].tolist() == second["params_tried"].tolist()


def test_a_param_sampler_that_runs_dry_ends_the_search():
    points = [{"x": 0.5, "k": k} for k in range(5)]
    results = tuner(param_sampler=lambda space, n: points, batch_size=2).minimize()
    assert sorted(results["params_tried"], key=lambda params: params["k"]) == points


def test_a_pair_of_numbers_is_two_choices_and_says_so():
    with pytest.warns(UserWarning, match="these two values only"):
        search = tuner(space={"x": (0, 4), "k": [3]})
    assert sorted(params["x"] for params in search.minimize()["params_tried"]) == [0, 4]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"num_iterations": 5}, TypeError, "Did you mean 'num_iteration'"),
        ({"optimizer": "bayes"}, ValueError, "Did you mean 'Bayesian'"),
        ({"parallel_strategy": "cluster"}, ValueError, "Did you mean 'clustering'"),
        ({"batch_size": 0}, ValueError, "batch_size must be at least 1"),
        ({"num_iteration": 2.5}, TypeError, "whole number"),
        ({"num_iteration": None}, TypeError, "whole number"),
        ({"early_stopping": 10}, TypeError, "must be a function"),
        ({"constraint": lambda samples: True}, TypeError, "True or False for each"),
        ({"initial_custom": {"x": 0, "k": 1}}, TypeError, "list of dicts"),
        ({"initial_custom": [{"x": 0, "kk": 1}]}, ValueError, "Did you mean 'k'"),
        ({"param_sampler": lambda space, n: [{"x": 9, "k": 0}]}, ValueError, "drew no point"),
        ({"objective": lambda x, k: x}, TypeError, "scheduler.serial"),
        ({"space": [SPACE]}, ValueError, "must be a dict"),
    ],
)
def test_mistakes_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        tuner(**arguments).minimize()


@pytest.mark.parametrize("is_logged", [True, False])
def test_log_progress(is_logged, capsys):
    tuner(num_iteration=1, log_progress=is_logged).minimize()
    assert ("ran 3 trials" in "".join(capsys.readouterr())) == is_logged
