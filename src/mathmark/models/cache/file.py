"""The response cache's SQLite file: surviving damage, other processes and a folder that is read-only."""

import logging
import math
import os
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from mathmark.errors import MathmarkError
from mathmark.models.cache.format import check_version, connect, migrate
from mathmark.models.cache.salvage import salvage
from mathmark.models.cache.turns import Turns

log = logging.getLogger(__name__)
T = TypeVar("T")

# Room for SQLite's log to be folded into the file, beside the replies that are on their way.
MIN_FREE_BYTES = 8 << 20
FREE_SPACE_STALE_S = 0.02


def error_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_damage(error: Exception) -> bool:
    # The statements are fixed, so a plain SQL error means that the schema is not what was written.
    damaged = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
    return isinstance(error, UnicodeDecodeError) or error_code(error) in damaged


def _begin_log(db: sqlite3.Connection) -> None:
    """A commit then survives a killed process, without waiting for the disk each time."""
    db.execute("PRAGMA synchronous = NORMAL")
    if db.execute("PRAGMA journal_mode").fetchall()[0][0] != "wal":
        # The change rewrites a few bytes of the header, which needs no journal.
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA journal_mode = WAL")


class _Access:
    """This process's turn with a file, and its connection during that turn. Use it under `lock`."""

    def __init__(self, path: Path) -> None:
        self.lock = threading.RLock()
        self._path = path
        self._turns = Turns(path)
        self._turn: ExitStack | None = None
        self._db: sqlite3.Connection | None = None

    def begin_turn(self, is_writable: bool) -> None:
        if self._turn:
            return
        with ExitStack() as turn:
            if is_writable:
                turn.enter_context(self._turns.take())
            turn.callback(self.disconnect)
            timer = threading.Timer(self._turns.length_s, self.end_turn)
            timer.daemon = False
            timer.start()
            turn.callback(timer.cancel)
            self._turn = turn.pop_all()

    def end_turn(self) -> None:
        with self.lock:
            turn, self._turn = self._turn, None
            if turn:
                turn.close()

    def connection(self, is_writable: bool) -> sqlite3.Connection:
        if self._db is None:
            self.begin_turn(is_writable)
            db = connect(self._path, read_only=not is_writable)
            try:
                check_version(db, self._path)
                if is_writable:
                    _begin_log(db)
                    migrate(db, self._path)
            except BaseException:
                db.close()
                raise
            self._db = db
        return self._db

    def disconnect(self) -> None:
        db, self._db = self._db, None
        if db:
            # In a file that is left with a log, any idle SQLite client would keep us out. If the log cannot be folded
            # in, as on a full disk, it stays for the next turn.
            with suppress(sqlite3.DatabaseError):
                db.execute("PRAGMA journal_mode = OFF").fetchall()
            db.close()


# By process too, since a forked child does not have its parent's turn.
_ACCESS: WeakValueDictionary[tuple[int, Path], _Access] = WeakValueDictionary()


class CacheFile:
    """For any thread. The file is opened when it is needed."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        # Where it is not, the file is read in whatever format it has.
        self.is_writable = all(not each.exists() or os.access(each, os.W_OK) for each in (path, path.parent))
        self._access = _ACCESS.setdefault((os.getpid(), self.path), _Access(self.path))
        self._free_bytes, self._free_at = 0, -math.inf

    def run(self, action: Callable[[sqlite3.Connection], T]) -> T:
        """Do something with the database, which nobody else uses meanwhile. It is done again after a rebuild."""
        with self._access.lock:
            try:
                try:
                    return action(self._access.connection(self.is_writable))
                except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                    if not (is_damage(error) and self.is_writable):
                        raise
                    self.rebuild(str(error))
                    return action(self._access.connection(self.is_writable))
            except sqlite3.ProgrammingError:
                raise
            except (sqlite3.DatabaseError, OSError) as error:
                raise self._unusable(error) from error

    def query(self, sql: str, *parameters: object) -> list[Any]:
        return self.run(lambda db: db.execute(sql, parameters).fetchall())

    def rows(self, sql: str, parameters: Mapping[str, object]) -> list[dict[str, Any]]:
        return self.run(lambda db: [dict(row) for row in db.execute(sql, parameters)])

    @contextmanager
    def closed_to_all(self) -> Iterator[None]:
        """No connection of any process has the file open meanwhile."""
        with self._access.lock:
            try:
                self._access.begin_turn(self.is_writable)
                self._access.disconnect()
                yield
            except (sqlite3.OperationalError, OSError) as error:
                raise self._unusable(error) from error

    def rebuild(self, reason: str) -> None:
        with self.closed_to_all(), tempfile.TemporaryDirectory(dir=self.path.parent) as scratch:
            rebuilt = Path(scratch, "rebuilt")
            saved = salvage(self.path, rebuilt)
            aside = Path(f"{self.path}.damaged-{datetime.now(UTC):%Y%m%dT%H%M%S%f}")
            shutil.copyfile(self.path, aside)
            with suppress(FileNotFoundError):
                Path(f"{self.path}-wal").rename(f"{aside}-wal")
            rebuilt.replace(self.path)
        log.warning(
            "The response cache %s was damaged (%s). %d replies were saved; any others will be asked for "
            "again. The damaged file is kept as %s.",
            *(self.path, reason, saved, aside.name),
        )

    def require_space(self, expected_bytes: int = 0) -> None:
        if not self.is_writable:
            raise self._unusable(OSError("it is read-only"))
        if (now := time.monotonic()) - self._free_at > FREE_SPACE_STALE_S:
            self._free_bytes, self._free_at = shutil.disk_usage(self.path.parent).free, now
        if self._free_bytes < MIN_FREE_BYTES + expected_bytes:
            raise self._unusable(OSError("the disk is full"))

    def close(self) -> None:
        self._access.end_turn()

    def _unusable(self, error: Exception) -> MathmarkError:
        # SQLite also calls it busy when the disk refuses a lock.
        if error_code(error) == sqlite3.SQLITE_BUSY or getattr(error, "sqlite_errorname", "").endswith("LOCK"):
            remedy = "Close any other program that has it open, or move the home to a disk that has file locks"
        elif self.is_writable and not isinstance(error, PermissionError):
            remedy = "Free some disk space, for which `mathmark cache prune` can help"
        else:
            remedy = "Make it and its folder writable"
        return MathmarkError(
            f"The response cache {self.path} cannot be written ({error}), so no more requests are sent. "
            f"{remedy}, then repeat the command."
        )
