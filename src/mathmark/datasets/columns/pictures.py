"""Which of a table's columns hold pictures, as bytes or as the names of files."""

import re
from collections.abc import Iterator
from typing import Any

from mathmark.datasets.pictures import decoded
from mathmark.files.columns import Record
from mathmark.files.nesting import unpacked
from mathmark.files.resolver import Column
from mathmark.files.rows import Cell

_FILE_NAME = re.compile(r"[^\n{}<>|$]{1,300}\.(?:png|jpe?g|gif|webp|bmp|tiff?|svg|eps|emf|wmf)(?:\?\S*)?", re.I)
_OTHER_NAME = re.compile(r"https?://\S+|\S+\.pdf")
_FOR_PICTURES = re.compile(r"image|img|picture|figure|diagram|photo", re.IGNORECASE)


def holds_pictures(column: Column) -> bool:
    is_named = bool(_FOR_PICTURES.search(column.path))
    found = [any(_in_cell(cell, is_sure=is_named)) for cell in column.filled]
    # A column for pictures can be empty for its first thousand rows.
    return any(found) or not found if is_named else bool(found) and all(found)


def pictures_of(record: Record, headers: list[str], chat: str | None) -> Cell:
    found = [picture for header in headers for picture in _in_cell(record.cell(header), is_sure=True)]
    found += _in_chat(record.cell(chat)) if chat else ()
    # Beside the pictures themselves, names are only what they were once called.
    return [each for each in found if isinstance(each, bytes)] or found


def _in_chat(cell: Any) -> Iterator[bytes | str]:
    for part in cell if isinstance(cell, list) else ():
        if isinstance(part, dict) and part.get("role") != "assistant":
            yield from _in_chat(part.get("content"))
            yield from _in_cell(part.get("image_url") or part.get("image"), is_sure=True)


def _in_cell(cell: Any, *, is_sure: bool) -> Iterator[bytes | str]:
    cell = unpacked(cell, ('["', "['", "{'", '{"', "[{"))
    if isinstance(cell, bytes):
        yield cell
    elif isinstance(cell, list):
        for each in cell:
            yield from _in_cell(each, is_sure=is_sure)
    elif isinstance(cell, dict):
        yield from _in_cell(next(filter(None, map(cell.get, ("bytes", "path", "url", "src"))), None), is_sure=is_sure)
    elif isinstance(cell, str) and (embedded := decoded(cell.strip())):
        yield embedded
    elif isinstance(cell, str):
        names = [name.strip() for name in re.split(r"[;\n]|,\s", cell.strip())]
        if all(_FILE_NAME.fullmatch(name) or (is_sure and _OTHER_NAME.fullmatch(name)) for name in names):
            yield from names
