from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from mathmark.errors import InputError
from mathmark.models.gateway import Cancelled, Gateway
from mathmark.models.sending import batch
from mathmark.models.spec import Price
from support.loopback import MALFORMED, Drop, Hang, Says, Status
from support.loopback_calls import in_turn, outcomes, question, questions, wait_until

DEAR = Price(input=0, output=1000)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(batch, "FIRST_POLL_S", 0.005)
    monkeypatch.setattr(batch, "LISTING_DELAY_S", 0.05)


@pytest.fixture
def interrupt(cache_path, server):
    """Starts a batch run and stops it once `when` holds. Nothing is written on the way out."""

    def run(calls, when, **options):
        server.batches.polls = 10**9
        with ThreadPoolExecutor() as pool, Gateway(cache_path, run_id="first", batch=True, **options) as gateway:
            asking = pool.submit(gateway.ask, calls)
            wait_until(lambda: server.batches.jobs and when(server.batches.jobs[0]))
            gateway.cancel()
            with pytest.raises(Cancelled):
                asking.result()
        server.batches.polls, server.batches.on_create = 1, lambda job: None

    return run


def test_a_batch_is_matched_by_key_costs_half_and_fills_the_same_cache(ask, server, model, name):
    server.answer = lambda request: Says(request.prompt, output_tokens=10)
    calls = questions(model(name, price=DEAR), 6)
    replies = ask(calls, batch=True)
    assert [reply.text for reply in replies] == [f"Question {n}" for n in range(6)]
    assert replies[0].cost_usd == pytest.approx(0.005)
    assert ask(calls) == replies
    assert [request.in_batch for request in server.requests] == [True] * 6


def test_other_providers_are_refused_before_anything_is_sent(ask, server, model):
    with pytest.raises(InputError, match="--batch works with openai, anthropic and gemini"):
        ask([question(model()), question(model("deepseek/any"))], batch=True)
    assert not server.batches.files


@pytest.mark.parametrize("knew_the_id", [True, False])
def test_resuming_never_submits_twice(ask, interrupt, server, model, name, knew_the_id):
    calls = questions(model(name), 4)
    server.batches.on_create = lambda job: None if knew_the_id else Hang()
    interrupt(calls, when=lambda job: job.polls or not knew_the_id)
    replies = ask(calls, batch=True)
    assert [reply.cached for reply in replies] == [False] * 4
    assert len(server.batches.jobs) == 1


def test_a_job_that_was_never_created_is_submitted_on_resuming(ask, interrupt, server, model, name):
    calls = questions(model(name), 4)
    server.batches.on_create = lambda job: Hang()
    interrupt(calls, when=lambda job: True)
    server.batches.jobs.clear()
    assert outcomes(ask(calls, batch=True)) == {"ok": 4}
    assert len(server.batches.jobs) == 1


@pytest.mark.parametrize("fault", [Drop(), Status(500), MALFORMED, Status(200, {})], ids=repr)
def test_a_creation_that_only_seemed_to_fail_is_not_repeated(ask, server, model, name, fault):
    server.batches.on_create = lambda job: fault
    assert outcomes(ask(questions(model(name), 3), batch=True)) == {"ok": 3}
    assert len(server.batches.jobs) == 1


def test_another_run_collects_a_job_whole_without_paying(ask, interrupt, server, model):
    calls = questions(model(), 4)
    interrupt(calls, when=lambda job: job.polls)
    assert ask(calls[:1], run_id="second", batch=True)[0].cached
    assert [reply.cached for reply in ask(calls)] == [False] * 4
    assert len(server.requests) == 4


@pytest.mark.parametrize("run_id", ["first", "second"])
def test_running_without_batch_collects_an_open_job(interrupt, cache_path, server, model, name, run_id):
    server.answer = lambda request: Says("4", output_tokens=10)
    calls = questions(model(name, price=DEAR, concurrency=2), 303)
    interrupt(calls[:300], when=lambda job: job.polls)
    with Gateway(cache_path, run_id=run_id) as gateway:
        assert outcomes(gateway.ask(calls)) == {"ok": 303}
        assert gateway.spent_usd == pytest.approx(3 * 0.01 + (300 * 0.005 if run_id == "first" else 0))
    assert Counter(request.in_batch for request in server.requests) == {True: 300, False: 3}


