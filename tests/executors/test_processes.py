import os
import signal
import subprocess
import sys
import textwrap
import time

import psutil
import pytest
from acting import DEADLINE, act, job, logged, run, started, wait_until_gone

from dialin.executors import Processes, resources

PRELUDE = """\
from acting import *
from dialin.executors import Processes
"""


@pytest.fixture
def script(tmp_path):
    drivers = []

    def start(source):
        (tmp_path / "script.py").write_text(PRELUDE + textwrap.dedent(source))
        driver = subprocess.Popen(
            [sys.executable, "script.py"],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A shell's background jobs inherit an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        drivers.append(driver)
        return driver

    yield start
    for driver in drivers:
        driver.kill()
        driver.wait()


def test_a_crash_fails_its_trial_in_words_and_a_stop_signal_loses_it(tmp_path):
    causes = {
        "SIGSEGV": "SIGSEGV (Segmentation fault",
        "SIGKILL": "memory",
        "os._exit": "exited with code 4",
        "SIGTERM": "SIGTERM",
        "SIGINT": "SIGINT",
    }
    log = tmp_path / "log"
    jobs = [job(n, do=name, log=log, children=[False]) for n, name in enumerate(causes)]
    with started(Processes(2)) as executor:
        *outcomes, last = run(executor, *jobs, job(9))
        wait_until_gone(logged(log))
    for outcome, (name, cause) in zip(outcomes, causes.items(), strict=True):
        assert cause in outcome.error
        assert outcome.is_lost == (name in ("SIGTERM", "SIGINT"))
    assert last.result


def test_the_death_of_an_idle_worker_fails_no_trial():
    with started(Processes(1)) as executor:
        [first] = run(executor, job(0))
        os.kill(first.notes["pid"], signal.SIGKILL)
        assert run(executor, job(1))[0].result


def test_a_timeout_kills_descendants_even_while_the_driver_is_busy(tmp_path):
    with started(Processes(1), trial_timeout=2) as executor:
        executor.submit(job(do="hang", log=tmp_path / "log", children=[False, True]))
        wait_until_gone(logged(tmp_path / "log", 3))
        assert "trial_timeout" in run(executor, n_outcomes=1)[0].error


def test_loading_does_not_count_towards_the_timeout():
    class Slow:
        def __reduce__(self):
            return time.sleep, (1.5,)

    with started(Processes(1), trial_timeout=1) as executor:
        assert run(executor, job(choice=Slow()))[0].result


def test_an_objective_that_kills_its_worker_on_loading_is_an_error():
    class Deadly:
        def __reduce__(self):
            return os._exit, (5,)

    deadly = Deadly()
    with pytest.raises(RuntimeError, match="code 5"), started(Processes(1), lambda _: deadly):
        pass


def test_close_leaves_no_process(tmp_path):
    before = set(psutil.Process().children())
    with started(Processes(2)) as executor:
        executor.submit(job(0, do="hang", log=tmp_path / "log", children=[False, True]))
        run(executor, job(1, log=tmp_path / "log", children=[False, True]))
        pids = logged(tmp_path / "log", 6)
        pids += [child.pid for child in set(psutil.Process().children()) - before]
    wait_until_gone(pids)


def test_devices_count_among_those_visible_and_outlive_a_crash(monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6,7")
    with started(Processes(3, devices=[0, 2])) as executor:
        run(executor, job(do="os._exit"))
        for number in range(3):
            executor.submit(job(number, until=tmp_path / "go", env=["CUDA_VISIBLE_DEVICES"]))
        (tmp_path / "go").touch()
        outcomes = run(executor, n_outcomes=3)
    assert sorted(each.notes["CUDA_VISIBLE_DEVICES"] for each in outcomes) == ["4", "4", "7"]
    with pytest.raises(ValueError, match="3 GPUs"), started(Processes(devices=[3])):
        pass


def test_workers_share_the_cores_within_the_users_limits(monkeypatch):
    monkeypatch.setattr(resources, "usable_cores", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    monkeypatch.setenv("MKL_NUM_THREADS", "3")
    names = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]
    with started(Processes(2), act) as executor:
        [outcome] = run(executor, job(env=names))
    assert [outcome.notes[name] for name in names] == ["4", "4", "3"]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert resources.thread_limits(2)["OPENBLAS_NUM_THREADS"] == "1"


def test_an_unguarded_script_runs_once_and_its_objective_may_start_processes(script):
    driver = script("""
        import multiprocessing, joblib
        print("script", flush=True)
        def square(x):
            return x * x
        def objective(params):
            print("objective")
            with multiprocessing.Pool(1) as pool:
                pooled = pool.map(square, [2])
            return sum(pooled + joblib.Parallel(2)([joblib.delayed(square)(3)]))
        with started(Processes(2), objective) as executor:
            [outcome] = run(executor, job())
        print(outcome.error or outcome.result.values)
    """)
    assert driver.communicate(timeout=DEADLINE)[0].split() == ["script", "objective", "(13.0,)"]


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_an_objectives_new_processes_know_the_scripts_functions_and_classes(script, method):
    driver = script(f"""
        import dataclasses, multiprocessing, threading
        print("script", flush=True)
        multiprocessing.set_start_method({method!r})
        @dataclasses.dataclass
        class Box:
            value: int
        class Child(multiprocessing.Process):
            def run(self):
                with multiprocessing.Pool(1, set_up, [10]) as pool:
                    print(pool.apply(scaled, [Box(3)]) == Box(30), flush=True)
        def set_up(value):
            global factor
            factor = value
        def scaled(box):
            return Box(box.value * factor)
        def locked():
            return lock.locked()
        def objective(params):
            global lock
            lock = threading.Lock()
            print(multiprocessing.get_start_method())
            child = Child()
            child.start()
            child.join()
            with multiprocessing.Pool(1) as pool:
                return locked() + pool.apply(locked)
        with started(Processes(1), objective) as executor:
            print(run(executor, job())[0].error.splitlines()[0])
    """)
    *printed, error = driver.communicate(timeout=DEADLINE)[0].splitlines()
    assert printed == ["script", method, "True"]
    assert "locked uses a global that cannot be sent to a new process" in error


def test_workers_get_arguments_and_paths_of_any_length(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["train.py", *["x" * 100] * 3000])
    monkeypatch.setattr(sys, "path", [*sys.path, *(f"/{n:0200}" for n in range(700))])
    with started(Processes(1), lambda _: len(sys.argv) + len(sys.path)) as executor:
        assert run(executor, job())[0].result.values == (len(sys.argv) + len(sys.path),)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_nothing_outlives_the_driver_or_prints_a_traceback(script, tmp_path, stop):
    driver = script("""
        try:
            with started(Processes(2)) as executor:
                print(run(executor, job(do="hang", log="log", children=[False, True])))
        except KeyboardInterrupt:
            pass
    """)
    logged(tmp_path / "log", 3)
    family = [process.pid for process in psutil.Process(driver.pid).children(recursive=True)]
    os.killpg(driver.pid, stop)
    assert driver.communicate(timeout=DEADLINE) == ("", "")
    wait_until_gone(family)
