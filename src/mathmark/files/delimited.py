"""CSV and its relatives, with any usual separator."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, count, islice

from mathmark.files.decimals import Decimals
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
_ERROR_VALUES = frozenset({"#NAME?", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NULL!", "#ERROR!"})


class Delimited:
    def __init__(self, source: SourceFile) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
        self._source, self._notices = source, Notices(source.name)
        with source.text() as stream:
            top = stream.read(_TOP_CHARACTERS)
        tops = {separator: list(islice(_split(top, separator), HEADER_SEARCH_ROWS)) for separator in _SEPARATORS}
        separator, self._above, self._is_headless = find_start(tops, source)
        first, *others = next(iter(tops[separator][self._above :]), None) or [""]
        self._separator = separator if others else _NO_SEPARATOR
        self._is_spaced = (
            not self._is_headless and bool(others) and first[:1] != " " and all(cell[:1] == " " for cell in others)
        )
        self._decimals = Decimals(islice(_split(top, self._separator), self._above, None), self._separator)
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
            row = Row(number, {**cells}, fault=fault)
            if self._decimals.may_be_commas:
                self._read_decimals(row, cells)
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

    def _read_decimals(self, row: Row, cells: dict[str, str]) -> None:
        for place, (name, cell) in enumerate(cells.items()):
            plain = self._decimals.plain(place, cell) if "," in cell or "." in cell else cell
            if plain is None:
                row.unclear += (name,)
            elif plain != cell:
                row.cells[name] = plain
                if self._source.expects(name):
                    message = "the file was read with decimal commas. Write a list with a space: 1, 2."
                    self._notices.add(message, row.number, cell)


def _split(top: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(top, newline=""), delimiter=separator)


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
