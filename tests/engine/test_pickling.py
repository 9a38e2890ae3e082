import pickle
import threading

import pytest

import dialin


def failed_search(constraint, **options):
    with pytest.raises(dialin.SearchFailedError) as caught:
        dialin.minimize(
            lambda p: 1 / 0, {"x": dialin.Float(0, 1)}, 3, constraint=constraint, **options
        )
    return caught.value


@pytest.mark.parametrize("is_stored", [False, True])
def test_an_error_pickles_with_a_study_that_keeps_its_lambda(tmp_path, is_stored):
    error = failed_search(
        lambda p: p["x"] > 0.9, storage=tmp_path / "run.db" if is_stored else None
    )
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), copy.study.trials) == (str(error), error.study.trials)
    assert all(trial.params["x"] > 0.9 for trial in copy.study.ask_batch(5))


def test_the_trials_come_along_even_if_the_constraint_cannot():
    lock = threading.Lock()
    error = failed_search(lambda p: not lock.locked())
    study = pickle.loads(pickle.dumps(error)).study
    assert study.trials == error.study.trials
    with pytest.raises(ValueError, match="has a constraint"):
        study.ask()
