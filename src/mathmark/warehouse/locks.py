"""Keep two processes off one run."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from mathmark.files.locks import NoLocks, is_locked, locked
from mathmark.home import Home
from mathmark.warehouse.layout import is_writable, require_writable

logger = logging.getLogger(__name__)


@contextmanager
def exclusive(home: Home, name: str) -> Iterator[None]:
    require_writable(home)
    if is_held(home, name):
        logger.info("Another process is working on the same run; waiting for it.")
    with locked(home.locks / f"{name}.lock"):
        yield


def is_held(home: Home, name: str) -> bool:
    try:
        # Long enough to outlast another process that is only looking, as this one is.
        return is_writable(home) and is_locked(home.locks / f"{name}.lock", patience_s=0.1)
    except NoLocks:
        return False
