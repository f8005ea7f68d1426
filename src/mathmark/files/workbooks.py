"""Reading xlsx: the right sheet, and each cell as the text that its author sees."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from itertools import chain, repeat, takewhile
from typing import Any

import openpyxl

from mathmark.errors import InputError
from mathmark.files.escapes import continued_column, unescape_xml
from mathmark.files.grids import Grid, column_names, find_header, find_start, note_damage
from mathmark.files.notices import Notices
from mathmark.files.rows import HEADER_SEARCH_ROWS, MAX_DOCUMENT_BYTES, Row, SourceFile, choose_table
from mathmark.files.sheet_cells import UNCALCULATED, floating_pictures, numbered_rows

_ANSWER_HEADER = re.compile(r"answer|reference|solution|result", re.IGNORECASE)
_FIXED_PLACES = re.compile(r"[^%/Ee]*0\.(0{1,15})[^%/Ee#]*")
_DECIMAL_OR_LIST = re.compile(r"-?(?![1-9]\d{0,2},\d{3}$)\d+,\d+")
# A typed number has fewer digits than this, and a formula's result has more.
_COMPUTED_DIGITS = 7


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
    except Exception as error:
        # A damaged file makes zipfile, the XML parser and openpyxl raise errors of any kind.
        raise InputError(
            f"{source.name} is not a readable xlsx workbook ({error}). Save it again, without a password."
        ) from None


def _choose_sheet(workbook: Any, source: SourceFile) -> tuple[Any, Grid]:
    """The sheet and its top rows."""
    tops = {}
    for sheet in workbook.worksheets:
        if source.sheet is not None or sheet.sheet_state == "visible":
            stored = dict(takewhile(lambda row: row[0] <= HEADER_SEARCH_ROWS, numbered_rows(sheet)))
            tops[sheet.title] = [list(map(_text, stored.get(n, ()))) for n in range(1, max(stored, default=1) + 1)]
    filled_first = sorted(tops, key=lambda title: not any(map(any, tops[title])))
    title = choose_table({title: find_header(tops[title], source)[0][0] for title in filled_first}, "sheet", source)
    return workbook[title], tops[title]


def _read_sheet(sheet: Any, top: Grid, source: SourceFile) -> Iterator[Row]:
    _, above, is_headless = find_start({sheet.title: top}, source)
    names = column_names(top[above], above + 1, source, is_data=is_headless)
    continues = {name: first for name in names if (first := continued_column(name)) in names}
    notices = Notices(source.name)
    pictures = floating_pictures(sheet)
    answer_columns = [index for index, name in enumerate(names) if _ANSWER_HEADER.search(name)]
    for number, row in numbered_rows(sheet):
        texts = [
            _answer_text(cell, number, notices) if n in answer_columns else _text(cell) for n, cell in enumerate(row)
        ]
        if number + is_headless <= above + 1 or not "".join(texts).strip():
            continue
        cells = dict(zip(names, chain(texts, repeat("")), strict=False))
        cells |= {f"column {place}": text for place, text in enumerate(texts, 1) if place > len(names) and text}
        source.refuse_large(number, cells.values())
        for name, first in continues.items():
            cells[str(first)] += cells.pop(name)
        damaged = {name: what for name, cell in zip(names, row, strict=False) if (what := _damage(cell))}
        read = Row(number, {**cells}, damaged or None)
        for column, picture in pictures.pop(number, []):
            beside = "Answer picture" if column in answer_columns else "Picture on the sheet"
            read.cells[beside] = [*read.cells.get(beside, []), {"bytes": picture}]
        note_damage(read, source, notices)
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
        return _number(value, _codes(cell))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def _answer_text(cell: Any, number: int, notices: Notices) -> str:
    """An answer formatted to three places is an answer to three places: 0.050, not 0.05."""
    text = _text(cell)
    if _DECIMAL_OR_LIST.fullmatch(text):
        notices.add("the cell holds text, which is read as a list. If it is a decimal, write a point.", number, text)
    places = type(cell.value) in (int, float) and _FIXED_PLACES.fullmatch(_codes(cell))
    if not places:
        return text
    exact = Decimal(text)
    shown = exact.quantize(Decimal(1).scaleb(-len(places[1])), ROUND_HALF_UP, Context(prec=400))
    if shown == exact:
        return f"{shown:f}"
    if len(exact.as_tuple().digits) >= _COMPUTED_DIGITS and shown:
        notices.add("the answer is taken as the sheet shows it, rounded. Show more places to keep them.", number, shown)
        return f"{shown:f}"
    notices.add("the sheet shows the answer rounded, and it is taken in full. Type it as you want it.", number, text)
    return text


def _codes(cell: Any) -> str:
    """Its number format, without literal text, colours and spacing."""
    return re.sub(r'"[^"]*"|\\.|\[[^\]]*\]|_.', "", cell.number_format or "").partition(";")[0]


def _number(value: float, codes: str) -> str:
    """Typing 5%, 0 1/3 or 007 stores a bare number, and leaves the rest in the cell's format."""
    # A spreadsheet keeps 15 digits; the rest is binary noise.
    exact = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    if "%" in codes:
        return f"{(exact * 100).normalize():f}%"
    if "?/" in codes and abs((fraction := Fraction(value).limit_denominator(9999)) - value) < 1e-12:
        return str(fraction)
    return f"{exact:f}".zfill(len(codes) if set(codes) == {"0"} else 0)
