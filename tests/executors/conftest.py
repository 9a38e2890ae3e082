"""Real engines, on loopback only."""

import importlib
import itertools
import os
import shutil
import signal
import site
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from acting import wait_for

from dialin.executors.process.watchdog import kill_families

HERE = Path(__file__).parent
LOOPBACK = "127.0.0.1"


def missing(reason):
    if os.environ.get("DIALIN_REQUIRE_CLUSTERS") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


def require(module, extra):
    try:
        return importlib.import_module(module)
    except ImportError:
        missing(f'{module} is not installed: pip install ".[{extra}]"')


@contextmanager
def background(command, **options):
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, start_new_session=True, **options
    )
    try:
        yield process
    finally:
        kill_families([process.pid])
        process.wait()


@pytest.fixture(scope="module")
def dask_client(tmp_path_factory):
    distributed = require("distributed", "dask")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",  # else its HTTP port is on all interfaces
            scheduler_kwargs={"dashboard": False},
            local_directory=tmp_path_factory.mktemp("dask"),
            resources={"licence": 1},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False, timeout=90) as client,
    ):
        yield client


@pytest.fixture(scope="session")
def ray_home():
    """A short path, as Ray's sockets go in it. So does the token, which Ray writes only once."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        yield home


@pytest.fixture(scope="module")
def ray_cluster(ray_home):
    with pytest.MonkeyPatch.context() as patch:
        # Without this file Ray asks the clouds' metadata servers, even with usage stats off.
        Path(ray_home, "ray_bootstrap_config.yaml").write_text("{}")
        patch.setenv("PYTHONUSERBASE", site.getuserbase())
        patch.setenv("HOME", ray_home)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # loopback only, on Linux too
        patch.setenv("PYTHONPATH", str(HERE), prepend=os.pathsep)
        ray = require("ray", "ray")
        assert ray.util.get_node_ip_address() == LOOPBACK
        on_sigterm = signal.getsignal(signal.SIGTERM)
        ray.init(
            address="local",
            num_cpus=2,
            num_gpus=1,  # only counted, so none is needed
            include_dashboard=False,
            object_store_memory=100_000_000,
            _temp_dir=ray_home,
        )
        # Ray sets a handler that outlives its shutdown, and that later tests' forks would inherit.
        signal.signal(signal.SIGTERM, on_sigterm)
    yield ray
    ray.shutdown()


class Redis(ExitStack):
    """A server that keeps nothing on disk."""

    def __init__(self, folder):
        super().__init__()
        with socket.create_server((LOOPBACK, 0)) as placeholder:
            self.folder, self.port = folder, placeholder.getsockname()[1]

    def start(self):
        command = ["redis-server", "--bind", LOOPBACK, "--port", str(self.port), "--save", ""]
        self.enter_context(background(command, cwd=self.folder))
        wait_for(self._is_listening)

    @contextmanager
    def stopped(self):
        self.close()
        try:
            yield
        finally:
            self.start()

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0


@pytest.fixture(scope="module")
def redis_server(tmp_path_factory):
    require("celery", "celery")
    require("redis", "celery")
    if not shutil.which("redis-server"):
        missing("redis-server is not on PATH: apt-get install redis-server")
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        server.start()
        yield server


@pytest.fixture(scope="module")
def redis_url(redis_server):
    return f"redis://{LOOPBACK}:{redis_server.port}/0"


@pytest.fixture(scope="module")
def start_celery_worker(redis_url):
    app = importlib.import_module("celery_trials").make_app(redis_url)
    numbers = itertools.count()
    with app, ExitStack() as workers:

        def start(queue, *options):
            name = f"{queue}@test{next(numbers)}"
            command = [sys.executable, "-m", "celery", "-A", "celery_trials", "worker"]
            command += ["-Q", queue, "-n", name, "--without-mingle", "--without-gossip", *options]
            environment = {**os.environ, "DIALIN_TEST_REDIS": redis_url}
            worker = workers.enter_context(background(command, cwd=HERE, env=environment))
            wait_for(lambda: app.control.ping([name], timeout=0.3))
            return worker

        start.app = app
        yield start


@pytest.fixture(scope="module")
def celery_app(start_celery_worker):
    start_celery_worker("celery", "--concurrency=2")
    return start_celery_worker.app
