"""Looking after the response cache: what it holds, whether it is whole, and pruning it."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mathmark.errors import MathmarkError
from mathmark.models.cache.file import CacheFile, error_code, is_damage
from mathmark.models.cache.format import check_version, connect, is_intact
from mathmark.models.cache.origin import BY_DIGEST, REVISION, SHARED
from mathmark.models.cache.replies import timestamp
from mathmark.models.registry import PROVIDERS

_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_CHOSEN = "(:model IS NULL OR model = :model COLLATE NOCASE) AND created_at < :before"


def cache_summary(path: Path) -> list[dict[str, Any]]:
    """A row for each model. Its cost is None unless every reply has one."""
    return _rows(
        path,
        "SELECT model, count(*) AS replies, sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens, "
        "CASE WHEN count(cost_usd) = count(*) THEN sum(cost_usd) END AS cost_usd, "
        "substr(min(created_at), 1, 19) AS oldest, substr(max(created_at), 1, 19) AS newest "
        "FROM replies GROUP BY model ORDER BY model",
    )


def reusable_replies(path: Path, made: Iterable[datetime]) -> int:
    """How many of the replies that were made at these moments a new run would get from the cache."""
    rows = _rows(
        path,
        "SELECT count(DISTINCT created_at) AS replies FROM replies "
        "WHERE created_at IN (SELECT value FROM json_each(:made)) "
        f"AND (scope = '{REVISION}' OR scope LIKE '{BY_DIGEST}%' OR (scope = '{SHARED}' "
        "AND substr(model, 1, instr(model, '/') - 1) NOT IN (SELECT value FROM json_each(:self_hosted))))",
        made=json.dumps([timestamp(moment.astimezone(UTC)) for moment in made]),
        self_hosted=json.dumps([name for name, provider in PROVIDERS.items() if provider.self_hosted]),
    )
    return sum(row["replies"] for row in rows)


@dataclass(frozen=True)
class ReplyFilter:
    """The replies of one model, or of all, that were made before a moment."""

    model: str | None
    before: datetime

    @property
    def parameters(self) -> dict[str, object]:
        return {"model": self.model, "before": timestamp(self.before)}


def replies_by_run(path: Path, chosen: ReplyFilter) -> list[dict[str, Any]]:
    """A row for each run that paid for some."""
    sql = f"SELECT run_id, count(*) AS replies, total(cost_usd) AS cost_usd FROM replies WHERE {_CHOSEN} GROUP BY 1"
    return _rows(path, sql, **chosen.parameters)


def delete_replies(path: Path, chosen: ReplyFilter, run_ids: Collection[str]) -> bool:
    """Delete those that these runs paid for. False if there was no room to shrink the file afterwards."""
    parameters = chosen.parameters | {"runs": json.dumps(list(run_ids))}

    def delete(db: sqlite3.Connection) -> None:
        # Or the log would need room for every page that is freed.
        db.execute("PRAGMA secure_delete = OFF")
        with db:
            db.execute("BEGIN IMMEDIATE")
            runs = "SELECT value FROM json_each(:runs)"
            db.execute(f"DELETE FROM replies WHERE {_CHOSEN} AND run_id IN ({runs})", parameters)
            # A tool's result bears the model and the time of the reply that asked for it.
            kept = "SELECT created_at FROM replies"
            db.execute(f"DELETE FROM tool_results WHERE {_CHOSEN} AND created_at NOT IN ({kept})", parameters)

    def delete_and_shrink(db: sqlite3.Connection) -> bool:
        if not _has_room(lambda: delete(db)):
            db.execute("PRAGMA journal_mode = MEMORY").fetchall()
            delete(db)
        if _has_room(lambda: db.execute("VACUUM")):
            return True
        # SQLite builds the smaller file in the temporary folder, and then copies it over this one.
        db.execute("PRAGMA journal_mode = OFF").fetchall()
        return _has_room(lambda: db.execute("VACUUM"))

    cache = CacheFile(path)
    # The connection may be left with no journal, so it is closed before another thread can write.
    with cache.closed_to_all(), closing(cache):
        return cache.run(delete_and_shrink)


def _has_room(write: Callable[[], object]) -> bool:
    try:
        write()
    except sqlite3.OperationalError as error:
        if error_code(error) not in _NO_ROOM:
            raise
        return False
    return True


def check_cache(path: Path) -> str | None:
    """What is wrong with the cache, if anything. Changes nothing."""
    if not path.exists():
        return None
    try:
        with closing(CacheFile(path)) as cache, cache.closed_to_all():
            problem = _damage(path)
    except MathmarkError as error:
        return str(error)
    return problem and (
        f"The response cache {path} is damaged ({' '.join(problem.split())}). The next run that meets the "
        "damage sets the file aside and keeps every reply that can still be read."
    )


def _damage(path: Path) -> str | None:
    try:
        with closing(connect(path, read_only=True)) as db:
            if check_version(db, path) == 0:
                return None
            (problem,) = db.execute("PRAGMA integrity_check(1)").fetchone()
            if problem != "ok":
                return problem
            altered = sum(not is_intact(dict(row)) for row in db.execute("SELECT * FROM replies"))
            return f"{altered} replies do not match their checksums" if altered else None
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if not is_damage(error):
            raise MathmarkError(f"The response cache {path} cannot be read ({error}).") from error
        return str(error)


def _rows(path: Path, sql: str, **parameters: object) -> list[dict[str, Any]]:
    if not path.exists():
        return []
    with closing(CacheFile(path)) as cache:
        return cache.rows(sql, parameters)
