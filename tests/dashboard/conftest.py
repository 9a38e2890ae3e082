import socket
import threading
from contextlib import ExitStack

import pytest
import uvicorn

from dialin.dashboard import create_app
from tests.browser import browser, visit  # noqa: F401 (fixtures)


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
