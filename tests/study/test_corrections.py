"""Python can record and correct all that the commands can."""

import pytest

import dialin
from dialin import ConflictError, Float, SpaceError, State, Study

SPACE = {"heat": Float(10, 30), "yeast": ["wild", "cultured"]}
POINT = {"heat": 20.0, "yeast": "wild"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "wine.db"


@pytest.fixture
def study(path):
    return Study(SPACE, "maximize", sampler="random", seed=0, storage=path)


def test_a_spoiled_trial_is_no_longer_best_and_its_log_keeps_what_it_said(study, path):
    study.add(POINT, 80)
    trial = study.tell(study.ask(), 875, notes={"vat": 3})
    study.amend(trial, value=87.5)
    spoiled = study.amend(trial, failed="spoiled", notes={"smell": "vinegar"})
    assert (spoiled.state, spoiled.cause, spoiled.value) == (State.FAILED, "spoiled", None)
    assert spoiled.notes == {"vat": 3, "smell": "vinegar"}
    for each in (study, dialin.load(path)):
        assert each.best_value == 80
        assert [(entry.event, entry.metrics, entry.cause) for entry in each.log(1)] == [
            ("started", None, None),
            ("complete", {"value": 875}, None),
            ("amended", {"value": 87.5}, None),
            ("started", None, None),
            ("failed", {}, "spoiled"),
        ]
    assert study.amend(trial, pruned=True).state is State.PRUNED
    assert study.amend(trial, value=90) == study.best_trial


def test_telling_with_the_settings_really_used_is_all_or_nothing(study):
    trial = study.ask()
    with pytest.raises(SpaceError, match="heat"):
        study.tell(trial, 1, params={"haet": 19})
    assert study.trials == [trial]
    told = study.tell(trial, 1, params={"heat": 19}, timed=False)
    assert (told.params, told.value, told.duration) == (trial.params | {"heat": 19}, 1, None)
    study.tell(study.ask(), 2, params={"heat": 35})
    assert study.best_trial == told


def test_failed_and_pruned_trials_are_added_and_never_best(study):
    failed = study.add(POINT, failed=OSError("power cut"), notes={"api_key": "k3y4567890"})
    assert (failed.state, failed.cause) == (State.FAILED, "OSError: power cut")
    assert "k3y4567890" not in str(failed.notes)
    assert study.add(POINT, pruned=True).state is State.PRUNED
    assert study.best_trials == []


@pytest.mark.parametrize(
    "ending",
    [
        {"value": 1, "failed": "spoiled"},
        {"value": 1, "pruned": True},
        {"failed": "spoiled", "pruned": True},
        {"failed": False},
        {"pruned": True, "notes": "text"},
        {},
    ],
)
def test_an_unclear_ending_is_refused(study, ending):
    ended, trial = study.add(POINT, 1), study.ask()
    for method, first in [(study.tell, trial), (study.add, POINT), (study.amend, ended)]:
        with pytest.raises(TypeError):
            method(first, **ending)
    assert study.trials == [ended, trial]


def test_a_transaction_writes_all_or_nothing(study, path):
    trial = study.ask()

    def bring_in(last):
        with study.transaction() as draft:
            draft.tell(trial, 1)
            draft.add(POINT, 2)
            assert dialin.load(path).trials == [trial]
            draft.add(last, 3)
        return draft

    with pytest.raises(SpaceError):
        bring_in({"heat": 12})
    assert study.trials == [trial]
    bring_in(POINT).add(POINT, 4)  # a draft that is used later is the study itself
    assert [each.value for each in dialin.load(path).trials] == [1, 2, 3, 4]


def test_a_transaction_does_not_overwrite_what_another_program_wrote(study, path):
    trial = study.ask()

    def tell_in_both():
        with study.transaction() as draft:
            draft.tell(trial, 1)
            dialin.load(path).tell(trial, 2)

    with pytest.raises(ConflictError, match="none of that was written"):
        tell_in_both()
    assert [entry.metrics for entry in study.log()] == [None, {"value": 2}]


def test_the_direction_changes_until_there_is_a_result(study, path):
    study.fail(study.ask())
    study.set_direction({"cost": "minimize"})
    for cost in (2, 1, 3):
        study.add(POINT, cost)
    assert dialin.load(path).best_value == 1
    with pytest.raises(ValueError, match="once a trial has a result"):
        study.set_direction({"cost": "maximize"})


def test_the_direction_stays_under_a_running_search(study, path):
    def objective(params):
        with pytest.raises(ValueError, match="during a search"):
            dialin.load(path).set_direction("minimize")
        return 1

    assert study.optimize(objective, 1, progress=False).direction == "maximize"
