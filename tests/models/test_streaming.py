"""Streams through the real SDKs: what they add up to, when they count as silent, and servers that will not stream."""

import asyncio
import gzip
import json
from importlib import import_module

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark.experiment.options import with_options
from mathmark.models.apis import build_request, gemini_format, open_client, openai_format, receiver, silence
from mathmark.models.apis.base import Meter
from mathmark.models.apis.receiver import Receiver
from mathmark.models.faults import Cause, RequestFault
from mathmark.models.providers import resolve
from mathmark.models.spec import ModelSpec
from support.loopback import Drop, Hang, Loopback, Request, Says, Status
from support.loopback_calls import in_turn, outcomes, question, questions
from support.loopback_proxy import CuttingProxy
from support.loopback_streams import DONE, event, events
from support.loopback_wire import reply_body

FORMATS = {"openai": openai_format, "gemini": gemini_format}
LONG = "So the sum is 12 + 30 = 42. " * 8


def attempt(spec):
    """One request with no retry: its answer or fault, and its meter."""

    async def once():
        target, meter = resolve(spec), Meter()
        client = open_client(target)
        try:
            return await client.answer(build_request(question(spec), target), meter, spec), meter
        except RequestFault as fault:
            return fault, meter
        finally:
            await client.close()

    return asyncio.run(once())


def received(*chunks, api="openai"):
    reading = Receiver(import_module(f"mathmark.models.apis.{api}_format"))
    for chunk in chunks:
        reading.feed(chunk)
    return reading.answer()


def delta(finish=None, **fields):
    return event({"choices": [{"delta": fields, "finish_reason": finish}]})


def parts(*given, **fields):
    return event({"candidates": [{"content": {"parts": list(given)}, **fields}]})


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    api=st.sampled_from(list(FORMATS)),
    says=st.builds(
        Says,
        text=st.text(max_size=30),
        reasoning=st.none() | st.text(max_size=30),
        finish=st.sampled_from(["stop", "length", "refusal"]),
        tool_calls=st.lists(st.tuples(st.just("add"), st.dictionaries(st.just("a"), st.text(max_size=9))), max_size=2),
        piece=st.integers(1, 9),
    ).filter(lambda says: says.text.strip() or says.reasoning or says.tool_calls or says.finish != "stop"),
    newline=st.sampled_from([b"\n", b"\r\n"]),
    size=st.integers(1, 300),
)
def test_a_stream_cut_anywhere_gives_the_unstreamed_answer(api, says, newline, size):
    request = Request(api, "any", {"messages": [], "contents": []}, stream_options={"include_usage": True})
    pieces, ending = events(request, says)
    stream = b": hello\n\n".join([*pieces, ending]).replace(b"\n", newline)
    chunks = [stream[at : at + size] for at in range(0, len(stream), size)]
    assert received(*chunks, api=api) == FORMATS[api].read(reply_body(request, says))


def test_streaming_is_no_part_of_what_is_stored_or_cached(ask, server, model, name):
    server.answer = lambda request: Says(LONG * 450, reasoning="Let me see.", piece=4)
    (streamed,) = ask([question(model(name))])
    again, whole = ask([question(model(name, stream=False), sample=n) for n in (0, 1)], run_id="second")
    assert [request.stream for request in server.requests] == [True, False]
    assert again.cached
    assert (streamed.text, streamed.reasoning) == (LONG * 450, "Let me see.")
    assert (streamed.request, streamed.output_tokens) == (whole.request, whole.output_tokens)


def test_calls_that_share_a_client_keep_their_own_settings(ask, server, model):
    ask([question(model(), "streamed"), question(model(stream=False), "whole")])
    assert {request.prompt: request.stream for request in server.requests} == {"streamed": True, "whole": False}


@pytest.mark.parametrize(
    ("breaks", "cause"),
    [
        ("drop", Cause.SERVER),
        ("end", Cause.SERVER),
        ("hang", Cause.TIMEOUT),
        (Status(502), Cause.SERVER),
        (Status(429), Cause.RATE_LIMIT),
    ],
    ids=repr,
)
def test_a_broken_stream_is_no_reply_and_may_be_billed(server, model, name, breaks, cause):
    server.answer = lambda request: Says(LONG, pause=0.005, breaks=breaks)
    fault, meter = attempt(model(name, timeout=1 if breaks == "hang" else 30))
    assert fault.cause is cause
    assert meter.may_be_billed
    assert meter.tokens == pytest.approx(len(LONG) / 2 / 3.5, abs=5)


