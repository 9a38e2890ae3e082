import sqlite3

import pytest
from scipy import stats
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import dialin
from dialin import Choice, Float, SearchFailedError, SpaceError, StorageError, Study

SPACE = {"x": Float(0, 1), "kind": ["a", "b", "c"]}


def loss(params):
    return (params["x"] - 0.7) ** 2 + (params["kind"] != "b")


def tried(study):
    return [trial.params for trial in study.trials]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.db"


@pytest.fixture
def search(path):
    def run(n_trials=None, objective=loss, space=SPACE, **options):
        return dialin.minimize(objective, space, n_trials, storage=path, progress=False, **options)

    return run


@pytest.mark.parametrize("sampler", ["gp", "random", "sobol", "grid"])
def test_resuming_after_each_trial_equals_an_unbroken_run(search, sampler):
    def flaky(params):
        return loss(params) if params["x"] < 0.8 else float("nan")

    search(3, flaky, sampler=sampler)  # the seed is drawn, and stored
    for n_trials in range(4, 17):
        resumed = search(n_trials, flaky, sampler=sampler)
    unbroken = dialin.minimize(flaky, SPACE, 16, sampler=sampler, seed=resumed.seed, progress=False)
    assert tried(resumed) == tried(unbroken)


def test_running_again_finishes_and_says_what_it_found(search, capsys):
    search(6)
    assert len(search(10).trials) == 10
    assert "found 6, ran 4 trials" in capsys.readouterr().err
    assert len(search(10, objective=pytest.fail).trials) == 10
    assert len(search(more_trials=5).trials) == 15


def test_another_seed_holds_from_then_on(search):
    search(3, seed=1)
    assert search(5, seed=2).seed == search(6).seed == 2


def test_load_needs_no_space_and_writes_nothing(search, path):
    space = {**SPACE, "scaler": Choice({"standard": StandardScaler()}), "model": [SVC(C=3), len]}
    study = search(8, space=space)
    before = path.read_bytes()
    loaded = dialin.load(path)
    assert loaded.best_value == study.best_value
    assert loaded.best_params["scaler"] == "standard"
    assert {params["model"] for params in tried(loaded)} == {"SVC(C=3)", "len"}
    assert loaded.to_frame().equals(study.to_frame())
    assert "Best observed" in str(loaded)
    assert path.read_bytes() == before
    with pytest.raises(ValueError, match="a file cannot hold"):
        loaded.ask()
    assert (
        dialin.load(path, space=space).ask().params["scaler"] is space["scaler"].options["standard"]
    )


def test_distributions_of_every_kind_are_stored(search, path):
    space = {**SPACE, "n": stats.poisson(3), "mix": stats.dirichlet([1, 2]), "z": stats.Normal()}
    search(6, space=space, seed=0)
    unbroken = dialin.minimize(loss, space, 9, seed=0, progress=False)
    assert tried(search(9, space=space)) == tried(dialin.load(path)) == tried(unbroken)


def test_choices_without_lasting_names_are_refused_before_the_file_is_made(path):
    with pytest.raises(SpaceError, match=r"'f'.*Choice"):
        Study({"f": [lambda x: x, lambda x: -x]}, storage=path)
    assert not path.exists()


def test_named_studies_share_a_file(search, path):
    search(2, name="first")
    assert len(dialin.load(path).trials) == 2
    search(3, name="'; DROP TABLE events; --")
    assert len(dialin.load(path, "first").trials) == 2
    with pytest.raises(StorageError, match=r"several studies.*first"):
        dialin.load(path)
    with pytest.raises(StorageError, match="Did you mean 'first'"):
        dialin.load(path, "frist")


def test_an_asked_trial_stays_open(search, path):
    asked = Study(SPACE, storage=path).ask()
    assert [trial.state for trial in search(3).trials] == ["running", "complete", "complete"]
    assert dialin.load(path).tell(asked.number, -1).params == asked.params
    assert search(3).best_value == -1


def test_an_interrupted_trial_runs_again_as_itself(search):
    seen = []

    def interrupted_once(params):
        seen.append((dialin.current_trial().number, dialin.current_trial().seed, params))
        if len(seen) == 3:
            raise KeyboardInterrupt
        return loss(params)

    with pytest.raises(KeyboardInterrupt) as caught:
        search(5, interrupted_once)
    assert "2 complete, 1 interrupted" in str(caught.value.study)
    assert [trial.state for trial in search(5, interrupted_once).trials] == ["complete"] * 5
    assert seen[2] == seen[3]


