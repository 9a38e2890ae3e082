import pytest

from dialin.dashboard import app
from tests.browser import column, sort_by
from tests.sample_studies import MARKUP, loss, run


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