@pytest.mark.parametrize(
    ("fault", "billed"),
    [(Status(429), False), (Status(400), False), (Status(503), False), (Status(504), True), (Drop(), True)],
    ids=repr,
)
def test_only_a_plain_refusal_is_free(server, model, name, fault, billed):
    server.answer = lambda request: fault
    assert attempt(model(name))[1] == Meter(tokens=0, may_be_billed=billed)


@pytest.mark.parametrize(
    ("api", "stream"),
    [
        ("openai", delta(content="4")),
        ("openai", delta(content="4") + DONE),
        ("openai", delta(content="4") + event({"usage": {"completion_tokens": 1}}) + DONE),
        ("openai", delta(content="4") + b'data: {"choi\n\n' + delta("stop", content="2")),
        ("openai", delta(content="4") + delta("stop")[:-9]),
        ("openai", delta(content="4") + delta("error") + DONE),
        ("openai", delta(content="4") + b"error: out of memory\n\n"),
        ("openai", b"data: 4\n\n"),
        ("openai", b": keep-alive\n\n"),
        ("gemini", parts({"text": "4"})),
        ("gemini", parts({"text": "4"}, finishReason="STOP") + parts({"text": "2"})),
        ("gemini", parts({"text": "4"}, finishReason="OTHER")),
    ],
)
def test_an_unfinished_or_damaged_stream_is_a_fault(api, stream):
    with pytest.raises(RequestFault):
        received(stream, api=api)


@pytest.mark.parametrize(
    ("api", "stream"),
    [
        ("openai", b"\xef\xbb\xbf" + delta("stop", content="42").replace(b"data: ", b"data:").rstrip()),
        (
            "openai",
            b'event: chunk\nid: 1\ndata: {"choices": [{"delta":\ndata: {"content": "42"}}]}\n\n' + delta("stop"),
        ),
        ("openai", event({"choices": [], "model": ""}) + delta("", content="4") + delta("stop", content="2")),
        ("openai", event({"choices": [{"message": {"content": "42"}, "finish_reason": "stop"}]})),
        ("openai", delta("stop", content="42") + delta(content="0") + delta("length", content="0")),
        ("openai", delta(content="<thi") + delta(content="nk>Hm</th") + delta("stop", content="ink>42")),
        ("openai", delta("stop", content=[{"type": "text", "text": "42"}])),
        ("gemini", b"[" + parts({"text": "4"})[5:] + b"," + parts({"text": "2"}, finishReason="STOP")[5:] + b"]"),
    ],
)
def test_servers_write_streams_in_many_ways(api, stream):
    assert received(stream, api=api).text == "42"


def test_refusals_inside_a_stream():
    refused = received(delta(refusal="I can"), delta("stop", refusal="not."))
    assert (refused.text, refused.finish_reason) == ("I cannot.", "refusal")
    assert received(event({"promptFeedback": {"blockReason": "OTHER"}}), api="gemini").finish_reason == "refusal"


def test_tool_calls_are_told_apart_by_index_or_id():
    def piece(arguments, name=None, **marks):
        return delta(tool_calls=[{**marks, "function": {"name": name, "arguments": arguments}}])

    interleaved = [piece("[", "f", index=0, id="a"), piece("[", "g", index=1, id="b")]
    interleaved += [piece("1]", index=0), piece("2]", index=1)]
    one_index = [piece("[1]", "f", index=0, id="a"), piece("[2]", "g", index=0, id="b")]
    no_index = [piece("[", "f", id="a"), piece("1]"), piece("[2]", "g", id="b")]
    for stream in (interleaved, one_index, no_index):
        calls = received(*stream, delta("tool_calls")).tool_calls
        assert [(c.id, c.name, c.arguments) for c in calls] == [("a", "f", "[1]"), ("b", "g", "[2]")]


