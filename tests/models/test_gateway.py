import asyncio
import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from mathmark.models.gateway import Cancelled, Gateway
from mathmark.models.records import Reply
from support.loopback import Hang, Says
from support.loopback_calls import outcomes, question, questions, wait_until

SCRIPT = """
import sys
from pathlib import Path
from mathmark.models.gateway import Gateway
from mathmark.models.records import ModelCall, Message
from mathmark.models.spec import ModelSpec

model = ModelSpec.model_validate_json(sys.argv[2])
calls = [ModelCall(model, (Message("user", f"Question {n}"),)) for n in range(int(sys.argv[3]))]
try:
    with Gateway(Path(sys.argv[1]), run_id="first") as gateway:
        gateway.ask(calls)
except KeyboardInterrupt:
    sys.exit(130)
print(sorted({"openai", "google.genai", "aiohttp", "genai_prices", "mistralrs"} & set(sys.modules)))
"""


def in_a_process(cache_path, spec, count):
    command = [sys.executable, "-c", SCRIPT, cache_path, spec.model_dump_json(), str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_replies_come_back_in_order_with_what_was_sent(ask, server, model, name):
    server.answer = lambda request: Says(request.prompt, delay=0.05 * (request.prompt == "Question 0"))
    replies = ask(questions(model(name), 5))
    assert [reply.text for reply in replies] == [f"Question {n}" for n in range(5)]
    assert json.loads(replies[0].request) == next(r.body for r in server.requests if r.prompt == "Question 0")
    assert (replies[0].answered_by, replies[0].finish_reason, replies[0].cached) == ("any", "stop", False)
    assert replies[0].latency_s >= 0.05


def test_a_resumed_run_gets_equal_replies_and_another_run_cached_ones(ask, server, model, name):
    calls = questions(model(name), 3)
    first = ask(calls)
    assert ask(calls) == first
    assert ask(calls, run_id="second") == [replace(reply, cached=True) for reply in first]
    assert len(server.requests) == 3


def test_identical_calls_are_sent_once_and_samples_each(cache_path, server, model):
    calls = [question(model()), question(model(label="twin")), question(model(), sample=1)]
    seen = []
    with Gateway(cache_path, run_id="first") as gateway:
        replies = gateway.ask(calls, on_result=lambda call, result: seen.append((call, result)))
    assert [reply.cached for reply in replies] == [False, True, False]
    assert len(server.requests) == 2
    assert len(seen) == 3
    assert all(pair in seen for pair in zip(calls, replies, strict=True))


def test_models_run_at_once_each_under_its_own_concurrency(ask, server, model):
    server.latency = 0.25
    ask(questions(model("openai/a", concurrency=2), 4) + questions(model("openai/b", concurrency=3), 6))
    assert server.most_in_flight == 5


def test_one_model_under_two_settings_shares_its_limits(ask, server, model):
    server.latency = 0.05
    ask(questions(model(concurrency=2), 4) + questions(model(concurrency=2, temperature=1), 4))
    assert server.most_in_flight == 2


def test_a_limit_on_the_solver_also_paces_it_as_judge(cache_path, server, model):
    with Gateway(cache_path, run_id="first") as gateway:
        gateway.ask([question(model(rpm=600))])
        gateway.ask(questions(model(temperature=0), 5))
    assert server.requests[-1].at - server.requests[1].at >= 0.3


def test_a_token_limit_paces_requests(ask, server, model):
    ask(questions(model(max_tokens=1000, tpm=300_000), 4))
    assert server.requests[-1].at - server.requests[1].at >= 0.3


def test_more_than_a_hundred_requests_can_be_in_flight(cache_path, server, model, name):
    server.answer = lambda request: Hang()
    with ThreadPoolExecutor() as threads, Gateway(cache_path, run_id="first") as gateway:
        asking = threads.submit(gateway.ask, questions(model(name, concurrency=120), 130))
        wait_until(lambda: server.in_flight == 120)
        gateway.cancel()
        with pytest.raises(Cancelled):
            asking.result(timeout=10)
        with pytest.raises(Cancelled):
            gateway.ask([])
    assert len(server.requests) == 120
    assert "mathmark-models" not in [thread.name for thread in threading.enumerate()]


def test_it_works_inside_a_running_loop_and_from_several_threads(cache_path, model):
    async def notebook():
        with Gateway(cache_path, run_id="first") as gateway, ThreadPoolExecutor() as threads:
            lists = [questions(model(temperature=t), 10) for t in (0, 1, 2)]
            return [r for replies in threads.map(gateway.ask, lists) for r in replies] + gateway.ask(lists[0])

    assert outcomes(asyncio.run(notebook())) == {"ok": 40}


def test_an_error_in_the_progress_callback_reaches_the_caller_and_loses_no_reply(cache_path, server, model):
    calls = [question(model())]
    with Gateway(cache_path, run_id="first") as gateway:
        with pytest.raises(ZeroDivisionError):
            gateway.ask(calls, on_result=lambda call, result: 1 / 0)
        assert isinstance(gateway.ask(calls)[0], Reply)
    assert len(server.requests) == 1


def test_cached_work_imports_no_sdk_and_needs_no_key(ask, cache_path, model, monkeypatch):
    spec = model("openai/gpt-6-luna", api_key_env="MY_KEY")
    monkeypatch.setenv("MY_KEY", "secret")
    ask(questions(spec, 2))
    monkeypatch.delenv("MY_KEY")
    assert in_a_process(cache_path, spec, 2).communicate() == ("[]\n", "")
    assert outcomes(ask(questions(spec, 3))) == {"ok": 2, "auth": 1}


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_after_a_kill_only_requests_in_flight_are_repeated(ask, cache_path, server, model, blow):
    spec = model(concurrency=4)
    server.answer = lambda request: Hang() if len(server.requests) > 60 else "42"
    process = in_a_process(cache_path, spec, 100)
    wait_until(lambda: len(server.requests) >= 40)
    process.send_signal(blow)
    assert process.communicate(timeout=20) == ("", "")
    server.answer = lambda request: "42"
    assert outcomes(ask(questions(spec, 100))) == {"ok": 100}
    assert len(server.requests) <= 104


def test_two_processes_share_a_new_cache(ask, cache_path, server, model):
    one, other = model("vllm/one", revision="a"), model("vllm/other", revision="a")
    process = in_a_process(cache_path, one, 150)
    wait_until(lambda: server.requests)
    ask(questions(other, 150), run_id="second")
    assert process.communicate()[1] == ""
    assert outcomes(ask(questions(one, 150) + questions(other, 150))) == {"ok": 300}
    assert len(server.requests) == 300
