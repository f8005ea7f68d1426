"""A table's rows, with their cells under our field names."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path

from mathmark.errors import InputError
from mathmark.files.cells import read_text
from mathmark.files.nesting import cell_at
from mathmark.files.reading import SPREADSHEET_SUFFIXES, read_rows
from mathmark.files.resolver import Aliases, Column, Resolver, Rule, by_name
from mathmark.files.rows import Cell, Row, listed, name_key

TOTAL = "is a total or a dividing line"

_TOP_ROWS = 1000
_NOT_DATA = re.compile(r"# .*|[-=_*–—` ]{3,}|(?i:(?:grand )?totals?|sum|average|mean|accuracy|overall):?")
_AMOUNT = r"(?:(?:/|out of) ?)?\d+(?:[.,]\d+)?(?: ?/ ?\d+)? ?(?:%|marks?|points?|pts?)?"
_TOTAL_WORDS = (
    r"(?:(?:grand|sub|overall|paper|exam|section|question|marks?)[- ]?)?totals?"
    r"(?: (?:of |number of )?(?:marks?|points?|score))?(?: available| possible)?"
    r"(?: for (?:the |this )?(?:paper|exam|section|part|question|q) ?\w{0,2})?"
    r"|max(?:imum|\.)? (?:marks?|points)|sum|end of (?:the )?(?:paper|exam|examination|test|questions)"
)
_FOOTER_CELL = re.compile(rf"[(\[]?(?:({_TOTAL_WORDS})[ :=.(-]*(?:is )?)?(?:{_AMOUNT}|marks|points)?[)\]]?", re.I)
_MAX_FOOTER_CHARACTERS = 80


def expected_headers(aliases: Aliases, chosen: Mapping[str, str]) -> list[str]:
    return [*filter(None, chosen.values()), *aliases, *chain.from_iterable(aliases.values())]


@dataclass(slots=True)
class Record:
    """A row, with its cells under our field names. A field that the row lacks is absent."""

    row: Row
    fields: dict[str, Cell]

    def text(self, field: str) -> str:
        cell = self.fields.get(field, "")
        return (cell if type(cell) is str else read_text(cell)).strip()

    def cell(self, header: str) -> Cell:
        """By the file's own name for it, or a path."""
        return cell_at(self.row.cells, header) or ""


def _is_footer(record: Record) -> bool:
    """A word such as "Total" in any column, with only marks beside it. A reply or a part can say that too."""
    if record.fields.get("response") or record.text("part").isdecimal():
        return False
    has_word = False
    for cell in record.row.cells.values():
        if not isinstance(cell, str) or len(cell) > _MAX_FOOTER_CHARACTERS:
            return False
        if not (found := _FOOTER_CELL.fullmatch(cell.strip())):
            return False
        has_word = has_word or bool(found[1])
    return has_word


