"""Which column of a table is which part of a problem. Data sets and files of replies share this."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from mathmark.datasets import labels
from mathmark.datasets.columns.contents import TEXT_KEYS, is_prose, message_text
from mathmark.errors import InputError
from mathmark.files.cells import read_text
from mathmark.files.columns import Record, Table
from mathmark.files.nesting import unpacked
from mathmark.files.rows import Cell, listed, name_key

_SHORT_FOR_QUESTION = ("q", "qn", "qu", "ques", "qst")
_NUMBER_WORDS = ("no", "nr", "num", "number")
_MAX_LABEL_CHARACTERS = 12

# Names that no model's own answer goes by.
TRUE_ANSWERS = (
    *("reference answer", "correct answer", "expected answer", "gold answer", "ground truth answer"),
    *("ground truth", "gt answer", "true answer", "right answer", "answer key", "gold", "gt", "target"),
    *("expected", "standard answer", "official answer", "golden answer", "target answer", "ref answer"),
    *("gts", "golds", "ground truths", "expected output", "correct option", "correct choice"),
)
PROBLEM_COLUMNS: dict[str, tuple[str, ...]] = {
    "question": (
        *("subquestion", "question", "problem", "question text", "problem text", "problem statement"),
        *("questions", "problems", "statement", "exercise", "prompt", "instruction", "input", "query"),
        *("text", "task", "origin prompt", "content"),
    ),
    "stem": ("full question", "shared stem", "question stem", "context", "preamble"),
    # Beside any of the others, an "answer" may be the model's, so it ranks last.
    "reference": (
        *("reference", *TRUE_ANSWERS, "final answer", "short answer", "answer", "answers"),
        *("answer number", "references"),
    ),
    "solution": ("worked solution", "reference solution", "model solution", "solutions", "working", "gt cot"),
    "rubric": (
        *("marking scheme", "mark scheme", "marking guide", "marking criteria", "grading criteria"),
        *("grading guidelines", "grading scheme", "grading rubric", "marking guidelines", "scoring guide"),
    ),
    "marks": ("points", "max marks", "max points", "total marks"),
    "tolerance": ("tol",),
    "choices": ("options", "answer choices", "answer options"),
    # For the user to say how a number beside options is meant.
    "option_from_0": (),
    "option_from_1": (),
    "option_text": (),
    "marked_by": (),
    # OlympiadBench's `subject` is "Math" in every row.
    "subject": ("subfield", "subject", "domain", "topic", "category", "area"),
    "level": ("difficulty level", "difficulty"),
    "problem_type": ("question type", "type"),
    "tier": (),
    "id": (
        *("source id", "unique id", "custom id", "id", "problem id", "question id", "qid", "uid", "uuid"),
        *("task id", "actual question number", "sample id"),
    ),
    "part": ("subid", "subquestion id", "part id", "subpart"),
    "row": (
        *("question number", "problem number", "question no", "problem no", "doc id", "problem idx"),
        *("problem index", "question index", "index", "idx", "row", "row number", "number", "no", "nr", "#"),
        *(f"{word} {number}" for word in (*_SHORT_FOR_QUESTION, "question", "problem") for number in _NUMBER_WORDS),
        *("exercise no", "exercise number", "item no", "item number", "s no", "sl no", "sr no", "serial no"),
        *_SHORT_FOR_QUESTION,
    ),
}
# These are stems only where they hold sentences.
_SETTINGS = ("body", "passage", "paragraph", "story", "scenario", "background", "setup", "premise", "table")
_MIN_SETTING_WORDS = 3
_LABEL_NOT_QUESTION = re.compile(
    r"(?:(?:q|question|problem|no\.?|#) ?)?\d{1,9}(?:\.0|[.)])?(?: ?\(?[a-h]\)?)?(?: ?\([ivx]{1,4}\))?", re.I
)


def settle_columns(table: Table) -> None:
    """Correct the headers' word where the cells show that it misleads, and look inside objects."""
    _settle_numbers(table)
    look_inside(table, "question", (*PROBLEM_COLUMNS["question"], "stem"), unasked=("question", "problem"))
    _settle_stem(table)
    columns = table.columns
    if "question" not in columns and "stem" in columns:
        columns["question"] = columns.pop("stem")
    _settle_labels(table)


def look_inside(table: Table, field: str, names: Sequence[str], unasked: Sequence[str] = ()) -> None:
    """A field whose column holds objects gets the path to its text. One with no column is sought by `unasked`."""
    header = table.columns.get(field)
    if header is None:
        if field not in table.chosen and (path := table.spare_path(*unasked)):
            table.columns[field] = path
        return
    cells = table.filled(header)
    # A reply in JSON is still the model's text.
    objects = [cell for cell in (cells if field == "response" else map(unpacked, cells)) if isinstance(cell, dict)]
    if 2 * len(objects) <= len(cells):
        return
    path = table.spare_path(field, *names, *TEXT_KEYS, under=f"{header}.")
    if path is None:
        inside = [path for path in table.paths if path.startswith(f"{header}.")]
        raise InputError(
            f"{table.name}: the column {header!r} holds objects, and a {field} is text. "
            f"Name the value that holds it with --column {field}=PATH. The paths are {listed(inside)}."
        )
    table.columns[field] = path
    look_inside(table, field, names)


