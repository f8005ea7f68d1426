"""The response cache's tables, as the steps that lead from an empty file to today's format.

A released step never changes. To add a column to `replies`, put `ALTER TABLE replies ADD COLUMN name TYPE;` in the
newest step, or in a new one after a release. Give it no default: a NULL leaves a row's checksum as it was.
"""

import sqlite3
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mathmark.errors import MathmarkError

PAGE_SIZE = 4096
BUSY_TIMEOUT_S = 60
# Older builds of SQLite take 999 values in a statement.
ROWS_PER_INSERT = 32

STEPS = [
    """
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
""",
    """
CREATE TABLE unanswered (
    run_id TEXT NOT NULL, model TEXT NOT NULL, endpoint TEXT NOT NULL,
    input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, cost_usd REAL
);
CREATE TABLE claims (
    key TEXT NOT NULL, scope TEXT NOT NULL, owner TEXT NOT NULL,
    run_id TEXT NOT NULL, model TEXT NOT NULL, endpoint TEXT NOT NULL,
    input_tokens INTEGER, output_tokens INTEGER, cost_usd REAL,
    PRIMARY KEY (key, scope)
) WITHOUT ROWID;
CREATE TABLE tool_results (
    key TEXT PRIMARY KEY, model TEXT NOT NULL, created_at TEXT NOT NULL,
    output TEXT NOT NULL, stopped INTEGER NOT NULL, checksum INTEGER NOT NULL
);
CREATE TRIGGER reply_ends_claim AFTER INSERT ON replies BEGIN
    DELETE FROM claims WHERE key = NEW.key AND scope = NEW.scope;
END;
""",
    """
INSERT INTO unanswered SELECT run_id, model, endpoint, input_tokens, output_tokens, cost_usd FROM claims
WHERE output_tokens IS NOT NULL;
DROP TABLE claims;
CREATE TABLE claims (
    key TEXT NOT NULL, scope TEXT NOT NULL, owner TEXT NOT NULL, PRIMARY KEY (key, scope)
) WITHOUT ROWID;
""",
]

_FIRST_COLUMNS = (
    *("key", "run_id", "scope", "model", "endpoint", "created_at", "input_tokens", "output_tokens"),
    *("reasoning_tokens", "latency_s", "cost_usd", "finish_reason", "answered_by", "text", "reasoning"),
    *("tool_calls", "echo", "request"),
)
_NOT_ADDED = frozenset({*_FIRST_COLUMNS, "checksum"})


def connect(path: Path, *, read_only: bool = False) -> sqlite3.Connection:
    """A connection that shares no memory with other processes. One that only reads takes no lock either."""
    options = ("?mode=ro&vfs=unix-none" if Path(f"{path}-wal").exists() else "?immutable=1") if read_only else ""
    address = path.absolute().as_uri() + options
    db = sqlite3.connect(address, uri=True, timeout=BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False)
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    db.execute(f"PRAGMA page_size = {PAGE_SIZE}")
    db.text_factory = lambda data: data.decode(errors="replace")
    db.row_factory = sqlite3.Row
    return db


def insert(db: sqlite3.Connection, table: str, rows: Sequence[Mapping[str, Any]]) -> int:
    """How many were not there already. Many go in one statement, since each gives up the GIL several times."""
    added = 0
    for start in range(0, len(rows), ROWS_PER_INSERT):
        some = rows[start : start + ROWS_PER_INSERT]
        places = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        sql = f"INSERT OR IGNORE INTO {table} ({','.join(some[0])}) VALUES {places}"
        added += db.execute(sql, [value for row in some for value in row.values()]).rowcount
    return added


def checksum(row: Mapping[str, Any]) -> int:
    """SQLite checks its own structure, but would not notice a changed digit inside a reply."""
    values = [str(row[name]) for name in _FIRST_COLUMNS]
    values += [f"{name}={row[name]}" for name in sorted(row.keys() - _NOT_ADDED) if row[name] is not None]
    return zlib.crc32("\x1f".join(values).encode())


def is_intact(row: Mapping[str, Any]) -> bool:
    return row.keys() >= _NOT_ADDED and checksum(row) == row["checksum"]


def check_version(db: sqlite3.Connection, path: Path) -> int:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(STEPS):
        raise MathmarkError(
            f"The response cache {path} has format {version}, and this mathmark reads {len(STEPS)}. "
            "Upgrade mathmark, or move the file away."
        )
    return version


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """Take the steps that the file lacks. Each is one transaction with its number, so a kill leaves it undone."""
    version = max(check_version(db, path), 0)
    for number, step in enumerate(STEPS[version:], version + 1):
        db.executescript(f"BEGIN IMMEDIATE; {step} PRAGMA user_version = {number}; COMMIT;")
