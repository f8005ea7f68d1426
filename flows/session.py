"""Give flows a Prefect API to talk to, and keep Prefect's own log off the terminal."""

import atexit
import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property

from mathmark.errors import MathmarkError


class _PrivateServer:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "mathmark.flows.private_server"],
            env={name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        atexit.register(self.stop)

    @cached_property
    def url(self) -> str:
        """Known before the server is ready: until then, requests wait at its socket."""
        assert self._process.stdout is not None
        port = self._process.stdout.readline().decode().strip()
        if not port:
            raise MathmarkError("Prefect's API did not start. Check that the temporary folder has room.")
        return f"http://127.0.0.1:{port}/api"

    def stop(self) -> None:
        if self._process.returncode is None:
            self._process.communicate()


@cache
def _private_server() -> _PrivateServer:
    return _PrivateServer()


def keep_analytics_off() -> None:
    """Call before Prefect is imported. A user who set either variable keeps their choice."""
    if os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false").lower() in ("false", "0"):
        os.environ.setdefault("DO_NOT_TRACK", "1")


def warm_up() -> None:
    """Start the private server early, so that it loads on one core while this process does on another."""
    keep_analytics_off()
    if "PREFECT_API_URL" not in os.environ:
        _private_server()


@contextmanager
def prefect_session() -> Iterator[None]:
    """Use the configured Prefect server if there is one, and else a private one."""
    warm_up()
    from prefect import flow  # noqa: F401  (this import sets up Prefect's logging)
    from prefect.context import SettingsContext, get_settings_context

    if "PREFECT_LOGGING_LEVEL" not in os.environ:
        for handler in logging.getLogger().handlers:
            if type(handler).__module__.startswith("prefect"):
                handler.addFilter(_not_from_prefect)
    context = get_settings_context()
    if configured := context.settings.api.url:
        require_reachable(configured)
        yield
    else:
        # A copy, since Prefect's `temporary_settings` reads every source of settings again.
        api = context.settings.api.model_copy(update={"url": _private_server().url})
        with SettingsContext(profile=context.profile, settings=context.settings.model_copy(update={"api": api})):
            yield


def _not_from_prefect(record: logging.LogRecord) -> bool:
    return not record.name.startswith("prefect")


def require_reachable(url: str) -> None:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if client.api_healthcheck() is not None:
            raise MathmarkError(
                f"The Prefect server at {url} does not answer. Start it, or unset PREFECT_API_URL to run without one."
            )
