"""Replies that end in an unusual way, and what they cost."""

from datetime import UTC, datetime

import pytest

from mathmark.models.apis import read_response
from mathmark.models.costs.prices import Tariff
from mathmark.models.faults import Cause, from_response
from mathmark.models.gateway import Gateway
from mathmark.models.providers import resolve
from mathmark.models.spec import ModelSpec
from support.loopback import Says, Status
from support.loopback_calls import in_turn, outcomes, question, questions
from support.loopback_streams import event

FLAGGED = Status(400, message="Invalid prompt: it may go against our usage policy.", code="invalid_prompt")
AT_LIMIT = Status(400, message="Could not finish the message because max_tokens or model output limit was reached.")


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize(("error", "finish", "cost"), [(FLAGGED, "refusal", 0), (AT_LIMIT, "length", 1)])
def test_an_error_that_is_a_refusal_or_a_cut_off_is_a_reply(server, model, ask, api, batch, error, finish, cost):
    server.answer = lambda request: error
    calls = questions(model(api=api, max_tokens=1000, price=(0, 1000)), 25)
    replies = ask(calls, batch=batch)
    assert {(reply.finish_reason, reply.text, reply.cost_usd) for reply in replies} == {
        (finish, "", cost / (1 + batch))
    }
    assert all(reply.cached for reply in ask(calls, "again"))
    assert len(server.requests) == 25


@pytest.mark.parametrize(
    ("name", "api", "says", "finish"),
    [
        ("openai/any", "responses", Says("Let me think about it", breaks=FLAGGED), "refusal"),
        ("openai/any", "responses", Says("", "refusal"), "refusal"),
        ("anthropic/any", None, Says("", "refusal"), "refusal"),
        ("anthropic/any", None, Says("", "stop_sequence"), "stop"),
        ("vllm/any", "completions", Says(""), "stop"),
        ("ollama/any", "completions", Says(""), "stop"),
        ("anthropic/any", None, Says("So", "model_context_window_exceeded"), "length"),
    ],
)
def test_each_apis_endings(server, model, ask, name, api, says, finish):
    server.answer = lambda request: says
    assert ask([question(model(name, api=api))])[0].finish_reason == finish


@pytest.mark.parametrize(
    ("status", "error", "cause"),
    [
        (400, {"code": "invalid_prompt", "message": "Invalid Responses API request"}, Cause.REJECTED),
        (400, {"code": "content_filter", "message": "The response was filtered."}, Cause.DECLINED),
        (400, {"message": "Your credit balance is too low to access the Anthropic API."}, Cause.NO_CREDIT),
        (400, {"message": "`temperature` is deprecated for this model."}, Cause.BAD_SETTING),
        (200, {"type": "overloaded_error", "message": "Overloaded"}, Cause.SERVER),
        (200, {"type": "invalid_request_error", "message": "prompt is too long"}, Cause.CONTEXT_FULL),
        (200, {"code": "context_length_exceeded", "message": "Too much."}, Cause.CONTEXT_FULL),
        (404, {"message": "No endpoints found that can handle the requested parameters."}, Cause.NO_ROUTE),
        (404, {"message": "No endpoints found that support tool use."}, Cause.NO_ROUTE),
        (404, {"message": "No endpoints found for acme/retired."}, Cause.NO_MODEL),
    ],
)
def test_errors_are_told_apart(status, error, cause):
    assert from_response(status, {"error": error}).cause is cause


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    ("name", "api", "says"),
    [
        *((f"{name}/any", None, Says("\n")) for name in ("openai", "anthropic", "gemini", "ollama")),
        ("openai/any", "responses", Says("")),
        ("gemini/any", None, Says("So", "MALFORMED_FUNCTION_CALL")),
        ("gemini/any", None, Says("So", "UNEXPECTED_TOOL_CALL")),
        ("vllm/any", None, Says("So", "abort")),
    ],
)
def test_an_empty_or_broken_off_reply_is_tried_again_and_never_cached(server, model, ask, name, api, says, stream):
    server.answer = in_turn(says, says, says, "42")
    call = question(model(name, api=api, stream=stream, retries=1))
    assert outcomes(ask([call])) == {"unavailable": 1}
    assert ask([call])[0].text == "42"


@pytest.mark.parametrize(
    ("name", "settings", "word", "finish", "advice"),
    [
        ("vllm/any", {}, "repetition", "length", "repeat itself. A higher --max-tokens cannot help"),
        ("openai/any", {"api": "responses"}, "reasoning_deadline_exceeded", "length", "time limit on reasoning"),
        ("vllm/any", {}, "length", "length", "generation_config.json, --max-tokens overrides it"),
        ("vllm/any", {"max_tokens": 999}, "length", "length", "A higher --max-tokens cannot help"),
        ("vllm/any", {}, "tired", "stop", "'tired', a finish reason that is not known"),
    ],
)
def test_the_advice_fits_what_ended_the_reply(server, model, ask, caplog, name, settings, word, finish, advice):
    server.answer = lambda request: Says("So", word)
    for _ in range(2):
        assert ask([question(model(name, **settings))])[0].finish_reason == finish
    assert [advice in message for message in caplog.messages] == [True, True]
    assert len(server.requests) == 1


