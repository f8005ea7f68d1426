"""What each provider is sent, through the real SDKs, and how its replies are read."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark.models.apis import build_request, read_response
from mathmark.models.faults import RequestFault
from mathmark.models.providers import resolve
from mathmark.models.records import Message, ModelCall, Tool
from mathmark.models.sending.notices import is_another_model
from mathmark.models.spec import ModelSpec
from support.loopback import Says, Status
from support.loopback_calls import in_turn, question, questions

SCHEMA = {
    "type": "object",
    "properties": {"first_error": {"type": "integer"}},
    "required": ["first_error"],
    "additionalProperties": False,
}
ADD = Tool("add", "Adds.", {"type": "object", "properties": {"first_term": {"type": "number"}}})


def chat(message, finish="stop", **fields):
    return Status(200, {"choices": [{"message": message, "finish_reason": finish}], **fields})


@pytest.mark.parametrize(
    ("name", "chosen", "sent"),
    [
        ("openai/any", {}, {}),
        ("gemini/any", {}, {"generationConfig": {}}),
        ("openrouter/a/b", {}, {}),
        ("openai/any", {"temperature": 0, "top_p": 0.9}, {"temperature": 0, "top_p": 0.9}),
        ("openai/gpt-6-luna", {"max_tokens": 9}, {"max_completion_tokens": 9}),
        ("openai/gpt-oss:20b", {"max_tokens": 9}, {"max_tokens": 9}),
        ("deepseek/any", {"max_tokens": 9}, {"max_tokens": 9}),
        ("ollama/any", {"max_tokens": 9, "api": "chat"}, {"max_tokens": 9}),
        ("openai/any", {"reasoning_effort": "low"}, {"reasoning_effort": "low"}),
        ("deepseek/any", {"reasoning_effort": "none"}, {"thinking": {"type": "disabled"}}),
        ("vllm/any", {"extra": {"top_k": 5}}, {"top_k": 5}),
        (
            "openrouter/a/b",
            {"reasoning_effort": "low", "extra": {"provider": {"sort": "price"}}},
            {"reasoning": {"effort": "low"}, "provider": {"require_parameters": True, "sort": "price"}},
        ),
        (
            "gemini/any",
            {"temperature": 0, "max_tokens": 9, "extra": {"generationConfig": {"topK": 5}}},
            {"generationConfig": {"temperature": 0, "maxOutputTokens": 9, "topK": 5}},
        ),
        (
            "gemini/gemini-4-hydrogen",
            {"reasoning_effort": "low"},
            {"generationConfig": {"thinkingConfig": {"thinkingLevel": "LOW", "includeThoughts": True}}},
        ),
        (
            "gemini/gemini-2.5-flash",
            {"reasoning_effort": "none"},
            {"generationConfig": {"thinkingConfig": {"thinkingBudget": 0, "includeThoughts": False}}},
        ),
    ],
)
def test_only_chosen_settings_are_sent_in_the_providers_words(ask, server, model, name, chosen, sent):
    ask([question(model(name, **chosen))])
    body = server.requests[0].body
    assert {key: body[key] for key in body.keys() - {"model", "messages", "contents"}} == sent


def test_samples_do_not_share_a_seed(ask, server, model):
    ask([question(model(seed=7), sample=n) for n in range(3)])
    assert sorted(request.body["seed"] for request in server.requests) == [7, 8, 9]


def test_a_conversation_arrives_unchanged(ask, server, model, name):
    turns = [("system", "Be brief."), ("user", "√2 ≈ ?"), ("assistant", "1"), ("user", 'Again: "\\frac"\n')]
    ask([ModelCall(model(name), tuple(Message(*turn) for turn in turns))])
    assert [(m["role"], m["content"]) for m in server.requests[0].messages] == turns


def test_structured_output_uses_each_providers_own_means(ask, server, model):
    for name in ("openai/any", "gemini/any", "deepseek/any"):
        ask([question(model(name), json_schema=SCHEMA)])
    ask([question(model(), json_schema=SCHEMA | {"required": []})])
    openai, gemini, deepseek, loose = server.requests
    assert openai.body["response_format"]["json_schema"] == {"name": "reply", "schema": SCHEMA, "strict": True}
    assert loose.body["response_format"]["json_schema"]["strict"] is False
    assert gemini.body["generationConfig"] == {
        "responseMimeType": "application/json",
        "responseJsonSchema": SCHEMA,
    }
    assert deepseek.body["response_format"] == {"type": "json_object"}
    assert "json" in deepseek.messages[0]["content"]
    assert "first_error" in deepseek.messages[0]["content"]


def use_tools(ask, server, spec):
    calls = [("add", {"first_term": 1}), ("add", {"first_term": 2})]
    server.answer = in_turn(Says(reasoning="I should add.", tool_calls=calls), "3")
    opening = question(spec, tools=(ADD,))
    (live,), (stored,) = ask([opening]), ask([opening])
    assert stored == live
    assert (live.finish_reason, [call.name for call in live.tool_calls]) == ("tool_calls", ["add", "add"])
    results = [Message("tool", f"result {n}", answers=call) for n, call in enumerate(stored.tool_calls)]
    assert ask([ModelCall(spec, (*opening.messages, stored.as_message(), *results), tools=(ADD,))])[0].text == "3"
    return server.requests[-1].body


def test_deepseek_gets_its_reasoning_back_with_tool_results(ask, server, model):
    body = use_tools(ask, server, model("deepseek/any"))
    _, turn, *results = body["messages"]
    assert body["tools"][0]["function"]["parameters"] == ADD.parameters
    assert turn["reasoning_content"] == "I should add."
    assert turn["tool_calls"][1]["function"] == {"name": "add", "arguments": '{"first_term": 2}'}
    assert [result["tool_call_id"] for result in results] == ["call_0", "call_1"]


@pytest.mark.parametrize("stream", [True, False])
def test_vllm_and_ollama_get_their_thinking_back_with_tool_results(ask, server, model, stream):
    assert use_tools(ask, server, model("ollama/any", stream=stream))["messages"][1]["thinking"] == "I should add."
    server.answer = lambda request: chat({"reasoning": "Hm.", "tool_calls": [{"function": {"name": "add"}}]})
    opening = question(model("vllm/any", stream=stream), tools=(ADD,))
    ask([replace(opening, messages=(*opening.messages, ask([opening])[0].as_message()))])
    assert server.requests[-1].body["messages"][1]["reasoning"] == "Hm."


def test_deepseek_gets_a_field_for_the_reasoning_before_a_correction_under_the_same_key(ask, server, model):
    turns = (Message("user", "1 + 1?"), Message("assistant", "3"), Message("user", "Check it."))
    call = ModelCall(model("deepseek/any"), turns, tools=(ADD,))
    ask([call])
    assert [turn.get("reasoning_content") for turn in server.requests[0].body["messages"]] == [None, "", None]
    assert "reasoning_content" not in str(build_request(call, resolve(call.model).as_keyed))


def test_gemini_gets_its_thought_signatures_back_with_tool_results(ask, server, model):
    body = use_tools(ask, server, model("gemini/any"))
    _, turn, results = body["contents"]
    assert body["tools"][0]["functionDeclarations"][0]["parametersJsonSchema"] == ADD.parameters
    assert turn["parts"][1] == {
        "functionCall": {"name": "add", "args": {"first_term": 1}},
        "thoughtSignature": "c2lnbmVk",
    }
    assert results["parts"] == [
        {"functionResponse": {"name": "add", "response": {"output": f"result {n}"}}} for n in (0, 1)
    ]


def test_reasoning_is_kept_apart_and_counted_as_output(ask, server, model, name):
    server.answer = lambda request: Says("4", reasoning="x" * 400, input_tokens=7, output_tokens=103)
    (reply,) = ask([question(model(name))])
    assert (reply.text, reply.reasoning) == ("4", "x" * 400)
    assert (reply.input_tokens, reply.output_tokens, reply.reasoning_tokens) == (7, 103, 100)


@pytest.mark.parametrize("finish", ["length", "refusal"])
def test_an_empty_reply_with_a_reason_is_a_reply(ask, server, model, name, finish):
    server.answer = lambda request: Says("", finish)
    (reply,) = ask([question(model(name))])
    assert (reply.text, reply.finish_reason) == ("", finish)


@pytest.mark.parametrize(
    ("response", "text", "reasoning", "finish"),
    [
        (chat({"content": None, "refusal": "No."}), "No.", None, "refusal"),
        (chat({"content": "4", "reasoning": "Hm."}), "4", "Hm.", "stop"),
        (chat({"content": "<think>\nHm.\n</think>\n\n4"}), "4", "Hm.", "stop"),
        (chat({"content": "Hm.</think>4"}), "4", "Hm.", "stop"),
        (chat({"content": "<think>So 4, or"}, "length"), "", "So 4, or", "length"),
        (chat({"content": "It wrote <think>a</think>."}), "It wrote <think>a</think>.", None, "stop"),
        (chat({"content": '{\n "note": "a </think>"}'}), '{\n "note": "a </think>"}', None, "stop"),
        (chat({"content": [{"type": "text", "text": "4"}]}), "4", None, "stop"),
        (chat({"content": "4 \ud83d\x00"}, None), "4 ?\x00", None, "stop"),
    ],
)
def test_compatible_servers_variations(ask, server, model, response, text, reasoning, finish):
    server.answer = lambda request: response
    (reply,) = ask([question(model())])
    assert (reply.text, reply.reasoning, reply.finish_reason) == (text, reasoning, finish)
    assert ask([question(model())]) == [reply]


@pytest.mark.parametrize(
    ("response", "finish"),
    [
        (Status(200, {"promptFeedback": {"blockReason": "SAFETY"}}), "refusal"),
        (Says("a", "RECITATION"), "refusal"),
        (Says("a", "PROHIBITED_CONTENT"), "refusal"),
        (Says("a", "BLOCKLIST"), "refusal"),
        (Status(200, {"candidates": [{"finishReason": "CONTINUATION", "continuationToken": "YQ=="}]}), "length"),
    ],
)
def test_geminis_endings_take_one_request(ask, server, model, response, finish):
    server.answer = lambda request: response
    assert ask([question(model("gemini/any"))])[0].finish_reason == finish
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("name", "suffix", "version"),
    [("gemini/a", "", "v1"), ("gemini/a-latest", "", "v1beta"), ("gemini/models/a", "/v1alpha/", "v1alpha")],
)
def test_geminis_api_version(ask, server, model, monkeypatch, name, suffix, version):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    ask([question(model(name, base_url=server.gemini_url + suffix))])
    assert server.requests[0].path == f"/gemini/{version}/models/{name.split('/')[-1]}:streamGenerateContent"


def test_another_model_and_an_ignored_setting_are_each_warned_of_once(ask, server, model, caplog):
    server.answer = lambda request: Says("4", model="deepseek-flash")
    replies = ask(questions(model("deepseek/deepseek-chat", temperature=0), 5))
    assert replies[0].answered_by == "deepseek-flash"
    ignored, substituted = caplog.messages
    assert "ignores temperature" in ignored
    assert "another model, deepseek-flash" in substituted


@pytest.mark.parametrize(
    ("asked", "answered", "is_other"),
    [
        ("gpt-4o", "gpt-4o-2024-08-06", False),
        ("gpt-4", "gpt-4-0613", False),
        ("gemini-2.0-flash", "models/gemini-2.0-flash-001", False),
        ("openai/gpt-4o:free", "openai/GPT-4o", False),
        ("qwen3", "qwen3:latest", False),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06", True),
        ("gpt-4o", "gpt-4o-mini", True),
        ("qwen3:8b", "qwen3:4b", True),
        ("gemini-flash-latest", "gemini-4-hydrogen", True),
    ],
)
def test_a_snapshot_is_not_another_model(asked, answered, is_other):
    assert is_another_model(asked, answered) is is_other


FIELDS = st.sampled_from(
    [
        "content",
        "finish_reason",
        "tool_calls",
        "function",
        "name",
        "arguments",
        "reasoning",
        "refusal",
        "error",
        "code",
        "text",
        "thought",
        "parts",
        "functionCall",
        "args",
        "prompt_tokens",
        "completion_tokens",
        "cost",
        "promptTokenCount",
    ]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(["openai/any", "gemini/any"]), JUNK, JUNK)
def test_any_json_is_a_reply_or_a_fault(name, content, usage):
    payload = {
        "choices": [{"message": content, "finish_reason": "stop"}],
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usage": usage,
        "usageMetadata": usage,
    }
    try:
        answer = read_response(payload, resolve(ModelSpec(name=name)))
    except RequestFault:
        return
    assert isinstance(answer.text, str)
    assert answer.output_tokens is None or 0 <= answer.output_tokens < 2**63
