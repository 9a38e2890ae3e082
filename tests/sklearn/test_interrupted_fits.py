"""`MLPClassifier.fit` swallows Ctrl-C, and returns a half-trained model."""

import os
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier

import dialin

pytestmark = [
    pytest.mark.filterwarnings("ignore"),
    pytest.mark.skipif(sys.platform == "win32", reason="sends itself SIGINT"),
]
X, y = make_classification(40, 5, random_state=0)
SPACE = {"alpha": [0.01, 1]}


class Interrupted(MLPClassifier):
    """Gets a real SIGINT in the second epoch of one fit, which a file counts down to."""

    def _update_no_improvement_count(self, *args):
        super()._update_no_improvement_count(*args)
        countdown = Path(os.environ["COUNTDOWN"])
        if self.n_iter_ == 2:
            left = int(countdown.read_text()) - 1
            countdown.write_text(str(left))
            if left == 0:
                signal.raise_signal(signal.SIGINT)


MODEL = Interrupted((3,), max_iter=5, random_state=0)


@pytest.fixture
def countdown(tmp_path, monkeypatch):
    path = tmp_path / "countdown"
    path.write_text("0")
    monkeypatch.setenv("COUNTDOWN", str(path))
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield path
    signal.signal(signal.SIGINT, earlier)


def search(**options):
    return dialin.SearchCV(MODEL, SPACE, sampler="grid", cv=2, scoring="neg_log_loss", **options)


def means(search):
    return list(search.fit(X, y).cv_results_["mean_test_score"])


@pytest.mark.parametrize("n_fits", [1, 4, 5], ids=["first fold", "last fold", "refit"])
def test_a_search_stops_at_once_and_keeps_nothing_half_trained(countdown, tmp_path, n_fits):
    expected, stored = means(search()), search(storage=tmp_path / "search.db")
    countdown.write_text(str(n_fits))
    with pytest.raises(KeyboardInterrupt):
        stored.fit(X, y)
    assert countdown.read_text() == "0"
    assert not hasattr(stored, "best_estimator_")
    kept = {trial.value for trial in dialin.load(stored.storage).trials}
    assert kept <= {None, *expected}
    assert means(stored) == expected


def test_a_fit_that_is_interrupted_in_a_worker_runs_again(countdown):
    expected = means(search())
    countdown.write_text("2")
    with ProcessPoolExecutor(1) as pool:
        assert means(search(executor=pool)) == expected


@pytest.mark.parametrize("method", ["grid", GridSearchCV(MODEL, SPACE)], ids=["ours", "theirs"])
@pytest.mark.parametrize("n_fits", [2, 5], ids=["inner", "outer"])
def test_a_comparison_keeps_no_search_that_was_cut_short(countdown, tmp_path, method, n_fits):
    countdown.write_text(str(n_fits))
    with pytest.raises(KeyboardInterrupt):
        dialin.compare(MODEL, SPACE, X, y, [method], inner_cv=2, storage=tmp_path / "run.db")
    assert [trial.state for trial in dialin.load(tmp_path / "run.db").trials] == ["running"]
