"""What a report is made of. The HTML page, the terminal's tables and every export format are drawn from these."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from mathmark.analysis.entries import Row, grouped
from mathmark.analysis.formats import PARTIAL, could_end, percent, span

PERCENT_AXIS = ("0", "50", "100%")


@dataclass(frozen=True)
class Cell:
    text: str
    # The start and the end of its interval, as they are written.
    bounds: Sequence[str] = ()
    # Where the interval's start, the estimate and the interval's end lie on the column's axis, from 0 to 1.
    bar: tuple[float, float, float] | None = None
    strong: bool = False
    partial: bool = False
    # For each count in the text, where " / " parts them, the reply browser's filters that find what it counts.
    filters: Sequence[Row] = ()

    @property
    def interval(self) -> str:
        return PARTIAL if self.partial else f"[{', '.join(self.bounds)}]" if self.bounds else ""

    def __str__(self) -> str:
        return f"{self.text} ({' to '.join(self.bounds)})" if self.bounds else f"{self.text} {self.interval}".rstrip()


@dataclass(frozen=True)
class Column:
    heading: str
    content: Callable[[Row], Cell | str]
    # "number" is set to the right; "code" keeps its line breaks.
    kind: str = "number"
    # The labels at the left, middle and right of the axis, for a column whose cells have bars.
    axis: tuple[str, str, str] | None = None
    # The column is left out unless some row has something under this key.
    needs: str = ""

    def cell(self, row: Row) -> Cell:
        return Cell(found) if isinstance(found := self.content(row), str) else found


class Printed(NamedTuple):
    """A table as the terminal shows it."""

    title: str
    headings: list[str]
    rows: list[list[str]]


@dataclass
class Table:
    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    # Unrounded, one figure a field, for CSV. Needed only where `rows` are not that already.
    records: Sequence[Row] | None = None
    folded: bool = False
    brackets: str = "95% intervals"
    # How its intervals and tests were made, for the caption of an exported copy.
    method: str = ""
    # A warning that an exported copy must carry.
    caveat: str = ""

    def __post_init__(self) -> None:
        kept = (each for each in self.columns if not each.needs or any(row[each.needs] for row in self.rows))
        self.columns = [replace(each, needs="") for each in kept]

    @property
    def cells(self) -> list[list[Cell]]:
        return [[column.cell(row) for column in self.columns] for row in self.rows]

    def printed(self, title: str | None = None) -> Printed:
        rows = [list(map(str, cells)) for cells in self.cells]
        return Printed(self.title if title is None else title, [column.heading for column in self.columns], rows)


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    spec: dict[str, Any]
    on_page: bool = True
    caveat: str = ""


@dataclass(frozen=True)
class Section:
    """A report leaves out the tables with no rows, the empty or repeated notes, and a section with no table left."""

    name: str
    title: str
    lead: str
    tables: Sequence[Table]
    figures: Sequence[Figure] = ()
    notes: Sequence[str] = ()
    findings: Sequence[str] = ()


def slug(*parts: str) -> str:
    """A name that is safe as a file name and in \\label."""
    return re.sub(r"[^a-z0-9]+", "-", " ".join(parts).lower())[:100].strip("-")


def words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def text(heading: str, key: str, kind: str = "text") -> Column:
    return Column(heading, lambda row: "" if row[key] is None else str(row[key]), kind)


def number(heading: str, key: str, form: str = ",.0f", *, optional: bool = False) -> Column:
    return Column(
        heading, lambda row: "–" if row[key] is None else format(row[key], form), needs=key if optional else ""
    )


def fraction(heading: str, part: str, whole: str, *, optional: bool = False) -> Column:
    def content(row: Row) -> str:
        return f"{row[part]:,.10g} / {row[whole]:,.10g}" if row[whole] else "–"

    return Column(heading, content, needs=whole if optional else "")


def share(heading: str, key: str, prefix: str = "", *, bar: bool = False) -> Column:
    """A share with its interval, which is under the keys `{prefix}ci_low` and `{prefix}ci_high`."""
    return Column(heading, lambda row: share_cell(row, key, prefix), axis=PERCENT_AXIS if bar else None)


def share_cell(row: Row | None, key: str = "accuracy", prefix: str = "") -> Cell:
    if row and key == "accuracy" and (ends := could_end(row)):
        return Cell(span(*ends), partial=True)
    if row is None or row[key] is None:
        return Cell("–")
    low, high = row[f"{prefix}ci_low"], row[f"{prefix}ci_high"]
    if low is None:
        return Cell(percent(row[key]))
    return Cell(percent(row[key]), (f"{100 * low:.1f}", f"{100 * high:.1f}"), (low, row[key], high))


def ranged(row: Row, form: str, *keys: str) -> Cell:
    """Of the figure under the first key, with the bounds under the other two if there are any."""
    figure, *bounds = (format(row[key], form) for key in keys if row[key] is not None)
    return Cell(figure, bounds)


def pivoted(records: Iterable[Row], down: Callable[[Row], Hashable], across: str) -> list[Row]:
    """A row for each value of `down`: its first record, with all of them under `parts` by their value of `across`."""
    return [group[0] | {"parts": {each[across]: each for each in group}} for group in grouped(records, down)]


def part(heading: str, name: Hashable, content: Callable[[Any], Cell | str] = share_cell) -> Column:
    """A column of pivoted rows. `content` gets None for a row that lacks the part."""
    return Column(heading, lambda row: content(row["parts"].get(name)))
