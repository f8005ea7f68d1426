"""What a report is made of. The HTML page and every export format are drawn from these."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mathmark.analysis.entries import Row
from mathmark.analysis.formats import PARTIAL, could_end, percent, span


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""
    # Where the interval's start, the estimate and the interval's end lie on the column's axis, from 0 to 1.
    bar: tuple[float, float, float] | None = None
    strong: bool = False
    # For each count in the text, where " / " parts them, the reply browser's filters that find what it counts.
    filters: Sequence[Row] = ()


@dataclass(frozen=True)
class Column:
    heading: str
    cell: Callable[[Row], Cell]
    # "number" is set to the right; "code" keeps its line breaks.
    kind: str = "number"
    # The labels at the left, middle and right of the axis, for a column whose cells have bars.
    axis: tuple[str, str, str] | None = None


@dataclass(frozen=True)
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

    @property
    def cells(self) -> list[list[Cell]]:
        return [[column.cell(row) for column in self.columns] for row in self.rows]


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    spec: dict[str, Any]
    on_page: bool = True
    caveat: str = ""


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    lead: str
    figures: Sequence[Figure] = ()
    tables: Sequence[Table] = ()
    findings: Sequence[str] = ()
    notes: Sequence[str] = ()


def slug(*parts: str) -> str:
    """A name that is safe as a file name and in \\label."""
    return re.sub(r"[^a-z0-9]+", "-", " ".join(parts).lower())[:100].strip("-")


def words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def text(heading: str, key: str, kind: str = "text") -> Column:
    return Column(heading, lambda row: Cell("" if row[key] is None else str(row[key])), kind)


def number(heading: str, key: str, form: str = ",.0f") -> Column:
    return Column(heading, lambda row: Cell("–" if row[key] is None else format(row[key], form)))


def plain_share(heading: str, key: str) -> Column:
    return Column(heading, lambda row: Cell(percent(row[key]) or "–"))


def fraction(heading: str, part: str, whole: str) -> Column:
    return Column(heading, lambda row: Cell(f"{row[part]:,.10g} / {row[whole]:,.10g}" if row[whole] else "–"))


def share(heading: str, key: str, bounds: str = "", *, bar: bool = False) -> Column:
    """A share with its interval, which is under the keys `{bounds}ci_low` and `{bounds}ci_high`."""
    return Column(heading, lambda row: share_cell(row, key, bounds), axis=("0", "50", "100%") if bar else None)


def share_cell(row: Row | None, key: str, bounds: str = "") -> Cell:
    if row and key == "accuracy" and (ends := could_end(row)):
        return Cell(span(*ends), PARTIAL)
    if row is None or row[key] is None:
        return Cell("–")
    low, high = row[f"{bounds}ci_low"], row[f"{bounds}ci_high"]
    if low is None:
        return Cell(percent(row[key]))
    return Cell(percent(row[key]), f"[{100 * low:.1f}, {100 * high:.1f}]", (low, row[key], high))
