"""A client that reaches a server through a provider's SDK, and what it can do besides answering."""

import asyncio
import os
import ssl
from abc import abstractmethod
from collections.abc import Awaitable, Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

import aiohttp

from mathmark.models.apis.base import NOT_A_REPLY, Json, OnHeaders, Receive
from mathmark.models.apis.connections import SessionClient, listener, open_session
from mathmark.models.apis.exchange import Exchange
from mathmark.models.faults import Cause, RequestFault

T = TypeVar("T")

# They describe this machine to the SDK's makers, and each is copied and checked several times for every request.
_UNSENT = [f"X-Stainless-{n}" for n in ("Lang", "Package-Version", "OS", "Arch", "Runtime", "Runtime-Version", "Async")]
# The openai and anthropic SDKs would deep-copy a default for each of these, in every request.
POST_OPTIONS: Any = {"headers": {}, "params": {}, "max_retries": 0}


class JobState(NamedTuple):
    finished: bool
    # The provider's word for it, with any reason given.
    status: str
    result_files: tuple[str, ...] = ()
    # It was turned away for holding more tokens than the account may queue, and would be again.
    is_too_large: bool = False


class Listed(NamedTuple):
    """What a provider's list says of a model."""

    shutdown_date: str | None = None
    # None if only the date can tell.
    is_retired: bool | None = None


class HostedClient(Exchange):
    """The abstract methods raise what their SDK does, so await them through `timed` or `received`."""

    # The SDK's exception around what its connection raised.
    _WRAPPER: tuple[type[Exception], ...] = ()
    _opened: aiohttp.ClientSession | None = None

    def _session(self) -> aiohttp.ClientSession:
        """Opened on first use, since it belongs to the running event loop."""
        self._opened = self._opened or open_session(self._target.endpoint)
        return self._opened

    async def close(self) -> None:
        if self._opened:
            await self._opened.close()

    async def transmit(self, body: Json, stream: bool, receive: Receive, on_headers: OnHeaders) -> None:
        await self.received(self._post(body, stream), receive, on_headers)

    async def received(self, request: Awaitable[T], receive: Receive | None, on_headers: OnHeaders | None = None) -> T:
        """The response's bytes go to `receive` as they come, and not to the SDK."""
        listening = listener.set((receive, on_headers))
        try:
            with self._sdk_errors():
                return await request
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise RequestFault(Cause.UNREACHABLE, str(error), refused=True) from None
        except (aiohttp.ClientError, ConnectionError, ssl.SSLError) as error:
            raise RequestFault(Cause.SERVER, f"the connection broke ({str(error) or type(error).__name__})") from None
        except NOT_A_REPLY as error:
            # The SDKs do not check that a body under status 200 is what was asked for.
            raise RequestFault(Cause.MALFORMED, f"the response is not the API's ({error})") from None
        finally:
            listener.reset(listening)

    async def timed(self, request: Awaitable[T], seconds: float, cause_if_silent: Cause) -> T:
        try:
            # Not wait_for, which on Python 3.11 can swallow a cancellation.
            async with asyncio.timeout(seconds):
                return await self.received(request, None)
        except TimeoutError:
            raise RequestFault(cause_if_silent, f"no response within {seconds:g} s") from None

    @contextmanager
    def _sdk_errors(self) -> Iterator[None]:
        try:
            yield
        except self._WRAPPER as error:
            raise error.__cause__ or error from None

    def _sdk_options(self, sdk: ModuleType, authorization: str | None, *own_headers: str) -> dict[str, Any]:
        """The openai and anthropic SDKs would send their maker's headers, also the environment's, to any address."""
        headers = dict.fromkeys(_UNSENT, sdk.omit)
        if not (self._target.provider.owns_sdk_headers and self._target.is_own_endpoint):
            custom = os.getenv(f"{sdk.__name__.upper()}_CUSTOM_HEADERS", "").splitlines()
            names = [*own_headers, *(line.partition(":")[0].strip() for line in custom)]
            headers |= {name: sdk.omit for name in names if name and name.lower() != "authorization"}
            headers["Authorization"] = authorization or sdk.omit
        # Their timeout is for each read, and knows nothing of keep-alives or queues.
        client = SessionClient(self._session)
        return {"default_headers": headers, "max_retries": 0, "timeout": None, "http_client": client}

    @abstractmethod
    async def _post(self, body: Json, stream: bool) -> None: ...

    @abstractmethod
    async def models(self) -> dict[str, Listed]: ...

    @abstractmethod
    def job_line(self, key: str, body: Json) -> Json: ...

    @abstractmethod
    def job_result(self, line: Json) -> tuple[str, Json | RequestFault]:
        """A result line's key and response."""

    @abstractmethod
    async def upload(self, lines: bytes) -> Any:
        """Whatever `create_job` needs of them."""

    @abstractmethod
    async def create_job(self, uploaded: Any, tag: str) -> str | None: ...

    @abstractmethod
    async def find_job(self, tag: str, requests: int, sent_at: datetime, other_ids: Collection[str]) -> str | None:
        """The id of a job whose creation went unanswered. `other_ids` are known to be other jobs'."""

    @abstractmethod
    async def job_state(self, job_id: str) -> JobState: ...

    @abstractmethod
    async def download(self, file_id: str) -> None:
        """Await it through `received`."""
