"""The columns that no field uses. Short ones are kept with the problem, and any other is named in a warning."""

import json
import logging
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from mathmark.datasets.columns.contents import is_prose, message_text
from mathmark.datasets.columns.fields import most
from mathmark.datasets.labels import LEVEL
from mathmark.datasets.text import squeezed
from mathmark.files.cells import read_text
from mathmark.files.columns import Record, Table
from mathmark.files.nesting import last_name
from mathmark.files.rows import listed, name_key

logger = logging.getLogger(__name__)

MAX_KEPT_CHARACTERS = 200
_ROWS_COMPARED = 100
_CREDITS = frozenset({"source", "datasource", "url", "link", "license", "licence", "author", "citation"})
_PICTURE = re.compile(r"data:image/.*|[^\n]{1,300}\.(?:png|jpe?g|gif|webp|svg|bmp|tiff?)", re.IGNORECASE | re.DOTALL)


class UnusedColumns:
    def __init__(self, table: Table) -> None:
        self._table = table
        paths = table.unused()
        # The hub stores a picture as {"bytes": ..., "path": ...}.
        embedded = [path.removesuffix(".bytes") for path in paths if path.endswith(".bytes")]
        inside = tuple(f"{path}." for path in embedded)
        filled = {path: cells for path in paths if not path.startswith(inside) and (cells := table.filled(path))}
        self.pictures = embedded + [path for path, cells in filled.items() if all(map(_is_picture, cells))]
        filled = {path: cells for path, cells in filled.items() if path not in self.pictures}
        self.kept = [path for path, cells in filled.items() if most(cells, _short_text, 0.9)]
        # Levels are whole numbers, so "easy" or 4.5 is also kept as it was written.
        level = table.columns.get("level")
        if level and not all(map(_is_whole_level, table.filled(level))):
            self.kept.append(level)
        records = table.top()[:_ROWS_COMPARED]
        self.texts = [
            path
            for path, cells in filled.items()
            if name_key(last_name(path)) not in _CREDITS
            and _holds_text(cells[:_ROWS_COMPARED])
            and not most(records, partial(_repeats, path=path), 0.9)
        ]

    def warn(self, remedy: str) -> None:
        if self.texts:
            logger.warning("%s: the text under %s is not used. %s", self._table.name, listed(self.texts), remedy)

    def of(self, record: Record) -> str | None:
        """What is kept of a row, as JSON."""
        values = {path: text for path in self.kept if (text := _short_text(record.cell(path)))}
        return json.dumps(values, ensure_ascii=False) if values else None


def _is_whole_level(cell: Any) -> bool:
    found = LEVEL.fullmatch(read_text(cell).strip())
    return found is not None and not found["fraction"]


def _is_picture(cell: Any) -> bool:
    if isinstance(cell, list):
        return all(map(_is_picture, cell))
    return "bytes" in cell if isinstance(cell, dict) else _PICTURE.fullmatch(read_text(cell).strip()) is not None


def _short_text(cell: Any) -> str:
    if isinstance(cell, list) and not any(isinstance(item, list | dict) for item in cell):
        cell = ", ".join(map(read_text, cell))
    if not isinstance(cell, str) or len(cell) > MAX_KEPT_CHARACTERS:
        return ""
    # pandas writes 2024 as 2024.0 in a column that has gaps.
    return re.sub(r"^(\d+)\.0$", r"\1", cell.strip())


def _holds_text(cells: Sequence[Any]) -> bool:
    """Sentences, or something long such as a table. A remark that every row shares is about the file."""
    texts = [message_text(cell, "user") or message_text(cell, "assistant") for cell in cells]
    if len(texts) > 2 and len(set(texts)) == 1:
        return False
    return most(texts, lambda text: is_prose(text) or (len(text) > MAX_KEPT_CHARACTERS and " " in text), 0.25)


def _repeats(record: Record, path: str) -> bool:
    """The cell says nothing that a field does not, or is only the question set into a prompt."""
    cell = record.cell(path)
    text, question = (squeezed(message_text(each, "user")) for each in (cell, record.fields.get("question", "")))
    if not cell or cell in record.fields.values() or (question and text.find(question) >= 0):
        return True
    return any(text in squeezed(read_text(field)) for field in record.fields.values())
