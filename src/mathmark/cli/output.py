"""Results go to standard output, everything else to standard error."""

import io
import json
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")

# Control characters in a model's reply could otherwise drive the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PROSE_WIDTH = 22
_WIDEST_WORD = 50


def escape_what_cannot_be_encoded() -> None:
    """A character that the output's encoding lacks is printed as an escape, as Python does on standard error."""
    _reconfigure(errors="backslashreplace")


def _reconfigure(**settings: Any) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(**settings)


def printable(text: str) -> str:
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def clipped(text: str | None, width: int = 70) -> str:
    line = " ".join((text or "").split())
    return line if len(line) <= width else f"{line[: width - 1]}…"


def note(message: str) -> None:
    click.echo(printable(message), err=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, default=_json_value, indent=2))


class SafeOutput(io.TextIOBase):
    """Standard output for data: exact UTF-8 in a pipe, whatever the locale; on a terminal, no control characters."""

    def __init__(self) -> None:
        self._is_terminal = sys.stdout.isatty()
        if not self._is_terminal:
            _reconfigure(encoding="utf-8", errors="backslashreplace", newline="")

    def write(self, text: str) -> int:
        return sys.stdout.write(printable(text) if self._is_terminal else text)


def print_rows(rows: Sequence[Mapping[str, Any]], *, title: str | None = None, factor_out: Sequence[str] = ()) -> None:
    """A column in `factor_out` that is the same in every row is given once, above the table.

    A column that is empty in every row is left out.
    """
    if not rows:
        return
    common = {key: rows[0][key] for key in factor_out if key in rows[0] and len({row[key] for row in rows}) == 1}
    columns = [key for key in rows[0] if key not in common and any(row[key] not in (None, "") for row in rows)]
    caption = ", ".join(f"{key} {value}" for key, value in common.items() if value)
    print_table(columns, [[row[key] for key in columns] for row in rows], title=title, caption=caption)


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[Any]], *, title: str | None = None, caption: str = ""
) -> None:
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    header, *cells = [[printable(_cell(value)) for value in row] for row in [columns, *rows]]
    # In a pipe nothing is wrapped, so that a row stays one line for grep.
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000
    console = Console(width=width, highlight=False)
    if title:
        console.print(Text(f"\n{printable(title)}", style="bold"))
    if caption:
        console.print(Text(printable(caption)))
    needs = [_least_width(column) for column in zip(header, *cells, strict=True)]
    if sum(needs) + 3 * (len(needs) - 1) > width and cells:
        # Too wide to read as a table, so each row becomes a block, and blocks stand side by side where they fit.
        widest = max(cell_len(cell) for row in cells for cell in row)
        abreast = min(max((width - max(map(cell_len, header))) // (widest + 2), 1), len(cells))
        table = Table(box=None, show_header=False, pad_edge=False)
        table.add_column(style="bold")
        for _ in range(abreast):
            table.add_column(overflow="fold")
        for start in range(0, len(cells), abreast):
            for name, *line in zip(header, *cells[start : start + abreast], strict=True):
                if any(line):
                    table.add_row(*map(Text, (name, *line)))
            table.add_row()
    else:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        spare = width - sum(needs) - 3 * (len(needs) - 1)
        for name, need, column in zip(header, needs, zip(header, *cells, strict=True), strict=True):
            extra = min(spare, max(cell_len(line) for cell in column for line in cell.split("\n")) - need)
            table.add_column(Text(name), overflow="fold", max_width=need + extra)
            spare -= extra
        for row in cells:
            table.add_row(*map(Text, row))
    console.print(table)


def _least_width(column: Sequence[str]) -> int:
    """Wide enough that ids, names and numbers are never split, and that prose does not run down the page."""
    from rich.cells import cell_len

    longest_word = max((cell_len(word) for cell in column for word in cell.split()), default=0)
    return min(max(longest_word, min(max(map(cell_len, column[1:]), default=0), _PROSE_WIDTH)), _WIDEST_WORD)


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.4f}".rstrip("0").rstrip(".") if abs(value) >= 0.001 else f"{value:.3g}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    return str(value)


def _json_value(value: object) -> object:
    if isinstance(value, Decimal):
        return float(value)
    return value.isoformat() if isinstance(value, date) else str(value)
