"""The connections that every SDK is given: to one origin only, and kept alive while a model thinks in silence."""

import socket
import urllib.request
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
import httpx2
from yarl import URL

from mathmark.models.apis.tls import tls_context
from mathmark.models.faults import Cause, RequestFault

CONNECT_TIMEOUT_S = 5.0
# No longer than servers keep an unused connection, or a request may be sent on one that is closing.
UNUSED_S = 5.0
# Routers forget a connection that has been silent for a few minutes.
PROBE_EVERY_S = 60


def open_session(endpoint: str, **options: Any) -> aiohttp.ClientSession:
    """Call it in the event loop that will use it."""
    home = URL(endpoint)
    proxy = _proxy(home)

    async def stay_at_home(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        if (request.url.scheme, request.url.host, request.url.port) != (home.scheme, home.host, home.port):
            raise RequestFault(Cause.REDIRECTED, f"it redirects to {request.url.origin()}", refused=True)
        return await send(request)

    connector = aiohttp.TCPConnector(limit=0, ssl=tls_context(), keepalive_timeout=UNUSED_S, socket_factory=_socket)
    return aiohttp.ClientSession(connector=connector, middlewares=(stay_at_home,), proxy=proxy, **options)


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


class SessionTransport(httpx2.AsyncBaseTransport):
    """Such a session, for the SDKs that take an httpx client."""

    def __init__(self, endpoint: str) -> None:
        self._endpoint = endpoint
        self._session: aiohttp.ClientSession | None = None

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if self._session is None:
            timeout = aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT_S)
            self._session = open_session(self._endpoint, timeout=timeout, auto_decompress=False)
        response = await self._session.request(
            request.method, str(request.url), headers=request.headers.multi_items(), data=await request.aread() or None
        )
        return httpx2.Response(response.status, headers=response.raw_headers, stream=_Body(response))

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._response.content.iter_any():
            yield chunk

    async def aclose(self) -> None:
        self._response.release()
