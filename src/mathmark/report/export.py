"""Write the report's tables and figures as files of their own."""

import io
import logging
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from mathmark.analysis.caveats import caveats
from mathmark.errors import InputError
from mathmark.files.atomic import output_file
from mathmark.files.writing import write_csv, write_rows
from mathmark.home import Home
from mathmark.report.charts import DASHED, has_ranges
from mathmark.report.content import Figure, Table
from mathmark.report.formats import TABLE_FORMATS
from mathmark.report.latex import latex_table
from mathmark.report.markup import markdown_table
from mathmark.report.outline import build_sections, opened
from mathmark.warehouse.redaction import Redaction

logger = logging.getLogger(__name__)

Item = Table | Figure
_Item = TypeVar("_Item", bound=Item)

# Of vl-convert's releases of Vega-Lite, the nearest to the page's.
_VEGA_LITE = "5.21"
_PNG_DOTS_AN_INCH = 300
_CAVEAT_WIDTH = 80


def report_items(
    home: Home, run_ids: Sequence[str], pass_mark: float | None = None, with_guesses: bool = False
) -> list[Item]:
    with opened(home, run_ids, pass_mark) as source:
        source.with_guesses = with_guesses
        sections = build_sections(source)
        caveat = " ".join(caveats(source.connection, source.runs).values())
    if caveat:
        logger.warning("%s", caveat)
    items: list[Item] = []
    for section in sections:
        items += [*section.tables, *section.figures]
    return [redacted(replace(item, caveat=f"{item.caveat} {caveat}".strip()), source.redacted) for item in items]


def redacted(item: _Item, redaction: Redaction) -> _Item:
    if isinstance(item, Figure):
        return redaction(item)
    # The columns look their cells up in the rows, so it is the cells that are redacted.
    records = item.rows if item.records is None else item.records
    return replace(redaction(replace(item, rows=(), records=records)), rows=item.rows)


def select(items: Sequence[Item], names: Sequence[str], formats: Sequence[str]) -> list[tuple[Item, str]]:
    """Each wanted item with each format that suits it. A name may be the start of several."""
    suited = [(item, form) for item in items for form in formats if (form in TABLE_FORMATS) == isinstance(item, Table)]
    chosen = [] if names else suited
    for name in dict.fromkeys(names):
        found = [(item, form) for item, form in suited if item.name == name] or [
            (item, form) for item, form in suited if item.name.startswith(f"{name}-")
        ]
        if not found:
            known = ", ".join(dict.fromkeys(item.name for item, _ in suited)) or "none"
            raise InputError(f"Nothing called {name!r} can be written as {' or '.join(formats)}. There are: {known}.")
        chosen += found
    if not chosen:
        raise InputError(f"These runs have nothing to write as {' or '.join(formats)}. See `mathmark export --list`.")
    return chosen


def table_text(table: Table, form: str) -> str:
    if form == "csv":
        stream = io.StringIO()
        write_csv(stream, *_records(table))
        return stream.getvalue()
    return markdown_table(table) if form == "markdown" else latex_table(table)


def write_item(item: Item, form: str, path: Path, *, titled: bool = True) -> None:
    if isinstance(item, Table) and form == "csv":
        return write_rows(path, *_records(item))
    content = table_text(item, form).encode() if isinstance(item, Table) else _drawn(item, form, titled)
    with output_file(path) as temporary:
        temporary.write_bytes(content)


def _records(table: Table) -> tuple[list[str], list[list[Any]]]:
    records = table.records or table.rows
    if table.caveat:
        # CSV has no caption.
        records = [{**record, "caveat": table.caveat} for record in records]
    return list(records[0]), [list(record.values()) for record in records]


def _drawn(figure: Figure, form: str, titled: bool) -> bytes:
    import vl_convert

    spec = figure.spec | ({"title": figure.title} if titled else {})
    if caveat := f"{figure.caveat} {DASHED if has_ranges(spec) else ''}".strip():
        lines = textwrap.wrap(caveat, _CAVEAT_WIDTH, break_on_hyphens=False)
        spec["title"] = {"text": figure.title if titled else " ", "subtitle": lines}
    svg = vl_convert.vegalite_to_svg(spec, vl_version=_VEGA_LITE, allowed_base_urls=[])
    if form == "svg":
        return svg.encode()
    return vl_convert.svg_to_png(svg, ppi=_PNG_DOTS_AN_INCH) if form == "png" else vl_convert.svg_to_pdf(svg)
