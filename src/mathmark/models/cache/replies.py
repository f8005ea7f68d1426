"""The response cache: every paid reply, kept as it arrives."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import astuple, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from mathmark.errors import MathmarkError
from mathmark.models.cache.file import CacheFile, is_damage
from mathmark.models.cache.format import check_version, checksum, connect, insert, is_intact
from mathmark.models.costs.sizes import History
from mathmark.models.records import Reply, ToolCall

KEYS_PER_QUERY = 500
HISTORY_REPLIES = 2000
# The fields of a Reply that are stored as they are, in columns of the same names.
_PLAIN_FIELDS = (
    *("text", "reasoning", "finish_reason", "answered_by", "request", "echo"),
    *("input_tokens", "output_tokens", "reasoning_tokens", "latency_s", "cost_usd"),
)


@dataclass(frozen=True, slots=True)
class Origin:
    """Who paid for a reply, and where it came from."""

    run_id: str
    scope: str
    model: str
    endpoint: str


@dataclass(slots=True)
class Job:
    """A batch job. It is stored before it is submitted, and has an id once it is known to exist."""

    tag: str
    origin: Origin
    created_at: datetime
    reserved_usd: float
    # The JSON body of each request, by key.
    requests: dict[str, str]
    job_id: str | None = None


class Charge(NamedTuple):
    """What a request that gave no reply is taken to have used."""

    input_tokens: int
    output_tokens: int
    cost_usd: float | None


def _stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="microseconds")


def _row(key: str, origin: Origin, reply: Reply) -> dict[str, Any]:
    row = {
        "key": key,
        "run_id": origin.run_id,
        "scope": origin.scope,
        "model": origin.model,
        "endpoint": origin.endpoint,
        "created_at": _stamp(reply.created_at),
        "tool_calls": json.dumps([astuple(call) for call in reply.tool_calls]) if reply.tool_calls else None,
        **{name: getattr(reply, name) for name in _PLAIN_FIELDS},
    }
    return row | {"checksum": checksum(row)}


def _named(row: sqlite3.Row) -> dict[str, Any]:
    return dict(zip(row.keys(), row, strict=True))


def _reply(row: dict[str, Any], run_id: str) -> Reply:
    return Reply(
        tool_calls=tuple(ToolCall(*call) for call in json.loads(row["tool_calls"] or "[]")),
        created_at=datetime.fromisoformat(row["created_at"]),
        cached=row["run_id"] != run_id,
        **{name: row[name] for name in _PLAIN_FIELDS if name in row},
    )


class ResponseCache(CacheFile):
    def get(self, keys: Sequence[str], run_id: str, scope: str) -> dict[str, Reply]:
        """The run's own reply for each key, or else the oldest. A scope sees only its own replies."""
        found: dict[str, Reply] = {}
        for start in range(0, len(keys), KEYS_PER_QUERY):
            some = keys[start : start + KEYS_PER_QUERY]
            # The row is chosen first, so that only one of a key's many replies is read.
            sql = (
                "SELECT replies.* FROM json_each(?1) AS wanted JOIN replies ON replies.rowid = ("
                "SELECT rowid FROM replies WHERE key = wanted.value AND ?2 IN ('', scope) "
                "ORDER BY run_id != ?3, created_at LIMIT 1)"
            )
            parameters = (json.dumps(some), scope, run_id)
            rows = list(map(_named, self.query(sql, *parameters)))
            if not all(map(is_intact, rows)):
                if self.is_writable:
                    self.rebuild("a reply does not match its checksum")
                rows = list(filter(is_intact, map(_named, self.query(sql, *parameters))))
            found |= {row["key"]: _reply(row, run_id) for row in rows}
        return found

    def has(self, key: str, scope: str) -> bool:
        return bool(self.query("SELECT 1 FROM replies WHERE key = ? AND ? IN ('', scope) LIMIT 1", key, scope))

    def put(self, key: str, origin: Origin, reply: Reply) -> bool:
        """Commit a reply. False if it was there already."""
        row = _row(key, origin, reply)
        return self.run(lambda db: insert(db, "replies", row))

    def put_unanswered(self, origin: Origin, charge: Charge) -> None:
        row = {"run_id": origin.run_id, "model": origin.model, "endpoint": origin.endpoint, **charge._asdict()}
        self.run(lambda db: insert(db, "unanswered", row))

    def unanswered(self, run_id: str) -> tuple[int, float]:
        """How many of a run's requests of known price gave no reply, and what they are taken to have cost."""
        ((calls, usd),) = self.query("SELECT count(cost_usd), total(cost_usd) FROM unanswered WHERE run_id = ?", run_id)
        return calls, usd

    def spent(self, run_id: str) -> float:
        return self.query("SELECT total(cost_usd) FROM replies WHERE run_id = ?", run_id)[0][0]

    def unpriced(self, origin: Origin) -> tuple[int, int]:
        """The input and output tokens that a run used of a model while its price was unknown."""
        used = (
            "SELECT input_tokens, output_tokens FROM {} "
            "WHERE run_id = ?1 AND cost_usd IS NULL AND +model = ?2 AND +endpoint = ?3"
        )
        (row,) = self.query(
            "SELECT total(input_tokens), total(output_tokens) "
            f"FROM ({used.format('replies')} UNION ALL {used.format('unanswered')})",
            *(origin.run_id, origin.model, origin.endpoint),
        )
        return int(row[0]), int(row[1])

    def history(self, origin: Origin) -> History:
        ((replies, tokens, longest, pace),) = self.query(
            "SELECT count(output_tokens), total(output_tokens), max(output_tokens), "
            "sum(latency_s) / sum(output_tokens) FILTER (WHERE latency_s IS NOT NULL) FROM "
            "(SELECT output_tokens, latency_s FROM replies WHERE model = ? AND endpoint = ? "
            "ORDER BY rowid DESC LIMIT ?)",
            *(origin.model, origin.endpoint, HISTORY_REPLIES),
        )
        return History(replies, int(tokens), longest or 0, pace)

    def jobs(self, origin: Origin) -> list[Job]:
        """The uncollected batch jobs whose replies this scope could use."""
        rows = self.query(
            "SELECT * FROM batch_jobs WHERE model = ? AND endpoint = ? AND ? IN ('', scope) ORDER BY rowid",
            *(origin.model, origin.endpoint, origin.scope),
        )
        return [
            Job(
                row["tag"],
                Origin(row["run_id"], row["scope"], row["model"], row["endpoint"]),
                datetime.fromisoformat(row["created_at"]),
                row["reserved_usd"],
                json.loads(row["requests"]),
                row["job_id"],
            )
            for row in rows
        ]

    def reserved(self, run_id: str) -> dict[str, float]:
        """The money set aside for each of a run's uncollected batch jobs, by its tag."""
        return dict(self.query("SELECT tag, reserved_usd FROM batch_jobs WHERE run_id = ?", run_id))

    def job_ids(self) -> set[str]:
        return {row["job_id"] for row in self.query("SELECT job_id FROM batch_jobs WHERE job_id IS NOT NULL")}

    def put_job(self, job: Job) -> None:
        self.query(
            "INSERT OR REPLACE INTO batch_jobs VALUES (?,?,?,?,?,?,?,?,?)",
            *(job.tag, *astuple(job.origin), _stamp(job.created_at)),
            *(job.reserved_usd, json.dumps(job.requests), job.job_id),
        )

    def drop_job(self, job: Job) -> None:
        self.query("DELETE FROM batch_jobs WHERE tag = ?", job.tag)