def test_a_cap_as_long_as_the_context_stops_the_calls_at_once(server, model, ask):
    message = "Requested token count exceeds the model's maximum context length of 4096 tokens."
    server.answer = lambda request: Status(400, message=message)
    results = ask(questions(model("vllm/any", max_tokens=4096, concurrency=1), 30))
    assert ("4096 leaves no room" in results[-1].message, len(server.requests) <= 3) == (True, True)
    assert outcomes(ask(questions(model("vllm/any", max_tokens=4000), 3))) == {"context_full": 3}


def test_a_prompt_that_fits_but_not_beside_the_cap_gets_what_is_left_of_the_context(server, model, ask):
    refusal = Status(400, message="This model's maximum context length is 4096 tokens. You requested 4100 tokens.")
    server.answer = lambda r: refusal if "max_tokens" in r.body and r.prompt == "Question 0" else "42"
    assert outcomes(ask(questions(model("vllm/any", max_tokens=4000, concurrency=1), 2))) == {"ok": 2}
    assert [request.body.get("max_tokens") for request in server.requests] == [4000, None, 4000]


@pytest.mark.parametrize("field", ["stop_reason", "matched_stop"])
def test_a_reply_that_began_with_a_stop_string_is_no_fault(server, model, ask, field):
    choice = {"delta": {"content": ""}, "finish_reason": "stop", field: "End"}
    server.answer = lambda request: Status(200, event({"choices": [choice]}))
    assert ask([question(model("vllm/any", stop="End"))])[0].text == ""


def test_commentary_is_no_part_of_the_answer():
    def read(*said):
        output = [{"type": "message", "phase": phase, "content": [{"text": text}]} for phase, text in said]
        reply = read_response({"status": "completed", "output": output}, resolve(ModelSpec(name="openai/gpt-6")))
        return reply.text, reply.reasoning

    assert read(("commentary", "Checking."), ("final_answer", '{"mark": 4}')) == ('{"mark": 4}', "Checking.")
    assert read(("commentary", "Checking.")) == ("Checking.", None)


def test_why_claude_refused_is_kept_and_not_graded():
    details = {"type": "refusal", "category": "cryptanalysis", "explanation": "It factors 91."}
    payload = {"content": [], "stop_reason": "refusal", "stop_details": details}
    reply = read_response(payload, resolve(ModelSpec(name="anthropic/any")))
    assert (reply.text, "cryptanalysis: It factors 91." in reply.reasoning) == ("", True)


def test_the_host_that_openrouter_chose_is_kept(server, model, ask, caplog):
    choice = {"message": {"content": "2"}, "finish_reason": "stop"}
    whole = {"model": "a/b", "provider": "Acme", "choices": [choice], "usage": {"completion_tokens": 1}}
    server.answer = lambda request: Status(200, event(whole) if request.stream else whole)
    replies = ask([question(model("openrouter/a/b", stream=stream), str(stream)) for stream in (True, False)])
    assert ([reply.answered_by for reply in replies], caplog.text) == (["a/b via Acme"] * 2, "")


def test_a_response_that_used_its_whole_cap_is_cut_off_whatever_its_status(server, model, ask):
    server.answer = lambda request: Says("So", output_tokens=8 + int(request.prompt[-1]))
    replies = ask(questions(model("vllm/any", api="responses", max_tokens=9), 2))
    assert [reply.finish_reason for reply in replies] == ["stop", "length"]


def test_openrouters_404_for_a_parameter_stops_only_the_calls_that_have_it(server, model, ask):
    refusal = Status(404, message="No endpoints found that can handle the requested parameters.")
    server.answer = lambda request: refusal if request.wants_json else "42"
    spec = model("openrouter/a/b", concurrency=1)
    results = ask([question(spec, json_schema={"type": "object"}), *questions(spec, 5)])
    assert outcomes(results) == {"bad_request": 1, "ok": 5}
    assert "retired" not in results[0].message


def test_an_answer_left_in_the_reasoning_gets_a_hint_also_from_the_cache(server, model, ask, caplog):
    server.answer = lambda request: Says(reasoning=r"So it is \boxed{2}.")
    for run in ("first", "second"):
        ask(questions(model("vllm/any"), 3), run)
    assert caplog.text.count("reasoning parser") == 2


