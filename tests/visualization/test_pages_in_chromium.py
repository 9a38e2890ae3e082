import math

import pytest
from sights import MARKUP, loss, marked_up, run, tempting, told, two_goals

from dialin.dashboard import app


@pytest.fixture
def opened(visit, tmp_path):
    def open_report(study):
        study.write_report(tmp_path / "run.html")
        page = visit((tmp_path / "run.html").as_uri())
        page.evaluate("dispatchEvent(new Event('beforeprint'))")  # draws every figure
        return page

    return open_report


def column(page, position):
    return page.locator(f"#trials td:nth-child({position})").all_text_contents()


def sort_by(page, name):
    page.locator("#trials th").get_by_text(name, exact=True).click()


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


def test_the_live_page_keeps_the_readers_place(dashboard, visit, tmp_path, monkeypatch):
    monkeypatch.setattr(app, "_REST_PER_WORK", 0)
    study = run(n_trials=12, storage=tmp_path / "run.db")
    page = visit(dashboard(tmp_path / "run.db"))
    page.click("#space summary")
    plot = page.locator(".plot").first
    plot.scroll_into_view_if_needed()
    area = plot.locator(".nsewdrag").first
    area.drag_to(
        area, source_position={"x": 100, "y": 50}, target_position={"x": 400, "y": 150}, force=True
    )
    zoom = plot.evaluate("plot => plot.layout.xaxis.range")
    assert zoom[1] < 8
    sort_by(page, "trial")
    sort_by(page, "trial")
    top = page.locator("#trials").bounding_box()["y"]

    study.fail(study.ask(), MARKUP[2])
    study.optimize(loss, 14, progress=False)
    page.wait_for_selector("#range:has-text('of 14')")
    assert column(page, 1)[:2] == ["13", "12"]
    assert page.locator("#trials").bounding_box()["y"] == pytest.approx(top, abs=2)
    assert page.locator("#space").evaluate("node => node.open")
    assert MARKUP[2] in page.inner_text("#failures")
    plot.scroll_into_view_if_needed()
    page.wait_for_selector(".plot .legendtext:has-text('failed')")
    assert plot.evaluate("plot => plot.layout.xaxis.range") == zoom
    assert page.inner_text("#live") == "live"
