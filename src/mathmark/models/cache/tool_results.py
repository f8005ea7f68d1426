"""What models' code printed, kept so that a conversation takes the same course whenever it is replayed."""

import sqlite3
import zlib
from datetime import datetime

from mathmark.models.cache.file import CacheFile

# The output, and whether the code was stopped.
Result = tuple[str, bool]


class ToolResults(CacheFile):
    def get(self, key: str) -> Result | None:
        return self.run(lambda db: _intact(db, key))

    def settle(self, key: str, model: str, replied_at: datetime, result: Result) -> Result:
        """Commit a result, unless another run was first. Either way, return the one that stands."""

        def first(db: sqlite3.Connection) -> Result:
            if earlier := _intact(db, key):
                return earlier
            row = (key, model, replied_at.isoformat(timespec="microseconds"), *result, _checksum(key, *result))
            db.execute("INSERT OR REPLACE INTO tool_results VALUES (?,?,?,?,?,?)", row)
            return result

        return self.run(first)


def _checksum(key: str, output: str, stopped: bool) -> int:
    return zlib.crc32(f"{key}\x1f{output}\x1f{bool(stopped)}".encode())


def _intact(db: sqlite3.Connection, key: str) -> Result | None:
    row = db.execute("SELECT output, stopped, checksum FROM tool_results WHERE key = ?", (key,)).fetchone()
    return (row[0], bool(row[1])) if row and row[2] == _checksum(key, row[0], row[1]) else None
