"""The limiter against each kind of server limit, on a simulated clock."""

import random
from functools import partial
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark.models.pacing.allowance import Load
from mathmark.models.pacing.headers import StatedLimit, stated_limits
from mathmark.models.pacing.limiter import Limiter
from mathmark.models.spec import ModelSpec
from support.loopback import Loopback
from support.loopback_calls import outcomes, questions
from support.loopback_limits import FixedWindow, SlidingWindow, TokenBucket
from support.loopback_simulation import simulate


class AtRandom:
    """Refuses one request in twenty, however slowly they come."""

    def __init__(self):
        self.random = random.Random(1)

    def wait(self, now, amount):
        return float(self.random.random() < 0.05)


KINDS = pytest.mark.parametrize("kind", [SlidingWindow, FixedWindow, TokenBucket])
WINDOWS = pytest.mark.parametrize("seconds", [1, 10, 60])


@KINDS
@WINDOWS
def test_a_given_limit_is_nearly_filled_and_not_passed(kind, seconds):
    refused, took, _ = simulate(kind(600, seconds), rpm=600)
    assert refused <= 0.01
    assert 1000 / took >= 0.9 * 10


@KINDS
@WINDOWS
@pytest.mark.parametrize("advice", [True, False])
@pytest.mark.parametrize(
    ("slots", "latency", "refusal_latency", "most_refused"),
    [(64, 0.05, 0.005, 0.10), (16, 0.05, 0.05, 0.10), (64, 0.05, 0.05, 0.14), (64, 5, 0.2, 0.11)],
)
def test_an_unknown_limit_is_found(kind, seconds, advice, slots, latency, refusal_latency, most_refused):
    refused, took, _ = simulate(
        kind(600, seconds), advice=advice, slots=slots, latency=latency, refusal_latency=refusal_latency
    )
    assert refused <= most_refused
    assert took <= 170


@pytest.mark.parametrize("advice", [True, False])
@pytest.mark.parametrize("rpm", [15, 3000])
def test_limits_of_other_sizes_are_found(rpm, advice):
    refused, took, _ = simulate(SlidingWindow(rpm), advice=advice, calls=10 * rpm, slots=16)
    assert refused <= 0.13
    assert took <= 12 * 60


def test_a_given_limit_that_is_too_high_is_corrected():
    assert simulate(TokenBucket(600, 1), rpm=3000)[0] <= 0.10


@pytest.mark.parametrize("advice", [True, False])
def test_refusals_that_slowing_down_does_not_cure_do_not_halt_the_work(advice):
    assert simulate(AtRandom(), advice=advice, calls=5000)[1] <= 120


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.floats(1, 6000), st.floats(100, 1e6), st.lists(st.integers(0, 50_000), min_size=2, max_size=40))
def test_requests_are_spaced_by_both_limits_even_when_one_outweighs_a_minute(rpm, tpm, weights):
    limiter, times = Limiter(), []
    limiter.restrict(rpm, tpm)
    for weight in weights:
        times.append(max(limiter.ready_at(Load(weight)), 0.0))
        limiter.take(times[-1], Load(weight))
    for (earlier, later), weight in zip(pairwise(times), weights, strict=False):
        assert later - earlier >= max(60 / rpm, weight * 60 / tpm) - 0.011


def test_tokens_that_were_not_used_are_given_back():
    limiter = Limiter()
    limiter.restrict(None, 6000)
    limiter.take(0, Load(1000))
    limiter.charge(Load(-900, requests=0))
    assert limiter.ready_at(Load()) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("kind", [SlidingWindow, partial(SlidingWindow, until_full=True), FixedWindow, TokenBucket])
@pytest.mark.parametrize("headers", ["openai", "anthropic"])
@pytest.mark.parametrize(
    ("seconds", "tokens", "latency"), [(1, None, 5), (10, None, 0.05), (60, None, 5), (60, 1000, 0.05), (1, 1000, 5)]
)
def test_a_limit_that_the_headers_state_is_nearly_filled_and_not_passed(kind, headers, seconds, tokens, latency):
    allowed = 10 * (tokens or 1)
    outcome = simulate(kind(60 * allowed, seconds), headers=headers, tokens=tokens, latency=latency)
    assert outcome.refused < 0.01
    # Ten requests of unsure sizes cannot fill a window.
    assert outcome.rate >= (0.83 if tokens and seconds == 1 else 0.95) * allowed


def test_tokens_that_fit_in_the_providers_bucket_are_not_spread_over_its_minute():
    assert simulate(TokenBucket(600_000), headers="openai", tokens=10_000, calls=40).seconds < 3


def test_the_lower_of_a_given_and_a_stated_limit_holds():
    assert simulate(TokenBucket(600), headers="openai", rpm=300).rate == pytest.approx(5, rel=0.02)
    assert simulate(SlidingWindow(600), headers="openai", rpm=3000).refused == 0


@pytest.mark.parametrize(
    ("reset", "seconds"),
    [("6m0s", 360), ("1h2m3.5s", 3723.5), ("20ms", 0.02), ("12", 12), ("1800000009500", 9.5), ("soon", None)],
)
def test_resets_are_read_however_they_are_written(reset, seconds):
    headers = {"X-RateLimit-Limit-Requests": "500", "x-ratelimit-reset-requests": reset}
    assert stated_limits(headers, 1.8e9) == {"requests": StatedLimit(500, None, pytest.approx(seconds))}


@pytest.mark.parametrize("limit", ["-1", "0", "", "nan", "1e999", "many"])
def test_a_limit_that_is_no_limit_is_ignored(limit):
    assert stated_limits({"x-ratelimit-limit-tokens": limit, "x-ratelimit-remaining-tokens": "-1"}, 0) == {}


def test_anthropics_input_and_output_tokens_are_limited_apart():
    limiter = Limiter()
    sizes = {"input-tokens": "60000", "output-tokens": "6000", "tokens": "6000"}
    headers = {f"anthropic-ratelimit-{name}-limit": size for name, size in sizes.items()}
    limiter.update(limiter.take(0, Load(5100, 5000, 100)), stated_limits(headers, 0))
    assert limiter.ready_at(Load()) == pytest.approx(5, rel=0.02)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_each_sdk_hands_on_the_headers(ask, provider):
    with Loopback(limit=TokenBucket(300), states_limits=provider) as server:
        spec = ModelSpec(name=f"{provider}/any", base_url=server.url_for(provider), concurrency=1)
        assert outcomes(ask(questions(spec, 5))) == {"ok": 5}
    # Five a second. A busy machine can only make it slower.
    assert server.requests[-1].at - server.requests[1].at > 0.3
