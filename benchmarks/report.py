"""How long a report takes to write and to open, and how near importance comes to known answers.

python -m benchmarks.report speed
python -m benchmarks.report importance --seeds 20
"""

import argparse
import math
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil

import dialin
from dialin.storage.sqlite import SqliteStorage

OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# Each is a function of a, b, c and an unused d on [-1, 1], with its exact total effects.
KNOWN = {
    "linear": (lambda a, b, c, d: 3 * a + 2 * b + c, [9, 4, 1, 0]),
    "bowl": (lambda a, b, c, d: 3 * a**2 + 2 * b**2 + c**2, [9, 4, 1, 0]),
    "noisy bowl": (lambda a, b, c, d: 3 * a**2 + 2 * b**2 + c**2, [9, 4, 1, 0]),
    "product": (lambda a, b, c, d: 3 * a * b + c, [3, 3, 1, 0]),
    "Ishigami": (
        lambda a, b, c, d: (
            math.sin(math.pi * a) * (1 + 0.1 * (math.pi * c) ** 4) + 7 * math.sin(math.pi * b) ** 2
        ),
        [0.5576, 0.4424, 0.2437, 0],
    ),
}


def known_study(name, n_trials, seed, sampler="random"):
    """A search on one of `KNOWN`, and each parameter's true share."""
    function, effects = KNOWN[name]
    space = dict.fromkeys("abcd", dialin.Float(-1, 1))
    study = dialin.Study(space, sampler=sampler, seed=seed)
    rng, noise = np.random.default_rng(seed), 0.5 * name.startswith("noisy")
    study.optimize(lambda p: function(**p) + rng.normal(0, noise), n_trials, progress=False)
    return study, dict(zip(space, np.divide(effects, sum(effects)), strict=True))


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
    # One transaction, because a stored search would wait for the disk after every trial.
    SqliteStorage(path, None, create=True).append(study._journal.storage.read(0), 0)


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


def speed():
    print("| trials | parameters | written, wall | CPU | size | opened, wall | CPU |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        for n_trials, n_parameters in [(100, 10), (10_000, 10), (10_000, 100)]:
            study, page = Path(folder, f"{n_trials}-{n_parameters}.db"), Path(folder, "page.html")
            _stored_study(study, n_trials, n_parameters)
            written = " | ".join(f"{seconds:.1f} s" for seconds in _written(study, page))
            runs = zip(*(_opened(browser, page) for _ in range(3)), strict=True)
            opened = " | ".join(f"{statistics.median(seconds):.1f} s" for seconds in runs)
            size = f"{page.stat().st_size / 1e6:.1f} MB"
            print(f"| {n_trials:,} | {n_parameters} | {written} | {size} | {opened} |", flush=True)


def importance(n_seeds):
    print("| function | trials | sampler | error | width | covered | unused not last |")
    print("|---|---|---|---|---|---|---|")
    for name in KNOWN:
        for n_trials, sampler in [(20, "random"), (20, "auto"), (100, "random")]:
            rows, n_misplaced = [], 0
            for seed in range(n_seeds):
                study, truth = known_study(name, n_trials, seed, sampler)
                found = study.importance()
                n_misplaced += list(found)[-1] != "d"
                for key in "abc":
                    low, high = found.intervals[key]
                    rows.append([abs(found[key] - truth[key]), high - low, low < truth[key] < high])
            error, width, covered = np.mean(rows, axis=0)
            print(
                f"| {name} | {n_trials} | {sampler} | {error:.3f} | {width:.2f} | {covered:.0%}"
                f" | {n_misplaced} of {n_seeds} |",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=["speed", "importance"])
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    speed() if arguments.measure == "speed" else importance(arguments.seeds)