def test_signed_thinking_goes_back_whole():
    block = {"type": "reasoning.text", "index": 0}
    pieces = [delta(reasoning_details=[block | more]) for more in ({"text": "A"}, {"text": "dd"}, {"signature": "s"})]
    answer = received(*pieces, delta("tool_calls", tool_calls=[{"function": {"name": "f"}}]))
    assert json.loads(answer.echo)["openai"] == {"reasoning_details": [block | {"text": "Add", "signature": "s"}]}
    signed = [{"text": "", "thoughtSignature": "s"}, {"functionCall": {"name": "f"}, "thoughtSignature": "t"}]
    answer = received(parts({"text": "A"}), parts({"text": "dd"}), parts(*signed, finishReason="STOP"), api="gemini")
    assert json.loads(answer.echo)["gemini"] == [{"text": "Add"}, *signed]


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize("name", ["openai/any", "gemini/any"])
def test_a_bad_byte_or_half_a_pair_does_not_lose_a_reply(ask, server, model, name, streamed):
    whole = {
        "choices": [{"message": {"content": "6 @ 7 \ud83d is 42"}, "finish_reason": "stop"}],
        "candidates": [{"content": {"parts": [{"text": "6 @ 7 \ud83d is 42"}]}, "finishReason": "STOP"}],
    }
    body = event(whole) if streamed else json.dumps(whole).encode()
    server.answer = lambda request: Status(200, body.replace(b"@", b"\xd7"))
    assert ask([question(model(name, stream=streamed))])[0].text == "6 \ufffd 7 ? is 42"
    assert len(server.requests) == 1


def test_a_compressed_response_is_read(ask, server, model, name):
    server.answer = lambda request: Status(
        200, gzip.compress(json.dumps(reply_body(request, Says("42"))).encode()), headers={"Content-Encoding": "gzip"}
    )
    assert ask([question(model(name))])[0].text == "42"


def test_a_character_split_between_events_is_joined():
    assert received(delta(content="\ud835"), delta("stop", content="\udc65")).text == "\U0001d465"


def test_a_model_that_never_stops_is_cut_off_and_its_tokens_are_counted(server, model, monkeypatch):
    monkeypatch.setattr(receiver, "LONGEST_REPLY", 1000)
    server.answer = lambda request: Says("and so on " * 200, piece=10)
    answer, meter = attempt(model())
    assert (answer.finish_reason, answer.output_tokens) == ("length", meter.tokens)
    assert meter.tokens > 1000 / 3.5


@pytest.mark.parametrize("api", ["anthropic", "responses", "ollama"])
def test_text_after_the_finish_is_dropped(api):
    request = Request(api, "any", {"messages": []})
    first, second = (b"".join([*pieces, end]) for pieces, end in (events(request, Says(text)) for text in ("42", "0")))
    stream = (
        b"".join(b"data:" + line for line in (first + second).splitlines(True)) if api == "ollama" else first + second
    )
    assert received(stream, api=api).text == "42"


def test_a_reply_is_kept_if_only_what_follows_it_is_lost(server, model, caplog):
    server.answer = lambda request: Status(200, delta("stop", content="42") + event({"error": "gone"}))
    assert attempt(model())[0].text == "42"
    assert "without token counts" in caplog.text


@pytest.mark.parametrize(
    ("name", "streaming", "asked"),
    [
        ("openai/any", "ignore", ["counted"] * 3),
        ("gemini/any", "ignore", ["stream"] * 3),
        ("openai/any", "refuse", ["counted", "whole", "whole", "whole"]),
        ("gemini/any", "refuse", ["stream", "whole", "whole", "whole"]),
        ("openai/any", "refuse_options", ["counted", "stream", "stream", "stream"]),
    ],
)
def test_what_a_server_will_not_do_is_learned_once(ask, server, model, name, streaming, asked):
    server.streaming = streaming
    replies = ask(questions(model(name, concurrency=1, retries=0), 3))
    assert [reply.text for reply in replies] == [f"Re: Question {n}" for n in range(3)]
    assert ["counted" if r.stream_options else "stream" if r.stream else "whole" for r in server.requests] == asked


@pytest.mark.parametrize("refusal", [Status(400), Status(404), Status(500, message="stream is not implemented")])
def test_a_refusal_to_stream_may_be_worded_in_any_way(ask, server, model, name, refusal, caplog):
    server.answer = lambda request: refusal if request.stream else "4"
    assert outcomes(ask(questions(model(name, concurrency=4, retries=0), 20))) == {"ok": 20}
    assert len(server.requests) <= 24
    assert caplog.text.count("refuses to stream") == 1


