"""A paper's problems, and its reading as a file."""

import logging
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mathmark.datasets.building import ProblemBuilder, UnusableRow, rejection
from mathmark.datasets.bundles import Bundle
from mathmark.datasets.exams.answer_tables import add_answers
from mathmark.datasets.exams.drafts import ItemDraft, drafts_of
from mathmark.datasets.pictures import Pictures, without_pictures
from mathmark.datasets.records import Problem, ProblemSet
from mathmark.datasets.specs import DatasetSpec
from mathmark.datasets.text import excerpt
from mathmark.errors import InputError
from mathmark.files.atomic import published
from mathmark.files.columns import Record
from mathmark.files.notices import Notices
from mathmark.files.rows import Row, SourceFile
from mathmark.papers.blocks import BlockRole, Document
from mathmark.papers.formats import is_paper, read_document
from mathmark.papers.outline import Reading
from mathmark.papers.reading import reading_of
from mathmark.papers.saved import as_markdown
from mathmark.papers.structure import roles_of

logger = logging.getLogger(__name__)

_NAMED_AT_MOST = 8

# Gives each block its role: the rules, or a model.
Reader = Callable[[Document], list[BlockRole]]


def document_of(bundle: Bundle, spec: DatasetSpec) -> Document:
    """The paper's blocks, and then those of its file of solutions, unless that is a table."""
    document = read_document(
        SourceFile(bundle.source.path, bundle.source.origin, encoding=spec.encoding), bundle.folder
    )
    if (apart := bundle.solutions) and is_paper(apart.source.path):
        key = read_document(SourceFile(apart.source.path, apart.source.origin, encoding=spec.encoding), apart.folder)
        document.solutions_from = len(document.blocks)
        document.blocks += [replace(each, file=each.file or key.name) for each in key.blocks]
        document.doubts += [replace(each, file=each.file or key.name) for each in key.doubts]
    return document


def read_paper(bundle: Bundle, spec: DatasetSpec, reader: Reader = roles_of) -> Reading:
    name, document = bundle.source.origin, document_of(bundle, spec)
    reading = reading_of(document, reader(document))
    if not any(each.whole_text() for each in reading.questions):
        unread = [f"{file} was not read, since {reason}." for file, reason in document.unread.items()]
        causes = [*unread, *(f"At {each}" for each in document.doubts)]
        raise InputError(" ".join([f"{name}: no questions were found.", *causes, "Number them 1., 2., and so on."]))
    return with_table_of_answers(reading, bundle, spec)


def with_table_of_answers(reading: Reading, bundle: Bundle, spec: DatasetSpec) -> Reading:
    if bundle.solutions and not is_paper(bundle.solutions.source.path):
        add_answers(reading, bundle.solutions.source, spec.encoding)
    return reading


def problems_of(reading: Reading, bundle: Bundle, spec: DatasetSpec) -> ProblemSet:
    """Each problem's `source_row` is the line on which it starts, or its position in a Moodle file."""
    name = bundle.source.origin
    notices = Notices(name)
    pictures = Pictures(bundle.store, bundle.folder, notices, reading.attached)
    builder = ProblemBuilder(
        notices, None, tolerance=spec.tolerance, strip_diagrams=spec.strip_diagrams, pictures=pictures
    )
    found = ProblemSet([], [], unfit=pictures.unfit, doubts=reading.doubts, refusal=_refusal(name, reading, spec))
    first_rows: dict[str, int] = {}
    stem_ids: dict[int, str] = {}
    for draft in drafts_of(reading):
        record = _record(draft, reading)
        try:
            problem = _build(builder, record, draft, first_rows)
        except UnusableRow as reason:
            found.rejected.append(rejection(record, reason))
            found.marks_set_aside.append(0 if draft.item.bonus else draft.marks or 0)
            lost = f", with its {draft.marks:g} marks" if draft.marks else ""
            reading.note(f"it {reason}, and was set aside{lost}.", draft.name)
            continue
        if problem.problem_id in first_rows:
            found.rejected.append(rejection(record, f"duplicate of row {first_rows[problem.problem_id]}"))
            found.duplicates.append(problem)
            continue
        first_rows[problem.problem_id] = problem.source_row
        # Questions that share only the paper's definitions are independent.
        stem_id = stem_ids.setdefault(draft.position, problem.problem_id if draft.shared else problem.stem_id)
        more: dict[str, Any] = {"marks": None, "bonus_marks": problem.marks or 0} if draft.item.bonus else {}
        if rule := next((each for each in reading.choices if draft.position in each.questions), None):
            more |= {"choice_group": reading.name_of(rule), "choice_count": rule.count}
        found.problems.append(replace(problem, stem_id=stem_id, question_label=draft.path[0].label, **more))
    _report(name, reading, found)
    notices.warn()
    return found.require_some(name)


