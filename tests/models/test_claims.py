import sqlite3
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from mathmark.models.gateway import Gateway
from mathmark.models.sending import batch
from support.loopback import Hang, Says, Status
from support.loopback_calls import in_turn, outcomes, question, questions, wait_until

# Waits for a line on its input, so that all processes begin together however slowly they start.
SCRIPT = """
import sys
from pathlib import Path
import mathmark.models.apis.openai_client
from mathmark.models.gateway import Gateway
from mathmark.models.records import ModelCall, Message
from mathmark.models.spec import ModelSpec

path, run_id, spec, count = sys.argv[1:]
model = ModelSpec.model_validate_json(spec)
print(flush=True)
input()
with Gateway(Path(path), run_id=run_id) as gateway:
    replies = gateway.ask([ModelCall(model, (Message("user", f"Question {n}"),)) for n in range(int(count))])
assert [reply.text for reply in replies] == [f"Re: Question {n}" for n in range(int(count))]
print(sum(not reply.cached for reply in replies))
"""


@pytest.fixture
def start(cache_path):
    started = []

    def processes(number, spec, count):
        for n in range(number):
            command = [sys.executable, "-c", SCRIPT, cache_path, f"run{n}", spec.model_dump_json(), str(count)]
            started.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        for process in started:
            process.stdout.readline()
        for process in started:
            print(file=process.stdin, flush=True)
        return started

    yield processes
    for process in started:
        with process:
            process.kill()


def claims_left(cache_path):
    with closing(sqlite3.connect(cache_path)) as db:
        return db.execute("SELECT key FROM claims").fetchall() + list(cache_path.parent.glob("*claims*"))


@pytest.mark.parametrize(("number", "count"), [(2, 100), (4, 300)])
def test_overlapping_processes_share_the_work_and_pay_once(start, cache_path, server, model, number, count):
    spec, server.latency = model("vllm/any", revision="a", concurrency=8), 0.1
    paid = [int(process.communicate(timeout=120)[0]) for process in start(number, spec, count)]
    assert Counter(request.prompt for request in server.requests) == {f"Question {n}": 1 for n in range(count)}
    assert sum(paid) == count
    assert sum(map(bool, paid)) > 1
    assert not claims_left(cache_path)


def test_a_run_goes_past_anothers_claims_and_takes_them_over_when_it_is_killed(start, cache_path, server, model):
    spec = model(concurrency=4)
    server.answer = in_turn(*[Hang()] * 4, Says("4", output_tokens=1))
    (process,) = start(1, spec, 4)
    wait_until(lambda: len(server.requests) == 4)
    with ThreadPoolExecutor() as threads, Gateway(cache_path, run_id="other") as gateway:
        asking = threads.submit(gateway.ask, questions(spec, 10))
        wait_until(lambda: len(server.requests) == 10)
        assert {request.prompt for request in server.requests[4:]} == {f"Question {n}" for n in range(4, 10)}
        process.kill()
        assert outcomes(asking.result(30)) == {"ok": 10}
    assert len(server.requests) == 14
    assert not claims_left(cache_path)


def test_a_run_claims_no_more_than_its_concurrency_in_advance(cache_path, server, model):
    server.answer, calls = in_turn(*[Hang()] * 4, "4"), questions(model(concurrency=4), 50)
    with Gateway(cache_path, run_id="first") as gateway, gateway.stream([enumerate(calls)]) as stream:
        stream.take(0)
        wait_until(lambda: len(server.requests) == 4)
        with Gateway(cache_path, run_id="other") as other:
            assert outcomes(other.ask(calls[8:])) == {"ok": 42}


def test_scopes_do_not_wait_for_each_other(ask, cache_path, server, model):
    server.answer = in_turn(Hang(), "4")
    with Gateway(cache_path, run_id="first") as gateway, gateway.stream([[(0, question(model()))]]) as stream:
        stream.take(0)
        wait_until(lambda: server.requests)
        assert not ask([question(model())], "new", cache_scope="new")[0].cached


def test_a_call_that_failed_is_free_for_another_run(ask, cache_path, server, model):
    server.answer = in_turn(Status(400), "4")
    with Gateway(cache_path, run_id="first") as gateway:
        assert outcomes(gateway.ask([question(model(stream=False))])) == {"bad_request": 1}
        assert outcomes(ask([question(model())], "second")) == {"ok": 1}


def test_overlapping_batch_runs_submit_each_request_once(ask, server, model, monkeypatch):
    monkeypatch.setattr(batch, "FIRST_POLL_S", 0.005)
    server.batches.polls = 10**9
    with ThreadPoolExecutor() as threads:
        runs = [threads.submit(ask, questions(model(), count), f"run{count}", batch=True) for count in (10, 15)]
        try:
            wait_until(lambda: sum(len(job.lines) for job in server.batches.jobs) >= 15)
        finally:
            server.batches.polls = 1
        assert [outcomes(run.result()) for run in runs] == [{"ok": 10}, {"ok": 15}]
    assert sum(len(job.lines) for job in server.batches.jobs) == 15