def test_a_typo_in_the_objective_does_not_poison_the_file(search):
    with pytest.raises(SearchFailedError):
        search(12, lambda params: params["typo"])
    assert [trial.state for trial in search(12).trials] == ["complete"] * 12


def test_failed_trials_run_again_only_on_request(search):
    def fails_first(params):
        trial = dialin.current_trial()
        return loss(params) / (trial.attempt or trial.number % 2)

    before = tried(search(6, fails_first))
    assert [trial.state for trial in search(6, fails_first).trials] == ["failed", "complete"] * 3
    retried = search(6, fails_first, retry_failed=True)
    assert {trial.state for trial in retried.trials} == {"complete"}
    assert tried(retried) == before


def test_the_other_direction_or_another_problem_is_refused(search, path):
    search(2)
    with pytest.raises(ValueError, match=r"direction='minimize'.*name="):
        dialin.maximize(loss, SPACE, 4, storage=path)
    with pytest.raises(ValueError, match="other parameters altogether"):
        Study({"depth": range(9)}, storage=path)
    assert len(search(3).trials) == 3


@pytest.mark.parametrize(
    "changes",
    [
        {"x": Float(-5, 5)},
        {"x": Float(0, 0.4)},
        {"kind": ["c", "b", "a"]},
        {"kind": ["d", "c", "a"]},
        {"extra": range(3)},
    ],
    ids=["wider", "narrower", "reordered", "choices changed", "parameter added"],
)
def test_history_keeps_its_meaning_in_a_changed_space(search, path, changes):
    before, space = search(15, seed=0), SPACE | changes
    old_trials = tried(before)
    after = search(22, space=space)
    assert tried(after)[:15] == old_trials
    for params in [after.best_params, *tried(after)[15:]]:
        Study(space).enqueue(params)  # refuses a point outside
        assert params.keys() == space.keys()
    assert dialin.load(path).best_params == after.best_params
    # Seven trials could not get so close without the first fifteen.
    assert after.best_params["x"] == pytest.approx(min(0.7, space["x"].high), abs=0.05)


def test_a_new_constraint_rules_out_the_old_best(search, path):
    search(15, seed=0)
    assert search(15, constraint=lambda params: params["x"] < 0.6).best_params["x"] < 0.6
    assert dialin.load(path).best_params["x"] < 0.6
    assert search(15).best_params["x"] > 0.6


def test_an_interrupted_trial_outside_todays_space_is_not_run(search):
    def interrupt(params):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        search(1, interrupt)
    study = search(3, space=SPACE | {"kind": ["d"]})
    assert [trial.state for trial in study.trials] == ["failed", "complete", "complete"]


def test_the_log_keeps_what_an_amendment_corrects(search, path):
    search(1, lambda params: 123.5).amend(0, value=12.35)
    assert dialin.load(path).best_value == 12.35
    log = sqlite3.connect(path).execute("SELECT group_concat(event) FROM events").fetchone()[0]
    assert "123.5" in log


def test_a_misspelt_metric_does_not_poison_the_file(tmp_path):
    def search(metric):
        options = {"metric": metric, "storage": tmp_path / "a.db", "progress": False}
        return dialin.minimize(lambda p: {"loss": p["n"], "size": 1}, {"n": range(9)}, 3, **options)

    with pytest.raises(dialin.ResultError, match="Did you mean 'loss'"):
        search("los")
    assert [trial.state for trial in search("loss").trials] == ["complete"] * 3
    with pytest.raises(ValueError, match="Cannot resume"):
        search("size")


def test_an_interrupted_trial_that_was_enqueued_outside_runs_again(tmp_path):
    def interrupt(params):
        raise KeyboardInterrupt

    study = dialin.Study({"n": range(9)}, storage=tmp_path / "a.db")
    study.enqueue({"n": 20}, outside=True)
    with pytest.raises(KeyboardInterrupt):
        study.optimize(interrupt, 1)
    resumed = dialin.minimize(lambda p: p["n"], {"n": range(9)}, 1, storage=tmp_path / "a.db")
    assert resumed.trials[0].value == 20
