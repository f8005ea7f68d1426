"""The client's CPU for each event of a stream, and for each short reply, beside the SDKs' own ways.

    python benchmarks/streaming.py

The loopback server runs in another thread, whose time is not counted. Each figure is the least of three rounds.
"""

import asyncio
import time

import openai
import timing  # noqa: F401  (puts the tests' loopback server on the path)
from google import genai

from mathmark.models.apis import build_request, open_client
from mathmark.models.apis.base import Meter
from mathmark.models.providers import resolve
from mathmark.models.spec import ModelSpec
from support.loopback import Loopback, Says
from support.loopback_calls import question

EVENTS = 5_000
SHORT_REPLIES = 160
IN_FLIGHT = 16
ROUNDS = 3
LONG = Says("12 +" * EVENTS, piece=4)
SHORT = Says("Twelve and thirty make 12 + 30 = 42. " * 4 + r"The answer is \boxed{42}.", piece=4)


async def least_cpu(*ways, requests=1):
    """Microseconds for a request, for each way. They take turns, so that a busy moment falls on all alike."""

    async def in_a_row(way, count):
        for _ in range(count):
            await way()

    lanes, rounds = min(requests, IN_FLIGHT), [[] for _ in ways]
    for _ in range(ROUNDS):
        for way, times in zip(ways, rounds, strict=True):
            began = time.thread_time()
            await asyncio.gather(*(in_a_row(way, requests // lanes) for _ in range(lanes)))
            times.append((time.thread_time() - began) / requests * 1e6)
    return [min(times) for times in rounds]


async def openai_objects(url):
    async with openai.AsyncOpenAI(api_key="none", base_url=url, http_client=openai.DefaultAioHttpClient()) as sdk:
        messages = [{"role": "user", "content": "?"}]
        async for _ in await sdk.chat.completions.create(model="any", messages=messages, stream=True):
            pass


async def gemini_objects(url):
    async with genai.Client(api_key="none", vertexai=False, http_options={"base_url": url}).aio as sdk:
        config = {"automatic_function_calling": {"disable": True}}
        async for _ in await sdk.models.generate_content_stream(model="any", contents="?", config=config):
            pass


async def measure(server, name, with_objects):
    spec = ModelSpec(name=name, base_url=server.url_for(name))
    target, unstreamed = resolve(spec), spec.model_copy(update={"stream": False})
    client, body = open_client(target), build_request(question(spec), target)

    def streamed():
        return client.answer(body, Meter(), spec)

    server.answer = lambda request: LONG
    ours, theirs = await least_cpu(streamed, lambda: with_objects(spec.base_url))
    print(
        f"{name}: an event {ours / EVENTS:.1f} µs; as SDK objects {theirs / EVENTS:.1f} µs ({theirs / ours:.1f} times)"
    )
    server.answer = lambda request: SHORT
    ours, whole = await least_cpu(streamed, lambda: client.answer(body, Meter(), unstreamed), requests=SHORT_REPLIES)
    print(f"{name}: a short reply {ours:.0f} µs streamed; {whole:.0f} µs unstreamed ({ours / whole:.2f} times)")
    await client.close()


if __name__ == "__main__":
    with Loopback() as running:
        asyncio.run(measure(running, "openai/any", openai_objects))
        asyncio.run(measure(running, "gemini/any", gemini_objects))
