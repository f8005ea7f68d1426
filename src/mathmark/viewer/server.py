"""Serve the viewer on loopback until it is stopped."""

import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import duckdb
import uvicorn
from starlette.applications import Starlette

from mathmark.errors import InputError, MathmarkError
from mathmark.home import Home
from mathmark.viewer import browsing
from mathmark.viewer.app import build_app
from mathmark.viewer.filters import Filters
from mathmark.viewer.reviewing import Desk
from mathmark.viewer.snapshots import Snapshot, known_runs
from mathmark.warehouse.queries import connect

DEFAULT_PORT = 7624
_LOOPBACK = "127.0.0.1"


def serve(
    home: Home,
    run_id: str | None,
    port: int | None,
    announce: Callable[[str], None],
    *,
    browse: bool,
    pass_mark: float | None = None,
) -> None:
    desk = Desk(home)
    # While one connection is open, DuckDB keeps the views loaded for the others.
    # `aside` is waited for, since a query that is still running when Python exits aborts the process.
    with connect(home), ThreadPoolExecutor(1) as aside:

        def started(address: str) -> None:
            announce(address)
            aside.submit(_prepare, home, run_id)

        app = partial(build_app, home, desk=desk, pass_mark=pass_mark)
        host(app, port, started, browse=browse, query={"run": run_id} if run_id else {})
        desk.rewrite_outputs()


def host(
    app_for: Callable[[str], Starlette],
    port: int | None,
    announce: Callable[[str], None],
    *,
    browse: bool,
    query: dict[str, str] | None = None,
) -> None:
    """`announce` gets the address once it takes connections. With no `port`, any free one stands in for the default."""
    token = secrets.token_urlsafe(24)
    config = uvicorn.Config(
        app_for(token),
        # A log of requests would hold the token.
        access_log=False,
        log_config=None,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    with (
        _listening(port) as listener,
        TemporaryDirectory(prefix="mathmark-view-", dir=_for_browsers() if browse else None) as folder,
        suppress(KeyboardInterrupt),
    ):
        address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?{urlencode({'token': token} | (query or {}))}"
        announce(address)
        if browse:
            page = forwarding_page(address, Path(folder))
            threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        uvicorn.Server(config).run([listener])


def forwarding_page(address: str, private_folder: Path) -> Path:
    """A file that sends the browser on to the address, since every user of a machine can read a command line."""
    page = private_folder / "open.html"
    page.touch(mode=0o600)
    page.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={escape(address)}">', encoding="utf-8")
    return page


def _for_browsers() -> Path | None:
    """A browser installed as a snap, as on Ubuntu, has a temporary folder of its own but can read the user's."""
    return Path.home() if (Path.home() / "snap").is_dir() else None


def _prepare(home: Home, run_id: str | None) -> None:
    """Find the run's first page, or the newest run's, while the browser starts. A failure is the page's to report."""
    with suppress(MathmarkError, duckdb.Error):
        snapshot = Snapshot.of(home, [run_id] if run_id else list(known_runs(home))[:1])
        browsing.outline(snapshot)
        browsing.page(snapshot, Filters(), 0, browsing.PROBLEMS_A_PAGE)


def _listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        raise InputError(f"Cannot listen on port {port}: {error.strerror}. Give another, or --port 0.") from error
