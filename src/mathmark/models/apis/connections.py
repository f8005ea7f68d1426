"""The connections that every SDK is given: to one origin only, and kept alive while a model thinks in silence."""

import socket
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import aiohttp
import httpx2
from yarl import URL

from mathmark.models.apis.base import OnHeaders, Receive, parse_json
from mathmark.models.apis.lookup import tls_context
from mathmark.models.faults import Cause, RequestFault, from_response

CONNECT_TIMEOUT_S = 5.0
# No longer than servers keep an unused connection, or a request may be sent on one that is closing.
UNUSED_S = 5.0
# Routers forget a connection that has been silent for a few minutes.
PROBE_EVERY_S = 60

# Where the response to this task's request goes, if not to the SDK.
listener: ContextVar[tuple[Receive | None, OnHeaders | None]] = ContextVar("listener", default=(None, None))


def open_session(endpoint: str) -> aiohttp.ClientSession:
    """Call it in the event loop that will use it."""
    home = URL(endpoint)
    proxy = _proxy(home)

    async def stay_at_home(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        if (request.url.scheme, request.url.host, request.url.port) != (home.scheme, home.host, home.port):
            raise RequestFault(Cause.REDIRECTED, f"it redirects to {request.url.origin()}", refused=True)
        return await send(request)

    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=tls_context(), keepalive_timeout=UNUSED_S, socket_factory=_socket),
        timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT_S),
        middlewares=(stay_at_home,),
        proxy=proxy,
        raise_for_status=_read_response,
    )


async def _read_response(response: aiohttp.ClientResponse) -> None:
    """Errors and replies are read here, before an SDK would.

    The SDKs' own reading takes many times the CPU for an event, hides keep-alives, and loses a reply to one bad byte.
    """
    receive, on_headers = listener.get()
    try:
        if on_headers:
            on_headers(response.headers)
        if response.status >= 300:
            error = (await response.read()).decode(errors="replace").strip()
            with suppress(ValueError):
                error = parse_json(error)
            raise from_response(response.status, error, response.headers)
        while receive and (chunk := await response.content.readany()):
            receive(chunk)
    except BaseException:
        response.close()
        raise


def _proxy(url: URL) -> str | None:
    """Looked up once: aiohttp's own `trust_env` does it in a thread for every request."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.host_port_subcomponent or ""):
        return None
    if proxy.startswith("socks"):
        remedy = f"give an HTTP proxy in {url.scheme.upper()}_PROXY, or add {url.host} to NO_PROXY"
        raise RequestFault(Cause.UNREACHABLE, f"a SOCKS proxy cannot be used: {remedy}", refused=True)
    return proxy if "://" in proxy else f"http://{proxy}"


def _socket(address: aiohttp.AddrInfoType) -> socket.socket:
    opened = socket.socket(*address[:3])
    opened.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    # The first is called TCP_KEEPALIVE on macOS.
    for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):
        if hasattr(socket, name):
            opened.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), PROBE_EVERY_S)
    return opened


_parsed_url = lru_cache(httpx2.URL)


class SessionClient(httpx2.AsyncClient):
    """Such a session, for the SDKs that take an httpx client.

    The session sees to cookies, redirects and decoding, so httpx's own layers for those are left out.
    """

    def __init__(self, session: Callable[[], aiohttp.ClientSession]) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport())
        self._session = session

    def build_request(self, method: str, url: httpx2.URL | str, **parts: Any) -> httpx2.Request:
        parts.pop("timeout", None)
        if isinstance(content := parts.get("content"), bytes):
            # A stream gets no Host or Content-Length, which the session adds anyway.
            parts["stream"] = httpx2.ByteStream(content)
        return httpx2.Request(method, _parsed_url(url), **parts)

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        headers, content = request.headers.multi_items(), request.read() or None
        async with self._session().request(request.method, str(request.url), headers=headers, data=content) as response:
            if listener.get()[0]:
                return httpx2.Response(response.status, stream=httpx2.ByteStream(b""), request=request)
            kind = {"Content-Type": response.content_type}
            return httpx2.Response(response.status, headers=kind, content=await response.read(), request=request)
