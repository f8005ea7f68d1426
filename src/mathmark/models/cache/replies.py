"""The response cache: every paid reply, kept as it arrives."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from datetime import datetime
from typing import Any

from mathmark.models.cache.file import CacheFile
from mathmark.models.cache.format import checksum, insert, is_intact
from mathmark.models.cache.origin import ANY_WEIGHTS, USABLE, Origin
from mathmark.models.costs.sizes import History
from mathmark.models.records import Reply, ToolCall

KEYS_PER_QUERY = 500
HISTORY_REPLIES = 2000
# The fields of a Reply that are stored as they are, in columns of the same names.
_PLAIN_FIELDS = (
    *("text", "reasoning", "finish_reason", "answered_by", "request", "echo"),
    *("input_tokens", "output_tokens", "reasoning_tokens", "latency_s", "cost_usd"),
)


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


def timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="microseconds")


def _row(key: str, origin: Origin, reply: Reply) -> dict[str, Any]:
    row = {
        "key": key,
        "run_id": origin.run_id,
        "scope": origin.scope,
        "model": origin.model,
        "endpoint": origin.endpoint,
        "created_at": timestamp(reply.created_at),
        "tool_calls": json.dumps([astuple(call) for call in reply.tool_calls]) if reply.tool_calls else None,
        **{name: getattr(reply, name) for name in _PLAIN_FIELDS},
    }
    return row | {"checksum": checksum(row)}


def _reply(row: dict[str, Any], run_id: str) -> Reply:
    return Reply(
        tool_calls=tuple(ToolCall(*call) for call in json.loads(row["tool_calls"] or "[]")),
        created_at=datetime.fromisoformat(row["created_at"]),
        cached=row["run_id"] != run_id,
        **{name: row[name] for name in _PLAIN_FIELDS if name in row},
    )


class ResponseCache(CacheFile):
    def get(self, keys: Sequence[str], origin: Origin) -> dict[str, Reply]:
        """The run's own reply for each key, or else the oldest that it may use, so that a command repeats itself."""
        found: dict[str, Reply] = {}
        # Of replies from unknown weights, the newest are the likeliest to be from those that are served now.
        order = "DESC" if origin.scope == ANY_WEIGHTS else "ASC"
        # The row is chosen first, so that only one of a key's many replies is read.
        sql = (
            "SELECT replies.* FROM json_each(:keys) AS wanted JOIN replies ON replies.rowid = ("
            f"SELECT rowid FROM replies WHERE key = wanted.value AND {USABLE} "
            f"ORDER BY run_id != :run_id, created_at {order} LIMIT 1)"
        )
        for start in range(0, len(keys), KEYS_PER_QUERY):
            parameters = origin.parameters | {"keys": json.dumps(keys[start : start + KEYS_PER_QUERY])}
            rows = self.rows(sql, parameters)
            if not all(map(is_intact, rows)):
                if self.is_writable:
                    self.rebuild("a reply does not match its checksum")
                rows = list(filter(is_intact, self.rows(sql, parameters)))
            found |= {row["key"]: _reply(row, origin.run_id) for row in rows}
        return found

    def has(self, key: str, origin: Origin) -> bool:
        sql = f"SELECT 1 FROM replies WHERE key = :key AND {USABLE} LIMIT 1"
        return bool(self.rows(sql, origin.parameters | {"key": key}))

    def put(self, replies: Mapping[str, Reply], origin: Origin) -> int:
        """Commit replies by their keys, and count those that were not there already."""
        rows = [_row(key, origin, reply) for key, reply in replies.items()]
        return self.run(lambda db: insert(db, "replies", rows))

    def unanswered(self, run_id: str) -> tuple[int, float]:
        """How many of a run's requests of known price gave no reply in format 2, and their likely cost."""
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
            *(job.tag, job.origin.run_id, job.origin.scope, job.origin.model, job.origin.endpoint),
            *(timestamp(job.created_at), job.reserved_usd, json.dumps(job.requests), job.job_id),
        )

    def drop_job(self, job: Job) -> None:
        self.query("DELETE FROM batch_jobs WHERE tag = ?", job.tag)
