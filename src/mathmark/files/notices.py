"""Warnings about a file: one for a fault that many rows can share, and a record of all that were given."""

import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

logger = logging.getLogger(__name__)

_READERS = ("mathmark.files", "mathmark.datasets")
_ROWS_SHOWN = 5


class Notices:
    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = defaultdict(list)

    def add(self, message: str, row: int, value: object = None) -> None:
        self._counts[message] += 1
        if self._counts[message] <= _ROWS_SHOWN:
            self._examples[message].append(str(row) if value is None else f"{row}: {str(value)[:40]!r}")

    def warn(self) -> None:
        for message, count in self._counts.items():
            examples = ", ".join(self._examples[message]) + (", ..." if count > _ROWS_SHOWN else "")
            where = f"row {examples}" if count == 1 else f"{count:,} rows ({examples})"
            logger.warning("%s, %s: %s", self._file_name, where, message)


@contextmanager
def recorded_warnings(*, logged: bool = True) -> Iterator[list[str]]:
    """What this thread's readers warn of meanwhile, each once."""
    messages: list[str] = []
    thread = threading.get_ident()

    def passes(record: logging.LogRecord) -> bool:
        if record.thread == thread and record.levelno >= logging.WARNING and record.getMessage() not in messages:
            messages.append(record.getMessage())
        return logged or record.thread != thread

    loggers = [logging.getLogger(name) for name in list(logging.root.manager.loggerDict) if name.startswith(_READERS)]
    for each in loggers:
        # In front, so that what is unheard is not recorded further out.
        each.filters.insert(0, passes)
    try:
        yield messages
    finally:
        for each in loggers:
            each.removeFilter(passes)


# For a second look at a file, whose warnings would otherwise be given twice.
unheard = partial(recorded_warnings, logged=False)