def test_without_batch_what_a_cancelled_job_left_is_asked_live(ask, interrupt, server, model):
    calls = questions(model(), 6)
    interrupt(calls, when=lambda job: job.polls)
    server.batches.outcome, server.batches.share = "cancelled", 0.5
    assert outcomes(ask(calls)) == {"ok": 6}
    assert (len(server.batches.jobs), sum(not request.in_batch for request in server.requests)) == (1, 3)


def test_an_open_job_counts_against_the_budget_of_other_models(ask, interrupt, server, model):
    server.answer = lambda request: Says("4", output_tokens=100)
    interrupt(questions(model(price=DEAR, max_tokens=100), 4), when=lambda job: job.polls, budget_usd=0.35)
    judged = ask(questions(model("gemini/any", price=DEAR, max_tokens=100), 3), budget_usd=0.35)
    assert outcomes(judged) == {"ok": 1, "budget": 2}


def test_a_batch_request_with_no_cap_goes_only_if_the_longest_reply_fits(ask, server, model):
    (refused,) = ask([question(model(price=DEAR))], batch=True, budget_usd=50)
    assert "with a cap" in refused.message and not server.batches.jobs


@pytest.mark.parametrize(
    ("name", "outcome", "kept"),
    [("openai/any", "expired", 3), ("gemini/any", "expired", 0), ("gemini/any", "cancelled", 3)],
)
def test_a_job_that_ends_early_keeps_what_finished(ask, server, model, name, outcome, kept):
    calls = questions(model(name), 6)
    server.batches.outcome, server.batches.share = outcome, 0.5
    results = ask(calls, batch=True)
    assert (outcomes(results)["ok"], outcomes(results)["batch"]) == (kept, 6 - kept)
    assert outcome in results[-1].message
    server.batches.outcome, server.batches.share = "completed", 1
    assert outcomes(ask(calls, batch=True)) == {"ok": 6}
    assert len(server.batches.jobs[1].lines) == 6 - kept


def test_lines_fail_alone_and_passing_faults_are_submitted_again(ask, server, model, name):
    server.answer = in_turn(Status(400), Status(500), "4")
    assert outcomes(ask(questions(model(name), 5), batch=True)) == {"bad_request": 1, "ok": 4}
    assert [len(job.lines) for job in server.batches.jobs] == [5, 1]


def test_a_job_that_the_provider_forgot_is_given_up(ask, interrupt, server, model, name):
    calls = questions(model(name), 2)
    interrupt(calls, when=lambda job: job.polls)
    server.batches.jobs.clear()
    assert outcomes(ask(calls, batch=True)) == {"batch": 2}
    assert outcomes(ask(calls, batch=True)) == {"ok": 2}


def test_a_bad_key_keeps_the_job_for_later(ask, interrupt, server, model, name):
    calls = questions(model(name), 2)
    interrupt(calls, when=lambda job: job.polls)
    server.key = "another"
    assert outcomes(ask(calls, batch=True)) == {"auth": 2}
    server.key = None
    assert outcomes(ask(calls, batch=True)) == {"ok": 2}
    assert len(server.batches.jobs) == 1


def test_large_work_is_split(ask, server, model, monkeypatch):
    monkeypatch.setattr(batch, "MAX_REQUESTS", 4)
    assert outcomes(ask(questions(model(), 10), batch=True)) == {"ok": 10}
    assert sorted(len(job.lines) for job in server.batches.jobs) == [2, 4, 4]


def test_a_job_over_the_quota_of_queued_tokens_goes_in_smaller_ones_in_turn(ask, server, model):
    server.batches.queue_limit = 3
    assert outcomes(ask(questions(model(), 10), batch=True)) == {"ok": 10}
    assert [len(job.lines) for job in server.batches.jobs if job.status == "completed"] == [2, 2, 1] * 2
    assert len(server.requests) == 10


def test_a_budget_counts_the_job_that_a_resume_finds_open(ask, interrupt, server, model):
    server.answer = lambda request: Says("4", output_tokens=100)
    calls = questions(model(price=DEAR, max_tokens=100), 20)
    interrupt(calls, when=lambda job: job.polls, budget_usd=0.26)
    assert outcomes(ask(calls, batch=True, budget_usd=0.41)) == {"ok": 8, "budget": 12}
    assert [len(job.lines) for job in server.batches.jobs] == [5, 3]
