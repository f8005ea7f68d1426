"""A real HTTP server on 127.0.0.1 that speaks every API that mathmark does.

    with Loopback(answer=lambda request: f"You said {request.prompt}") as server:
        ModelSpec(name="openai/any", base_url=server.openai_url)
        ModelSpec(name="gemini/any", base_url=server.gemini_url)
        ModelSpec(name="anthropic/any", base_url=server.url_for("anthropic/any"))

`answer` returns a str, a Says, or a fault: Status, Drop, Hang or one of the ready-made ones. It runs in the
server's thread, so it should not block. Every public attribute may be changed while the server runs.

A request for a stream gets one, unless `streaming` is "ignore", "refuse" or "refuse_options". With `slots`, so many
requests are served at once and the others queue: in silence, or with a comment every `keep_alive` seconds.
"""

import asyncio
import random
import socket
import threading
import time
from collections import Counter
from contextlib import nullcontext
from functools import partial

from aiohttp import web

from support.loopback_batches import Batches
from support.loopback_limits import SlidingWindow, limit_headers
from support.loopback_streams import DONE, error_event, events, pieces_in, refusal_to_stream
from support.loopback_wire import (
    BAD_KEY,
    DAILY_QUOTA,
    ERROR_UNDER_200,
    MALFORMED,
    NO_CREDIT,
    NO_SUCH_MODEL,
    PASSING_FAULTS,
    Drop,
    Hang,
    Request,
    Says,
    Status,
    error_body,
    key_in,
    reply_body,
    too_many_requests,
)

__all__ = [
    "BAD_KEY",
    "DAILY_QUOTA",
    "ERROR_UNDER_200",
    "MALFORMED",
    "NO_CREDIT",
    "NO_SUCH_MODEL",
    "PASSING_FAULTS",
    "Drop",
    "Hang",
    "Loopback",
    "Request",
    "Says",
    "Status",
]

_VERTEX = "/gemini/{version}/projects/{project}/locations/{location}/publishers/google"
_PATHS = {
    "openai": [f"/{root}/chat/completions" for root in ("openai/v1", "ollama/v1", "openai/deployments/{deployment}")],
    "responses": ["/openai/v1/responses", "/openai/responses"],
    "completions": ["/openai/v1/completions"],
    "anthropic": ["/anthropic/v1/messages"],
    "gemini": [
        f"{root}/models/{{model}}:{method}"
        for root in ("/gemini/{version}", _VERTEX)
        for method in ("generateContent", "streamGenerateContent")
    ],
    "ollama": ["/ollama/api/chat", "/ollama/api/generate"],
}
_LISTINGS = ("openai/v1", "openai", "ollama/v1", "anthropic/v1")
_LIMITS = web.RequestKey("limits", dict)


