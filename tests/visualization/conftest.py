import importlib.util
import os
import shutil
import socket
import threading
from contextlib import ExitStack

import pytest
import uvicorn

from benchmarks.overhead.report import chromium
from dialin.dashboard import create_app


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


@pytest.fixture
def dashboard():
    """Serves a study file on a free loopback port, and returns the address."""
    with ExitStack() as stack:

        def start(path):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = uvicorn.Server(uvicorn.Config(create_app(path), log_config=None, ws="none"))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return f"http://127.0.0.1:{listener.getsockname()[1]}/"

        yield start
