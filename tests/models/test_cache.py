import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from mathmark.cli.app import cli
from mathmark.errors import MathmarkError
from mathmark.home import Home
from mathmark.models.cache import file as cache_file
from mathmark.models.cache import turns
from mathmark.models.cache.origin import Origin
from mathmark.models.cache.replies import ResponseCache
from mathmark.models.cache.upkeep import cache_summary, check_cache
from mathmark.models.gateway import Gateway
from mathmark.models.records import Reply
from mathmark.models.spec import ModelSpec, Price
from mathmark.stages.pruning import Pruning
from mathmark.warehouse.runs import Run, save_run
from support.loopback import Loopback, Says
from support.loopback_calls import in_turn, outcomes, question, questions

KEYS = [f"key{n}" for n in range(200)]
ORIGIN = Origin("first", "", "openai/any", "http://127.0.0.1")


def reply(text, days_old=0):
    return Reply(
        text=text,
        reasoning=None,
        finish_reason="stop",
        answered_by=None,
        request="{}",
        input_tokens=1,
        output_tokens=2,
        reasoning_tokens=None,
        latency_s=1.0,
        created_at=datetime.now(UTC) - timedelta(days=days_old),
        cost_usd=0.5,
    )


def prune_cache(path, model=None, older_than=timedelta()):
    pruning = Pruning(Home(path.parent), model, older_than)
    assert pruning.carry_out()
    return pruning.replies


@pytest.fixture
def cache_path(tmp_path):
    return Home(tmp_path / "home").cache


@pytest.fixture
def filled(cache_path):
    with closing(ResponseCache(cache_path)) as cache:
        for n, key in enumerate(KEYS):
            cache.put({key: reply(f"{key} is 1234. " + "Working. " * 60, days_old=n)}, ORIGIN)
    return cache_path


@pytest.mark.parametrize(
    ("change", "reused"),
    [
        ({"name": "openai/other"}, False),
        ({"name": "vllm/any"}, False),
        ({"temperature": 0}, False),
        ({"top_p": 0.5}, False),
        ({"max_tokens": 5}, False),
        ({"seed": 0}, False),
        ({"reasoning_effort": "low"}, False),
        ({"extra": {"top_k": 1}}, False),
        ({"label": "Mine", "concurrency": 1, "rpm": 5, "tpm": 5, "timeout": 5, "retries": 0}, True),
        ({"price": Price(input=1, output=1), "api_key_env": "OTHER"}, True),
    ],
)
def test_the_key_covers_what_shapes_a_reply_and_nothing_else(ask, model, change, reused):
    ask([question(model())])
    assert ask([question(model(**change))], run_id="second")[0].cached is reused


def test_the_key_covers_the_endpoint_however_it_is_given(ask, server, model, monkeypatch):
    ask([question(model())])
    calls = [question(ModelSpec(name="openai/any"))]
    monkeypatch.setenv("OPENAI_BASE_URL", server.openai_url + "/")
    assert ask(calls, run_id="second")[0].cached
    with Loopback() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.openai_url)
        assert not ask(calls, run_id="second")[0].cached


def test_a_scope_gets_new_replies_and_resumes_its_own_while_others_keep_the_first(ask, server, model):
    server.answer = in_turn("Monday", "Tuesday", "Wednesday")
    calls = [question(model())]
    runs = [("mon", "mon"), ("tue", "tue"), ("tue", "tue"), ("plain", "")]
    texts = [ask(calls, run_id, cache_scope=scope)[0].text for run_id, scope in runs]
    assert texts == ["Monday", "Tuesday", "Tuesday", "Monday"]


def test_summary_and_pruning(filled):
    with closing(ResponseCache(filled)) as cache:
        cache.put({"other": reply("4", days_old=500)}, Origin("first", "", "gemini/any", ""))
    assert [(r["model"], r["replies"], r["cost_usd"]) for r in cache_summary(filled)] == [
        ("gemini/any", 1, 0.5),
        ("openai/any", 200, 100),
    ]
    size = filled.stat().st_size
    assert prune_cache(filled, model="openai/any", older_than=timedelta(days=49.5)) == 150
    assert filled.stat().st_size < size / 2
    assert prune_cache(filled, older_than=timedelta(days=36500)) == 0
    assert prune_cache(filled, model="gemini/any") == 1
    assert prune_cache(filled) == 50
    assert check_cache(filled) is None


def test_pruning_spares_unfinished_runs_and_says_what_is_lost(filled, monkeypatch):
    monkeypatch.setenv("MATHMARK_HOME", str(filled.parent))
    for run_id, status in (("done", "complete"), ("open", "incomplete")):
        empty = {"name": None, "scorer": "mathmark", "fingerprint": "", "settings": {}, "inputs": {}}
        save_run(Home.at(), Run(run_id=run_id, kind="evaluation", status=status, **empty))
        with closing(ResponseCache(filled)) as cache:
            cache.put({run_id: reply("4")}, replace(ORIGIN, run_id=run_id))
    said = CliRunner().invoke(cli, ["cache", "prune", "--all"], catch_exceptions=False).stderr
    for fact in ("lost for good: 200.", "deleted: 201.", "$100.50", "run open is resumed or deleted: 1."):
        assert fact in said
    with closing(ResponseCache(filled)) as cache:
        assert list(cache.get([*KEYS, "done", "open"], ORIGIN)) == ["open"]


PRUNE_WHEN_FULL = """
mount -t tmpfs -o size=1m disk "$1" && cp "$2" "$1" || exit
cat /dev/zero > "$1/filler"
MATHMARK_HOME="$1" "$0" -c 'from mathmark.cli import main; main()' cache prune --older-than 49.5 &&
cp "$1/cache.sqlite" "$2"
"""


