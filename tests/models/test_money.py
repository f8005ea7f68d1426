import shutil
from datetime import UTC, datetime

import genai_prices
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark.errors import InputError
from mathmark.models.costs.ledger import Ledger
from mathmark.models.costs.prices import Tariff
from mathmark.models.costs.sizes import History
from mathmark.models.gateway import Gateway
from mathmark.models.providers import resolve
from mathmark.models.records import Usage
from mathmark.models.spec import ModelSpec, Price
from support.loopback import Drop, Hang, Says, Status
from support.loopback_calls import in_turn, outcomes, question, questions, wait_until

FRIDAY_PEAK = datetime(2026, 12, 18, 2, tzinfo=UTC)
SATURDAY_PEAK = datetime(2026, 12, 19, 2, tzinfo=UTC)
# A tenth of a cent for each output token.
DEAR = Price(input=0, output=1000)


def tariff(name, batch=False, **chosen):
    return Tariff(resolve(ModelSpec(name=name, **chosen)), batch=batch)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.sampled_from(["openai/gpt-6-luna", "openai/gpt-4o", "gemini/gemini-4-hydrogen", "deepseek/deepseek-flash"]),
    *[st.integers(0, 200_000)] * 4,
)
def test_costs_agree_with_the_price_librarys_own(name, plain, read, written, output):
    target, prompt = resolve(ModelSpec(name=name)), plain + read + written
    theirs = genai_prices.calc_price(
        genai_prices.Usage(
            input_tokens=prompt, cache_read_tokens=read, cache_write_tokens=written, output_tokens=output
        ),
        target.model,
        provider_id=target.provider.price_list,
        genai_request_timestamp=FRIDAY_PEAK,
    )
    usage = Usage(input_tokens=prompt, cache_read=read, cache_write=written, output_tokens=output)
    assert Tariff(target).cost(usage, FRIDAY_PEAK) == pytest.approx(float(theirs.total_price))


@pytest.mark.parametrize(("name", "listed"), [("openai/gpt-6-luna", "openai"), ("gemini/gemini-4-hydrogen", "google")])
def test_batch_costs_agree_with_the_price_librarys_own(name, listed):
    theirs = genai_prices.calc_price(
        genai_prices.Usage(input_tokens=500, output_tokens=900),
        name.partition("/")[2],
        provider_id=listed,
        genai_request_timestamp=FRIDAY_PEAK,
        price_context={"processing": "batch"},
    )
    ours = tariff(name, batch=True).cost(Usage(input_tokens=500, output_tokens=900), FRIDAY_PEAK)
    assert ours == pytest.approx(float(theirs.total_price))


def test_deepseeks_peak_is_for_weekdays():
    prices, usage = tariff("deepseek/deepseek-flash"), Usage(input_tokens=1000, output_tokens=1000)
    assert prices.cost(usage, FRIDAY_PEAK) == pytest.approx(2 * prices.cost(usage, SATURDAY_PEAK))


def test_the_model_that_answered_sets_the_price():
    usage = Usage(input_tokens=1000, output_tokens=1000)
    cost = tariff("deepseek/deepseek-chat").cost(usage, FRIDAY_PEAK, "deepseek-flash")
    assert cost == tariff("deepseek/deepseek-flash").cost(usage, FRIDAY_PEAK)


@pytest.mark.parametrize(
    ("name", "cost"), [("openai/unheard-of", None), ("ollama/deepseek-r1:8b", None), ("local/a/b", 0)]
)
def test_only_the_embedded_model_is_free(name, cost):
    assert tariff(name).cost(Usage(input_tokens=9, output_tokens=9), FRIDAY_PEAK) == cost


@pytest.mark.parametrize(
    ("name", "usage", "priced_as"),
    [
        ("openai/gpt-4o", {"prompt_tokens_details": {"cached_tokens": 80}}, {"cache_read": 80}),
        ("openai/gpt-6-luna", {"prompt_tokens_details": {"cache_write_tokens": 80}}, {"cache_write": 80}),
        ("deepseek/deepseek-flash", {"prompt_cache_hit_tokens": 80}, {"cache_read": 80}),
        ("openrouter/unheard/of", {"cost": 0.25}, {"cost_usd": 0.25}),
    ],
)
def test_the_details_of_usage_reach_the_cost(ask, server, model, name, usage, priced_as):
    usage = usage | {"prompt_tokens": 100, "completion_tokens": 10}
    server.answer = lambda request: Status(200, {"choices": [{"message": {"content": "4"}}], "usage": usage})
    (reply,) = ask([question(model(name))])
    assert reply.cost_usd == tariff(name).cost(Usage(input_tokens=100, output_tokens=10, **priced_as), reply.created_at)
    assert reply.cost_usd != tariff(name).cost(Usage(input_tokens=100, output_tokens=10), reply.created_at)


