"""Processes take turns with the cache's file, so that it is safe on a disk that several machines share.

SQLite's write-ahead log makes a commit cheap, but its users must share memory, unless there is only one. So one
process at a time opens the file, and closes it a moment later. Closing and opening is also what makes a network file
system hand one machine's writes to another.
"""

import logging
import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mathmark.files.locks import NoLocks, locked

log = logging.getLogger(__name__)

# Ending a turn waits for the disk, so turns are long unless others want one too.
LONG_TURN_S = 0.5
SHORT_TURN_S = 0.05
STAYS_CROWDED_S = 10.0
QUIET_WAIT_S = 15.0
# A living process would have ended its turn by then.
ABANDONED_AFTER_S = 5.0


class Turns:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock, self._queue, self._marker = (Path(f"{path}.{name}") for name in ("lock", "queue", "turn"))
        self._crowded_until = 0.0

    @property
    def length_s(self) -> float:
        return SHORT_TURN_S if time.monotonic() < self._crowded_until else LONG_TURN_S

    @contextmanager
    def take(self) -> Iterator[None]:
        with ExitStack() as turn:
            # Whoever waits holds the queue, or a busy process would take every turn.
            with locked(self._queue):
                if not self._lock_within(0, turn):
                    if not self._lock_within(QUIET_WAIT_S, turn):
                        log.warning("Waiting for another mathmark process, busy or suspended, to close %s.", self._path)
                        turn.enter_context(locked(self._lock))
                    self._crowded_until = time.monotonic() + STAYS_CROWDED_S
            self._mark()
            turn.callback(self._marker.unlink, missing_ok=True)
            yield

    def _lock_within(self, seconds: float, turn: ExitStack) -> bool:
        try:
            turn.enter_context(locked(self._lock, seconds))
        except TimeoutError:
            return False
        return True

    def _mark(self) -> None:
        """Some disks grant each machine its own locks. Making a file is exclusive even there, and finds them out."""
        host, found, deadline = socket.gethostname(), self._try_marking(), time.monotonic() + ABANDONED_AFTER_S
        while found is not None:
            if found.partition("\n")[0] == host or time.monotonic() > deadline:
                self._marker.unlink(missing_ok=True)
                found, deadline = self._try_marking(), time.monotonic() + ABANDONED_AFTER_S
                continue
            time.sleep(SHORT_TURN_S)
            if (now := self._try_marking()) != found:
                if now is None:
                    self._marker.unlink()
                raise NoLocks(self._path, "does not share its file locks between machines")

    def _try_marking(self) -> str | None:
        """None if the marker is now ours, or else what it holds."""
        try:
            self._marker.touch(exist_ok=False)
        except FileExistsError:
            with suppress(FileNotFoundError):
                return self._marker.read_text(errors="replace")
            return "gone"
        # On a full disk it stays empty.
        with suppress(OSError):
            self._marker.write_text(f"{socket.gethostname()}\n{uuid.uuid4()}")
        return None
