import socket
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from mathmark.models.faults import Cause, from_response
from mathmark.models.gateway import Gateway
from mathmark.models.pacing import limiter
from mathmark.models.sending import live
from support.loopback import (
    BAD_KEY,
    DAILY_QUOTA,
    NO_CREDIT,
    NO_SUCH_MODEL,
    PASSING_FAULTS,
    Hang,
    Says,
    Status,
)
from support.loopback_calls import in_turn, outcomes, question, questions
from support.loopback_limits import TokenBucket
from support.loopback_wire import too_many_requests

NO_REPLIES = (
    Status(408),
    Status(502, "<html>Bad gateway</html>"),
    Status(200, "<html>Sign in</html>"),
    Status(200, "\n\n\n"),
    Status(200, b"\xff\xfe{"),
    Status(500, b"\xff\xfe{"),
    Status(200, "[]"),
    Status(200, {"choices": None}),
    Status(200, {"choices": [], "candidates": []}),
)


@pytest.mark.parametrize("fault", PASSING_FAULTS + NO_REPLIES, ids=repr)
def test_a_passing_fault_is_retried_in_one_layer_and_not_cached(ask, server, model, name, fault):
    server.answer = in_turn(fault, fault, fault, "4")
    calls = [question(model(name, retries=1))]
    assert ask(calls)[0].kind == "unavailable"
    assert len(server.requests) == 2
    assert ask(calls)[0].text == "4"
    assert len(server.requests) == 4


def test_a_status_of_success_with_no_reply_is_a_failed_call(ask, server, model, name):
    server.answer = lambda request: Status(202, {})
    assert "ok" not in outcomes(ask([question(model(name, retries=0))]))


@pytest.mark.parametrize("keep_alive", [False, True])
def test_a_hanging_request_times_out(ask, server, model, name, keep_alive):
    server.answer = lambda request: Hang(keep_alive)
    (failure,) = ask([question(model(name, timeout=0.15, retries=0))])
    assert failure.kind == "timeout"
    assert "--timeout" in failure.message


@pytest.mark.parametrize(
    ("name", "finish"),
    [
        ("deepseek/any", "insufficient_system_resource"),
        ("deepseek/any", "aborted"),
        ("openrouter/any", "error"),
        ("gemini/any", "MALFORMED_RESPONSE"),
        ("gemini/any", "OTHER"),
    ],
)
def test_a_reply_that_the_provider_broke_off_is_not_graded(ask, server, model, name, finish):
    server.answer = in_turn(Says("So it is", finish), "4")
    assert ask([question(model(name))])[0].text == "4"


def test_frequent_faults_lose_nothing(ask, server, model, name):
    server.fault_rate = 0.15
    assert outcomes(ask(questions(model(name), 120))) == {"ok": 120}
    assert len(server.requests) > 125


@pytest.mark.parametrize(
    ("fault", "kind", "remedy"),
    [
        (BAD_KEY, "auth", "--api-key-env"),
        (NO_SUCH_MODEL, "model_not_found", "mathmark doctor"),
        (NO_CREDIT, "quota", "Add credit"),
        (DAILY_QUOTA, "quota", "renewed"),
        (Status(429, headers={"Retry-After": "7200"}), "rate_limit", "mathmark resume"),
    ],
)
def test_a_fatal_fault_stops_one_model_for_good(cache_path, server, model, name, caplog, fault, kind, remedy):
    server.answer = lambda request: fault if request.model == "any" else "4"
    doomed = questions(model(name, concurrency=2), 50)
    with Gateway(cache_path, run_id="first") as gateway:
        results = gateway.ask(doomed + questions(model("openai/sound"), 5))
        assert outcomes(gateway.ask(doomed)) == {kind: 50}
    assert outcomes(results) == {kind: 50, "ok": 5}
    assert len(server.requests) <= 5 + 2
    assert caplog.messages == [results[-6].message]
    assert remedy in caplog.text


def error(message="", **fields):
    return {"error": {"message": message, **fields}}


@pytest.mark.parametrize(
    ("status", "body", "headers", "cause"),
    [
        (429, error(code="rate_limit_exceeded"), {}, Cause.RATE_LIMIT),
        (429, error(code="slow_down"), {}, Cause.RATE_LIMIT),
        (429, error(type="insufficient_quota"), {}, Cause.NO_CREDIT),
        (429, error(code="credit_balance_exhausted"), {}, Cause.NO_CREDIT),
        (429, error(code="billing_not_active"), {}, Cause.NO_CREDIT),
        (429, error(code="project_spend_limit_exceeded"), {}, Cause.NO_CREDIT),
        (429, error(code="organization_usage_limit_exceeded"), {}, Cause.NO_CREDIT),
        (429, error("Request too large for this model", code="rate_limit_exceeded"), {}, Cause.TOO_LONG),
        (429, error("Limit reached on requests per day (RPD)"), {}, Cause.DAILY_QUOTA),
        (429, error("You exceeded your current quota", status="RESOURCE_EXHAUSTED"), {}, Cause.RATE_LIMIT),
        (429, error(details=[{"violations": [{"quotaId": "RequestsPerMinute"}]}]), {}, Cause.RATE_LIMIT),
        (429, error("Quota exceeded for metric: requests, limit: 0"), {}, Cause.NO_CREDIT),
        (402, error(status="RESOURCE_EXHAUSTED"), {}, Cause.NO_CREDIT),
        (402, error(), {"Retry-After": "3"}, Cause.RATE_LIMIT),
        (400, error(details=[{"reason": "API_KEY_INVALID"}]), {}, Cause.AUTH),
        (403, error("Your input was flagged"), {}, Cause.DECLINED),
        (400, error("Model Not Exist"), {}, Cause.NO_MODEL),
        (400, error(code="context_length_exceeded"), {}, Cause.CONTEXT_FULL),
        (400, error(code="unsupported_value"), {}, Cause.BAD_SETTING),
        (500, error(), {"X-Should-Retry": "false"}, Cause.REJECTED),
        (504, error("The upstream took too long"), {}, Cause.SERVER),
        (200, error(code=402), {}, Cause.NO_CREDIT),
        (200, error(code=429), {}, Cause.RATE_LIMIT),
        (200, {"error": "overloaded"}, {}, Cause.SERVER),
    ],
)
def test_errors_are_told_apart(status, body, headers, cause):
    assert from_response(status, body, headers).cause is cause


