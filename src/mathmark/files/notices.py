"""One warning for a fault that many rows can share."""

import logging

from mathmark.files.rows import Row, Source

logger = logging.getLogger(__name__)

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

    def add_damage(self, row: Row, source: Source) -> None:
        for name, what in (row.damaged or {}).items():
            if source.expects(name):
                message = f"the spreadsheet turned {name!r} into {what}. {_DAMAGE_REMEDY}"
                self.add(message, row.number, row.cells.get(name))

    def warn(self) -> None:
        for message, count in self._counts.items():
            examples = ", ".join(self._examples[message]) + (", ..." if count > _ROWS_SHOWN else "")
            where = f"row {examples}" if count == 1 else f"{count:,} rows ({examples})"
            logger.warning("%s, %s: %s", self._file_name, where, message)
