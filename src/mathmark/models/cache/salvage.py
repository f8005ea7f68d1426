"""Making a new cache from what can be read of a damaged one."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from mathmark.models.cache.format import PAGE_SIZE, connect, insert, is_intact, migrate


def salvage(damaged: Path, rebuilt: Path) -> int:
    """Write the new cache, and count its replies.

    SQLite's recovery extension is not used: neither sqlite3 nor APSW offers it, and the `sqlite3` program,
    where there is one, is often built so that `.recover` fails.
    """
    with closing(connect(rebuilt)) as db:
        migrate(db, rebuilt)
    # No pragma opens a file whose first page is ruined. That page holds only the header and schema, so a new file's
    # can stand in for it. With the page count zeroed, SQLite goes by the file's size.
    first_page = bytearray(rebuilt.read_bytes()[:PAGE_SIZE])
    first_page[28:32] = bytes(4)
    mended = rebuilt.with_name("mended")
    shutil.copyfile(damaged, mended)
    with mended.open("r+b") as file:
        file.write(first_page)
        # A small file of an older format lacks pages that the new schema names.
        file.truncate(max(damaged.stat().st_size, rebuilt.stat().st_size))
    with closing(connect(rebuilt)) as db:
        db.execute("BEGIN")
        # Only the first format's tables begin on the same page in every file.
        sources = [(source, table) for source in (mended, damaged) for table in ("replies", "batch_jobs")]
        for source, table in [*sources, (damaged, "unanswered"), (damaged, "tool_results")]:
            columns = {column["name"] for column in db.execute(f"PRAGMA table_info({table})")}
            for row in _readable_rows(source, table):
                if row.keys() <= columns and (table != "replies" or is_intact(row)):
                    insert(db, table, [row])
        db.execute("COMMIT")
        return db.execute("SELECT count(*) FROM replies").fetchone()[0]


def _readable_rows(path: Path, table: str) -> Iterator[dict[str, Any]]:
    query = f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 1"
    after = errors = 0
    with closing(connect(path)) as db:
        # SQLite then reads a file that was cut short, or whose schema is partly unreadable.
        db.execute("PRAGMA writable_schema = ON")
        while after < 1 << 40:
            try:
                row = db.execute(query, (after,)).fetchone()
            except (sqlite3.DatabaseError, UnicodeDecodeError):
                # Row by row past a bad page, then in growing strides in case nothing more is readable.
                errors += 1
                after += 1 << (errors // 64)
                continue
            if row is None:
                return
            after, errors = max(row[0], after + 1), 0
            yield dict(zip(row.keys()[1:], row[1:], strict=True))
