"""Each API does the same things, in its own words."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from mathmark.errors import InputError
from mathmark.models.apis import build_request
from mathmark.models.cache.keys import CacheKeys
from mathmark.models.gateway import Gateway
from mathmark.models.providers import check_model, resolve
from mathmark.models.records import Image, Message, ModelCall, Tool
from mathmark.models.spec import ModelSpec
from support.loopback import Drop, Says, Status
from support.loopback_calls import in_turn, outcomes, question, questions
from support.loopback_wire import Request, reply_body

CALCULATOR = Tool("calculate", "Works out a sum.", {"type": "object", "properties": {"sum": {"type": "string"}}})
SCHEMA = {"type": "object", "properties": {"mark": {"type": "integer", "minimum": 1}}, "required": ["mark"]}
CHATS = [("anthropic/any", None, "anthropic"), ("openai/any", "responses", "responses"), ("ollama/any", None, "ollama")]


def body(name, call=None, **settings):
    spec = ModelSpec(name=name, **settings)
    return build_request(replace(call, model=spec) if call else question(spec), resolve(spec))


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(("name", "api", "wire"), CHATS)
def test_a_conversation_with_thinking_tools_and_a_schema(server, model, ask, name, api, wire, stream):
    calls = (("calculate", {"sum": "6 × 7, which is long"}), ("calculate", {"sum": "1"}))
    server.answer = in_turn(
        Says("Let me see.", reasoning="I should work this out.", tool_calls=calls, input_tokens=11, output_tokens=23),
        Says('{"mark": 4}', "length"),
    )
    spec = model(name, api=api, stream=stream)
    opening = (Message("system", "Be brief."), Message("user", "6 × 7?"))
    (first,) = ask([ModelCall(spec, opening, tools=(CALCULATOR,))])
    assert (first.text, first.reasoning, first.finish_reason) == (
        "Let me see.",
        "I should work this out.",
        "tool_calls",
    )
    assert (first.input_tokens, first.output_tokens, first.answered_by) == (11, 23, "any")
    assert [(call.name, json.loads(call.arguments)) for call in first.tool_calls] == list(calls)

    results = [Message("tool", text, answers=call) for text, call in zip(("42", "1"), first.tool_calls, strict=True)]
    (second,) = ask([ModelCall(spec, (*opening, first.as_message(), *results), json_schema=SCHEMA)])
    asked, again = server.requests
    assert (asked.api, asked.stream, asked.has_tools, asked.wants_json, again.wants_json) == (
        wire,
        stream,
        True,
        False,
        True,
    )
    assert [turn["content"] for turn in again.messages] == ["Be brief.", "6 × 7?", "Let me see.", "42", "1"]
    assert ("c2lnbmVk" in second.request) is (wire != "ollama")
    assert (json.loads(second.request), second.finish_reason) == (again.body, "length")


@pytest.mark.parametrize(("name", "api", "wire"), CHATS)
@pytest.mark.parametrize("breaks", ["drop", "end", Status(529)])
def test_half_a_stream_is_never_a_reply(server, model, ask, name, api, wire, breaks):
    server.answer = in_turn(Says("The answer is 4" * 5, breaks=breaks), "42")
    assert ask([question(model(name, api=api))])[0].text == "42"


def test_the_test_servers_replies_are_what_the_sdks_expect():
    from anthropic.types import Message as AnthropicMessage
    from openai.types import Completion
    from openai.types.responses import Response

    says = Says("42", "length", reasoning="Hm.", tool_calls=(("calculate", {}),))
    for api, kind in (("anthropic", AnthropicMessage), ("responses", Response), ("completions", Completion)):
        assert kind.model_validate(reply_body(Request(api, "any", {"prompt": ""}), says)).model == "any"


def test_only_fields_that_the_sdks_know_are_sent(tmp_path):
    from anthropic.types.message_create_params import MessageCreateParamsBase
    from openai.types.responses.response_create_params import ResponseCreateParamsBase
    from pydantic import TypeAdapter

    image = Image("0" * 64, "image/png", 9, 9, tmp_path)
    messages = (Message("system", "Be brief."), Message("user", "x?", images=(image,)))
    call = ModelCall(None, messages, json_schema=SCHEMA, tools=(CALCULATOR,), stop=("End",))
    for name, kind in (
        ("anthropic/claude-opus-5", MessageCreateParamsBase),
        ("openai/gpt-6", ResponseCreateParamsBase),
    ):
        sent, known = json.loads(json.dumps(body(name, call, reasoning_effort="high"))), TypeAdapter(kind)
        # Unknown fields are dropped on the way in.
        assert _unrolled(known.validate_python(sent)) == sent


def _unrolled(value):
    if isinstance(value, dict):
        return {name: _unrolled(each) for name, each in value.items()}
    return value if isinstance(value, str) or not hasattr(value, "__iter__") else list(map(_unrolled, value))


@pytest.mark.parametrize(
    ("name", "settings", "thinking"),
    [
        ("claude-opus-5", {"reasoning_effort": "high"}, {"type": "adaptive", "display": "summarized"}),
        ("claude-opus-5", {"reasoning_effort": "none"}, {"type": "disabled"}),
        ("claude-opus-5", {}, None),
        ("claude-haiku-4-5-20251001", {"reasoning_effort": "medium"}, {"type": "enabled", "budget_tokens": 8192}),
        (
            "claude-opus-4-5",
            {"reasoning_effort": "high", "max_tokens": 4000},
            {"type": "enabled", "budget_tokens": 3000},
        ),
        ("claude-opus-4-6", {"reasoning_effort": "low", "extra": {"thinking": {"type": "x"}}}, {"type": "x"}),
    ],
)
def test_claudes_thinking(name, settings, thinking):
    sent = body(f"anthropic/{name}", **settings)
    usual = 32_000 if "4-5" in name else 64_000
    assert (sent.get("thinking"), sent["max_tokens"]) == (thinking, settings.get("max_tokens", usual))


def test_claudes_higher_cap_pays_for_no_reply_again_and_lends_none_to_a_lower_one(server, model, ask, caplog):
    server.answer = lambda r: Says(
        "42", *{"long": ["stop"], "cut": ["length"]}[r.prompt], output_tokens=lengths[r.prompt]
    )
    lengths = {"long": 50_000, "cut": 32_000}
    usual, lower = model("anthropic/claude-opus-5"), model("anthropic/claude-opus-5", max_tokens=32_000)
    ask([question(usual, "long"), question(lower, "cut")])
    too_long, found = ask([question(lower, "long"), question(usual, "cut")], "second")
    assert {r.prompt: r.body["max_tokens"] for r in server.requests} == {"long": 64_000, "cut": 32_000}
    assert (too_long.text, too_long.finish_reason, found.cached) == ("", "length", True)
    assert "--max-tokens 64000 asks" in caplog.text


@pytest.mark.parametrize("has_least", [True, False])
def test_a_claude_that_refuses_to_turn_thinking_off(server, model, ask, has_least):
    message = '"thinking.type.disabled" is not supported for this model.' + ' Use "between_tools".' * has_least
    server.answer = lambda r: Status(400, message=message) if r.body["thinking"]["type"] == "disabled" else "42"
    results = ask(questions(model("anthropic/any", reasoning_effort="none", concurrency=1), 9))
    assert outcomes(results) == ({"ok": 9} if has_least else {"bad_request": 9})
    assert has_least or ("--reasoning-effort low" in results[0].message and len(server.requests) <= 3)


def test_claude_is_told_of_bounds_in_words():
    schema = body("anthropic/any", question(None, json_schema=SCHEMA))["output_config"]["format"]["schema"]
    assert schema["properties"] == {"mark": {"type": "integer", "description": '{"minimum":1}'}}
    assert schema["additionalProperties"] is False


def test_claudes_job_is_found_again_though_it_has_no_tag(server, model, ask):
    ask(questions(model("anthropic/other"), 2), batch=True)
    server.batches.on_create = lambda job: Drop()
    assert outcomes(ask(questions(model("anthropic/any"), 3), batch=True)) == {"ok": 3}
    assert len(server.batches.jobs) == 2


@pytest.mark.parametrize(
    ("name", "settings", "api"),
    [
        ("openai/gpt-6-luna", {}, "responses"),
        ("openai/o4-mini", {"base_url": "https://api.openai.com/v1/", "extra": {"service_tier": "flex"}}, "responses"),
        ("openai/gpt-6-luna", {"base_url": "http://gpu.test/v1"}, "chat"),
        ("openai/gpt-6-luna", {"seed": 1}, "chat"),
        ("openai/gpt-6-luna", {"extra": {"verbosity": "low"}}, "chat"),
        ("openai/gpt-6-luna", {"api": "Chat"}, "chat"),
        ("openai/gpt-4o", {}, "chat"),
        ("openrouter/openai/gpt-6-luna", {}, "chat"),
    ],
)
def test_which_api_is_the_default(name, settings, api):
    assert resolve(ModelSpec(name=name, **settings)).api == api


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("openai/gpt-6-luna", "274a7eebb87a4f0e7e6a811b"),
        ("anthropic/claude-opus-5", "af6d89155eeb6f81b1d55c9d"),
        ("ollama/qwen3", "8d5a86fa89ad5476f57e0167"),
    ],
)
def test_a_model_whose_defaults_changed_has_the_keys_that_the_release_gave_it(name, key):
    spec = ModelSpec(name=name, max_tokens=None if "claude" in name else 900, reasoning_effort="low")
    assert resolve(spec).api != "chat"
    assert CacheKeys(resolve(spec)).of(question(spec, sample=1))[:24] == key


def test_a_job_sent_as_chat_is_collected_by_responses(server, model, ask, cache_path):
    server.batches.polls = 10**6
    lane = enumerate(questions(model(), 2))
    with Gateway(cache_path, run_id="first", batch=True) as gateway, gateway.stream([lane]) as stream:
        while not (server.batches.jobs and server.batches.jobs[0].polls):
            stream.take(0.02)
    server.batches.polls = 0
    assert outcomes(ask(questions(model(api="responses"), 3), batch=True)) == {"ok": 3}
    assert sorted(request.api for request in server.requests) == ["openai", "openai", "responses"]


def test_a_refusal_of_tools_names_the_api_that_takes_them(server, model, ask):
    message = (
        "Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses."
    )
    server.answer = lambda request: Status(400, message=message)
    assert "--api: responses" in ask([question(model(), tools=(CALCULATOR,))])[0].message


def test_an_organisation_that_may_not_see_summaries_still_gets_replies(server, model, ask):
    refusal = Status(400, message="Your organization must be verified to generate reasoning summaries.")
    server.answer = lambda request: refusal if "summary" in request.body["reasoning"] else "42"
    assert outcomes(ask(questions(model(api="responses", reasoning_effort="low", concurrency=1), 3))) == {"ok": 3}
    assert server.statuses == {400: 1, 200: 3}


def test_a_stop_string_holds_where_the_api_has_none(server, model, ask):
    server.answer = lambda request: Says("print(1)\n```output\n2", "length")
    for run in ("first", "second"):
        (reply,) = ask([question(model(api="responses"), stop=("```output",))], run)
        assert (reply.text, reply.finish_reason) == ("print(1)\n", "stop")
    assert [request.stop for request in server.requests] == [[]]


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("name", ["vllm/base", "ollama/base"])
def test_a_base_model_gets_the_prompt_as_it_stands(server, model, ask, name, stream):
    server.answer = lambda request: Says(" It is 2, as anyone can see.", input_tokens=5)
    spec = model(name, api="completions", stop="Problem:", stream=stream)
    shots = (Message("user", "Q: 1?"), Message("assistant", "A: 1"), Message("user", "Q: 2?"))
    plain, _, with_tools = ask(
        [question(spec, "Q: 1 + 1?\nA:"), ModelCall(spec, shots), question(spec, tools=(CALCULATOR,))]
    )
    assert (plain.text, plain.input_tokens) == (" It is 2, as anyone can see.", 5)
    assert {request.prompt for request in server.requests} == {"Q: 1 + 1?\nA:", "Q: 1?\n\nA: 1\n\nQ: 2?\n\n"}
    assert server.requests[0].stop == ["Problem:"]
    assert ":1024" in plain.request
    assert "no place for tools" in with_tools.message


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"name": "gemini/any", "api": "responses"}, "must be generate-content"),
        ({"name": "vllm/any", "deployment": "maths"}, "openai/ models only"),
        ({"name": "openai/any", "deployment": "maths"}, "AZURE_OPENAI_ENDPOINT"),
        ({"name": "openai/any", "api_version": "2025-04-01"}, "needs a `deployment`"),
        ({"name": "gemini/any", "location": "eu"}, "needs a `project`"),
        ({"name": "local/a/b", "base_url": "http://a.test/v1"}, "takes no --base-url"),
        ({"name": "vllm/any", "base_url": "http://a.test/v1,http://b.test/v1"}, "once for each"),
    ],
)
def test_settings_that_do_not_go_together(settings, cause):
    with pytest.raises(InputError, match=cause):
        check_model(ModelSpec(**settings))


@pytest.mark.parametrize("extra", ["{'top_k': 1}", "[1]", "top_k=1"])
def test_extra_must_be_a_json_object(extra):
    assert ModelSpec(name="vllm/any", extra='{"top_k": 1}').extra == {"top_k": 1}
    with pytest.raises(ValueError, match="give a JSON object"):
        ModelSpec(name="vllm/any", extra=extra)


def test_without_the_embedded_engine_other_ways_are_named(monkeypatch):
    monkeypatch.setattr("mathmark.models.providers.find_spec", lambda name: None)
    with pytest.raises(InputError, match="ollama/NAME"):
        check_model(ModelSpec(name="local/a/b"))


def test_no_format_imports_an_sdk():
    script = (
        "import sys, importlib; from mathmark.models import gateway, registry\n"
        "for provider in registry.PROVIDERS.values():\n"
        "    [importlib.import_module('mathmark.models.apis.' + api.format) for api in provider.apis.values()]\n"
        "sys.exit(bool({'openai', 'anthropic', 'google.genai', 'mistralrs'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
