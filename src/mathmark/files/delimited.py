"""CSV and its relatives, with any usual separator."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any

from mathmark.files.escapes import unguard
from mathmark.files.headless import first_data_row, is_data, numbered_names
from mathmark.files.notices import Notices
from mathmark.files.rows import (
    HEADER_SEARCH_ROWS,
    MAX_CELL_CHARACTERS,
    MAX_COLUMNS,
    Cell,
    Row,
    SourceFile,
    column_names,
    find_header,
)

_SEPARATORS = ",;\t|"
# Stands in for the separator of a one-column file, whose commas are text.
_NO_SEPARATOR = "\uffff"
_TOP_CHARACTERS = 500_000
_ROWS_COMPARED = 100
_QUOTES_TRIED = 50
_DECIMAL_POINT_CELL = re.compile(r'(?:^|;)[ "]*-?(?![1-9]\d{0,2}\.\d{3}\b)\d+\.\d+[ "\r]*(?:;|$)', re.MULTILINE)
_DECIMAL_COMMA = re.compile(r"\s*[-−]?\d+,\d+(?:[eE][-+]?\d+)?\s?%?\s*")
_ERROR_VALUES = frozenset({"#NAME?", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NULL!", "#ERROR!"})
_THOUSANDS = re.compile(r"\s*[-−]?[1-9]\d{0,2},\d{3}\s*")


@dataclass(frozen=True, slots=True)
class _Layout:
    separator: str
    header_index: int
    spaced: bool
    decimal_commas: bool
    # Then `header_index` is that of the first row of data.
    headless: bool = False


def read_delimited(source: SourceFile) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS + 1))
    with source.text() as stream:
        layout = _layout(stream.read(_TOP_CHARACTERS), source)
    if layout is None:
        return
    notices = Notices(source.name)
    records = _records(source, layout, notices)
    number, header = next(records, (0, []))
    # A spreadsheet can save thousands of columns that were only ever formatted.
    if len(header) > MAX_COLUMNS and not "".join(header[MAX_COLUMNS:]).strip():
        header = header[: max((place for place, cell in enumerate(header, 1) if cell.strip()), default=1)]
    source.refuse_wide(number, len(header))
    if layout.headless:
        names, records = numbered_names(len(header)), chain([(number, header)], records)
    else:
        names = column_names([unguard(cell) for cell in header], number, source)
    width = len(names)
    whole_rows: list[list[str]] = []
    for number, record in records:
        joined = "".join(record)
        if not joined or joined.isspace():
            continue
        fault = None
        if len(record) != width:
            fault = _shift(record, whole_rows, names) if len(record) < width else None
            record = _fitted(record, width, number, source)
        elif len(whole_rows) < _ROWS_COMPARED:
            whole_rows.append(record)
        if len(joined) > MAX_CELL_CHARACTERS and max(map(len, record)) > MAX_CELL_CHARACTERS:
            raise source.oversized_cell(number)
        if "'" in joined:
            record = [unguard(cell) for cell in record]
        cells: dict[str, Cell] = dict(zip(names, record, strict=True))
        if layout.decimal_commas and "," in joined:
            for name, cell in zip(names, record, strict=True):
                if _DECIMAL_COMMA.fullmatch(cell):
                    cells[name] = _with_point(cell, number, notices if source.expects(name) else None)
        row = Row(number, cells, fault=fault)
        if "#" in joined and not _ERROR_VALUES.isdisjoint(record):
            row.damaged = {name: "an error" for name in names if cells[name] in _ERROR_VALUES}
            notices.add_damage(row, source)
        yield row
    notices.warn()


def header_and_dialect(source: SourceFile) -> tuple[int, dict[str, Any]]:
    """For a reader that passes records on as they are. Without a header, the index is that before the first row."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS + 1))
    with source.text() as stream:
        layout = _layout(stream.read(_TOP_CHARACTERS), source)
    if layout is None:
        return -1, {}
    return layout.header_index - layout.headless, {"delimiter": layout.separator, "skipinitialspace": layout.spaced}


def _layout(top: str, source: SourceFile) -> _Layout | None:
    if not top.strip():
        return None
    candidates, without_header = [], []
    for separator in _SEPARATORS:
        rows: list[list[str]] = []
        # A wrong separator can make nonsense of the quotes; the rows before that still count.
        with suppress(csv.Error):
            rows.extend(islice(csv.reader(io.StringIO(top, newline=""), delimiter=separator), HEADER_SEARCH_ROWS))
        rank, index = find_header(rows, source)
        candidates.append((rank, separator, index, rows[index] if rows else []))
        if found := first_data_row(rows, source):
            share, first = found
            without_header.append(((separator == "\t", -first, share), rank[0], separator, first))
    (known, *_), separator, index, header = max(candidates, key=lambda candidate: candidate[0])
    # A header that one separator reveals counts for all, even if its names are unknown.
    if without_header and known <= max(without_header)[1] and (len(header) < 2 or is_data(header)):
        *_, separator, index = max(without_header)
        return _Layout(separator, index, False, _has_decimal_commas(separator, top), headless=True)
    if len(header) < 2:
        return _Layout(_NO_SEPARATOR, index, spaced=False, decimal_commas=False)
    return _Layout(
        separator,
        index,
        spaced=not header[0].startswith(" ") and all(cell.startswith(" ") for cell in header[1:]),
        decimal_commas=_has_decimal_commas(separator, top),
    )