def save_reading(reading: Reading, bundle: Bundle, out: Path) -> None:
    """Its pictures go in a folder beside it."""
    if out.suffix.lower() != ".md":
        raise InputError(f"A reading is Markdown, so give --out a name that ends in .md, and not {out.name}.")
    pictures = Pictures(bundle.store, bundle.folder, Notices(out.name), reading.attached)
    text = pictures.copied(as_markdown(reading), out.with_name(f"{out.stem}-pictures"))
    with published(out) as temporary:
        temporary.write_text(text, encoding="utf-8")


def _refusal(name: str, reading: Reading, spec: DatasetSpec) -> str | None:
    if spec.accept_reading or not reading.doubts:
        return None
    paper = shlex.quote(spec.source)
    listed = [f"- {each}" for each in reading.doubts[:_NAMED_AT_MOST]]
    return "\n".join(
        [
            f"{name} was not understood for certain, so nothing was asked. Its doubts, {len(reading.doubts)} in all:",
            *listed,
            f"Correct the reading in `mathmark view {paper}`, or in the file that `mathmark problems {paper} --out "
            "reading.md` writes, each with any --solutions, --root and --reader that you gave here. Give the result to "
            "--dataset. If the reading is right as it is, add --accept-reading.",
        ]
    )


def _record(draft: ItemDraft, reading: Reading) -> Record:
    item, stem = draft.item, [draft.shared, draft.stem]
    solution = without_pictures(item.solution, "[a picture, not shown]")
    if solution != item.solution:
        reading.note("its solution has a picture, which a judge is not shown.", draft.name)
    cells = {
        "id": draft.path[0].label,
        "part": draft.part,
        "stem": "\n\n".join(filter(None, [*stem, draft.context])) if any(stem) and draft.question else "",
        "question": draft.question,
        "reference": item.answer,
        "solution": solution,
        "rubric": item.rubric,
        "marks": "" if draft.marks is None else str(draft.marks),
        "tolerance": item.tolerance,
        "marked_by": "judge" if item.needs_judge or (item.parts and solution.count("\\boxed") > 1) else "",
    }
    return Record(Row(item.line, {**cells}), {**cells})


def _build(builder: ProblemBuilder, record: Record, draft: ItemDraft, taken: dict[str, int]) -> Problem:
    if draft.item.flaw:
        raise UnusableRow(draft.item.flaw)
    context = "" if record.text("stem") else draft.context
    problem = builder.build(record, context=context)
    if problem.problem_id in taken and draft.marks:
        # A paper that asks the same thing twice gives marks for it twice.
        return builder.build(record, context=context, apart=f"{draft.name}, question {draft.position}")
    return problem


def _report(name: str, reading: Reading, found: ProblemSet) -> None:
    unanswered = [each for each in found.problems if not (each.reference or each.solution or each.rubric)]
    if unanswered and len(unanswered) == len(found.problems):
        reading.note("it has no answers or solutions, so only a judge can mark it. Give them with --solutions FILE.")
    else:
        for problem in unanswered:
            reading.note("there is no answer or solution, so only a judge can mark it.", problem.source_id or "")
    for message, labels in reading.notes.items():
        about = f", question{'s' if len(labels) > 1 else ''} {_some(labels)}" if labels else ""
        logger.warning("%s%s: %s", name, about, message)
    if reading.shared:
        shared = _some([excerpt(each.text, 50) for each in reading.shared])
        logger.info("%s: asked with the questions that it holds for: %s.", name, shared)
    if reading.left_out:
        left_out = _some(list(dict.fromkeys(excerpt(each.shown, 50) for each in reading.left_out)), 20)
        logger.info("%s: not asked, as titles or rules of the exam room: %s.", name, left_out)


def _some(names: Sequence[str], most: int = _NAMED_AT_MOST) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
