"""Reading xlsx: the right sheet, and each cell as the text that its author sees."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from itertools import takewhile
from typing import Any

import openpyxl

from mathmark.errors import InputError
from mathmark.files.escapes import continued_column, unescape_xml
from mathmark.files.headless import first_data_row, numbered_names
from mathmark.files.notices import Notices
from mathmark.files.rows import (
    HEADER_SEARCH_ROWS,
    MAX_CELL_CHARACTERS,
    MAX_DOCUMENT_BYTES,
    Row,
    SourceFile,
    choose_table,
    column_names,
    find_header,
)
from mathmark.files.sheet_cells import UNCALCULATED, floating_pictures, numbered_rows

_ANSWER_HEADER = re.compile(r"answer|reference|solution|result", re.IGNORECASE)
# A typed number has fewer digits than this, and a formula's result has more.
_COMPUTED_DIGITS = 7

_BROKEN_WORKBOOK = (
    zipfile.BadZipFile,
    zlib.error,
    SyntaxError,
    LookupError,
    TypeError,
    ValueError,
    OSError,
    EOFError,
    NotImplementedError,
)


def read_workbook(source: SourceFile) -> Iterator[Row]:
    try:
        with zipfile.ZipFile(source.path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        source.refuse_past(MAX_DOCUMENT_BYTES, unpacked, "Save the sheet as CSV.")
        # openpyxl warns about styles and extensions that it drops, which matter only when saving.
        warnings.filterwarnings("ignore", module=r"openpyxl\.")
        with closing(openpyxl.load_workbook(source.path, read_only=True, data_only=True, rich_text=True)) as workbook:
            yield from _read_sheet(*_choose_sheet(workbook, source), source)
    except InputError:
        raise
    except _BROKEN_WORKBOOK as error:
        raise InputError(
            f"{source.name} is not a readable xlsx workbook ({error}). Save it again, without a password."
        ) from None


def _choose_sheet(workbook: Any, source: SourceFile) -> tuple[Any, int, int]:
    """The sheet, the index of its header row and 0; or with no header, the index and width of its first row."""
    headers, tops = {}, {}
    for sheet in workbook.worksheets:
        if source.sheet is not None or sheet.sheet_state == "visible":
            stored = dict(takewhile(lambda row: row[0] <= HEADER_SEARCH_ROWS, numbered_rows(sheet)))
            top = [list(map(_text, stored.get(number, ()))) for number in range(1, max(stored, default=0) + 1)]
            headers[sheet.title], tops[sheet.title] = find_header(top, source), top
    filled_first = sorted(headers, key=lambda title: headers[title][0][1] == 0)
    title = choose_table({title: headers[title][0][0] for title in filled_first}, "sheet", source)
    if found := first_data_row(tops[title], source):
        return workbook[title], found[1], len(tops[title][found[1]])
    return workbook[title], headers[title][1], 0


def _read_sheet(sheet: Any, header_index: int, headless_width: int, source: SourceFile) -> Iterator[Row]:
    rows = (row for row in numbered_rows(sheet) if row[0] > header_index)
    if headless_width:
        names = numbered_names(headless_width)
    else:
        header_number, header_cells = next(rows, (0, ()))
        names = column_names([_text(cell) for cell in header_cells], header_number, source)
    continues = {name: first for name in names if (first := continued_column(name)) in names}
    notices = Notices(source.name)
    pictures = floating_pictures(sheet)
    answer_columns = [index for index, name in enumerate(names) if _ANSWER_HEADER.search(name)]
    for number, row in rows:
        texts = [_text(cell) for cell in row]
        if not any(text.strip() for text in texts):
            continue
        if max(map(len, texts)) > MAX_CELL_CHARACTERS:
            raise source.oversized_cell(number)
        for index in answer_columns:
            if index < len(row):
                texts[index] = _answer_as_shown(row[index], texts[index], number, notices)
        cells = dict.fromkeys(names, "")
        cells.update(zip(names, texts, strict=False))
        cells.update(
            (f"column {position}", text) for position, text in enumerate(texts, 1) if position > len(names) and text
        )
        for name, first in continues.items():
            cells[str(first)] += cells.pop(name)
        damaged = {name: what for name, cell in zip(names, row, strict=False) if (what := _damage(cell))}
        read = Row(number, {**cells}, damaged or None)
        for column, picture in pictures.pop(number, []):
            beside = "Answer picture" if column in answer_columns else "Picture on the sheet"
            read.cells[beside] = [*read.cells.get(beside, []), {"bytes": picture}]
        notices.add_damage(read, source)
        yield read
    for number in pictures:
        notices.add("a picture starts on a row with no problem, and is not used. Move it onto its problem's.", number)
    notices.warn()


def _damage(cell: Any) -> str | None:
    if isinstance(cell.value, date):
        return "a date"
    if isinstance(cell.value, time | timedelta):
        return "a time"
    if cell.data_type == UNCALCULATED:
        return "a formula with no saved result"
    return "an error" if cell.data_type == "e" else None


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return unescape_xml(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return _number(value, cell.number_format or "")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def _answer_as_shown(cell: Any, text: str, number: int, notices: Notices) -> str:
    """An answer formatted to three places is an answer to three places: 0.050, not 0.05."""
    places = _places_shown(cell.number_format or "") if type(cell.value) in (int, float) else None
    if places is None:
        return text
    exact = Decimal(text)
    shown = exact.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP, Context(prec=400))
    if shown == exact:
        return f"{shown:f}"
    if len(exact.as_tuple().digits) >= _COMPUTED_DIGITS and shown:
        notices.add("the answer is taken as the sheet shows it, rounded. Show more places to keep them.", number, shown)
        return f"{shown:f}"
    notices.add("the sheet shows the answer rounded, and it is taken in full. Type it as you want it.", number, text)
    return text


def _places_shown(number_format: str) -> int | None:
    codes = re.sub(r'"[^"]*"|\\.|\[[^\]]*\]|_.', "", number_format.partition(";")[0])
    found = re.fullmatch(r"[^%/Ee]*0\.(0{1,15})[^%/Ee#]*", codes)
    return len(found[1]) if found else None


def _number(value: float, number_format: str) -> str:
    """Typing 5%, 0 1/3 or 007 stores a bare number, and leaves the rest in the cell's format."""
    # A spreadsheet keeps 15 digits; the rest is binary noise.
    exact = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    codes = re.sub(r'"[^"]*"|\\.', "", number_format)
    if "%" in codes:
        return f"{(exact * 100).normalize():f}%"
    if "?/" in codes and abs((fraction := Fraction(value).limit_denominator(9999)) - value) < 1e-12:
        return str(fraction)
    return f"{exact:f}".zfill(len(codes) if set(codes) == {"0"} else 0)
