import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from acting import job, run, started

from dialin.executors import Celery, Dask, Inline, Processes, Ray, choose_executor
from dialin.executors.pool import count_jobs


def test_processes_are_used_only_when_something_needs_them():
    assert isinstance(choose_executor(), Inline)
    assert isinstance(choose_executor(n_jobs=1), Inline)
    for options in ({"n_jobs": 2}, {"n_jobs": -1}, {"devices": [0]}, {"trial_timeout": 1}):
        assert isinstance(choose_executor(**options), Processes)
    assert choose_executor(trial_timeout=1).n_jobs == 1


def test_negative_n_jobs_count_back_from_the_capacity():
    assert [count_jobs(n, lambda: 8) for n in (None, -1, -2, -20, 12)] == [8, 8, 7, 1, 12]


def test_the_users_executor_is_left_as_it_was():
    mine = Processes(2)
    assert choose_executor(mine, n_jobs=3, devices=[0]).n_jobs == 3
    assert (mine.n_jobs, mine.devices) == (2, None)
    with ThreadPoolExecutor(1) as pool:
        with started(choose_executor(pool)) as executor:
            run(executor, job())
        assert pool.submit(int).result() == 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"n_jobs": 0}, "run nothing"),
        ({"n_jobs": 1.5}, "whole number"),
        ({"n_jobs": True}, "whole number"),
        ({"devices": 2}, "list of GPUs"),
        ({"devices": "0,1"}, "list of GPUs"),
        ({"devices": []}, "GPU numbers"),
        ({"devices": ["cuda:0"]}, "GPU numbers"),
        ({"trial_timeout": 0}, "positive"),
        ({"executor": "dask"}, "executor must be"),
        ({"executor": Inline(), "n_jobs": 2}, "cannot be honoured"),
        ({"executor": ThreadPoolExecutor(), "devices": [0]}, "cannot be honoured"),
    ],
)
def test_refusals(options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        choose_executor(**options)


@pytest.mark.parametrize(
    ("engine", "module", "extra"),
    [(Dask, "distributed", "dask"), (Ray, "ray", "ray"), (Celery, "celery", "celery")],
)
def test_a_missing_extra_gives_the_install_command(monkeypatch, engine, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf'pip install "\.\[{extra}\]"'):
        engine(None)


def test_importing_dialin_loads_no_engine():
    code = "import dialin, sys; assert not {'distributed', 'ray', 'celery'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
