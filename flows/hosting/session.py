"""Give flows a Prefect API to talk to: the user's server, or else a private one."""

import atexit
import gc
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property

from mathmark.errors import InputError, MathmarkError
from mathmark.flows.hosting.passwords import new_password, password_for
from mathmark.processes import IS_COMMAND, bypass_proxy

SERVER_COMMAND = [sys.executable, "-P", "-m", "mathmark.flows.hosting.server"]
_RESUME = "Replies that have arrived are kept; continue with `mathmark resume`."
_IN_OWN_FLOW = ContextVar("in_own_flow", default=False)


class _PrivateServer:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.password = new_password()
        environment = {
            name: value
            for name, value in os.environ.items()
            if not (name.startswith("PREFECT_") or name.lower().endswith("_proxy"))
        }
        self._process = subprocess.Popen(
            SERVER_COMMAND,
            env=environment | {"PREFECT_SERVER_API_AUTH_STRING": self.password},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,
        )
        atexit.register(self.stop)

    @cached_property
    def url(self) -> str:
        """Waits until the server is ready."""
        assert self._process.stdout is not None
        if not (port := self._process.stdout.readline().decode().strip()):
            self._process.wait()
            raise self.failure("did not start")
        return f"http://127.0.0.1:{port}/api"

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def failure(self, what: str) -> MathmarkError:
        _private_server.cache_clear()
        self._log.seek(0)
        code = self._process.returncode
        last_words = self._log.read().strip().rpartition("\n")[2]
        cause = f"it was ended by signal {-code}" if code < 0 else last_words or f"it exited with code {code}"
        return MathmarkError(f"mathmark's own Prefect server {what}: {cause.rstrip('.')}. {_RESUME}")

    def stop(self) -> None:
        if not self.has_ended:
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
    if IS_COMMAND.is_set() and not gc.get_freeze_count():
        # The imports to come make a million objects that all stay alive.
        gc.disable()
    if "PREFECT_API_URL" not in os.environ and not _in_host_flow():
        _private_server()


def _in_host_flow() -> bool:
    context = sys.modules.get("prefect.context")
    return bool(context and (context.FlowRunContext.get() or context.TaskRunContext.get()))


@contextmanager
def prefect_session() -> Iterator[None]:
    """Within a flow or task of the user's own, its server and its logging stay as they are."""
    if _in_host_flow():
        yield
        return
    warm_up()
    from prefect.settings import get_current_settings

    if IS_COMMAND.is_set() and not gc.isenabled():
        gc.freeze()
        gc.enable()
    with _prefects_log_off_the_terminal(), configured_server() if get_current_settings().api.url else _own_server():
        yield


@contextmanager
def _prefects_log_off_the_terminal() -> Iterator[None]:
    """Only for what is logged within the block, or by the threads that Prefect starts from it."""
    from prefect import flow  # noqa: F401  (this import sets up Prefect's logging)

    for handler in logging.getLogger().handlers:
        if type(handler).__module__.startswith("prefect"):
            handler.addFilter(_is_shown)
    token = _IN_OWN_FLOW.set("PREFECT_LOGGING_LEVEL" not in os.environ)
    try:
        yield
    finally:
        _IN_OWN_FLOW.reset(token)


def _is_shown(record: logging.LogRecord) -> bool:
    return not (_IN_OWN_FLOW.get() and record.name.startswith("prefect"))


@contextmanager
def _own_server() -> Iterator[None]:
    from prefect.events.clients import NullEventsClient
    from prefect.events.worker import EventsWorker

    server = _private_server()
    if IS_COMMAND.is_set():
        # It keeps no events, and if it died Prefect would try for a minute to send them. The choice holds for a
        # whole process, so it is not made in a user's program.
        EventsWorker.set_client_override(NullEventsClient)
    try:
        with talking_to(server.url, server.password, private=True):
            yield
    except Exception as error:
        if server.has_ended:
            raise server.failure("stopped") from error
        raise


@contextmanager
def configured_server() -> Iterator[None]:
    """Sign in to the server that Prefect's settings name, or say why that fails."""
    from prefect.settings import get_current_settings

    api = get_current_settings().api
    if not api.url:
        raise InputError("No Prefect server is set. Start `mathmark serve`, and set PREFECT_API_URL as it says.")
    # Either may be left over from an earlier `serve`.
    for password in (api.auth_string.get_secret_value() if api.auth_string else None, password_for(api.url)):
        with talking_to(api.url, password):
            if _is_let_in(api.url):
                yield
                return
    raise InputError(f"The Prefect server at {api.url} asks for a password. Put it in PREFECT_API_AUTH_STRING.")


def _is_let_in(url: str) -> bool:
    from prefect import get_client
    from prefect.exceptions import PrefectHTTPStatusError

    with get_client(sync_client=True) as client:
        if client.api_healthcheck() is not None:
            raise MathmarkError(
                f"The Prefect server at {url} does not answer. Start it, or to run without one, "
                f"{_how_to_unset_address()}."
            )
        try:
            client.hello()
        except PrefectHTTPStatusError as error:
            return error.response.status_code != 401
    return True


def _how_to_unset_address() -> str:
    from prefect.context import get_settings_context
    from prefect.settings import PREFECT_API_URL

    if "PREFECT_API_URL" in os.environ:
        return "unset PREFECT_API_URL"
    if PREFECT_API_URL in (profile := get_settings_context().profile).settings:
        return f"take the address out of the Prefect profile {profile.name!r}: prefect config unset PREFECT_API_URL"
    return "take the address out of this folder's .env, prefect.toml or pyproject.toml"


@contextmanager
def talking_to(url: str, password: str | None, *, private: bool = False) -> Iterator[None]:
    from prefect.context import SettingsContext, get_settings_context
    from pydantic import SecretStr

    bypass_proxy(url)
    context = get_settings_context()
    # Copies, since Prefect's `temporary_settings` reads every source of settings again.
    api = context.settings.api.model_copy(update={"url": url, "auth_string": SecretStr(password) if password else None})
    settings = context.settings.model_copy(update={"api": api})
    if private:
        # It is of our own version, and nobody reads its log. If it does not answer it is dead, so waiting won't help.
        settings.client = settings.client.model_copy(
            update={"max_retries": 1, "server_version_check_enabled": False, "csrf_support_enabled": False}
        )
        no_log = settings.logging.to_api.model_copy(update={"enabled": False})
        settings.logging = settings.logging.model_copy(update={"to_api": no_log})
    with SettingsContext(profile=context.profile, settings=settings):
        yield
