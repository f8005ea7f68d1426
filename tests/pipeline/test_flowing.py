"""Replies flow through a run: verdicts show while calls go on, and shards survive being cut anywhere."""

import json
import socket
import threading

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mathmark
from mathmark.errors import InputError
from mathmark.experiment.plan import ReplyKey
from mathmark.home import Home
from mathmark.models.records import Failure, Reply
from mathmark.stages import shards
from mathmark.warehouse.store import RunStore
from support.loopback import Says, Status
from support.workspace import MODEL, doubler, number_in, wait_until


def reply(number, text="", error=None):
    result = Failure("any", error) if error else Reply(text=text, finish_reason="stop")
    return shards.response_row(ReplyKey("m", "d", "s", str(number), 0, 0), result)


def test_verdicts_show_while_calls_go_on_and_are_called_partial(workspace, monkeypatch):
    monkeypatch.setattr(shards, "VERDICT_DUE_S", 0.5)
    seen, server = [], workspace.server
    server.answer = lambda request: (
        doubler(request) if seen or number_in(request) <= 5 else Status(503, headers={"Retry-After": "0"})
    )

    def look():
        wait_until(lambda: len(server.requests) >= 8 and workspace.value("SELECT count(*) FROM results") == 5)
        seen.extend(workspace.rows("SELECT graded, partial FROM leaderboard"))

    watcher = threading.Thread(target=look, daemon=True)
    watcher.start()
    summary = workspace.evaluate(retries=100, self_correct=2)
    watcher.join()
    assert seen == [(5, True)]
    assert summary.complete and [(row["graded"], row["partial"]) for row in summary.leaderboard] == [(8, False)]
    assert workspace.rows("SELECT attempt, count(*) FROM results GROUP BY 1 ORDER BY 1") == [(0, 8), (1, 2), (2, 2)]
    last = json.loads(workspace.value("SELECT max(request) FROM responses WHERE attempt = 2"))["messages"]
    assert [each["role"] for each in last] == ["user", "assistant", "user", "assistant", "user"]


def test_a_run_is_complete_only_with_its_report_and_resumes_only_as_it_was(workspace, monkeypatch):
    def no_room(*_):
        raise OSError("no room")

    # Larger than Prefect's API accepts as a parameter.
    template = "{problem}" + " " * 600_000
    with monkeypatch.context() as patch, pytest.raises(OSError, match="no room"):
        patch.setattr("mathmark.report.html.write_report", no_room)
        workspace.evaluate(4, template=template, temperature=0.5)
    assert workspace.rows("SELECT status, partial, graded FROM runs JOIN leaderboard USING (run_id)") == [
        ("incomplete", False, 4)
    ]
    for change in ({"temperature": 1.5, "samples": 8}, {"limit": 1}, {"base_url": workspace.server.url}):
        with pytest.raises(InputError, match=f"another {' or '.join(change)},"):
            mathmark.resume(**change)
    summary = mathmark.resume(temperature=0.5, concurrency=2)
    assert summary.complete and summary.report.exists() and len(workspace.server.requests) == 4


def test_the_summary_says_what_came_from_the_cache(workspace):
    workspace.server.answer = lambda request: Says(doubler(request))
    first = workspace.cli("run", "--model", MODEL, "--dataset", workspace.bank(3)).output
    assert "3 replies; " in first and "tokens/s." in first
    assert not any(noise in first for noise in ("from the cache", "--new-replies", "unknown", "the rest"))
    again = workspace.cli("run", "--model", MODEL, "--dataset", workspace.bank(5)).stderr
    assert "5/5 (3 from the cache)" in again
    assert "5 replies, 3 from the cache (the oldest made" in again and "--new-replies" in again


def test_a_proxy_is_not_asked_for_prefects_own_server(workspace):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        proxies = {"HTTP_PROXY": f"http://127.0.0.1:{port}", "ALL_PROXY": f"socks5://127.0.0.1:{port}"}
        replies = workspace.write("replies.jsonl", [{"question": "1+1?", "reference": "2", "response": "2"}])
        process = workspace.spawn("import", replies, "--model", "m", own_server=True, **proxies)
        _, errors = process.communicate(timeout=180)
    assert process.returncode == 0, errors


# Prefect takes half a minute to give up on a server.
@pytest.mark.slow
def test_the_death_of_prefects_server_is_one_message(workspace):
    def kill_the_server(request):
        for each in psutil.Process(process.pid).children():
            if "mathmark.flows.hosting.server" in " ".join(each.cmdline()):
                each.kill()
        return doubler(request)

    workspace.server.answer = kill_the_server
    process = workspace.spawn("run", "--model", MODEL, "--dataset", workspace.bank(1), own_server=True)
    _, errors = process.communicate(timeout=180)
    assert process.returncode == 1 and "Traceback" not in errors
    assert errors.count("Prefect server") == 1 and "signal 9" in errors and "mathmark resume" in errors


@settings(derandomize=True, max_examples=15, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 60), st.booleans()), min_size=1, max_size=8))
def test_shards_are_bounded_by_size_and_lose_only_their_failed_calls(tmp_path_factory, replies):
    store = RunStore(Home(tmp_path_factory.mktemp("home")), "run")
    cutter, cut = shards.ShardCutter(store, "attempt-00-"), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "MAX_CHARACTERS", 100)
        for number, (length, failed) in enumerate(replies):
            cutter.add(reply(number, "x" * length, "failed" if failed else None))
            if cutter.is_due or number == len(replies) - 1:
                cut.append(cutter.cut())
    for shard in cut:
        rows = store.rows([shard], ["response_id", "response"])
        assert sum(len(row["response"] or "") for row in rows[:-1]) < 100
        verdicts = [row | {"grading_id": "g", "outcome": "wrong", "reason": ""} for row in rows]
        store.publish("verdicts", f"g-{shard.name}", verdicts)
        shards.without_failed_calls(store, shard)
    shards.remove_orphans(store)
    kept = [reply(number)["response_id"] for number, (_, failed) in enumerate(replies) if not failed]
    for table in ("responses", "verdicts"):
        assert [row["response_id"] for row in store.stored(table)] == kept