def in_parts(count):
    def answer(request):
        done = int(request.body.get("continuationToken", 0))
        ending = {"finish": "CONTINUATION", "continuation": str(done + 1)} if done + 1 < count else {}
        return Says(f"part {done};", reasoning=f"hm{done}", input_tokens=10 + 1000 * done, output_tokens=1000, **ending)

    return answer


@pytest.mark.parametrize(("stream", "batch"), [(True, False), (False, False), (False, True)])
def test_gemini_is_continued_to_the_end_of_its_reply(server, model, ask, monkeypatch, stream, batch):
    monkeypatch.setattr("mathmark.models.sending.stream.GATHER_S", 0.01)
    server.answer = in_parts(3)
    call = question(model("gemini/any", stream=stream, max_tokens=9000, price=(0, 1000)))
    reply, twin = ask([call, call], batch=batch)
    assert (reply.text, reply.reasoning, reply.finish_reason) == ("part 0;part 1;part 2;", "hm0hm1hm2", "stop")
    assert (reply.input_tokens, reply.output_tokens, reply.cost_usd) == (3030, 3000, 3 / (1 + batch))
    assert (reply.cached, twin.cached, twin.text, "continuation" in reply.request) == (False, True, reply.text, False)
    assert ask([call], "again")[0].text == reply.text
    assert [request.body["generationConfig"] for request in server.requests] == [{"maxOutputTokens": 9000}] * 3


def test_continuing_ends_at_the_cap(server, model, ask):
    server.answer = in_parts(99)
    (reply,) = ask([question(model("gemini/any", max_tokens=2000))])
    assert (reply.text, reply.finish_reason, len(server.requests)) == ("part 0;part 1;", "length", 2)


def test_continuing_keeps_to_the_budget_and_resumes_where_it_stopped(server, model, ask, cache_path):
    server.answer = in_parts(4)
    call = question(model("gemini/any", max_tokens=4000, price=(1000, 1000)))
    with Gateway(cache_path, run_id="first", budget_usd=6) as gateway:
        assert outcomes(gateway.ask([call])) == {"budget": 1}
        assert (len(server.requests), gateway.spent_usd) == (2, pytest.approx(3.02))
    assert ask([call], budget_usd=11)[0].text == "part 0;part 1;part 2;part 3;"
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("usage", "charged"),
    [
        ({"cost": 0, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.5}}, 0.5),
        ({"cost": 0.025, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.5}}, 0.525),
        ({"cost": 0.5, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.5}}, 0.5),
        ({"cost": 0, "is_byok": True}, None),
        ({"cost": 0}, 0),
    ],
)
def test_openrouters_charge_includes_what_the_users_own_key_paid(usage, charged):
    payload = {"choices": [{"message": {"content": "2"}, "finish_reason": "stop"}], "usage": usage}
    assert read_response(payload, resolve(ModelSpec(name="openrouter/a/b"))).cost_usd == charged


@pytest.mark.parametrize(
    ("name", "api", "tier", "factor"),
    [
        ("openai/gpt-6-luna", "chat", "priority", 2),
        ("openai/gpt-6-luna", "responses", "flex", 0.5),
        ("gemini/gemini-4-hydrogen", None, "priority", 1.8),
    ],
)
def test_a_replys_tier_sets_its_price(server, model, ask, name, api, tier, factor):
    server.answer = lambda r: Says("2", input_tokens=100, output_tokens=100, tier=tier if "1" in r.prompt else None)
    usual, tiered = ask(questions(model(name, api=api), 2))
    assert tiered.cost_usd == pytest.approx(factor * usual.cost_usd)


def test_a_budget_holds_when_the_projects_default_is_priority(server, model, cache_path):
    server.answer, server.latency = lambda request: Says("2", output_tokens=100_000, tier="priority"), 0.05
    with Gateway(cache_path, run_id="first", budget_usd=0.55) as gateway:
        results = gateway.ask(questions(model("openai/gpt-6-luna", max_tokens=100_000), 16))
        assert outcomes(results) == {"ok": 5, "budget": 11}


def test_claudes_cached_input_is_counted_and_priced():
    usage = {"input_tokens": 10, "cache_read_input_tokens": 80, "cache_creation_input_tokens": 10, "output_tokens": 20}
    target = resolve(ModelSpec(name="anthropic/claude-opus-4-6"))
    read = read_response({"content": [], "stop_reason": "max_tokens", "usage": usage}, target)
    assert (read.input_tokens, read.output_tokens, read.cache_read, read.cache_write) == (100, 20, 80, 10)
    assert Tariff(target).cost(read, datetime.now(UTC)) == pytest.approx(
        (10 * 5 + 80 * 0.5 + 10 * 6.25 + 20 * 25) / 1e6
    )
