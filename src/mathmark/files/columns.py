"""Match a file's headers to our field names."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import chain, islice
from pathlib import Path

from mathmark.errors import InputError
from mathmark.files.cells import read_text
from mathmark.files.nesting import cell_at, common_paths
from mathmark.files.reading import read_rows
from mathmark.files.rows import Cell, Row, header_keys, listed, name_key

# Field -> the other headers that mean it. The field's own name ranks first unless it is listed.
Aliases = Mapping[str, Sequence[str]]

_TOP_ROWS = 1000
_NOT_DATA = re.compile(r"# .*|[-=_*–—` ]{3,}|(?i:(?:grand )?totals?|sum|average|mean|accuracy|overall):?")
_AMOUNT = r"(?:(?:/|out of) ?)?\d+(?:[.,]\d+)?(?: ?/ ?\d+)? ?(?:%|marks?|points?|pts?)?"
_TOTAL = (
    r"(?:(?:grand|sub|overall|paper|exam|section|question|marks?)[- ]?)?totals?"
    r"(?: (?:of |number of )?(?:marks?|points?|score))?(?: available| possible)?"
    r"(?: for (?:the |this )?(?:paper|exam|section|part|question|q) ?\w{0,2})?"
    r"|max(?:imum|\.)? (?:marks?|points)|sum|end of (?:the )?(?:paper|exam|examination|test|questions)"
)
_FOOTER_CELL = re.compile(rf"[(\[]?(?:(?P<word>{_TOTAL})[ :=.(-]*(?:is )?)?(?:{_AMOUNT}|marks|points)?[)\]]?", re.I)
_MAX_FOOTER_CHARACTERS = 80


def expected_headers(aliases: Aliases, chosen: Mapping[str, str]) -> list[str]:
    return [*filter(None, chosen.values()), *aliases, *chain.from_iterable(aliases.values())]


def match_columns(
    headers: Collection[str],
    aliases: Aliases,
    chosen: Mapping[str, str],
    shown_as: str,
    has_path: Callable[[str], bool] = lambda path: False,
) -> dict[str, str]:
    """Field -> header. `chosen` is the user's --column FIELD=HEADER; an empty HEADER leaves a field out."""
    by_key: dict[str, str] = {}
    for spelling in (0, 1):
        for header in headers:
            by_key.setdefault(header_keys(header)[spelling], header)
    columns: dict[str, str] = {}
    for name, header in chosen.items():
        field = _field_called(name, aliases)
        is_exact = not header or header in headers or has_path(header)
        if not is_exact and name_key(header) not in by_key:
            raise InputError(f"--column {name}={header}: {shown_as} has no such column. It has: {listed(headers)}.")
        columns[field] = header if is_exact else by_key[name_key(header)]
    for field in aliases:
        found = (by_key.get(key) for key in _keys(field, aliases))
        if field not in columns and (free := [name for name in found if name and name not in columns.values()]):
            columns[field] = free[0]
    return {field: header for field, header in columns.items() if header}


def _keys(field: str, aliases: Aliases) -> list[str]:
    names = aliases[field]
    return [name_key(name) for name in (names if field in names else (field, *names))]


def _field_called(name: str, aliases: Aliases) -> str:
    key = name_key(name)
    fields = [field for field in aliases if key == name_key(field)]
    fields += [field for field in aliases if key in _keys(field, aliases)]
    if not fields:
        raise InputError(f"--column {name}=...: there is no such field. The fields are {', '.join(aliases)}.")
    return fields[0]


@dataclass(slots=True)
class Record:
    """A row, with its cells under our field names. A field that the row lacks is absent."""

    row: Row
    fields: dict[str, Cell]

    def text(self, field: str) -> str:
        cell = self.fields.get(field)
        if cell is None:
            return ""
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
        has_word = has_word or bool(found["word"])
    return has_word


class FileTable:
    """Rows under our field names. The top rows are read at once, so a caller can look before it streams."""

    def __init__(
        self, rows: Callable[[], Iterator[Row]], aliases: Aliases, chosen: Mapping[str, str], name: str
    ) -> None:
        self.name = name
        self._rows = rows
        self._aliases = aliases
        self._rest: Iterator[Row] | None = rows()
        self._top = list(islice(self._rest, _TOP_ROWS))
        if not self._top:
            raise InputError(f"{name} has no rows of data.")
        self.headers = list(dict.fromkeys(chain.from_iterable(row.cells for row in self._top)))
        # What lies inside the cells that hold objects.
        self.paths = common_paths(row.cells for row in self._top)
        self.columns = match_columns(self.headers, aliases, chosen, name, self._has_path)
        self.chosen = {_field_called(field, aliases) for field in chosen}
        self._derived: list[tuple[str, Callable[[Record], Cell]]] = []
        self._derived_from: set[str] = set()
        self._top_reading: object = None
        self._top_records: list[Record] = []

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
                f"{self.name} has no {field} column. It has: {listed([*self.headers, *self.paths])}. "
                f"Say which one it is with --column {field}=HEADER."
            )

    def uses(self, path: str) -> bool:
        used = [*self.columns.values(), *self._derived_from]
        return path in used or path.startswith(tuple(f"{header}." for header in used))

    def unused(self) -> list[str]:
        """The columns, and the values inside objects, that no field uses."""
        inner = [*self.paths, *self.columns.values()]
        objects = {path[: dot.start()] for path in inner for dot in re.finditer(r"\.", path)}
        return [path for path in (*self.headers, *self.paths) if path not in objects and not self.uses(path)]

    def has_or_declines(self, field: str) -> bool:
        """The field has a column, or the user has said that it should have none."""
        return field in self.columns or field in self.chosen

    def cells(self, header: str) -> list[Cell]:
        """A column's cells in the first rows of data. `header` can be a path."""
        return [cell_at(row.cells, header) or "" for row in self._top_data]

    def filled(self, header: str) -> list[Cell]:
        return [cell for cell in self.cells(header) if not isinstance(cell, str) or cell.strip()]

    def derive(self, field: str, make: Callable[["Record"], Cell], *headers: str) -> None:
        """Compute a field from the fields so far and the row's cells under `headers`."""
        self._derived.append((field, make))
        self._derived_from.update(headers)
        if headers:
            self.columns.setdefault(field, headers[0])

    @cached_property
    def _top_data(self) -> list[Row]:
        return [record.row for record in self.top()]

    def _has_path(self, path: str) -> bool:
        return "." in path and any(cell_at(row.cells, path) is not None for row in self._top)

    def top(self) -> list[Record]:
        """The first rows of data."""
        reading = (tuple(self.columns.items()), len(self._derived))
        if reading != self._top_reading:
            self._top_records = [record for record in self._records(iter(self._top)) if not self.flaw(record)]
            self._top_reading = reading
        return self._top_records

    def __iter__(self) -> Iterator[Record]:
        rest, self._rest = self._rest, None
        return self._records(self._rows() if rest is None else chain(self._top, rest))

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
                return "is a total or a dividing line"
        return "is a total or a dividing line" if _is_footer(record) else None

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
        if late := [header for header in headers if header not in self.headers]:
            unmatched = {field: self._aliases[field] for field in self._aliases if field not in self.columns}
            found = match_columns(late, unmatched, {}, self.name)
            self.columns |= {field: header for field, header in found.items() if field not in self.chosen}
        by_key = {name_key(header): header for header in headers}
        return [
            (field, header if header in headers else by_key[name_key(header)])
            for field, header in self.columns.items()
            if name_key(header) in by_key
        ]
