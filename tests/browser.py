"""Fixtures and helpers for tests that open pages in Chromium."""

import importlib.util
import os
import shutil

import pytest

from benchmarks.overhead.report import chromium


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and importlib.util.find_spec("playwright")):
        stop = pytest.fail if os.environ.get("DIALIN_REQUIRE_BROWSER") == "1" else pytest.skip
        stop("The pages are tested with Playwright and a `chromium` on PATH, and one is missing.")
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if it logs a problem, opens a dialog or calls anyone else."""
    problems = []
    with browser.new_page() as page:

        def open_page(address):
            def vet(request):
                if not request.url.startswith((address, "data:", "blob:")):
                    problems.append(request.url)

            page.on("request", vet)
            page.goto(address)
            return page

        page.on("console", lambda m: m.type in ("error", "warning") and problems.append(m.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        yield open_page
    assert problems == []


def column(page, position):
    return page.locator(f"#trials td:nth-child({position})").all_text_contents()


def sort_by(page, name):
    page.locator("#trials th").get_by_text(name, exact=True).click()