def test_a_rejected_problem_about_a_stream_does_not_end_streaming(ask, server, model):
    rejection = Status(400, message="Flagged: a boat goes down a stream")
    server.answer = in_turn(rejection, rejection, "4")
    assert outcomes(ask(questions(model(concurrency=1), 2))) == {"bad_request": 1, "ok": 1}
    assert server.requests[-1].stream


def test_slow_replies_outlast_the_timeout_and_a_proxy_that_cuts_silence(ask, server, model):
    server.answer = lambda request: Says("x" * 10, piece=1, pause=0.4)
    with CuttingProxy(server.url, silence=3) as proxy:
        calls = []
        for name in ("openai/any", "gemini/any"):
            spec = model(name, base_url=proxy.to(server.url_for(name)), concurrency=100, timeout=3, retries=0)
            calls += questions(spec, 100)
        unstreamed = model("vllm/any", base_url=proxy.to(server.openai_url), stream=False, retries=0)
        results = ask([*calls, question(unstreamed)])
    assert outcomes(results[:200]) == {"ok": 200}
    assert "connection broke" in results[200].message
    assert len(server.requests) == 201


def test_a_silent_queue_is_waited_out_across_models(ask):
    with Loopback(lambda request: Says("42", piece=1, pause=0.1), slots=1) as server:
        specs = [ModelSpec(name=f"ollama/{n}", base_url=server.openai_url, timeout=1.5, retries=0) for n in "ab"]
        assert outcomes(ask(questions(specs[0], 11) + questions(specs[1], 1))) == {"ok": 12}


def test_keep_alives_are_not_silence(server, model, name):
    server.keep_alive, server.answer = 0.05, lambda request: Says("42", delay=1.5)
    assert attempt(model(name, timeout=1))[0].text == "42"


def test_a_dead_server_times_out_for_every_request(ask, server, model):
    server.answer = lambda request: Hang()
    assert outcomes(ask(questions(model(timeout=0.2, retries=0), 4))) == {"timeout": 4}


class Clock(asyncio.SelectorEventLoop):
    """Jumps to the next timer, so that hours pass at once and load changes nothing."""

    now = 0.0

    def time(self):
        return self.now

    def _run_once(self):
        if not self._ready and self._scheduled:
            self.now = max(self.now, self._scheduled[0].when())
        super()._run_once()


def given_up_after(*requests):
    """Each request is its start and the times of its output, and "alive" if it has keep-alives for ever after."""

    async def watched(start, *times):
        loop = asyncio.get_running_loop()
        await asyncio.sleep(start)
        watch = silence.Watch("server", 10)
        try:
            async with watch:
                for time in times:
                    while time == "alive":
                        await asyncio.sleep(1)
                        watch.heard(output=False)
                    await asyncio.sleep(time - loop.time())
                    watch.heard(output=True)
        except RequestFault:
            return round(loop.time())

    async def together():
        return await asyncio.gather(*(watched(*request) for request in requests))

    with asyncio.Runner(loop_factory=Clock) as runner:
        return runner.run(together())


def test_the_rule_for_silence():
    never, steady = 10_000, range(5, 200, 5)
    assert given_up_after((0, never), (0, never)) == [10, 10]
    assert given_up_after((0, "alive"), (0, never)) == [60, 10]
    # Queued, in whichever order the two arrived.
    assert given_up_after((0, *steady), (0, 200)) == [None, None]
    assert given_up_after((0, 200), (0, *steady)) == [None, None]
    # The queue has emptied, or the reply had begun.
    assert given_up_after((0, *steady), (0, never)) == [None, 205]
    assert given_up_after((0, *steady), (0, 3, never)) == [None, 13]
    # Lost, while later requests are served.
    assert given_up_after((0, never), *((start, start + 4) for start in steady))[0] == 24


def test_no_stream_reaches_judges_too():
    merged = with_options({}, {"model": ["openai/a"], "judge": ["gemini/b"], "stream": False})
    assert [model["stream"] for model in merged["models"] + merged["judges"]] == [False, False]
