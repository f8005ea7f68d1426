"""Locks that the system frees when their holder dies, also when that is on another machine with the same disk."""

import errno
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from mathmark.errors import MathmarkError

_POLL_S = 0.005
_UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


class NoLocks(MathmarkError):
    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(
            f"The disk that holds {path.parent} {fault}, and mathmark needs them to keep its data whole. "
            "Set MATHMARK_HOME to a folder on another disk, or have this one mounted with locks "
            "(Lustre: `flock`; NFS: without `nolock` or `local_lock`)."
        )


@contextmanager
def locked(path: Path, timeout_s: float = math.inf) -> Iterator[None]:
    """Raises TimeoutError if another still holds the lock after so long."""
    # A soft lock goes by process ids, so one that was left on another machine would never be freed.
    lock = FileLock(path, fallback_to_soft=False, thread_local=False, poll_interval=_POLL_S)
    try:
        lock.acquire(timeout=-1 if timeout_s == math.inf else timeout_s)
    except OSError as error:
        if error.errno in _UNSUPPORTED:
            raise NoLocks(path, "has no file locks") from error
        raise
    try:
        yield
    finally:
        lock.release()


def is_locked(path: Path, patience_s: float = 0) -> bool:
    try:
        with locked(path, patience_s):
            return False
    except Timeout:
        return True