class FileTable(Resolver):
    """The top rows are read at once, so a caller can look before it streams."""

    def __init__(
        self,
        rows: Callable[[], Iterator[Row]],
        aliases: Aliases,
        chosen: Mapping[str, str],
        name: str,
        rules: Sequence[Rule] = (),
        vital: Collection[str] = (),
    ) -> None:
        self._rows = rows
        self.is_spreadsheet = name.lower().endswith(SPREADSHEET_SUFFIXES)
        self._rest: Iterator[Row] | None = rows()
        self._top = list(islice(self._rest, _TOP_ROWS))
        if not self._top:
            raise InputError(f"{name} has no rows of data.")
        headers = list(dict.fromkeys(chain.from_iterable(row.cells for row in self._top)))
        super().__init__(name, headers, [row.cells for row in self._top if not self.flaw(Record(row, {}))], aliases)
        self.columns = self.resolve(chosen, rules, vital)
        self._derived: list[tuple[str, Callable[[Record], Cell]]] = []
        self._derived_from: set[str] = set()

    @classmethod
    def read(
        cls,
        path: Path | str,
        aliases: Aliases,
        *,
        columns: Mapping[str, str] | None = None,
        encoding: str = "utf-8",
        sheet: str | None = None,
        shown_as: str | None = None,
    ) -> "FileTable":
        name, chosen = shown_as or str(path), columns or {}
        expected = expected_headers(aliases, chosen)
        rows = partial(read_rows, path, expected=expected, encoding=encoding, sheet=sheet, shown_as=name)
        return cls(rows, aliases, chosen, name)

    def require(self, field: str) -> None:
        if field not in self.columns:
            raise InputError(
                f"{self.name} has no {field} column. It has: {listed(self.paths)}. "
                f"Say which one it is with --column {field}=HEADER."
            )

    def unused(self) -> list[Column]:
        """The columns, and the values inside objects, that no field uses."""
        used = [*self.columns.values(), *self._derived_from]
        objects = {path[: dot.start()] for path in (*self.paths, *used) for dot in re.finditer(r"\.", path)}
        taken = tuple(f"{path}." for path in used)
        return [self.column(path) for path in self.paths if path not in objects and not f"{path}.".startswith(taken)]

    def derive(self, field: str, make: Callable[[Record], Cell], *headers: str) -> None:
        """Compute a field from the fields so far and the row's cells under `headers`."""
        self._derived.append((field, make))
        self._derived_from.update(headers)
        if headers:
            self.columns.setdefault(field, headers[0])

    def top(self) -> list[Record]:
        """The first rows of data."""
        return [record for record in self._records(iter(self._top)) if not self.flaw(record)]

    def __iter__(self) -> Iterator[Record]:
        rest, self._rest = self._rest, None
        is_at_hand = rest is not None or len(self._top) < _TOP_ROWS
        return self._records(chain(self._top, rest or ()) if is_at_hand else self._rows())

    def flaw(self, record: Record, vital: Collection[str] = ()) -> str | None:
        """Why a row is unusable: it is no data, or a spreadsheet damaged one of its `vital` fields."""
        row = record.row
        if row.fault:
            return row.fault
        if row.damaged:
            for field in vital:
                if what := row.damaged.get(self.columns.get(field, "")):
                    return f"the spreadsheet turned its {field} into {what} ({record.text(field)})"
        header, first = next(iter(row.cells.items()), ("", ""))
        if first == header and all(name == cell for name, cell in row.cells.items() if cell):
            return "repeats the header" if header else "is empty"
        if isinstance(first, str) and _NOT_DATA.fullmatch(first):
            rest = [read_text(cell) for cell in list(row.cells.values())[1:]]
            if first.startswith("#"):
                return "is a comment" if rest and not any(rest) else None
            if not any(character.isalpha() for cell in rest for character in cell):
                return TOTAL
        return TOTAL if _is_footer(record) else None

    def refuse_unclear_answer(self, record: Record) -> None:
        field = "reference" if record.fields.get("reference") else "solution"
        if self.columns.get(field) in record.row.unclear:
            raise InputError(
                f"{self.name}, row {record.row.number}: the file does not show whether it writes decimals with a comma "
                f"or a point, so the answer {record.text(field)!r} can be read in two ways. Save the sheet as xlsx, or "
                "write a decimal as 2.5 or $1.250$, a whole number as 1250, and a list with a space, as 2, 5."
            )

    def _records(self, rows: Iterator[Row]) -> Iterator[Record]:
        pairs = lru_cache(maxsize=256)(self._pairs)
        nested = [(field, path) for field, path in self.columns.items() if path not in self.headers]
        for row in rows:
            cells = row.cells
            record = Record(row, {field: cells[header] for field, header in pairs(tuple(cells))})
            for field, path in nested:
                if (cell := cell_at(cells, path)) is not None:
                    record.fields[field] = cell
            for field, make in self._derived:
                record.fields[field] = make(record)
            yield record

    def _pairs(self, headers: tuple[str, ...]) -> list[tuple[str, str]]:
        """JSON rows can differ: a key may be spelled in another case, or first appear far down."""
        if late := tuple(header for header in headers if header not in self.headers):
            settled = {*self.columns, *self.chosen}
            unmatched = {field: names for field, names in self.aliases.items() if field not in settled}
            self.columns |= by_name(unmatched)(late)
        by_key = {name_key(header): header for header in headers}
        return [
            (field, header if header in headers else by_key[name_key(header)])
            for field, header in self.columns.items()
            if name_key(header) in by_key
        ]
