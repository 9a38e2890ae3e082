"""The tables, the verdict and the figures."""

import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold

import dialin

X, Y = make_regression(200, 5, noise=20, random_state=0)
SPACE = {"alpha": dialin.Float(0.01, 1000, log=True)}
STIFF = "<b>stiff</b>"


@pytest.fixture(scope="module")
def result():
    methods = {STIFF: {"space": {"alpha": [1e6]}}, "random": {}, "tpe": {"random_state": 1}}
    options = {"n_iter": 5, "inner_cv": 2, "scoring": "r2", "progress": False}
    return dialin.compare(Ridge(), SPACE, X, Y, methods, **options)


def test_the_table_follows_from_the_outer_scores(result):
    table, scores = result.table, result.scores
    assert table.score.is_monotonic_decreasing
    for name, row in table.iterrows():
        error = stats.sem(scores[name]) * 1.5  # the root of 1 + 5 folds * 1/4
        assert (row.low, row.high) == pytest.approx(stats.t.interval(0.95, 4, row.score, error))
        assert row.score == pytest.approx(scores[name].mean())
        assert row.behind == pytest.approx(table.score.max() - row.score)
    t = stats.ttest_rel(scores[table.index[0]], scores[STIFF]).statistic / 1.5
    assert table.p_value[STIFF] == pytest.approx(3 * 2 * stats.t.sf(t, 4))


def test_the_verdict_names_what_differs_and_what_does_not(result):
    first, second = result.contenders
    assert {first, second} == {"random", "tpe"}
    assert f"tpe is better than {STIFF}." in result.verdict
    assert f"{first} and {second} cannot be told apart" in result.verdict
    assert "3 pairs" in result.verdict
    lines = str(result).splitlines()
    assert [line.split()[0] for line in lines[3:6]] == [first, second, STIFF]
    assert max(map(len, lines)) <= 100
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_one_method_is_measured_but_not_judged():
    alone = dialin.compare(Ridge(), SPACE, X, Y, "random", n_iter=1, outer_cv=2, inner_cv=2)
    assert "nothing to compare" in str(alone)
    assert alone.differences.empty
    assert alone.plot_differences().data[1].x == (0,)


def test_figures_show_the_tables(result):
    table, figure = result.table, result.plot_scores()
    dots, means = figure.data[::2], figure.data[1::2]
    np.testing.assert_allclose([trace.x for trace in dots], result.scores[table.index].T)
    np.testing.assert_allclose([m.x[0] + m.error_x.array[0] for m in means], table.high)
    lows = [m.x[0] - m.error_x.array[0] for m in result.plot_differences().data[1::2]]
    np.testing.assert_allclose(lows, -table.behind_high)
    for cpu, column in enumerate(["seconds", "cpu_seconds"]):
        figure = result.plot_time(cpu=bool(cpu))
        assert figure.layout.xaxis.type == "log"
        np.testing.assert_allclose([trace.x[0] for trace in figure.data[1::2]], table[column])


@pytest.mark.parametrize("by", ["trials", "seconds"])
def test_convergence_climbs_to_the_mean_inner_score(result, by):
    traces = result.plot_convergence(by).data
    for trace, (name, row) in zip(traces, result.table.iterrows(), strict=True):
        assert (np.diff(trace.y) >= 0).all()
        assert trace.y[-1] == pytest.approx(row.inner_score)
        assert trace.x[-1] == pytest.approx(
            result.searches[result.searches.method == name][by].max()
        )


def test_convergence_averages_the_best_so_far_of_each_fold():
    alphas, curves = [1e4, 1e2, 1e3, 1], []
    search = GridSearchCV(Ridge(), {"alpha": alphas}, cv=2)
    for train, _ in KFold(2).split(X):
        scores = search.fit(X[train], Y[train]).cv_results_["mean_test_score"]
        curves.append(np.maximum.accumulate(scores))
    result = dialin.compare(Ridge(), None, X, Y, [search], outer_cv=2, inner_cv=2)
    (trace,) = result.plot_convergence().data
    assert trace.x == (1, 2, 4)
    np.testing.assert_allclose(trace.y, np.mean(curves, axis=0)[[0, 1, 3]])


def test_names_stay_text(result):
    assert STIFF not in result._repr_html_()
    assert "&lt;b&gt;stiff" in result._repr_html_()
    for figure in (result.plot_scores(), result.plot_convergence()):
        assert STIFF not in str(figure.to_dict())


def test_a_lead_on_every_fold_is_mentioned_where_the_folds_are_too_few():
    methods = {"loose": {"space": {"alpha": [1]}}, "tight": {"space": {"alpha": [30]}}}
    result = dialin.compare(Ridge(), None, X, Y, methods, outer_cv=2, inner_cv=2, confidence=0.999)
    assert result.verdict.startswith("The methods cannot be told apart")
    assert "It did lead tight on every fold" in result.verdict