def _has_decimal_commas(separator: str, top: str) -> bool:
    return separator == ";" and not _DECIMAL_POINT_CELL.search(top)


def _records(source: SourceFile, layout: _Layout, notices: Notices) -> Iterator[tuple[int, list[str]]]:
    """The header and the records below it, numbered as a spreadsheet would show them."""
    parse = partial(csv.reader, delimiter=layout.separator, skipinitialspace=layout.spaced, strict=True)
    padding = re.compile(rf'(?<!")("(?:"")*) +(?=[{re.escape(layout.separator)}\r\n]|\Z)')
    number, width = layout.header_index + 1, 0
    record_lines: list[str] = []

    def noted(lines: Iterator[str]) -> Iterator[str]:
        for line in lines:
            # Spaces after a closing quotation mark are no part of the cell.
            record_lines.append(padding.sub(r"\1", line) if '" ' in line else line)
            yield record_lines[-1]

    with source.text() as stream:
        lines = noted(source.lines(stream))
        reader = parse(lines)
        try:
            list(islice(csv.reader(lines, delimiter=layout.separator), layout.header_index))
            while True:
                record_lines.clear()
                try:
                    record = next(reader, None)
                except csv.Error as error:
                    if "expected after" not in str(error):
                        raise
                    record = _with_closing_quote(record_lines, lines, parse, layout.separator, width)
                    notices.add("a cell lacked its closing quotation mark, and was ended at the next cell.", number)
                if record is None:
                    return
                yield number, record
                number, width = number + 1, width or len(record)
        except csv.Error as error:
            if "field limit" in str(error):
                raise source.oversized_cell(number) from None
            raise source.error(
                number,
                "a cell opens with a quotation mark that does not close at its end. Put the whole cell in "
                'quotes and double those inside it (""), or save the file from a spreadsheet.',
            ) from None


def _with_closing_quote(
    so_far: list[str], rest: Iterator[str], parse: Callable[..., Iterator[list[str]]], separator: str, width: int
) -> list[str]:
    """The record whose open cell runs into the opening quote of the next, if only one reading fits the header."""
    *above, line = so_far
    for opening in islice(re.finditer(f'{re.escape(separator)}"', line), min(width, _QUOTES_TRIED)):
        before, after = line[: opening.start()], line[opening.start() + 1 :]
        try:
            left = next(parse([*above, f'{before}"']))
        except csv.Error:
            continue
        # With as many cells before the quote, the line could be a row of its own.
        is_own_row = above and before.count(separator) >= len(left) - 1
        if not is_own_row and len(record := left + next(parse(chain([after], rest)))) == width:
            return record
        break
    raise csv.Error


def _shift(record: list[str], whole_rows: list[list[str]], names: list[str]) -> str | None:
    """A short row may only lack its last cells. It has slipped if a word stands left of the column that it fills."""
    missing = len(names) - len(record)
    for place, cell in enumerate(record):
        usual = sum(row[place + missing] == cell for row in whole_rows)
        if usual > 1 and any(map(str.isalpha, cell[1:])) and all(row[place] != cell for row in whole_rows):
            return (
                f"it has {len(record)} cells and the header has {len(names)}, so {cell[:40]!r} stands under "
                f"{names[place]!r} and not {names[place + missing]!r}. Check its separators and quotation marks"
            )
    return None


def _fitted(record: list[str], width: int, number: int, source: SourceFile) -> list[str]:
    if any(cell.strip() for cell in record[width:]):
        raise source.error(
            number,
            f"it has {len(record)} cells and the header has {width}. "
            'Put quotes around a cell that holds the separator, as in "1,000".',
        )
    return record[:width] + [""] * (width - len(record))


def _with_point(cell: str, number: int, notices: Notices | None) -> str:
    if _THOUSANDS.fullmatch(cell):
        result, message = cell, "the comma could mark decimals or thousands, so the cell was left as it is."
    else:
        result = cell.replace(",", ".")
        message = "a comma between digits was read as a decimal point. Write a list with a space: 1, 2."
    if notices:
        notices.add(message, number, cell)
    return result
