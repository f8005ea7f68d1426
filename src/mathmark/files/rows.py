"""What every format's reader yields, and the limits that they share."""

import codecs
import logging
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TextIO

from mathmark.errors import InputError

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 20_000_000_000
# For formats that are held in memory whole: JSON, unpacked xlsx, exams.
MAX_DOCUMENT_BYTES = 1_000_000_000
MAX_LINE_CHARACTERS = 50_000_000
MAX_CELL_CHARACTERS = 5_000_000
MAX_COLUMNS = 2_000
HEADER_SEARCH_ROWS = 50

# Single values are always text, and a missing one is "". JSON and Parquet can also hold lists and objects.
Cell = str | list[Any] | dict[str, Any]


@dataclass(slots=True)
class Row:
    # The spreadsheet row, the line of a JSONL file, or the position from 1 in JSON and Parquet.
    number: int
    cells: dict[str, Cell]
    # Column -> what a spreadsheet made of the text that was typed there: a date, a time or an error.
    damaged: Mapping[str, str] | None = None
    # Why none of its cells can be trusted.
    fault: str | None = None
    # The columns with a number such as 2,5 or 1.250, where the file does not show what its comma or point means.
    unclear: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold().replace("&", "and")) or name.strip()


def header_keys(header: str) -> tuple[str, str]:
    """A header's key as it stands, and without a closing hint such as "(0-5)"."""
    return name_key(header), name_key(re.sub(r"(?<=\S)\s?[(\[][^()\[\]]*[)\]]\s*$", "", header))


@dataclass(frozen=True, slots=True)
class SourceFile:
    """A file to read, with what the user and the caller said about it."""

    path: Path
    name: str
    expected: frozenset[str] = frozenset()
    encoding: str = "utf-8"
    sheet: str | None = None

    def expects(self, header: str) -> bool:
        return len(header) < 200 and not self.expected.isdisjoint(header_keys(header))

    def likeness(self, headers: Iterable[str]) -> int:
        """How many different expected columns these headers name."""
        return len({name_key(header) for header in headers if self.expects(header)})

    def error(self, number: int, problem: str) -> InputError:
        return InputError(f"{self.name}, row {number}: {problem}")

    def refuse_large(self, number: int, cells: Collection[Sized]) -> None:
        if len(cells) > MAX_COLUMNS:
            remedy = "Give each problem its own row."
            raise self.error(number, f"it has {len(cells):,} columns, and the limit is {MAX_COLUMNS:,}. {remedy}")
        if cells and max(map(len, cells)) > MAX_CELL_CHARACTERS:
            raise self.error(number, f"a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters.")

    def refuse_past(self, limit: int, size: int, remedy: str = "Split the file.") -> None:
        if size > limit:
            raise InputError(f"{self.name} holds {size:,} bytes, and the limit is {limit:,}. {remedy}")

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        try:
            codec = codecs.lookup(self.encoding).name
            stream = self.path.open(encoding="utf-8-sig" if codec == "utf-8" else codec, newline="")
        except LookupError:
            raise InputError(
                f"--encoding {self.encoding} is not a text encoding. Usual ones: utf-8, cp1252, utf-16."
            ) from None
        try:
            with stream:
                yield stream
        except UnicodeError:
            raise InputError(
                f"{self.name} is not {self.encoding.upper()} text. Save it as UTF-8, or name its encoding "
                "with --encoding (Excel on Windows writes cp1252, or utf-16 for 'Unicode Text')."
            ) from None

    def lines(self) -> Iterator[str]:
        with self.text() as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise self.error(number, f"the line is over the limit of {MAX_LINE_CHARACTERS:,} characters.")
                yield line


def choose_table(likeness: Mapping[str, int], kind: str, source: SourceFile) -> str:
    """Which of a workbook's sheets, or of a JSON document's lists, holds the rows."""
    if source.sheet is not None:
        for name in sorted(likeness, key=lambda name: name != source.sheet):
            if name_key(name) == name_key(source.sheet):
                return name
        raise InputError(f"{source.name} has no {kind} {source.sheet!r}. It has: {listed(likeness)}.")
    best, *others = sorted(likeness, key=lambda name: -likeness[name])
    if tied := [name for name in others if likeness[name] == likeness[best] > 0]:
        raise InputError(
            f"{source.name} has more than one {kind} with the expected columns: {listed([best, *tied])}. "
            "Choose one with --sheet."
        )
    if unread := [name for name in others if likeness[name] > 1]:
        logger.warning("%s: read the %s %r and not %s. Choose with --sheet.", source.name, kind, best, listed(unread))
    return best


def listed(names: Collection[str], most: int = 30) -> str:
    shown = [repr(name[:60]) for name in list(names)[:most]]
    return ", ".join(shown) + (f" and {len(names) - most} more" if len(names) > most else "")
