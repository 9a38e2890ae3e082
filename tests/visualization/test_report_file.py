import html
import math
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import dialin
from dialin import Float, When
from dialin.visualization.report.page import content_of, script_safe_json
from tests.sample_studies import loss, run, told, two_goals


def answer_of(study):
    markup = content_of(study.history)["answer"]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


@pytest.mark.parametrize(
    ("results", "verdict"),
    [
        ([3, 2, 1], "Too early to tell"),
        (range(30, 0, -1), "The search is still improving"),
        ([9, 5, 1, *[2] * 27], "levelled off The last 10 trials found nothing better"),
        (
            [*[9] * 10, *[1] * 19, 0.999],
            "levelled off The last 10 trials improved the best by 0.001",
        ),
    ],
)
def test_it_says_whether_the_search_has_levelled_off(results, verdict):
    assert verdict in answer_of(told(results))
    assert verdict in answer_of(told([-result for result in results], direction="maximize"))


def test_a_front_has_levelled_off_when_it_stops_growing():
    goals = {"a": "minimize", "b": "maximize"}
    early = [{"a": n, "b": n} for n in range(14)]
    assert "has levelled off" in answer_of(told(early + [{"a": 9, "b": 1}] * 6, direction=goals))
    assert "still improving" in answer_of(told(early + [{"a": 1, "b": 9}] * 6, direction=goals))


def test_a_huge_result_beside_a_narrow_front_does_not_overflow():
    results = [{"a": n / 1e12, "b": -n / 1e12} for n in range(20)] + [{"a": 1e300, "b": 1e300}]
    study = told(results, direction={"a": "minimize", "b": "minimize"})
    assert "of the front&#39;s hypervolume" in content_of(study.history)["answer"]


def test_it_names_the_bounds_to_widen_but_not_those_without_effect():
    space = dict.fromkeys(["up", "idle", "inner"], Float(0, 1))
    study = run(lambda p: (p["inner"] - 0.5) ** 2 - p["up"], space, 60)
    study.add({"up": 1, "idle": 0, "inner": 0.5}, -1)
    text = answer_of(study)
    assert "1 bound to widen" in text
    assert "try up above 1.0." in text
    assert "next to no effect: idle." in text


def test_with_noisy_results_it_gives_the_recommendation():
    rng = np.random.default_rng(0)
    study = run(lambda p: p["x"] ** 2 + rng.normal(0, 0.2), {"x": Float(-1, 1)}, 60)
    advice = study.recommend()
    assert f"trial {advice.trial.number}: expect {advice.estimate:.4g}," in answer_of(study)
    assert "expect" not in answer_of(run(lambda p: p["x"] ** 2, {"x": Float(-1, 1)}, 60))


def test_it_says_what_the_failures_share():
    text = answer_of(run(lambda p: loss(p) / (p["depth"] < 7), n_trials=50))
    assert "ZeroDivisionError" in text
    assert "All have depth >= 7." in text


def test_several_goals_show_the_best_of_each():
    study = two_goals()
    first, last = study.best_trials[0], study.best_trials[-1]
    assert f"trial{first.number}{last.number}" in answer_of(study)


def test_with_no_trial_inside_the_limits_none_is_best():
    study = told([{"value": n, "memory": 9} for n in range(6)], limits={"memory": (None, 5)})
    assert "None yet No complete trial meets memory <= 5." in answer_of(study)


SPACES = [
    {"x": Float(0, 1)},
    {"only": "constant"},
    {"n": range(10**30), "x": Float(-1e300, 1e300), "tiny": Float(1e-300, 1, log=True)},
    {"mix": stats.dirichlet([1, 1]), "x": stats.norm(), "k": stats.poisson(3)},
    {"a": [0, 1], "x": When({"a": [0]}, Float(0, 1)), "y": When({"a": [1]}, range(4))},
    [{"x": Float(0, 1), "k": [None, (1, 2)]}, {"x": ["a", "b"]}, {"z": 1}],
    {"many": [f"c{n}" for n in range(300)], "status": [True, False], "\udc80": [0.5, math.inf]},
]
RESULTS = [0, 1, -2.5, 1e-320, 1e30, 1e308, -1e308, math.inf, -math.inf, ValueError("no")]


@pytest.mark.parametrize("seed", range(2 * len(SPACES)))
def test_any_space_with_any_results_makes_a_page(seed):
    rng = np.random.default_rng(seed)
    pool = [RESULTS[index] for index in rng.choice(len(RESULTS), 4)] + rng.normal(size=3).tolist()
    direction = [{"a": "minimize"}, {"a": "maximize"}, {"a": "maximize", "b": "minimize"}][seed % 3]
    study = dialin.Study(
        SPACES[seed % len(SPACES)], direction, sampler="random", seed=seed, allow_repeats=True
    )
    for trial in study.ask_batch(20)[:-1]:
        values = {goal: pool[rng.integers(len(pool))] for goal in direction}
        is_failure = any(isinstance(value, Exception) for value in values.values())
        study.fail(trial) if is_failure else study.tell(trial, values)
    content = content_of(study.history)
    assert "<" not in script_safe_json(content)
    assert {len(column["cells"]) for column in content["table"]} == {20}


def test_a_study_reports_after_its_space_has_changed(tmp_path):
    run(lambda p: p["x"], {"x": Float(0, 1), "gone": [1, 2]}, 20, storage=tmp_path / "run.db")
    space = {"x": Float(0.5, 2, log=True), "new": ["a", "b"]}
    study = run(lambda p: p["x"], space, 30, storage=tmp_path / "run.db")
    text = answer_of(dialin.load(tmp_path / "run.db"))
    assert f"in trial {study.best_trial.number}" in text
    assert "outside the space or its constraint: 20 trials" in text


def test_a_study_file_is_never_overwritten(tmp_path):
    study = told([1, 2], storage=tmp_path / "run.db")
    (tmp_path / "link.html").symlink_to(tmp_path / "run.db")
    for name in ("run.db", "link.html"):
        with pytest.raises(FileExistsError, match="it is a study"):
            study.write_report(tmp_path / name)
    assert len(dialin.load(tmp_path / "run.db").trials) == 2


@pytest.mark.parametrize(
    ("name", "message"), [("no/a.html", "does not exist"), (".", "not a file")]
)
def test_a_bad_path_is_named(tmp_path, name, message):
    with pytest.raises(OSError, match=message):
        told([1]).write_report(tmp_path / name)


def test_a_full_disk_leaves_the_earlier_report_whole(tmp_path, monkeypatch):
    def fill_up(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    path = tmp_path / "run.html"
    path.write_text("earlier")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_up)
        with pytest.raises(OSError, match=r"run\.html: No space left"):
            told([1]).write_report(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
    told([1]).write_report(path)
    assert path.read_bytes().startswith(b"<!doctype html>")
