"""The report's page, kept up to date while a search runs. It only reads, and only on loopback."""

import contextlib
import os
import socket

import uvicorn

from dialin.dashboard.app import create_app

__all__ = ["DEFAULT_PORT", "create_app", "serve"]

DEFAULT_PORT = 8765
_LOOPBACK = "127.0.0.1"


def serve(path: str | os.PathLike[str], name: str | None = None, port: int = DEFAULT_PORT) -> None:
    """Print the page's address, and serve it until Ctrl-C.

    Args:
        path: The study's file.
        name: Which study, if the file holds several.
        port: On this machine. 0 takes any free one.
    """
    if type(port) is not int or not 0 <= port <= 65_535:
        raise ValueError(f"port must be a whole number from 0 to 65535, not {port!r}.")
    app = create_app(path, name)
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise OSError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}."
            " Choose another port, or 0 for any free one."
        ) from error
    with listener, contextlib.suppress(KeyboardInterrupt):
        address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/"
        print(f"Dashboard at {address} (Ctrl-C stops it)", flush=True)
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")
        uvicorn.Server(config).run([listener])
