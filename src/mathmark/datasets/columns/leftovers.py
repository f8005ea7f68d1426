"""Account for the columns that got no role: each is kept with its problem, named in a message, or stops the read."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

from mathmark.datasets.columns.choices import lettered_count
from mathmark.datasets.columns.pictures import holds_pictures
from mathmark.datasets.labels import LEVEL, is_known_subject
from mathmark.datasets.references import reference_and_solution
from mathmark.datasets.text import ends_on, is_prose, squeezed
from mathmark.errors import InputError
from mathmark.files.cells import read_text
from mathmark.files.chats import message_text
from mathmark.files.columns import FileTable, Record
from mathmark.files.notices import logger
from mathmark.files.resolver import most
from mathmark.files.rows import listed

MAX_KEPT_CHARACTERS = 200
_ROWS_COMPARED = 100
_CREDITS = ("source", "data source", "url", "link", "license", "licence", "author", "citation")
_NUMBER = re.compile(r"\d")
_MATHS = re.compile(r"[\d$\\=^]")
_SENTENCE_END = re.compile(r"[.?!:。？]\W{0,2}$")
_CHOICE = re.compile(r"\(?[A-E]\)?")
_MIN_CLASHING_SHARE = 0.3


class Leftovers:
    def __init__(self, table: FileTable, of_each_reply: Collection[str] = ()) -> None:
        """A column that is `of_each_reply` says nothing about the problem, and is not kept."""
        self._table, self._rows = table, table.top()
        # The hub stores a picture as {"bytes": ..., "path": ...}.
        paths = dict.fromkeys(re.sub(r"\.(?:bytes|path)$", "", column.path) for column in table.unused())
        level = table.column(table.columns.get("level", ""))
        # A copy of one of these is no news.
        copies = [table.column(table.columns.get(field, "")).cells for field in ("question", "solution", "response")]
        columns = [column for column in map(table.column, paths) if column.filled and column.cells not in copies]
        self._pictures = [column.path for column in columns if holds_pictures(column)]
        self._columns = [column for column in columns if column.path not in self._pictures]
        self._kept = [c.path for c in self._columns if c.path not in of_each_reply and most(c.filled, _short_text, 0.9)]
        # Levels are whole numbers, so "easy" or 4.5 is also kept as it was written.
        self._kept += [] if all(map(_is_whole_level, level.filled)) else [level.path]
        self._kept += filter(None, [table.columns.get("section")])
        self._texts = [
            column.path
            for column in self._columns
            if not column.is_called(*_CREDITS)
            and _holds_text(column.filled[:_ROWS_COMPARED])
            and not most(self._rows[:_ROWS_COMPARED], partial(_repeats, path=column.path), 0.9)
        ]

    def report(self, for_texts: str, for_pictures: str) -> None:
        """The arguments are the remedies."""
        table = self._table
        if self._texts:
            table.warn(f"the text under {listed(self._texts)} is not used. {for_texts}")
        if self._pictures:
            table.warn(f"the pictures under {listed(self._pictures)} are not used. {for_pictures}")
        for column in self._columns if "unit" not in table.chosen else ():
            if column.is_called("unit", "units") and most(column.texts, _may_be_unit):
                remedy = f"If it is the answer's unit, add --column unit={column.path}."
                table.warn(f"{column.path!r} was taken for a part of a course. {remedy}")
        rest = [column.path for column in self._columns if column.path not in (*self._kept, *self._texts)]
        for paths, fate in ((self._kept, "not shown to the model, and kept for `accuracy --by`"), (rest, "not used")):
            if paths:
                logger.info("%s: %s: %s.", table.name, fate, listed(paths))

    def refuse_if_needed(self) -> None:
        """Stop where a bank's questions would be asked without a part of them."""
        table, paths = self._table, list(dict.fromkeys([*self._texts, *self._kept]))
        rows = [record for record in self._rows if record.text("question")]
        has_pictures = any(record.fields.get("images") for record in rows)
        if "stem" not in table.chosen:
            needed = [path for path in self._texts if _gives_the_facts(table, rows, path)]
            _refuse(table, needed, "seems to give the facts that the questions ask about", "stem")
            differing = [] if has_pictures or self._pictures else _telling_apart(rows, paths)
            _refuse(table, differing, "is all that tells apart rows with the same question and other answers", "stem")
        if "choices" not in {*table.columns, *table.chosen} and not has_pictures and _lacks_options(rows):
            _refuse(table, paths, "may hold the options that the answers' letters name", "choices")
            table.warn("its answers look like the letters of options, but its questions show none.")

    def of(self, record: Record) -> str | None:
        """What is kept of a row, as JSON."""
        values = {path: text for path in self._kept if (text := _short_text(record.cell(path)))}
        return json.dumps(values, ensure_ascii=False) if values else None


