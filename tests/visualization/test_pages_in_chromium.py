import math

import pytest

from tests.browser import column, sort_by
from tests.sample_studies import MARKUP, marked_up, tempting, told, two_goals


@pytest.fixture
def opened(visit, tmp_path):
    def open_report(study):
        study.write_report(tmp_path / "run.html")
        page = visit((tmp_path / "run.html").as_uri())
        page.evaluate("dispatchEvent(new Event('beforeprint'))")  # draws every figure
        return page

    return open_report


@pytest.mark.parametrize(
    ("make", "words", "heading"),
    [
        (lambda: told([]), "No trial has started", "Best settings"),
        (lambda: told([KeyError("lr")] * 6), "Every trial has failed", "Trials"),
        (lambda: told([1, 1e308, math.inf, 2, 1e-9, 3]), "1e-09", "Contours"),
        (two_goals, "on the Pareto front", "Importance for speed"),
    ],
)
def test_a_page_draws_without_errors_or_requests(opened, make, words, heading):
    page = opened(make())
    assert words in page.inner_text("#answer")
    assert heading in page.locator("h2").all_text_contents()
    assert page.locator(".plot").count() == page.locator(".plot:has(.trace)").count()


def test_pruned_and_limit_breaking_trials_are_not_best_on_the_page(opened):
    study = tempting()
    page = opened(study)
    assert f"in trial {study.best_trial.number}" in page.inner_text("#best")
    assert column(page, 2) == ["best", *["complete"] * 9, "breaks a limit", "pruned"]
    assert "Learning curves" in page.locator("h2").all_text_contents()


def test_the_table_sorts_pages_and_filters(opened):
    study = told([KeyError("lr"), *range(40, 0, -1)], {"n": range(1000)})
    page = opened(study)
    assert column(page, 3) == [str(value) for value in range(1, 26)]
    page.click("#next")
    assert column(page, 3) == [*map(str, range(26, 41)), ""]
    sort_by(page, "n")
    sort_by(page, "n")
    expected = sorted((trial.params["n"] for trial in study.trials), reverse=True)
    assert list(map(int, column(page, 4))) == expected[:25]
    page.fill("#filter", "keyerror")
    assert column(page, 1) == ["0"]


def test_markup_stays_text(opened):
    page = opened(marked_up())
    assert MARKUP[0] in page.inner_text("h1")
    assert all(text in page.inner_text("#failures") for text in MARKUP[:5])
    assert set(MARKUP) <= set(page.locator("#trials td.error").all_text_contents())
    drawn = " ".join(page.locator(".plot text").all_text_contents())
    assert all(text in drawn for text in [MARKUP[0], *MARKUP[3:]])
    hover = "plot => Plotly.Fx.hover(plot, [{curveNumber: 0, pointNumber: 2}])"
    page.locator(".plot").first.evaluate(hover)
    assert f"{MARKUP[3]} = {MARKUP[3]}" in page.text_content(".hovertext")
    assert page.locator("main script, main img, main svg a, #answer a").count() == 0
