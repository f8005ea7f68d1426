"""One home on several machines, which share a disk and neither memory nor a name."""

import errno
import fcntl
import json
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from mathmark.errors import MathmarkError
from mathmark.home import Home
from mathmark.models.cache import turns
from mathmark.models.cache.upkeep import cache_summary, check_cache
from mathmark.warehouse.locks import exclusive, is_held
from support.loopback_calls import outcomes, questions

# Like a node, it has its own name and process ids, and its own file where SQLite would share memory.
NODE = """hostname "$0" && touch "$1.$0" "$1-shm" && mount --bind "$1.$0" "$1-shm" && shift && "$@" """
UNSHARE = ["unshare", "--user", "--map-root-user", "--uts", "--mount", "--pid", "--fork", "--kill-child"]
JOB = """
import json, sys, time
from datetime import UTC, datetime
from pathlib import Path
from mathmark.models.cache import turns
from mathmark.models.cache.claims import Claims
from mathmark.models.cache.origin import Origin
from mathmark.models.cache.replies import ResponseCache
from mathmark.models.records import Reply

turns.LONG_TURN_S = turns.SHORT_TURN_S
cache, origin, mine = ResponseCache(Path(sys.argv[1])), Origin(sys.argv[2], "", "openai/any", "here"), []
claims = Claims(cache)
print(flush=True)
input()
claims.open()
for key in map(str, range(300)):
    if claims.take([key], origin):
        time.sleep(0.002)
        unknown = dict.fromkeys("reasoning answered_by input_tokens output_tokens reasoning_tokens latency_s".split())
        made = {"created_at": datetime.now(UTC), "cost_usd": None, "request": "{}", "finish_reason": "stop"}
        cache.put({key: Reply(text=key * 900, **made, **unknown)}, origin)
        mine.append(int(key))
claims.close()
print(json.dumps(mine))
"""


def can_unshare():
    return sys.platform == "linux" and not subprocess.run([*UNSHARE, "true"], check=False).returncode


@pytest.mark.skipif(not can_unshare(), reason="needs Linux's user namespaces")
def test_jobs_on_three_nodes_share_the_work_and_leave_the_cache_whole(cache_path):
    cache_path.parent.mkdir()
    jobs = [
        subprocess.Popen(
            [*UNSHARE, "sh", "-c", NODE, node, cache_path, sys.executable, "-c", JOB, cache_path, node],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for node in ("node1", "node2", "node3")
    ]
    for job in jobs:
        job.stdout.readline()
    for job in jobs:
        print(file=job.stdin, flush=True)
    shares = [json.loads(job.communicate(timeout=120)[0]) for job in jobs]
    assert sorted(key for share in shares for key in share) == list(range(300))
    assert sum(map(bool, shares)) > 1
    assert (check_cache(cache_path), cache_summary(cache_path)[0]["replies"]) == (None, 300)


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS])
def test_a_disk_with_no_locks_is_named_and_nothing_is_sent(ask, server, model, tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, "no")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with pytest.raises(MathmarkError, match="has no file locks"):
        ask(questions(model(), 1))
    with pytest.raises(MathmarkError, match="has no file locks"), exclusive(Home(tmp_path), "run"):
        pass
    assert not (server.requests or is_held(Home(tmp_path), "run"))


def test_locks_that_hold_on_one_machine_only_are_found_out(ask, cache_path, server, model):
    cache_path.parent.mkdir()
    marker, done = Path(f"{cache_path}.turn"), threading.Event()
    marker.write_text("elsewhere\n0")

    def take_turns_elsewhere():
        for turn in range(1, 10**6):
            marker.write_text(f"elsewhere\n{turn}")
            if done.wait(0.05):
                return

    threading.Thread(target=take_turns_elsewhere).start()
    try:
        with pytest.raises(MathmarkError, match="does not share its file locks"):
            ask(questions(model(), 1))
    finally:
        done.set()
    assert not (server.requests or cache_path.exists())


@pytest.mark.parametrize(("host", "wait_s"), [("elsewhere", 0.05), (socket.gethostname(), 10**6)])
def test_a_turn_that_a_killed_job_left_is_taken_over(ask, cache_path, model, monkeypatch, host, wait_s):
    monkeypatch.setattr(turns, "ABANDONED_AFTER_S", wait_s)
    cache_path.parent.mkdir()
    Path(f"{cache_path}.turn").write_text(f"{host}\n0")
    assert outcomes(ask(questions(model(), 1))) == {"ok": 1}


def test_a_sqlite_client_that_stays_open_keeps_no_run_out(ask, cache_path, model):
    ask(questions(model(), 1))
    with closing(sqlite3.connect(cache_path)) as client:
        assert client.execute("SELECT count(*) FROM replies").fetchall() == [(1,)]
        ask(questions(model(), 2))
        assert client.execute("SELECT count(*) FROM replies").fetchall() == [(2,)]
