"""Two routes: the page, and its content if that has changed."""

import os
import threading
import time
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from dialin.errors import StorageError
from dialin.study import load
from dialin.visualization.report.page import Content, content_of, render_page, script_safe_json

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_REST_PER_WORK = 4  # the trials need the cores more than the page does


class Feed:
    """A study's latest content, built once for all viewers, and only if its log has grown."""

    def __init__(self, path: str | os.PathLike[str], name: str | None) -> None:
        self._path, self._name = Path(path).expanduser().resolve(), name
        self._lock = threading.Lock()
        self._open()

    def _open(self) -> None:
        self._study, self._file = load(self._path, self._name), self._identity()
        self._fault = self._study.fault
        self._content: Content = {}
        self._n_events, self._rest_until = -1, 0.0

    def _identity(self) -> int | None:
        return self._path.stat().st_ino if self._path.exists() else None

    def latest(self) -> Content:
        with self._lock:
            if self._identity() != self._file:  # deleted to start afresh, or replaced
                self._open()
            if time.monotonic() >= self._rest_until:
                if self._study.fault != self._fault:
                    self._open()  # another file was copied over it
                history, started = self._study.history, time.thread_time()
                if history.n_events != self._n_events:
                    self._content = content_of(history) | {"version": str(time.time_ns())}
                    self._n_events, work = history.n_events, time.thread_time() - started
                    self._rest_until = time.monotonic() + _REST_PER_WORK * work
            return self._content


def create_app(path: str | os.PathLike[str], name: str | None = None) -> Starlette:
    """The dashboard as an ASGI application.

    Args:
        path: The study's file.
        name: Which study, if the file holds several.
    """
    feed = Feed(path, name)
    title = Path(path).name + (f" · {name}" if name else "")

    def page(request: Request) -> Response:
        return HTMLResponse(render_page(feed.latest(), title, is_live=True), headers=_HEADERS)

    def content(request: Request) -> Response:
        latest = feed.latest()
        if request.query_params.get("after") == latest["version"]:
            return Response(status_code=204, headers=_HEADERS)
        return Response(script_safe_json(latest), media_type="application/json", headers=_HEADERS)

    def unreadable(request: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), status_code=503, headers=_HEADERS)

    # A web page can point its own host name at 127.0.0.1, but cannot hide that name.
    hosts = Middleware(TrustedHostMiddleware, ["127.0.0.1", "localhost"], www_redirect=False)
    return Starlette(
        routes=[Route("/", page), Route("/content", content)],
        middleware=[hosts],
        exception_handlers={StorageError: unreadable},
    )
