"""CSV and its relatives, with any usual separator."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, count, islice

from mathmark.files.escapes import unguard
from mathmark.files.grids import column_names, find_start, note_damage
from mathmark.files.notices import Notices
from mathmark.files.rows import HEADER_SEARCH_ROWS, MAX_CELL_CHARACTERS, MAX_LINE_CHARACTERS, Row, SourceFile

_SEPARATORS = ",;\t|"
# Stands in for the separator of a one-column file, whose commas are text.
_NO_SEPARATOR = "\uffff"
_TOP_CHARACTERS = 500_000
_ROWS_COMPARED = 100
_QUOTES_TRIED = 50
_DECIMAL_POINT_CELL = re.compile(r'(?:^|;)[ "]*-?(?![1-9]\d{0,2}\.\d{3}\b)\d+\.\d+[ "\r]*(?:;|$)', re.MULTILINE)
_DECIMAL_COMMA = re.compile(r"\s*[-−]?\d+,\d+(?:[eE][-+]?\d+)?\s?%?\s*")
_ERROR_VALUES = frozenset({"#NAME?", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NULL!", "#ERROR!"})
_THOUSANDS = re.compile(r"\s*[-−]?[1-9]\d{0,2}([,.])\d{3}\s*")


class Delimited:
    def __init__(self, source: SourceFile) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
        self._source, self._notices = source, Notices(source.name)
        with source.text() as stream:
            top = stream.read(_TOP_CHARACTERS)
        tops = {separator: _top_rows(top, separator) for separator in _SEPARATORS}
        separator, self._above, self._is_headless = find_start(tops, source)
        first, *others = next(iter(tops[separator][self._above :]), None) or [""]
        self._separator = separator if others else _NO_SEPARATOR
        self._is_spaced = (
            not self._is_headless and bool(others) and first[:1] != " " and all(cell[:1] == " " for cell in others)
        )
        self._has_decimal_commas = self._separator == ";" and not _DECIMAL_POINT_CELL.search(top)
        # Spaces after a closing quotation mark are no part of the cell.
        self._padding = re.compile(rf'(?<!")("(?:"")*) +(?=[{re.escape(self._separator)}\r\n]|\Z)')
        self.names: list[str] = []

    def rows(self) -> Iterator[Row]:
        whole_rows: list[list[str]] = []
        for number, record, _ in self.records():
            joined, fault, width = "".join(record), None, len(self.names)
            if not joined.strip():
                continue
            if len(record) != width:
                if "".join(record[width:]).strip():
                    remedy = 'Put quotes around a cell that holds the separator, as in "1,000".'
                    raise self._source.error(number, f"it has {len(record)} cells and the header has {width}. {remedy}")
                fault = _shift(record, whole_rows, self.names) if len(record) < width else None
                record = record[:width] + [""] * (width - len(record))
            elif len(whole_rows) < _ROWS_COMPARED:
                whole_rows.append(record)
            if len(joined) > MAX_CELL_CHARACTERS:
                self._source.refuse_large(number, record)
            cells = dict(zip(self.names, map(unguard, record) if "'" in joined else record, strict=True))
            if self._has_decimal_commas:
                cells = {name: self._with_point(name, cell, number) for name, cell in cells.items()}
            row = Row(number, {**cells}, fault=fault)
            if "#" in joined:
                row.damaged = {name: "an error" for name, cell in cells.items() if cell in _ERROR_VALUES} or None
                note_damage(row, self._source, self._notices)
            yield row
        self._notices.warn()

    def records(self) -> Iterator[tuple[int, list[str], list[str]]]:
        """Each row's number as a spreadsheet shows it, its cells (none down to the header), and its lines."""
        taken: list[str] = []

        def taking() -> Iterator[str]:
            for line in self._source.lines():
                taken.append(line)
                yield line

        lines = taking()
        titles, table = csv.reader(lines, delimiter=self._separator), self._parse(lines)
        for number in count(1):
            taken.clear()
            try:
                record = next(table if number > self._above else titles, None)
            except csv.Error as error:
                record = self._with_closing_quote(taken, lines) if "expected after" in str(error) else None
                if record is None:
                    raise self._source.error(
                        number,
                        "a cell opens with a quotation mark that does not close at its end. Put the whole cell in "
                        'quotes and double those inside it (""), or save the file from a spreadsheet.',
                    ) from None
                self._notices.add("a cell lacked its closing quotation mark, and was ended at the next cell.", number)
            if record is None:
                return
            if number == self._above + 1:
                self.names = column_names(list(map(unguard, record)), number, self._source, is_data=self._is_headless)
            yield number, record if number + self._is_headless > self._above + 1 else [], taken

    def _parse(self, lines: Iterable[str]) -> Iterator[list[str]]:
        unpadded = (self._padding.sub(r"\1", line) if '" ' in line else line for line in lines)
        return csv.reader(unpadded, delimiter=self._separator, skipinitialspace=self._is_spaced, strict=True)

    def _with_closing_quote(self, so_far: list[str], rest: Iterator[str]) -> list[str] | None:
        """The record whose open cell runs into the opening quote of the next, if only one reading fits the header."""
        *above, line = so_far
        width = len(self.names)
        for opening in islice(re.finditer(f'{re.escape(self._separator)}"', line), min(width, _QUOTES_TRIED)):
            before, after = line[: opening.start()], line[opening.start() + 1 :]
            with suppress(csv.Error):
                left = next(self._parse([*above, f'{before}"']))
                # With as many cells before the quote, the line could be a row of its own.
                is_own_row = above and before.count(self._separator) >= len(left) - 1
                with suppress(csv.Error):
                    if not is_own_row and len(record := left + next(self._parse(chain([after], rest)))) == width:
                        return record
                break
        return None

    def _with_point(self, name: str, cell: str, number: int) -> str:
        if found := _THOUSANDS.fullmatch(cell):
            mark = "comma" if found[1] == "," else "point"
            result, message = cell, f"the {mark} could mark decimals or thousands, so the cell was left as it is."
        elif _DECIMAL_COMMA.fullmatch(cell):
            result = cell.replace(",", ".")
            message = "a comma between digits was read as a decimal point. Write a list with a space: 1, 2."
        else:
            return cell
        if self._source.expects(name):
            self._notices.add(message, number, cell)
        return result


def _top_rows(top: str, separator: str) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(top, newline=""), delimiter=separator), HEADER_SEARCH_ROWS))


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
