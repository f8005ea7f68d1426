"""Tables as Markdown, and the caption that LaTeX shares. Every cell is escaped, so a model's name stays text."""

import re

from mathmark.report.content import Cell, Table

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|$~&]")


def markdown_table(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(cells)} |\n"

    def written(cell: Cell) -> str:
        text = _markdown(cell.text)
        return f"{f'**{text}**' if cell.strong and text else text} {cell.interval}".strip()

    return (
        f"**{_markdown(table.title)}.** {_markdown(_remarks(table))}".rstrip()
        + "\n\n"
        + line([_markdown(column.heading) for column in table.columns])
        + line(["---:" if column.kind == "number" else "---" for column in table.columns])
        + "".join(line([written(cell) for cell in cells]) for cells in table.cells)
    )


def caption(table: Table) -> str:
    return f"{table.title}. {_remarks(table)}"


def one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()


def _remarks(table: Table) -> str:
    has_brackets = any(cell.interval for cells in table.cells for cell in cells)
    return " ".join([f"Brackets hold {table.brackets}." if has_brackets else "", table.method, table.caveat])


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", one_line(text))
