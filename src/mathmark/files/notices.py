"""Warnings about a file: one for a fault that many rows can share, and a record of all that were given."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mathmark.files.rows import Row, SourceFile

logger = logging.getLogger(__name__)

_READERS = ("mathmark.files", "mathmark.datasets")
_ROWS_SHOWN = 5
_DAMAGE_REMEDY = "Format the column as Text and type the value again."


class Notices:
    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        self._counts: dict[str, int] = {}
        self._examples: dict[str, list[str]] = {}

    def add(self, message: str, row: int, value: object = None) -> None:
        count = self._counts[message] = self._counts.get(message, 0) + 1
        if count <= _ROWS_SHOWN:
            example = str(row) if value is None else f"{row}: {str(value)[:40]!r}"
            self._examples.setdefault(message, []).append(example)

    def add_damage(self, row: Row, source: SourceFile) -> None:
        for name, what in (row.damaged or {}).items():
            if source.expects(name):
                message = f"the spreadsheet turned {name!r} into {what}. {_DAMAGE_REMEDY}"
                self.add(message, row.number, row.cells.get(name))

    def warn(self) -> None:
        for message, count in self._counts.items():
            examples = ", ".join(self._examples[message]) + (", ..." if count > _ROWS_SHOWN else "")
            where = f"row {examples}" if count == 1 else f"{count:,} rows ({examples})"
            logger.warning("%s, %s: %s", self._file_name, where, message)


class _Recorder(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread and record.getMessage() not in self.messages:
            self.messages.append(record.getMessage())
        # Python prints a warning itself only while nobody has a handler, and this one must not count.
        if logging.lastResort and not logging.getLogger("mathmark").hasHandlers():
            logging.lastResort.handle(record)


@contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """What this thread's readers warn of meanwhile, each once. They still reach the log."""
    recorder = _Recorder()
    for name in _READERS:
        logging.getLogger(name).addHandler(recorder)
    try:
        yield recorder.messages
    finally:
        for name in _READERS:
            logging.getLogger(name).removeHandler(recorder)


@contextmanager
def unheard() -> Iterator[None]:
    """For a first look at a file, whose warnings would otherwise be given twice. Other threads are still heard."""
    thread = threading.get_ident()

    def is_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != thread

    loggers = [logging.getLogger(name) for name in list(logging.root.manager.loggerDict) if name.startswith(_READERS)]
    for each in loggers:
        each.addFilter(is_elsewhere)
    try:
        yield
    finally:
        for each in loggers:
            each.removeFilter(is_elsewhere)