def test_a_reply_without_usage_is_not_free(ask, server, model):
    server.answer = lambda request: Status(200, {"choices": [{"message": {"content": "x" * 350}}]})
    (reply,) = ask([question(model(price=DEAR))])
    assert (reply.output_tokens, reply.cost_usd) == (None, pytest.approx(0.1))


def test_a_budget_needs_every_price_before_anything_is_sent(ask, server, model):
    with pytest.raises(InputError, match="--price IN,OUT"):
        ask([question(model(price=DEAR)), question(model("vllm/any"))], budget_usd=5)
    assert not server.requests


def test_a_budget_caps_all_models_across_resumes(cache_path, server, model, caplog):
    server.answer, server.latency = lambda request: Says("4", output_tokens=100), 0.01
    specs = [model(name, price=DEAR, max_tokens=100) for name in ("openai/any", "gemini/any")]
    calls = questions(specs[0], 20) + questions(specs[1], 20)
    for budget, answered in [(0.05, 0), (1.05, 10), (1.05, 10), (2.55, 25), (4.01, 40), (0.01, 40)]:
        caplog.clear()
        with Gateway(cache_path, run_id="first", budget_usd=budget) as gateway:
            counts = outcomes(gateway.ask(calls))
            assert gateway.spent_usd == pytest.approx(answered * 0.1)
        assert (counts["ok"], counts["budget"], len(server.requests)) == (answered, 40 - answered, answered)
        assert caplog.text.count("mathmark resume --budget") == (answered < 40)


def test_money_set_aside_and_not_spent_is_used_again(ask, server, model):
    server.answer = in_turn(Status(500), Says("4", output_tokens=10))
    calls = questions(model(price=DEAR, max_tokens=100), 30)
    assert outcomes(ask(calls, budget_usd=0.295)) == {"ok": 20, "budget": 10}


def cap_of(request):
    settings = request.body | request.body.get("generationConfig", {})
    return settings.get("max_tokens") or settings.get("max_completion_tokens") or settings.get("maxOutputTokens")


class Writer:
    """A model that keeps to a cap, refuses one over its `limit`, and counts what it wrote."""

    def __init__(self, length, limit=None, refusal=None):
        self.length, self.limit, self.written = length, limit, 0
        self.refusal = refusal or Status(400, {"error": {"message": "max_tokens is too large"}})

    def __call__(self, request):
        cap, wanted = cap_of(request), self.length(int(request.prompt.split()[-1]))
        if cap and self.limit and cap > self.limit:
            return self.refusal
        tokens = min(filter(None, (wanted, cap, self.limit)))
        self.written += tokens
        return Says("4", "stop" if tokens == wanted else "length", output_tokens=tokens, delay=0.01 * (wanted > 99))


@pytest.mark.parametrize("name", ["openai/any", "gemini/any"])
@pytest.mark.parametrize(
    ("price", "long_reply", "limit"),
    [(10, 16_000, None), (1, 130_000, None), (0.5, 400_000, None), (10, 10**7, None), (10, 10**7, 16_000)],
)
def test_without_a_cap_a_budget_is_not_passed(cache_path, server, model, name, price, long_reply, limit):
    server.answer = writer = Writer(lambda number: 20 if number < 20 else long_reply, limit)
    calls = questions(model(name, price=Price(input=0, output=price), concurrency=64), 60)
    with Gateway(cache_path, run_id="first", budget_usd=1) as gateway:
        results = gateway.ask(calls)
    assert gateway.spent_usd == pytest.approx(writer.written * price / 1e6)
    assert 0.55 <= gateway.spent_usd <= 1 + 1e-9
    assert outcomes(results).keys() == {"ok", "budget"}
    assert {each.output_tokens for each in results if hasattr(each, "text")} <= {20, limit or long_reply}


def test_a_request_that_waited_for_money_is_capped_by_the_replies_that_came_meanwhile(ask, server, model):
    writer = Writer(lambda number: 10**7)
    server.answer = lambda request: Says("4", delay=0.3) if request.prompt == "Question 1" else writer(request)
    ask(questions(model(price=Price(input=0, output=1)), 3), budget_usd=0.3)
    assert all(map(cap_of, server.requests))
    assert writer.written <= 300_000


def test_a_reply_that_the_budget_cut_short_is_asked_again_and_whole_ones_are_shared(ask, server, model):
    server.answer = Writer(lambda number: 2000 if number else 100)
    calls = questions(model(price=DEAR), 2)
    whole, cut = ask(calls, budget_usd=1)
    assert (whole.output_tokens, cut.kind) == (100, "budget")
    assert [(reply.cached, reply.output_tokens) for reply in ask(calls, "second")] == [(True, 100), (False, 2000)]
    assert [cap_of(request) for request in server.requests] == [1000, 900, None]


