"""Real drivers, killed and signalled for real."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest

import dialin
from dialin.engine.dispatch import MAX_DRIVER_DEATHS
from tests.storage.files import wait_for


class Site:
    def __init__(self, folder):
        self.folder, self.drivers = folder, []

    def start(self, **options):
        script = Path(__file__).with_name("driver.py")
        driver = subprocess.Popen(
            [sys.executable, script, self.folder, json.dumps(options)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.drivers.append(driver)
        return driver

    def finish(self, **options):
        driver = self.start(**options)
        output, _ = driver.communicate(timeout=120)
        assert driver.returncode == 0, output
        return self.trials()

    def trials(self):
        return dialin.load(self.folder / "run.db").trials

    def noted(self, name):
        path = self.folder / name
        return [int(line) for line in path.read_text().split()] if path.exists() else []


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    yield site
    for driver in site.drivers:
        if driver.poll() is None:
            os.killpg(driver.pid, signal.SIGKILL)
        driver.stdout.close()
        driver.wait()


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_kills_at_random_moments_lose_and_repeat_no_finished_trial(site, n_jobs):
    rng, options = random.Random(n_jobs), {"n_jobs": n_jobs, "seed": 0, "seconds": 0.002}
    calls_when_finished = {}
    for _ in range(6):
        earlier = len(site.noted("calls"))
        driver = site.start(n_trials=500, **options)
        wait_for(lambda earlier=earlier: len(site.noted("calls")) > earlier + 2 * n_jobs)
        family = psutil.Process(driver.pid).children(recursive=True)
        time.sleep(rng.uniform(0, 0.05))
        driver.kill()
        driver.wait()
        wait_for(lambda family=family: all(map(is_gone, family)))
        finished = {trial.number for trial in site.trials() if trial.state == "complete"}
        assert finished >= set(site.noted("recorded"))
        assert len(set(site.noted("calls")) - finished) <= n_jobs
        calls = Counter(site.noted("calls"))
        calls_when_finished = {number: calls[number] for number in finished} | calls_when_finished

    total = len(site.trials()) + 5
    trials = site.finish(n_trials=total, **options)
    assert [trial.state for trial in trials] == ["complete"] * total
    assert calls_when_finished.items() <= Counter(site.noted("calls")).items()
    if n_jobs == 1:
        (site.folder / "run.db").rename(site.folder / "killed.db")
        unbroken = site.finish(n_trials=total, **options)
        assert [trial.params for trial in trials] == [trial.params for trial in unbroken]


@pytest.mark.parametrize(
    ("signum", "n_jobs", "hang_in"),
    [
        (signal.SIGINT, 1, "python"),
        (signal.SIGINT, 2, "native"),
        (signal.SIGTERM, 1, "python"),
        (signal.SIGTERM, 1, "native"),
        (signal.SIGTERM, 2, "python"),
    ],
)
def test_a_signal_stops_the_search_and_shows_the_best(site, signum, n_jobs, hang_in):
    options = {"n_trials": 6, "n_jobs": n_jobs, "sampler": "random"}
    driver = site.start(hang_from=3, hang_in=hang_in, **options)
    wait_for(lambda: len(site.noted("hanging")) == n_jobs)
    time.sleep(0.3)  # for the objective's own child to start
    family = psutil.Process(driver.pid).children(recursive=True)
    driver.send_signal(signum)
    output, _ = driver.communicate(timeout=60)
    assert "best params" in output
    assert "Traceback" not in output
    assert driver.returncode == (0 if signum == signal.SIGINT else 128 + signum)
    wait_for(lambda: all(map(is_gone, family)))
    assert [trial.state for trial in site.finish(**options)] == ["complete"] * 6


def test_four_processes_create_and_share_one_file(site):
    drivers = [site.start(n_trials=60, seed=0, seconds=0.05) for _ in range(4)]
    outputs = [driver.communicate(timeout=120)[0] for driver in drivers]
    assert [driver.returncode for driver in drivers] == [0] * 4, outputs
    assert sorted(site.noted("calls")) == list(range(60))
    assert len({repr(trial.params) for trial in site.trials()}) == 60


def test_a_live_drivers_trial_is_left_to_it(site):
    site.start(n_trials=1, hang_from=0, sampler="random")
    wait_for(lambda: site.noted("hanging"))
    assert [trial.state for trial in site.finish(n_trials=2)] == ["running", "complete"]


@pytest.mark.parametrize("behind", [40, -3600])
def test_a_second_host_is_refused_until_the_first_is_dead_whatever_its_clock(site, behind):
    options = {"n_trials": 4, "sampler": "random"}
    first = site.start(host="node1", behind=behind, hang_from=2, **options)
    wait_for(lambda: site.noted("hanging"))
    second = site.start(host="node2", **options)
    assert "a search on the host node1 is using it" in second.communicate(timeout=60)[0]
    os.killpg(first.pid, signal.SIGKILL)
    assert [trial.state for trial in site.finish(host="node2", **options)] == ["complete"] * 4
    assert site.noted("calls") == [0, 1, 2, 2, 3]


def test_a_trial_that_always_kills_its_driver_is_failed_in_the_end(site):
    options = {"n_trials": 2, "sampler": "random", "hang_from": 1, "hang_in": "segfault"}
    for _ in range(MAX_DRIVER_DEATHS):
        assert site.start(**options).wait(60) == -signal.SIGSEGV
    assert "The program died" in site.finish(**options)[1].error
