import html
import math

import numpy as np
import pytest

import dialin
from dialin import Float, plots
from dialin.visualization.charts.running import assign_lanes
from dialin.visualization.charts.style import literal
from tests.sample_studies import MARKUP, loss, marked_up, run, tempting, told, two_goals


@pytest.fixture(scope="module")
def study():
    return run(n_trials=60)


def named(figure, name):
    (trace,) = [trace for trace in figure.data if trace.name == name]
    return trace


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
def test_history_steps_through_the_records(direction):
    sign = 1 if direction == "minimize" else -1
    figure = plots.history(told([sign * v for v in [5, 7, 3, 4, 2, 6]], direction=direction))
    steps = named(figure, "best so far")
    assert (steps.x, steps.y) == ((0, 2, 4, 5), tuple(sign * v for v in (5, 3, 2, 2)))
    assert named(figure, "best").x == (4,)


def test_a_pruned_or_limit_breaking_trial_is_never_drawn_as_best():
    study = tempting()
    figure = plots.history(study)
    assert named(figure, "best").x == (study.best_trial.number,)
    assert min(named(figure, "best so far").y) == pytest.approx(study.best_value)
    assert (named(figure, "pruned").x, named(figure, "breaks a limit").x) == ((1,), (2,))
    curves = plots.learning_curves(study)
    assert set(named(curves, "best").customdata) == {study.best_trial.number}
    assert named(curves, "best").y[:3] == (9, 8, 7)
    lines = named(plots.parallel_coordinates(study), "best")
    assert f"Trial {study.best_trial.number}," in lines.text[0]


def test_huge_and_infinite_results_sit_at_the_edge_and_keep_their_value():
    figure = plots.history(told([1, 2, 1e30, 3, math.inf, 4]))
    off = named(figure, "complete, off the scale")
    assert off.x == (2, 4)
    assert all(4 < y < 5 for y in off.y)
    assert "1e+30" in off.text[0]


def test_an_effect_follows_the_true_curve_on_a_log_axis(study):
    figure = plots.effects(study, "rate")
    curve, band = named(figure, "model"), np.array(named(figure, "90% band").y)
    truth = np.array([loss(study.best_params | {"rate": rate}) for rate in curve.x])
    assert figure.layout.xaxis.type == "log"
    assert curve.y == pytest.approx(truth, abs=0.3)
    assert np.mean((band[: len(truth)] <= truth) & (truth <= band[::-1][: len(truth)])) > 0.8


def test_an_effect_on_a_maximised_goal_is_the_right_way_up():
    study = run(lambda p: 2 * p["x"], {"x": Float(0, 1)}, 20, direction="maximize")
    curve = named(plots.effects(study), "model")
    assert curve.y == pytest.approx(2 * np.array(curve.x), abs=0.05)


def test_choices_are_labelled_and_inactive_trials_left_out(study):
    assert plots.effects(study, "booster").layout.xaxis.ticktext == ("tree", "dart")
    dots = [x for t in plots.effects(study, "drop").data if t.mode == "markers" for x in t.x]
    drops = [trial.params["drop"] for trial in study.trials if "drop" in trial.params]
    assert sorted(dots) == pytest.approx(sorted(drops))
    assert "inactive" in [
        mark.text for mark in plots.parallel_coordinates(study).layout.annotations
    ]


def test_a_geometric_list_gets_a_log_axis_and_mixed_choices_stay_apart():
    study = told(range(12), {"c": [0.01, 0.1, 1, 10], "k": [1, 1.0, True, None, "None", "1"]})
    figure = plots.effects(study, ["c", "k"])
    assert figure.layout.xaxis.type == "log"
    assert len(set(figure.layout.xaxis2.ticktext)) == 6


def test_a_range_keeps_its_axis_beside_a_baseline_that_is_no_number():
    space = [{"gamma": Float(1e-4, 1, log=True)}, {"gamma": ["scale"]}]
    study = run(lambda p: 0 if p["gamma"] == "scale" else 1 + p["gamma"], space, 12)
    figure = plots.effects(study)
    assert figure.layout.xaxis.type == "log"
    assert len(named(figure, "complete").x) == 11
    assert named(figure, "model").x == pytest.approx(np.logspace(-4, 0, 41), rel=1e-3)


def test_a_contour_is_lowest_at_the_optimum(study):
    surface = plots.contour(study, "rate", "depth").data[0]
    row, column = np.unravel_index(np.argmin(surface.z), np.shape(surface.z))
    assert math.log10(surface.x[column]) == pytest.approx(-2, abs=0.3)
    assert surface.y[row] == pytest.approx(4, abs=1)
    assert plots.contour(study, y="rate").layout.yaxis.title.text == "rate"


def test_importance_bars_carry_the_intervals(study):
    found, bars = study.importance(), plots.importance(study).data[0]
    assert bars.x == pytest.approx(list(found.values()))
    highs = [high for _, high in found.intervals.values()]
    assert np.add(bars.x, bars.error_x.array) == pytest.approx(highs)


def test_the_front_is_the_studys_own():
    study = two_goals()
    front = named(plots.pareto_front(study, x="speed"), "on the front")
    expected = sorted(trial.values[::-1] for trial in study.best_trials)
    assert np.array(sorted(zip(front.x, front.y, strict=True))) == pytest.approx(np.array(expected))


def test_lanes_are_as_few_as_the_trials_that_overlap():
    rng = np.random.default_rng(0)
    starts = rng.integers(0, 500, 200).astype(float)
    ends = starts + rng.integers(1, 30, 200)
    lanes = assign_lanes(starts, ends)
    is_running = (starts <= starts[:, None]) & (starts[:, None] < ends)
    assert lanes.max() == is_running.sum(axis=1).max()
    assert all(len(set(lanes[row])) == row.sum() for row in is_running)


def test_the_timeline_has_the_trials_that_ran():
    study = run(n_trials=5)
    study.add(study.best_params, 9)
    assert sum(len(trace.x) for trace in plots.timeline(study).data) == 5


def test_a_long_study_is_sampled_but_keeps_its_best():
    study = run(lambda p: p["x"], {"x": Float(1, 2)}, 2500)
    figure = plots.history(study)
    assert len(named(figure, "complete").x) == 1999
    assert named(figure, "best").x == (study.best_trial.number,)


def test_markup_is_escaped_for_plotly():
    for text in MARKUP:
        assert html.unescape(literal(text)) == text
        assert not any(mark in literal(text) for mark in ("<", "%{", "$"))
    study = marked_up()
    for plot in (plots.history, plots.effects, plots.contour, plots.parallel_coordinates):
        assert not any(text in str(plot(study).to_dict()) for text in MARKUP)


@pytest.mark.parametrize("plot", ["history", "effects", "parallel_coordinates", "timeline"])
def test_an_empty_study_gives_an_empty_figure(plot):
    assert getattr(plots, plot)(told([])).data == ()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda study: plots.effects(study, "rat"), "Cannot plot 'rat'.*'rate'"),
        (lambda study: plots.contour(study, "rate", "rate"), "two different"),
        (lambda study: plots.history(study, goal="loss"), "not a goal"),
        (plots.pareto_front, "several goals"),
        (plots.learning_curves, "dialin.report"),
        (lambda _: dialin.plots.history("run.db"), "dialin.load"),
    ],
)
def test_mistakes_are_named(study, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(study)