def cache_summary(path: Path) -> list[dict[str, Any]]:
    """A row for each model. Its cost is None unless every reply has one."""
    if not path.exists():
        return []
    with closing(ResponseCache(path)) as cache:
        rows = cache.query(
            "SELECT model, count(*) AS replies, sum(input_tokens) AS input_tokens, "
            "sum(output_tokens) AS output_tokens, "
            "CASE WHEN count(cost_usd) = count(*) THEN sum(cost_usd) END AS cost_usd, "
            "substr(min(created_at), 1, 19) AS oldest, substr(max(created_at), 1, 19) AS newest "
            "FROM replies GROUP BY model ORDER BY model"
        )
    return [dict(row) for row in rows]


def prune_cache(path: Path, *, model: str | None = None, older_than: timedelta | None = None) -> int:
    """Delete the replies that meet both conditions, or all if none is given, and count them."""
    if not path.exists():
        return 0
    now = datetime.now(UTC)
    cutoff = None if older_than is None else _stamp(now - min(older_than, timedelta(days=365_000)))
    sql = (
        "DELETE FROM {} WHERE (:model IS NULL OR model = :model COLLATE NOCASE) "
        "AND (:cutoff IS NULL OR created_at < :cutoff)"
    )
    with closing(ResponseCache(path)) as cache:
        # A tool's result bears the model and the time of the reply that asked for it.
        deleted, _ = cache.transact(
            lambda db: [
                db.execute(sql.format(table), {"model": model, "cutoff": cutoff}).rowcount
                for table in ("replies", "tool_results")
            ]
        )
        if deleted:
            cache.query("VACUUM")
    return deleted


def check_cache(path: Path) -> str | None:
    """What is wrong with the cache, if anything. Changes nothing."""
    if not path.exists():
        return None
    try:
        with closing(CacheFile(path)) as file, file.closed_to_all(), closing(connect(path, read_only=True)) as db:
            if check_version(db, path) == 0:
                return None
            (problem,) = db.execute("PRAGMA integrity_check(1)").fetchone()
            if problem == "ok":
                if not (altered := sum(not is_intact(_named(row)) for row in db.execute("SELECT * FROM replies"))):
                    return None
                problem = f"{altered} replies do not match their checksums"
    except MathmarkError as error:
        return str(error)
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if not is_damage(error):
            return f"The response cache {path} cannot be read ({error})."
        problem = str(error)
    return (
        f"The response cache {path} is damaged ({' '.join(problem.split())}). The next run that meets the "
        "damage sets the file aside and keeps every reply that can still be read."
    )
