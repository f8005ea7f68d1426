"""Who is asking for which reply just now, so that no other process or stream pays for it too.

A claim is a row in the cache. It holds for as long as its owner keeps a file locked, which the operating system
ends with the process, on whatever machine. Storing the reply ends the claim in the same transaction.
"""

import json
import math
import sqlite3
import time
import uuid
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from mathmark.errors import MathmarkError
from mathmark.files.locks import is_locked, locked
from mathmark.models.cache.file import CacheFile
from mathmark.models.cache.origin import USABLE, Origin

SWEEP_EVERY_S = 0.2

_FREE = f"""
SELECT json_group_array(wanted.value) FROM json_each(:keys) AS wanted
WHERE NOT EXISTS (SELECT 1 FROM claims WHERE key = wanted.value AND scope = :scope)
  AND NOT EXISTS (SELECT 1 FROM replies WHERE key = wanted.value AND {USABLE})
"""


class Claims:
    def __init__(self, cache: CacheFile) -> None:
        self._cache = cache
        self._owner = uuid.uuid4().hex
        self._prefix = f"{cache.path.name}.claims-"
        self._alive: ExitStack | None = None
        self._swept_at = -math.inf

    def open(self) -> None:
        """Show other processes that this owner lives. It comes before the first claim."""
        if self._alive is None:
            alive = ExitStack()
            # During our turn, or a sweep could find the file made and not yet locked.
            self._cache.run(lambda _: alive.enter_context(locked(self._file(self._owner))))
            self._alive = alive

    def take(self, keys: list[str], origin: Origin) -> set[str]:
        """Those of the keys that nobody else has claimed, and that have no reply by now."""

        def take_free(db: sqlite3.Connection) -> str:
            ((free,),) = db.execute(_FREE, origin.parameters | {"keys": json.dumps(keys)})
            db.execute("INSERT INTO claims SELECT value, ?, ? FROM json_each(?)", (origin.scope, self._owner, free))
            return free

        self.sweep()
        return set(json.loads(self._cache.run(take_free)))

    def release(self, keys: Iterable[str]) -> None:
        if released := list(keys):
            sql = "DELETE FROM claims WHERE owner = ? AND key IN (SELECT value FROM json_each(?))"
            # If the cache cannot be written, that is being reported already, and the claims end with their owner.
            with suppress(MathmarkError):
                self._cache.query(sql, self._owner, json.dumps(released))

    def sweep(self) -> None:
        """End the claims of owners that died."""
        if time.monotonic() - self._swept_at >= SWEEP_EVERY_S:
            self._cache.run(self._end_dead_owners)
            self._swept_at = time.monotonic()

    def close(self) -> None:
        if alive := self._alive:
            self._alive = None
            alive.close()
            with suppress(MathmarkError):
                self._cache.run(lambda db: self._end(db, self._owner))

    def _file(self, owner: str) -> Path:
        return self._cache.path.with_name(self._prefix + owner)

    def _end_dead_owners(self, db: sqlite3.Connection) -> None:
        # On a network disk the listing can be out of date, so only the lock tells who lives.
        names = (path.name for path in self._cache.path.parent.iterdir())
        owners = {name.removeprefix(self._prefix) for name in names if name.startswith(self._prefix)}
        owners |= {owner for (owner,) in db.execute("SELECT DISTINCT owner FROM claims")}
        for owner in owners - {self._owner}:
            # Another user's file may be closed to us, and is then taken to be in use.
            with suppress(PermissionError):
                if not is_locked(self._file(owner)):
                    self._end(db, owner)

    def _end(self, db: sqlite3.Connection, owner: str) -> None:
        self._file(owner).unlink(missing_ok=True)
        db.execute("DELETE FROM claims WHERE owner = ?", (owner,))