def test_advice_on_waiting_is_read_in_every_form():
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=100), usegmt=True)
    assert from_response(429, "", {"retry-after-ms": "250", "retry-after": "1"}).retry_after == 0.25
    assert from_response(429, "", {"Retry-After": soon}).retry_after == pytest.approx(100, abs=10)
    assert from_response(429, error(details=[{"retryDelay": "45.8s"}])).retry_after == 45.8
    assert from_response(429, "", {"Retry-After": "soon"}).retry_after is None


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("openai/any", Status(429, headers={"retry-after-ms": "200"})),
        ("gemini/any", too_many_requests("gemini", 0.2)),
    ],
)
def test_advice_is_followed_and_a_429_uses_no_retry(ask, server, model, name, refusal):
    server.answer = in_turn(refusal, refusal, "4")
    assert ask([question(model(name, retries=1))])[0].text == "4"
    assert server.requests[1].at - server.requests[0].at >= 0.2


def test_an_unstated_limit_loses_nothing(ask, server, model):
    server.limit, server.retry_after = TokenBucket(4800, seconds=0.25), False
    assert outcomes(ask(questions(model(retries=1), 120))) == {"ok": 120}
    assert server.statuses[429] <= 40


def test_endless_429s_stop_the_model(ask, server, model, monkeypatch):
    monkeypatch.setattr(live, "PATIENCE_PER_RETRY_S", 0.3)
    monkeypatch.setattr(limiter, "FIRST_PAUSE_S", 0.02)
    server.answer = lambda request: Status(429)
    assert outcomes(ask(questions(model(retries=1, concurrency=4), 500))) == {"rate_limit": 500}
    assert len(server.requests) < 40


def test_an_outage_is_probed_and_given_up(ask, server, model, name):
    server.answer = in_turn(*["4"] * 10, Status(503))
    assert outcomes(ask(questions(model(name), 2000))) == {"ok": 10, "unavailable": 1990}
    assert len(server.requests) < 100


def test_a_short_outage_loses_nothing(ask, server, model):
    server.answer = in_turn("4", *[Status(503)] * 12, "4")
    assert outcomes(ask(questions(model(concurrency=1, retries=14), 30))) == {"ok": 30}


def test_prompts_that_the_server_chokes_on_do_not_stop_the_rest(ask, server, model):
    server.answer = lambda request: Status(500) if request.prompt == "poison" else "4"
    spec = model(retries=2, concurrency=4)
    calls = [question(spec, "poison", sample=n) for n in range(30)] + questions(spec, 30)
    assert outcomes(ask(calls)) == {"unavailable": 30, "ok": 30}


def test_a_refused_connection_names_the_address(ask, model, name):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        # So many retries would take hours, if an address that never answered were given them.
        results = ask(questions(model(name, base_url=url, retries=100), 500))
    assert outcomes(results) == {"unavailable": 500}
    assert f"a server is at {url}" in results[-1].message


def test_a_prompt_that_is_too_long_fails_alone(ask, server, model):
    too_long = Status(400, code="context_length_exceeded")
    server.answer = in_turn(*[too_long] * 30, "4")
    assert outcomes(ask(questions(model(), 35))) == {"context_full": 30, "ok": 5}


@pytest.mark.parametrize(("code", "most_sent"), [("unsupported_parameter", 3), ("other", 23)])
def test_a_refused_setting_stops_only_the_calls_that_have_it(ask, server, model, code, most_sent):
    server.answer = lambda request: Status(400, code=code) if request.wants_json else "4"
    spec = model(concurrency=1)
    calls = [question(spec, str(n), json_schema={}) for n in range(100)] + questions(spec, 5)
    assert outcomes(ask(calls)) == {"bad_request": 100, "ok": 5}
    assert len(server.requests) <= 5 + most_sent


def test_a_key_is_never_shown_or_stored(ask, cache_path, server, model, monkeypatch, caplog):
    monkeypatch.setenv("OPENAI_API_KEY", "my-own-secret")
    monkeypatch.setenv("OPENAI_BASE_URL", server.openai_url)
    ask([question(model(), "kept")])
    server.key = "another"
    (failure,) = ask([question(model())])
    assert "Incorrect API key provided: [key]" in failure.message
    assert "my-own-secret" not in caplog.text
    assert not any(b"my-own-secret" in file.read_bytes() for file in cache_path.parent.iterdir())


def test_a_providers_message_is_cut_to_one_plain_line(ask, server, model):
    message = "\x1b[2Jbad\nsk-proj-ab****yz at https://me:pw@host/ " + "x" * 9000
    server.answer = lambda request: Status(400, message=message)
    (failure,) = ask([question(model())])
    assert "[2Jbad [key] at https://[key]@host/" in failure.message
    assert failure.message.isprintable()
    assert len(failure.message) < 600