def settle_reference(table: Table, names: Sequence[str], inner_names: Sequence[str]) -> None:
    """`names` are the headers that can hold a reference, and `inner_names` the keys inside objects."""
    columns = table.columns
    if "reference" not in table.chosen:
        spare = [header for name in names if (header := table.spare_header(name)) and table.filled(header)]
        spare += filter(None, [table.spare_path(*inner_names)])
        if spare and not ("reference" in columns and table.filled(columns["reference"])):
            columns["reference"] = spare.pop(0)
    look_inside(table, "reference", names)
    if (header := columns.get("reference")) is None:
        return
    if "reference" not in table.chosen:
        _fill_gaps(table, header, names)
    cells = table.filled(header)
    if cells and all(map(_is_text_and_value, cells)):
        table.derive("reference", lambda record: record.cell(f"{header}.0"))
    elif kind := table.spare_header("answer type"):
        table.derive("reference", lambda record: _bracketed(record, kind))


def most(cells: Sequence[Any], test: Callable[[Any], object], share: float = 0.5) -> bool:
    return bool(cells) and sum(bool(test(cell)) for cell in cells) > share * len(cells)


def holds_prose(table: Table, header: str, **options: int) -> bool:
    return most(table.filled(header), lambda cell: is_prose(message_text(cell, "user"), **options))


def _all_cells(table: Table, field: str, test: Callable[[str], object]) -> bool:
    if field in table.chosen or field not in table.columns:
        return False
    cells = [read_text(cell).strip() for cell in table.filled(table.columns[field])]
    return bool(cells) and all(map(test, cells))


def _settle_labels(table: Table) -> None:
    columns = table.columns

    def firsts(field: str) -> list[str]:
        cells = table.filled(columns[field]) if field in columns and field not in table.chosen else []
        lists = (unpacked(cell, ('["', "['")) for cell in cells if cell)
        return [read_text(cell[0] if isinstance(cell, list) else cell).strip() for cell in lists]

    # MATH calls its subjects "type", and MathArena "problem_type".
    if "subject" not in columns and most(firsts("problem_type"), labels.is_known_subject):
        columns["subject"] = columns.pop("problem_type")
    # Words such as "easy" make an ordinary column.
    if (levels := firsts("level")) and not any(map(labels.LEVEL.fullmatch, levels)):
        del columns["level"]


def _settle_numbers(table: Table) -> None:
    columns = table.columns
    # A column called "Q" can hold the questions themselves.
    is_q = name_key(columns.get("row", "")) in _SHORT_FOR_QUESTION and "row" not in table.chosen
    if is_q and any(len(read_text(cell).strip()) > _MAX_LABEL_CHARACTERS for cell in table.cells(columns["row"])):
        header = columns.pop("row")
        if "question" not in table.chosen:
            columns.setdefault("question", header)
    elif _all_cells(table, "question", _LABEL_NOT_QUESTION.fullmatch):
        text_header = table.spare_header(*PROBLEM_COLUMNS["question"])
        columns.setdefault("row", columns.pop("question"))
        if text_header:
            columns["question"] = text_header
    elif whole := table.spare_header("question", "problem"):
        if any(_LABEL_NOT_QUESTION.fullmatch(read_text(cell)) for cell in table.cells(whole)):
            columns.setdefault("row", whole)
        elif "sub" in columns.get("question", "").lower() and "stem" not in table.chosen:
            columns.setdefault("stem", whole)


def _settle_stem(table: Table) -> None:
    columns = table.columns
    if "stem" in table.chosen:
        return
    if name_key(columns.get("question", "")) == "instruction" and (given := table.spare_header("input")):
        # One instruction can head every row, and would as a stem make them all parts of one question.
        _join(table, "question", [columns["question"], given])
    found = [header for name in _SETTINGS if (header := table.spare_header(name))]
    found = [
        header for header in found if holds_prose(table, header, words=_MIN_SETTING_WORDS) or _is_grid(table, header)
    ]
    headers = sorted([*filter(None, [columns.get("stem")]), *found], key=table.headers.index)
    if len(headers) > 1:
        _join(table, "stem", headers)
    elif headers:
        columns["stem"] = headers[0]


def _is_grid(table: Table, header: str) -> bool:
    return most(table.filled(header), lambda cell: not isinstance(cell, dict) and "\n" in message_text(cell, "user"))


def _join(table: Table, field: str, headers: list[str]) -> None:
    def joined(record: Record) -> str:
        return "\n\n".join(text for header in headers if (text := message_text(record.cell(header), "user")).strip())

    table.derive(field, joined, *headers)


def _fill_gaps(table: Table, header: str, names: Sequence[str]) -> None:
    """AGIEval has a `label` where a row has options and an `answer` where it has none, but never both."""
    own = table.cells(header)
    for name in names:
        other = table.spare_header(name)
        if other and not any(mine and theirs for mine, theirs in zip(own, table.cells(other), strict=True)):
            table.derive("reference", partial(_own_or_other, other=other), other)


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
    if isinstance(cell, list) and read_text(record.cell(kind)).lower().startswith("list"):
        return read_text(cell).replace('"', "")
    return cell
