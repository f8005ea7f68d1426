"""The fields that are more than one column's cell: joined, filled from a second column, or taken out of a chat."""

import re
from collections.abc import Sequence
from functools import partial
from statistics import median

from mathmark.datasets.columns import choices, names
from mathmark.datasets.columns.pictures import pictures_of
from mathmark.datasets.columns.rules import TOLERANCE
from mathmark.datasets.text import is_prose
from mathmark.errors import InputError
from mathmark.files.cells import read_text
from mathmark.files.chats import earlier_turns, is_chat, message_text
from mathmark.files.columns import FileTable, Record
from mathmark.files.grids import is_headless
from mathmark.files.resolver import Column, most
from mathmark.files.rows import Cell

_MIN_OPTIONS = 3


def complete_bank(table: FileTable) -> None:
    if is_headless(table.headers):
        _name_by_shape(table)
    _complete(table, gaps_from=table.aliases["reference"])
    table.require("question")
    question = table.column(table.columns["question"])
    if "solution" not in {*table.columns, *table.chosen} and most(question.filled, _reply_in):
        table.derive("solution", lambda record: _reply_in(record.cell(question.path)), question.path)
    if table.column(table.columns.get("tolerance", "")).is_called("error"):
        table.derive("tolerance", lambda record: text if TOLERANCE.fullmatch(text := record.text("tolerance")) else "")
    pictures = [column.path for column in table.roles.get("images", ())]
    chat = None if "images" in table.chosen else question.path
    table.derive("images", partial(pictures_of, headers=pictures, chat=chat), *pictures)
    choices.read_options(table)


def complete_replies(table: FileTable, *, has_dataset: bool) -> None:
    _complete(table, gaps_from=(*names.TRUE_ANSWERS, "label"))
    table.require("response")
    try:
        # Where the replies are positions too, they are compared with the answers as they stand.
        choices.read_options(table, read_numbers=not most(table.roles["response"][0].texts, str.isdecimal))
    except InputError:
        if not has_dataset:
            raise


def _name_by_shape(table: FileTable) -> None:
    """Only the usual shapes: perhaps an id, the question, and then its answer, or options and a letter."""
    if table.chosen.isdisjoint({"question", "reference"}):
        columns = [column for column in table.unused() if column.filled]
        ids = columns[0].by_row if len(columns) > 2 else [" "]
        if len(set(ids)) == len(ids) and not any(" " in text or len(text) > 40 for text in ids):
            table.columns["id"] = columns.pop(0).path
        if len(columns) < 2 or not _is_usual_shape(columns[0], columns[1:-1], columns[-1]):
            raise InputError(
                f"{table.name} has no header row. Add one, or name its {len(table.headers)} columns by position, "
                'as in --column "question=column 1" --column "reference=column 2".'
            )
        table.columns |= {"question": columns[0].path, "reference": columns[-1].path}
        if len(columns) > 2:
            choices.use_as_options(table, [column.path for column in columns[1:-1]])
    reading = ", ".join(f"{field} in {header}" for field, header in table.columns.items())
    table.warn(f"it has no header row. From row {next(iter(table)).row.number} on, it was read as: {reading}.")


def _is_usual_shape(question: Column, options: Sequence[Column], answer: Column) -> bool:
    if options:
        return len(options) >= _MIN_OPTIONS and most(answer.by_row, choices.LETTER.fullmatch, 0.9)
    is_shorter = median(map(len, answer.by_row)) < median(map(len, question.by_row))
    # A comma may have cut a sentence in two.
    is_cut = most(answer.cells, lambda cell: read_text(cell).startswith(" ") and is_prose(read_text(cell), 3))
    return (is_shorter or most(answer.by_row, re.compile(r"####|\\boxed").search)) and not is_cut


def _complete(table: FileTable, gaps_from: Sequence[str]) -> None:
    asked, stems = ([column.path for column in table.roles.get(field, ())] for field in ("question", "stem"))
    # Stems with no question beside them are the question.
    if asked and asked[0] in stems:
        asked, stems = stems, []
        del table.columns["stem"]
    for field, paths in (("question", asked), ("stem", sorted(stems, key=table.paths.index))):
        if len(paths) > 1:
            table.derive(field, partial(_joined, paths=paths), *paths)
    if asked and "stem" not in table.chosen and any(map(is_chat, table.column(asked[0]).filled)):
        table.derive("earlier turns", lambda record: earlier_turns(record.fields.get("question", "")))
    for reference in table.roles.get("reference", ()):
        spare = [column for column in table.unused() if not column.is_inside]
        # AGIEval has a `label` where a row has options and an `answer` where it has none, but never both.
        for other in spare if "reference" not in table.chosen else ():
            if other.is_called(*gaps_from) and not any(map(all, zip(reference.cells, other.cells, strict=True))):
                table.derive("reference", partial(_own_or_other, other=other.path), other.path)
        if most(reference.filled, _is_text_and_value, 0.999):
            table.derive("reference", partial(Record.cell, header=f"{reference.path}.0"))
        elif kind := next((other.path for other in spare if other.is_called("answer type")), None):
            table.derive("reference", partial(_bracketed, kind=kind))


def _joined(record: Record, paths: Sequence[str]) -> str:
    return "\n\n".join(text for path in paths if (text := message_text(record.cell(path), "user")).strip())


def _reply_in(cell: Cell) -> str:
    return message_text(cell, "assistant") if is_chat(cell) else ""


def _own_or_other(record: Record, other: str) -> Cell:
    return record.fields.get("reference") or record.cell(other)


def _is_text_and_value(cell: Cell) -> bool:
    """TheoremQA's outputs give each answer twice: ["[0, 5]", [0, 5]], or ["True", null]."""
    if not (isinstance(cell, list) and len(cell) == 2 and isinstance(cell[0], str)):
        return False
    text, value = (re.sub(r"""["'\s]""", "", read_text(item)) for item in cell)
    return not value or value.removesuffix(".0") == text.removesuffix(".0")


def _bracketed(record: Record, kind: str) -> Cell:
    """Where the answer's type is a list, its order and its brackets belong to it."""
    cell = record.fields.get("reference", "")
    is_list = isinstance(cell, list) and read_text(record.cell(kind)).lower().startswith("list")
    return read_text(cell).replace('"', "") if is_list else cell
