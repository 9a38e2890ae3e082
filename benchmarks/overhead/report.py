"""How long a report takes to write, and to open in Chromium."""

import math
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil

import dialin
from benchmarks.figures import print_table
from benchmarks.overhead.storage import store

OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        with playwright.chromium.launch(executable_path=path, args=OFFLINE_FLAGS) as browser:
            yield browser


def _children_cpu():
    times = [child.cpu_times() for child in psutil.Process().children(recursive=True)]
    return sum(t.user + t.system for t in times)


def _stored_study(path, n_trials, n_parameters):
    space = {f"x{i}": dialin.Float(0, 1) for i in range(n_parameters - 2)}
    space |= {"rate": dialin.Float(1e-5, 1, log=True), "kind": ["a", "b", "c"]}
    study = dialin.Study(space, sampler="random", seed=0)

    def objective(params):
        bowl = sum((params[f"x{i}"] - 0.3) ** 2 / (i + 1) for i in range(n_parameters - 2))
        return bowl + (math.log10(params["rate"]) + 3) ** 2 / 20 + (params["kind"] == "b") / 5

    study.optimize(objective, n_trials, progress=False)
    store(study, path)


def _written(study, page):
    """Wall and CPU seconds of a new process that imports Dialin, loads a study and reports it."""
    script = (
        "import sys, time, dialin; dialin.load(sys.argv[1]).write_report(sys.argv[2]);"
        " print(time.process_time())"
    )
    started = time.perf_counter()
    cpu = float(subprocess.check_output([sys.executable, "-c", script, study, page]))
    return time.perf_counter() - started, cpu


def _opened(browser, path):
    """Wall and CPU seconds, in all the browser's processes, until the table and a plot show."""
    with browser.new_page() as page:
        started, cpu = time.perf_counter(), _children_cpu()
        page.goto(path.as_uri())
        page.wait_for_function("() => document.querySelector('.plot .point')")
        return time.perf_counter() - started, _children_cpu() - cpu


def speed(folder):
    rows = [["trials", "parameters", "written, wall s", "CPU s", "opened, wall s", "CPU s", "MB"]]
    with chromium() as browser:
        for n_trials, n_parameters in [(100, 10), (10_000, 10), (10_000, 100)]:
            study, page = folder / f"{n_trials}-{n_parameters}.db", folder / "page.html"
            _stored_study(study, n_trials, n_parameters)
            written = _written(study, page)
            opened = map(
                statistics.median, zip(*(_opened(browser, page) for _ in range(3)), strict=True)
            )
            figures = [*written, *opened, page.stat().st_size / 1e6]
            rows.append([n_trials, n_parameters, *(f"{figure:.1f}" for figure in figures)])
    print_table(rows)