def test_pruning_makes_room_on_a_disk_with_none(filled, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    size, unshare = filled.stat().st_size, ["unshare", "--user", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("needs Linux's user namespaces")
    subprocess.run([*unshare, "sh", "-c", PRUNE_WHEN_FULL, sys.executable, disk, filled], check=True)
    assert (check_cache(filled), cache_summary(filled)[0]["replies"]) == (None, 50)
    assert filled.stat().st_size < size / 2


def test_looking_at_no_cache_makes_none(cache_path):
    assert (cache_summary(cache_path), prune_cache(cache_path), check_cache(cache_path)) == ([], 0, None)
    assert not cache_path.parent.exists()


def overwrite(data, start, length):
    return data[:start] + b"\xaa" * length + data[start + length :]


@pytest.mark.parametrize(
    ("damage", "least_saved"),
    [
        (lambda data: overwrite(data, 0, 100), 200),
        (lambda data: overwrite(data, 100, 3996), 200),
        (lambda data: overwrite(data, 4096 * 20, 4096), 190),
        (lambda data: data[: len(data) // 2], 60),
        (lambda data: data.replace(b"key77 is 1234", b"key77 is 1284"), 199),
        (lambda data: data.replace(b"key77 is 1234", b"key77 is \xff234"), 199),
        (lambda data: b"not a database at all" * 9, 0),
    ],
    ids=["header", "schema", "page", "cut short", "one digit", "not UTF-8", "another file"],
)
def test_damage_is_named_set_aside_and_salvaged(filled, caplog, damage, least_saved):
    damaged = damage(filled.read_bytes())
    filled.write_bytes(damaged)
    assert f"{filled} is damaged" in check_cache(filled)
    with closing(ResponseCache(filled)) as cache:
        saved = cache.get(KEYS, ORIGIN)
    assert len(saved) >= least_saved
    assert all(reply.text.startswith(f"{key} is 1234.") for key, reply in saved.items())
    assert f"{filled} was damaged" in caplog.text
    # The header counts how often the file was opened.
    assert [file.read_bytes()[100:] for file in filled.parent.glob("*.damaged-*[0-9]")] == [damaged[100:]]
    assert check_cache(filled) is None


def test_an_open_cache_follows_a_rebuild_by_another(filled):
    with closing(ResponseCache(filled)) as one, closing(ResponseCache(filled)) as other:
        one.put({"before": reply("4")}, ORIGIN)
        other.spent("first")
        other.rebuild("a test")
        other.put({"between": reply("4")}, ORIGIN)
        one.put({"after": reply("4")}, ORIGIN)
        assert len(other.get(["before", "between", "after"], ORIGIN)) == 3
    assert cache_summary(filled)[0]["replies"] == 203


def test_a_newer_format_is_left_alone(filled):
    with closing(sqlite3.connect(filled)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(MathmarkError, match="Upgrade mathmark"):
        Gateway(filled, run_id="first")
    assert "Upgrade mathmark" in check_cache(filled)


def test_nothing_is_sent_when_the_disk_is_full(ask, server, model, monkeypatch):
    monkeypatch.setattr(cache_file, "MIN_FREE_BYTES", 1 << 62)
    with pytest.raises(MathmarkError, match="disk is full"):
        ask([question(model())])
    assert not server.requests


def test_a_disk_that_fills_stops_the_run_with_every_paid_reply_stored(ask, cache_path, server, model, monkeypatch):
    usage = shutil.disk_usage(cache_path.parent.parent)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0) if len(server.requests) > 30 else usage)
    server.answer = lambda request: Says("4", delay=0.1)
    with pytest.raises(MathmarkError, match="disk is full"):
        ask(questions(model(concurrency=8), 300))
    assert 30 < cache_summary(cache_path)[0]["replies"] == len(server.requests) < 60


@pytest.mark.parametrize("was_killed", [False, True])
def test_a_read_only_cache_is_read_and_nothing_is_sent(
    ask, cache_path, tmp_path, server, model, monkeypatch, was_killed
):
    monkeypatch.setattr(turns, "LONG_TURN_S", 60)
    calls, moved = questions(model(), 3), tmp_path / "what? #1" / cache_path.name
    with Gateway(cache_path, run_id="first") as gateway:
        gateway.ask(calls[:2])
        if not was_killed:
            gateway.close()
        shutil.copytree(cache_path.parent, moved.parent, ignore=shutil.ignore_patterns("*.lock"))
    assert any(moved.parent.glob("*-wal")) == was_killed
    before = {file: file.read_bytes() for file in moved.parent.iterdir()}
    # Permissions would not bind root.
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    assert (cache_summary(moved)[0]["replies"], check_cache(moved)) == (2, None)
    with Gateway(moved, run_id="second") as gateway:
        assert outcomes(gateway.ask(calls[:2])) == {"ok": 2}
        with pytest.raises(MathmarkError, match="read-only"):
            gateway.ask(calls)
    with pytest.raises(MathmarkError, match="cannot be written"):
        prune_cache(moved)
    assert {file: file.read_bytes() for file in moved.parent.iterdir()} == before
    assert len(server.requests) == 2


def test_a_write_that_fails_stops_the_calls_at_once(ask, cache_path, server, model):
    calls = questions(model(concurrency=4), 100)
    ask(calls[:1])
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        with pytest.raises(MathmarkError, match="Free some disk space"):
            ask(calls)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert len(server.requests) < 30
    assert check_cache(cache_path) is None
    assert outcomes(ask(calls)) == {"ok": 100}
    assert len(server.requests) <= 104