@pytest.mark.parametrize(
    ("chosen", "caps"), [({}, [1000]), ({"max_tokens": 5000}, []), ({"reasoning_effort": "low"}, [])]
)
def test_only_a_default_cap_is_lowered_to_what_the_money_buys(ask, server, model, chosen, caps):
    ask([question(model("anthropic/any", price=DEAR, **chosen))], budget_usd=1)
    assert [cap_of(request) for request in server.requests] == caps


def test_a_server_that_refuses_the_cap_is_sent_none_from_then_on(ask, server, model):
    server.answer = Writer(lambda number: 10, limit=4096)
    assert outcomes(ask(questions(model(price=DEAR, concurrency=1, stream=False), 5), budget_usd=200)) == {"ok": 5}
    assert [cap_of(request) for request in server.requests] == [131_072, *[None] * 5]


def test_a_cap_too_large_for_the_rate_limit_is_lowered_and_not_dropped(ask, server, model):
    too_large = Status(429, {"error": {"message": "Request too large on tokens per min", "type": "tokens"}})
    server.answer = Writer(lambda number: 10, limit=30_000, refusal=too_large)
    assert outcomes(ask(questions(model(price=DEAR), 1), budget_usd=100)) == {"ok": 1}
    assert [cap_of(request) for request in server.requests] == [100_000, 50_000, 25_000]


def test_a_stream_that_ignores_the_cap_is_ended_when_the_money_is(cache_path, server, model):
    server.answer = lambda request: Says(
        "x" * (3500 if request.prompt.endswith("0") else 10**6), piece=700, pause=0.002
    )
    calls = questions(model(price=DEAR, max_tokens=100, concurrency=1), 2)
    with Gateway(cache_path, run_id="first", budget_usd=20) as gateway:
        whole, ended = gateway.ask(calls)
        assert (whole.finish_reason, ended.kind) == ("stop", "budget")
        assert 5 < gateway.spent_usd < 25


def test_zero_tokens_for_text_count_as_not_reported(ask, server, model):
    usage = {"prompt_tokens": 0, "completion_tokens": 0}
    choice = {"message": {"content": "x" * 350}, "finish_reason": "stop"}
    server.answer = lambda request: Status(200, {"choices": [choice], "usage": usage})
    results = ask(questions(model(price=DEAR, max_tokens=100), 5), budget_usd=0.35)
    assert outcomes(results) == {"ok": 3, "budget": 2}
    assert (results[0].input_tokens, results[0].output_tokens, results[0].cost_usd) == (None, None, pytest.approx(0.1))


@pytest.mark.parametrize("cap", [None, 100])
def test_a_stream_that_broke_off_is_charged_for_all_that_came(cap):
    assert History().unanswered_output(cap, received=9_000_000) == 9_000_000


def test_the_file_counts_the_requests_in_flight_as_a_kill_would_leave_it(cache_path, tmp_path, server, model):
    server.answer, path = in_turn(Says("4", output_tokens=10), Hang()), tmp_path / "spending.json"
    calls = questions(model(price=DEAR, max_tokens=100, concurrency=4), 9)
    with Gateway(cache_path, run_id="first", ledger=Ledger(path)) as gateway, gateway.stream([enumerate(calls)]) as s:
        s.take(0)
        wait_until(lambda: len(server.requests) == 5)
        assert (gateway.spent_usd, Ledger(path).spent_usd) == pytest.approx((0.01, 0.41))
    assert Ledger(path).unanswered == (4, pytest.approx(0.4))


def test_spending_outlives_the_cache(ask, cache_path, server, model):
    server.answer = lambda request: Says("4", output_tokens=100)
    ask(questions(model(max_tokens=100), 1))
    calls = questions(model(price=DEAR, max_tokens=100), 5)
    assert outcomes(ask(calls, budget_usd=0.35)) == {"ok": 3, "budget": 2}
    shutil.rmtree(cache_path.parent)
    assert outcomes(ask(calls, budget_usd=0.35)) == {"budget": 5}
    assert outcomes(ask(calls, budget_usd=0.45)) == {"ok": 1, "budget": 4}


def test_a_damaged_ledger_is_counted_again_from_the_cache(ask, tmp_path, server, model, caplog):
    server.answer = lambda request: Says("4", output_tokens=100)
    calls = questions(model(price=DEAR, max_tokens=100), 5)
    ask(calls[:2])
    (tmp_path / "first.json").write_text('{"' + "x" * 900)
    assert outcomes(ask(calls, budget_usd=0.35)) == {"ok": 3, "budget": 2}
    assert "is damaged" in caplog.text
    assert Ledger(tmp_path / "first.json").spent_usd == pytest.approx(0.3)


