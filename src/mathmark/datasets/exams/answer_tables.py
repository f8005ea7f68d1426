"""A table of a paper's solutions: each question's number, such as 2 or 2(b), and its answer, solution or rubric."""

from mathmark.datasets.columns.names import PROBLEM_COLUMNS
from mathmark.datasets.records import RawFile
from mathmark.errors import InputError
from mathmark.files.columns import FileTable
from mathmark.papers.answers import settle
from mathmark.papers.marks import marks_in_title
from mathmark.papers.outline import Reading


def add_answers(reading: Reading, file: RawFile, encoding: str) -> None:
    table = FileTable.read(file.path, PROBLEM_COLUMNS, encoding=encoding, shown_as=file.origin)
    numbering = next((field for field in ("id", "row", "question") if field in table.columns), "id")
    table.require(numbering)
    if not table.columns.keys() & {"solution", "rubric"}:
        table.require("reference")
    number = ""
    for record in table:
        if table.flaw(record):
            continue
        number = record.text(numbering).removesuffix(".0") or number
        name = f"{number} {record.text('part')}".strip()
        item = reading.item_called(name)
        flaw = table.flaw(record, ("reference", "solution"))
        if flaw or item is None:
            raise InputError(
                f"{file.origin}, row {record.row.number}: {flaw or f'the paper has no question {name!r}'}."
            )
        item.answer, item.solution = record.text("reference"), record.text("solution")
        item.rubric, item.tolerance = item.rubric or record.text("rubric"), item.tolerance or record.text("tolerance")
        if item.all_marks() is None and (marks := marks_in_title(record.text("marks"), bare=True)):
            item.marks = float(marks)
        if note := settle(item):
            reading.note(note, name)