def _is_whole_level(cell: Any) -> bool:
    found = LEVEL.fullmatch(read_text(cell).strip())
    return found is not None and not found["fraction"]


def _may_be_unit(text: str) -> bool:
    return text.isalpha() and not is_known_subject(text)


def _short_text(cell: Any) -> str:
    if isinstance(cell, list) and not any(isinstance(item, list | dict) for item in cell):
        cell = ", ".join(map(read_text, cell))
    if not isinstance(cell, str) or len(cell) > MAX_KEPT_CHARACTERS:
        return ""
    # pandas writes 2024 as 2024.0 in a column that has gaps.
    return re.sub(r"^(\d+)\.0$", r"\1", cell.strip())


def _holds_text(cells: Sequence[Any]) -> bool:
    """Sentences, or something long such as a table. A remark that every row shares is about the file."""
    texts = [message_text(cell, "user") or message_text(cell, "assistant") for cell in cells]
    if len(texts) > 2 and len(set(texts)) == 1:
        return False
    return most(texts, lambda text: is_prose(text) or (len(text) > MAX_KEPT_CHARACTERS and " " in text), 0.25)


def _repeats(record: Record, path: str) -> bool:
    """The cell says nothing that a field does not, or is only the question set into a prompt."""
    cell = record.cell(path)
    text, question = (squeezed(message_text(each, "user")) for each in (cell, record.fields.get("question", "")))
    if not cell or cell in record.fields.values() or (question and text.find(question) >= 0):
        return True
    return any(text in squeezed(read_text(field)) for field in record.fields.values())


def _refuse(table: FileTable, paths: Sequence[str], evidence: str, field: str) -> None:
    if paths:
        raise InputError(
            f"{table.name}: the model would not see {listed(paths)}, which {evidence}. Have it asked with "
            f"--column {field}={paths[0] if len(paths) == 1 else 'HEADER'}, or go without it with --column {field}="
        )


def _gives_the_facts(table: FileTable, rows: Sequence[Record], path: str) -> bool:
    """It has numbers and is no solution, and either the question has none or it is a sentence before the question."""
    pairs = [(row, text) for row in rows if (text := message_text(row.cell(path), "user").strip())]
    if not most(pairs, lambda pair: _NUMBER.search(pair[1])) or most(pairs, _states_answer):
        return False
    order, question = table.headers, table.columns["question"]
    comes_first = path in order and question in order and order.index(path) < order.index(question)
    return most(
        pairs,
        lambda pair: (
            not _MATHS.search(pair[0].text("stem") + pair[0].text("question"))
            or (comes_first and is_prose(pair[1]) and _SENTENCE_END.search(pair[1]))
        ),
    )


def _states_answer(pair: tuple[Record, str]) -> bool:
    reference = reference_and_solution(pair[0].text("reference"), pair[0].text("solution"))[0]
    return bool(reference) and ends_on(pair[1], (reference or "").removesuffix(".0"))


def _telling_apart(rows: Sequence[Record], paths: Sequence[str]) -> list[str]:
    """The columns that differ among rows whose questions are the same while their answers are not."""
    groups = defaultdict(list)
    for row in rows if paths else ():
        # Parts such as "Find its area." repeat, and lean on the rows above them.
        if not row.text("part"):
            groups[tuple(map(row.text, ("stem", "question", "choices", "unit")))].append(row)
    clashing = [group for group in groups.values() if len({row.text("reference") for row in group}) > 1]
    if sum(map(len, clashing)) <= _MIN_CLASHING_SHARE * len(rows):
        return []
    return [path for path in paths if most(clashing, partial(_differs, path=path))]


def _differs(group: Sequence[Record], path: str) -> bool:
    return len({read_text(row.cell(path)) for row in group}) > 1


def _lacks_options(rows: Sequence[Record]) -> bool:
    def lacks(row: Record) -> bool:
        answer, text = row.text("reference"), f"{row.text('stem')} {row.text('question')}"
        if not _CHOICE.fullmatch(answer) or lettered_count(text) > 1:
            return False
        # A point or a set can be called B.
        return not re.search(rf"(?<![A-Za-z]){answer.strip('()')}(?![a-z])", text.lstrip()[1:])

    return len(rows) > 1 and most(rows, lacks)