class Loopback:
    def __init__(
        self,
        answer=lambda request: r"The answer is \boxed{42}.",
        latency=0.0,
        *,
        rpm=None,
        limit=None,
        retry_after=True,
        fault_rate=0.0,
        faults=PASSING_FAULTS,
        seed=0,
        models=None,
        key=None,
        streaming="stream",
        slots=None,
        keep_alive=None,
        states_limits=None,
    ):
        self.streaming = streaming
        self.keep_alive = keep_alive
        self._slots = asyncio.Semaphore(slots) if slots else nullcontext()
        self.answer = answer
        self.latency = latency
        # `rpm` is short for a one-minute sliding window; loopback_limits has other kinds.
        self.limit = limit or (SlidingWindow(rpm) if rpm else None)
        self.retry_after = retry_after
        # "openai" or "anthropic": each response tells of `limit` in that provider's headers.
        self.states_limits = states_limits
        # What Ollama says of its model.
        self.context, self.capabilities = 4096, ["completion", "tools", "thinking", "vision"]
        self.fault_rate = fault_rate
        self.faults = faults
        # What the models list shows: each name with its shutdown date or None.
        self.models = models or {}
        self.lifecycle = None
        # If set, any other key is refused.
        self.key = key
        # Every chat request, refused ones and lines of batches too.
        self.requests = []
        # Of requests of any kind.
        self.all_headers = []
        # HTTP statuses of chat requests, and "drop", "hang" and "broken".
        self.statuses = Counter()
        self.in_flight = 0
        self.most_in_flight = 0
        self.batches = Batches(self)
        self._random = random.Random(seed)

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.openai_url = f"{self.url}/openai/v1"
        self.gemini_url = f"{self.url}/gemini"
        ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(listener, ready)], daemon=True)
        self._thread.start()
        assert ready.wait(30), "the loopback server did not start"
        return self

    def __exit__(self, *_):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join()

    def url_for(self, model):
        """The base URL for a model written PROVIDER/NAME."""
        provider = model.partition("/")[0]
        own = {"gemini": self.gemini_url, "anthropic": f"{self.url}/anthropic", "ollama": f"{self.url}/ollama/v1"}
        return own.get(provider, self.openai_url)

    async def _serve(self, listener, ready):
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        app = web.Application(client_max_size=1 << 28, middlewares=[self._check_key])
        app.add_routes(
            [
                *(web.post(path, partial(self._chat, api)) for api, paths in _PATHS.items() for path in paths),
                web.post("/ollama/api/show", self._ollama_show),
                web.get("/ollama/api/ps", self._ollama_loaded),
                *(web.get(f"/{root}/models", self._openai_models) for root in _LISTINGS),
                web.get("/gemini/{version}/models", self._gemini_models),
                *self.batches.routes(),
            ]
        )
        app.on_response_prepare.append(self._state_limits)
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=1024).start()
        ready.set()
        await self._closing.wait()
        await runner.cleanup()

    @web.middleware
    async def _check_key(self, http, handler):
        self.all_headers.append(dict(http.headers))
        given = key_in(http.headers)
        if self.key is None or given == self.key:
            return await handler(http)
        if not http.path.startswith("/gemini"):
            refusal = Status(401, message=f"Incorrect API key provided: {given}.", code="invalid_api_key")
            return await self.send_fault(http, "openai", refusal)
        refusal = Status(400, message="API key not valid. Please pass a valid API key.")
        return await self.send_fault(http, "gemini", refusal)

    async def _openai_models(self, http):
        listed = [{"id": name, "shutdown_date": date, "retires_at": date} for name, date in self.models.items()]
        listed = [each | {"lifecycle": self.lifecycle} for each in listed]
        return web.json_response({"object": "list", "data": listed, "has_more": False})

    async def _gemini_models(self, http):
        return web.json_response({"models": [{"name": f"models/{name}"} for name in self.models]})

    async def _ollama_show(self, http):
        return web.json_response({"capabilities": self.capabilities})

    async def _ollama_loaded(self, http):
        names = {f"{request.model}:latest" for request in self.requests}
        return web.json_response({"models": [{"name": name, "context_length": self.context} for name in names]})

    async def _state_limits(self, http, response):
        response.headers.update(http.get(_LIMITS, {}))

    def answer_for(self, request):
        if self._random.random() < self.fault_rate:
            return self._random.choice(self.faults)
        answer = self.answer(request)
        return Says(answer) if isinstance(answer, str) else answer

    async def _chat(self, api, http):
        body = await http.json()
        headers = {name.lower(): value for name, value in http.headers.items()}
        model = http.match_info.get("model") or body["model"]
        stream = body.pop("stream", api == "ollama") or http.path.endswith(":streamGenerateContent")
        options = body.pop("stream_options", None)
        request = Request(api, model, body, headers, http.path, time.monotonic(), stream=stream, stream_options=options)
        request.query = dict(http.query)
        self.requests.append(request)
        if refusal := refusal_to_stream(request, self.streaming):
            return await self.send_fault(http, api, refusal)
        wait = self.limit and self.limit.wait(request.at)
        if self.states_limits:
            http[_LIMITS] = limit_headers(self.limit, request.at, self.states_limits, time.time())
        if wait:
            return await self.send_fault(http, api, too_many_requests(api, wait if self.retry_after else None))
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            answer = self.answer_for(request)
            streams = isinstance(answer, Says) and stream and self.streaming != "ignore"
            response = web.StreamResponse(headers={"Content-Type": "text/event-stream"}) if streams else None
            comments = asyncio.create_task(self._comment(http, response)) if streams and self.keep_alive else None
            try:
                async with self._slots:
                    if delay := self.latency + getattr(answer, "delay", 0):
                        await asyncio.sleep(delay)
                    if not isinstance(answer, Says):
                        return await self.send_fault(http, api, answer)
                    if streams:
                        return await self._stream(http, response, request, answer)
                    if answer.pause:
                        await asyncio.sleep(answer.pause * pieces_in(answer))
                    self.statuses[200] += 1
                    return web.json_response(reply_body(request, answer))
            finally:
                if comments:
                    comments.cancel()
        finally:
            self.in_flight -= 1

    async def _comment(self, http, response):
        await response.prepare(http)
        while True:
            await response.write(b": keep-alive\n\n")
            await asyncio.sleep(self.keep_alive)

    async def _stream(self, http, response, request, says):
        self.statuses["broken" if says.breaks else 200] += 1
        pieces, ending = events(request, says)
        if says.breaks:
            pieces = pieces[: (len(pieces) + 1) // 2]
            ending = error_event(request.api, says.breaks) if isinstance(says.breaks, Status) else b""
        if request.api in ("openai", "completions") and says.breaks not in ("drop", "hang"):
            ending += DONE
        if not (says.pause or says.breaks or self.keep_alive):
            return web.Response(body=b"".join([*pieces, ending]), content_type="text/event-stream")
        await response.prepare(http)
        for piece in pieces:
            await asyncio.sleep(says.pause)
            await response.write(piece)
        if says.breaks == "hang":
            await asyncio.Event().wait()
        if says.breaks == "drop":
            http.transport.close()
            raise asyncio.CancelledError
        await response.write(ending)
        return response

    async def send_fault(self, http, api, fault):
        if isinstance(fault, Status):
            self.statuses[fault.status] += 1
            body = error_body(api, fault)
            if isinstance(body, str | bytes):
                return web.Response(
                    body=body, status=fault.status, headers=fault.headers, content_type="application/json"
                )
            return web.json_response(body, status=fault.status, headers=fault.headers)
        self.statuses["drop" if isinstance(fault, Drop) else "hang"] += 1
        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        if isinstance(fault, Drop):
            if fault.midway:
                response.content_length = 1000
                await response.prepare(http)
                await response.write(b'{"id": "')
            http.transport.close()
            raise asyncio.CancelledError
        if fault.keep_alive:
            await response.prepare(http)
        while True:
            await asyncio.sleep(0.02)
            if fault.keep_alive:
                await response.write(b"\n")
