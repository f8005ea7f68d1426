"""What CSV and xlsx share: where the table begins, what its columns are called, and cells that were damaged."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from mathmark.files.notices import Notices
from mathmark.files.rows import MAX_COLUMNS, Row, SourceFile

Grid = Sequence[Sequence[str]]

_MIN_EVEN_SHARE = 0.7
_DATUM = re.compile(r"[-−$]?\d[\d.,/]*|.*[\\$=^].*|(?:\S+\s+){5}.*|.{12,}[?？。].*", re.DOTALL)


def find_header(top: Grid, source: SourceFile) -> tuple[tuple[int, ...], int]:
    """The rank and the index of the likeliest header. A rank opens with the number of expected names in it."""

    def rank(index: int) -> tuple[int, ...]:
        names = _filled(top[index])
        if known := source.likeness(names):
            return known, len(names), -index
        # With no name to go by, a title is told from a header by having one cell.
        return 0, min(len(names), 2 if source.expected else 1), -index, len(names)

    return max(((rank(index), index) for index in range(len(top))), default=((0, 0), 0))


def find_start(tops: Mapping[str, Grid], source: SourceFile) -> tuple[str, int, bool]:
    """The best of several readings of a file's top, the index of its table's first row, and whether that is data."""
    best = max(tops, key=lambda key: find_header(tops[key], source)[0])
    (known, *_), index = find_header(tops[best], source)
    header = _filled(tops[best][index]) if tops[best] else []
    # An option such as "No" is also the name of a column.
    may_be_option = known == 1 and (len(header[-1]) == 1 or any(map(_filled, tops[best][:index])))
    may_be_title = not known and (len(header) < 2 or _start_of_data(tops[best]))
    if source.expected and (may_be_title or ((not known or may_be_option) and _is_data(header))):
        starts = [(key == "\t", *found, key) for key, top in tops.items() if (found := _start_of_data(top))]
        if starts:
            _, earliness, _, key = max(starts)
            return key, -earliness, True
    return best, index, False


def _start_of_data(top: Grid) -> tuple[int, float] | None:
    """Where equally wide rows begin with data: minus that row's index, and their share of the rows from there on."""
    wide = {index: row for index, row in enumerate(top) if len(_filled(row)) > 1}
    if not wide:
        return None
    ((width, count),) = Counter(map(len, wide.values())).most_common(1)
    first = next(index for index, row in wide.items() if len(row) == width)
    share = count / sum(bool(_filled(row)) for row in top[first:])
    return (-first, share) if share >= _MIN_EVEN_SHARE and _is_data(_filled(wide[first])) else None


def _filled(row: Sequence[str]) -> list[str]:
    return list(filter(None, map(str.strip, row)))


def _is_data(cells: Sequence[str]) -> bool:
    return any(map(_DATUM.fullmatch, cells))


def column_names(first_row: Sequence[str], number: int, source: SourceFile, *, is_data: bool) -> list[str]:
    """A distinct name for each column. One that has none is called by its position, as in "column 2"."""
    # A spreadsheet can save thousands of columns that were only ever formatted.
    if len(first_row) > MAX_COLUMNS and not _filled(first_row[MAX_COLUMNS:]):
        first_row = first_row[: max((place for place, cell in enumerate(first_row, 1) if cell.strip()), default=1)]
    source.refuse_large(number, first_row)
    names: dict[str, None] = {}
    for position, cell in enumerate(first_row, 1):
        name = "" if is_data else cell.strip()
        if name in names and source.expects(name):
            raise source.error(number, f"two columns are called {name!r}. Rename one of them.")
        names[name if name and name not in names else f"{name} column {position}".lstrip()] = None
    return list(names)


def is_headless(headers: Sequence[str]) -> bool:
    return all(re.fullmatch(r"column \d+", header) for header in headers)


def note_damage(row: Row, source: SourceFile, notices: Notices) -> None:
    for name, what in (row.damaged or {}).items():
        if source.expects(name):
            remedy = "Format the column as Text and type the value again."
            notices.add(f"the spreadsheet turned {name!r} into {what}. {remedy}", row.number, row.cells.get(name))