def test_an_ample_budget_holds_nothing_back(cache_path, server, model, caplog):
    server.answer = lambda request: Hang()
    calls = questions(model(price=Price(input=0.1, output=0.5), concurrency=64), 100)
    with Gateway(cache_path, run_id="first", budget_usd=5) as gateway, gateway.stream([enumerate(calls)]) as stream:
        stream.take(0)
        wait_until(lambda: server.in_flight == 64)
    assert "--max-tokens" not in caplog.text


def test_calls_that_time_out_count_against_the_budget_also_after_a_resume(ask, server, model, caplog):
    server.answer = lambda request: Hang()
    calls = questions(model(price=DEAR, max_tokens=100, timeout=0.1, concurrency=1), 5)
    assert outcomes(ask(calls, budget_usd=0.35))["budget"] >= 4
    assert "3 requests timed out or got cut off. The provider may bill about $0.3000" in caplog.text
    server.answer = lambda request: Says("4", output_tokens=100)
    calls = questions(model(price=DEAR, max_tokens=100), 5)
    assert outcomes(ask(calls, budget_usd=0.55)) == {"ok": 2, "budget": 3}
    assert "3 requests timed out or got cut off earlier in this run" in caplog.text


def test_a_call_that_keeps_timing_out_is_sent_twice(cache_path, server, model):
    server.answer = lambda request: Hang()
    with Gateway(cache_path, run_id="first") as gateway:
        assert outcomes(gateway.ask([question(model(price=DEAR, max_tokens=100, timeout=0.1))])) == {"timeout": 1}
        assert gateway.spent_usd == pytest.approx(0.2)


def test_a_call_that_broke_off_is_charged_and_a_refused_one_is_not(cache_path, server, model):
    server.answer = in_turn(Status(503), Status(429), Drop(), Says("4", output_tokens=10))
    with Gateway(cache_path, run_id="first") as gateway:
        gateway.ask([question(model(price=DEAR, max_tokens=100))])
        assert gateway.spent_usd == pytest.approx(0.11)


def test_cached_replies_cost_another_run_nothing(ask, cache_path, model):
    calls = questions(model(price=DEAR), 3)
    ask(calls)
    with Gateway(cache_path, run_id="second", budget_usd=0) as gateway:
        assert outcomes(gateway.ask(calls)) == {"ok": 3}
        assert gateway.spent_usd == 0


def test_a_price_given_late_counts_for_earlier_replies(ask, server, model):
    server.answer = lambda request: Says("4", output_tokens=100)
    assert ask(questions(model(max_tokens=100), 5))[0].cost_usd is None
    results = ask(questions(model(max_tokens=100, price=DEAR), 10), budget_usd=0.75)
    assert outcomes(results) == {"ok": 7, "budget": 3}
    assert results[0].cost_usd == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("name", "chosen", "cap", "most"),
    [
        ("vllm/any", {"max_tokens": 50}, 50, None),
        ("vllm/any", {"price": DEAR}, None, None),
        ("vllm/any", {"price": DEAR, "max_tokens": 50, "extra": {"max_tokens": 200}}, 200, 0.2),
        ("gemini/any", {"price": DEAR, "extra": {"generationConfig": {"maxOutputTokens": 200}}}, 200, 0.2),
    ],
)
def test_an_estimate_tells_no_cap_from_no_price(cache_path, name, chosen, cap, most):
    with Gateway(cache_path, run_id="first") as gateway:
        (estimate,) = gateway.estimate(iter([question(ModelSpec(name=name, **chosen))]))
    assert (estimate.max_tokens, estimate.max_cost_usd) == (cap, most)


def test_an_estimate_learns_from_the_cache_and_sends_nothing(ask, cache_path, server, model):
    server.answer = lambda request: Says("4", output_tokens=50)
    known = model(price=DEAR, max_tokens=200, rpm=6000)
    unknown = ModelSpec(name="gemini/unheard-of", label="New", rpm=1)
    ask(questions(known, 4))
    with Gateway(cache_path, run_id="second") as gateway:
        one, other = gateway.estimate(questions(known, 10) + questions(unknown, 3))
    assert (one.model, one.requests, one.cached, one.output_tokens) == ("openai/any", 10, 4, 300)
    assert (one.cost_usd, one.max_cost_usd) == pytest.approx((0.3, 1.2))
    assert (other.model, other.cost_usd, other.max_cost_usd, other.seconds) == ("New", None, None, 180)
    assert len(server.requests) == 4
