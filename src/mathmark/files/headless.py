"""Tables that have no header row."""

import re
from collections import Counter
from collections.abc import Sequence

from mathmark.files.rows import SourceFile, find_header

_MIN_EVEN_SHARE = 0.7
_DATUM = re.compile(r"[-−$]?\d[\d.,/]*|.*[\\$=^].*|(?:\S+\s+){5}.*|.{12,}[?？。].*", re.DOTALL)
_NUMBERED = re.compile(r"column \d+")


def first_data_row(top_rows: Sequence[Sequence[str]], source: SourceFile) -> tuple[float, int] | None:
    """If there is no header: the share of rows that are equally wide, and the index of the first of them."""
    filled = {index: row for index, row in enumerate(top_rows) if any(map(str.strip, row))}
    if not filled or not source.expected:
        return None
    (known, *_), header = find_header(top_rows, source)
    # An option such as "No" is also the name of a column.
    may_be_option = header > min(filled) or len(top_rows[header][-1].strip()) == 1
    if known > 1 or (known and not (may_be_option and is_data(top_rows[header]))):
        return None
    wide = {index: row for index, row in filled.items() if sum(map(bool, map(str.strip, row))) > 1}
    if not wide:
        return None
    ((width, count),) = Counter(map(len, wide.values())).most_common(1)
    first = next(index for index, row in wide.items() if len(row) == width)
    share = count / sum(index >= first for index in filled)
    return (share, first) if share >= _MIN_EVEN_SHARE and is_data(wide[first]) else None


def numbered_names(width: int) -> list[str]:
    return [f"column {position}" for position in range(1, width + 1)]


def is_headless(headers: Sequence[str]) -> bool:
    return all(map(_NUMBERED.fullmatch, headers))


def is_data(row: Sequence[str]) -> bool:
    return any(_DATUM.fullmatch(cell.strip()) for cell in row)
