import signal
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing

import pytest

from mathmark.models.cache import format as cache_format
from mathmark.models.cache.origin import Origin
from mathmark.models.cache.replies import ResponseCache
from mathmark.models.cache.upkeep import cache_summary, check_cache
from mathmark.models.gateway import Gateway
from mathmark.models.spec import ModelSpec
from support.loopback_calls import question

# As the release with format 1 wrote them.
FORMAT_1 = """
PRAGMA page_size = 4096;
PRAGMA journal_mode = WAL;
CREATE TABLE replies (
    key TEXT NOT NULL, run_id TEXT NOT NULL, scope TEXT NOT NULL, model TEXT NOT NULL, endpoint TEXT NOT NULL,
    created_at TEXT NOT NULL, input_tokens INTEGER, output_tokens INTEGER, reasoning_tokens INTEGER,
    latency_s REAL, cost_usd REAL, finish_reason TEXT NOT NULL, answered_by TEXT,
    text TEXT NOT NULL, reasoning TEXT, tool_calls TEXT, echo TEXT, request TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    UNIQUE (key, run_id, scope)
);
CREATE INDEX replies_by_run ON replies (run_id, cost_usd);
CREATE INDEX replies_by_model ON replies (model, endpoint);
CREATE TABLE batch_jobs (
    tag TEXT PRIMARY KEY, run_id TEXT NOT NULL, scope TEXT NOT NULL, model TEXT NOT NULL,
    endpoint TEXT NOT NULL, created_at TEXT NOT NULL, reserved_usd REAL NOT NULL, requests TEXT NOT NULL,
    job_id TEXT
);
PRAGMA user_version = 1;
"""
KEYS = {
    "openai/any": "98526357cf9fc1a304d81166e237cea51eca614b5165e031e19cb00239652514",
    "gemini/any": "bf7ed09b35b3fea137d86cb68ee22cd7a07d4294b70f5c87b5865c2e8c4f3da5",
    "vllm/any": "4f6778ce35638e2da1feeea5d25c0a4dc943e96fae6d5c906686779cff6ed69f",
}
CALLS = [question(ModelSpec(name=name, max_tokens=9, temperature=0.5), sample=2) for name in KEYS]
ORIGIN = Origin("old", "", "openai/any", "here")
STAMP = "2026-01-01T00:00:00.000000+00:00"

KILLED_WHILE_MIGRATING = """
import os, sys
from pathlib import Path
from mathmark.models.cache.format import connect, migrate

db = connect(Path(sys.argv[1]))
db.set_trace_callback(lambda sql: sys.argv[2] in sql and os.kill(os.getpid(), 9))
migrate(db, Path(sys.argv[1]))
"""
KILLED_IN_FORMAT_2 = """
import os, sqlite3, sys

db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.executescript(sys.argv[2] + "PRAGMA user_version = 2;")
db.execute("INSERT INTO claims VALUES ('key', '', 'owner', 'killed', 'openai/any', 'here', 1, 2, 0.5)")
os.kill(os.getpid(), 9)
"""


@pytest.fixture
def old(cache_path):
    cache_path.parent.mkdir()
    with closing(sqlite3.connect(cache_path)) as db, db:
        db.executescript(FORMAT_1)
        for name, key in KEYS.items():
            row = (key, "old", "", name, "here", STAMP, 1, 2, None, 1.5, 0.25, "stop", None)
            row += (f"½ says {name}", None, None, None, "{}")
            checksum = zlib.crc32("\x1f".join(map(str, row)).encode())
            db.execute(f"INSERT INTO replies VALUES ({'?,' * 18}?)", (*row, checksum))
        db.execute("INSERT INTO batch_jobs VALUES ('tag', 'old', '', 'openai/any', 'here', ?, 1, '{}', 'job')", [STAMP])
    return cache_path


def version(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def assert_whole(path):
    with Gateway(path, run_id="old", cache_only=True) as gateway:
        assert [reply.text for reply in gateway.ask(CALLS)] == [f"½ says {name}" for name in KEYS]
        assert gateway.spent_usd == 0.25 * len(KEYS)
    with closing(ResponseCache(path)) as cache:
        assert [job.job_id for job in cache.jobs(ORIGIN)] == ["job"]
    assert check_cache(path) is None


def test_format_1_opens_whole_under_its_own_keys(old, caplog):
    assert (check_cache(old), version(old)) == (None, 1)
    assert_whole(old)
    assert version(old) == 3
    assert not caplog.text


def test_format_1_is_read_as_it_is_where_it_cannot_be_written(old, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, mode: False)
    assert_whole(old)
    assert len(cache_summary(old)) == len(KEYS)
    assert version(old) == 1


@pytest.mark.parametrize("statement", ["CREATE TRIGGER", "COMMIT"])
def test_a_killed_migration_is_done_again(old, caplog, statement):
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_MIGRATING, old, statement], check=False)
    assert (killed.returncode, version(old)) == (-signal.SIGKILL, 1)
    assert_whole(old)
    assert not caplog.text


def test_format_2_opens_whole_with_the_log_and_the_claims_that_a_kill_left(old, caplog):
    subprocess.run([sys.executable, "-c", KILLED_IN_FORMAT_2, old, cache_format.STEPS[1]], check=False)
    assert {path.name for path in old.parent.iterdir()} == {f"{old.name}{end}" for end in ("", "-wal", "-shm")}
    with closing(ResponseCache(old)) as cache:
        assert cache.unanswered("killed") == (1, 0.5)
        assert not cache.query("SELECT * FROM claims")
    assert_whole(old)
    assert not caplog.text


def test_a_damaged_file_of_format_1_is_salvaged(old):
    old.write_bytes(bytes(100) + old.read_bytes()[100:])
    assert_whole(old)


def test_a_rebuild_keeps_what_unanswered_requests_cost(old):
    with closing(ResponseCache(old)) as cache:
        cache.query("INSERT INTO unanswered VALUES ('old', 'openai/any', 'here', 1, 2, 0.5)")
        cache.rebuild("a test")
        assert cache.unanswered("old") == (1, 0.5)


def test_a_new_column_is_one_line_and_is_checked_once_it_holds_something(old, monkeypatch, caplog):
    monkeypatch.setattr(cache_format, "STEPS", [*cache_format.STEPS, "ALTER TABLE replies ADD COLUMN tier TEXT;"])
    assert_whole(old)
    assert version(old) == 4
    assert not caplog.text
    with closing(ResponseCache(old)) as cache:
        cache.rebuild("a test")
        assert_whole(old)
        cache.query("UPDATE replies SET tier = 'altered' WHERE rowid = 1")
    assert "1 replies do not match" in check_cache(old)
