"""A table's problems. Every row becomes a problem, or is set aside with its reason."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from mathmark.datasets.benchmarks.named import NAMED_SETS, set_called
from mathmark.datasets.building import ProblemBuilder, UnusableRow, object_flaw, rejection
from mathmark.datasets.bundles import Bundle
from mathmark.datasets.columns.fields import complete_bank
from mathmark.datasets.columns.leftovers import Leftovers
from mathmark.datasets.columns.names import BANK_COLUMNS
from mathmark.datasets.columns.rules import BANK_RULES
from mathmark.datasets.pictures import Pictures
from mathmark.datasets.records import ProblemSet, RawFile
from mathmark.datasets.references import DATE_NOTICE
from mathmark.datasets.specs import DatasetSpec
from mathmark.datasets.tables.choice_rules import ChoiceRules
from mathmark.datasets.tables.parts import Parts
from mathmark.datasets.tables.unasked import UnaskedRows
from mathmark.files.columns import FileTable, Record, expected_headers
from mathmark.files.notices import Notices
from mathmark.files.reading import read_rows
from mathmark.files.rows import listed
from mathmark.grading.scorers.dates import looks_like_date

_VITAL_FIELDS = ("question", "stem", "reference", "solution", "tolerance")


def load_table(bundle: Bundle, spec: DatasetSpec) -> ProblemSet:
    raw = bundle.source
    table = open_table(raw, spec)
    leftovers = Leftovers(table)
    leftovers.refuse_if_needed()
    if not spec.is_fresh:
        leftovers.report(
            "If it belongs to the problem, add --column stem=HEADER; if it is the working, --column solution=HEADER.",
            "--column images=HEADER sends them.",
        )
    notices = Notices(table.name)
    has_answers = bool(table.columns.keys() & {"reference", "solution", "rubric"})
    if not has_answers:
        table.warn(
            "it gives no answers or solutions, so only a judge can mark its problems. If one of its "
            f"columns ({listed(table.paths)}) holds them, name it with --column reference=HEADER."
        )
    pictures = Pictures(bundle.store, bundle.folder, notices)
    set_name = set_called(spec.source)
    builder = ProblemBuilder(
        notices,
        leftovers,
        tolerance=spec.tolerance,
        strip_diagrams=spec.strip_diagrams,
        pictures=pictures,
        is_named_set=bool(set_name),
        tier=NAMED_SETS[set_name].tier if set_name else None,
    )
    parts = Parts(builder, notices)
    found = ProblemSet(
        [], [], answers_in=(raw.origin, table.columns.get("reference", table.columns.get("solution", "")))
    )
    first_rows: dict[str, int] = {}
    unasked, choices = UnaskedRows(table, found, notices), ChoiceRules(table.name)
    for record, following in _with_following(table):
        if "best" in table.columns and not table.flaw(record):
            choices.note(record, len(found.problems))
        try:
            if flaw := table.flaw(record, _VITAL_FIELDS) or object_flaw(table, record, _VITAL_FIELDS):
                raise UnusableRow(flaw)
            problem = parts.build(record, following)
        except UnusableRow as reason:
            unasked.add(record, reason)
            continue
        if (first_row := first_rows.setdefault(problem.problem_id, problem.source_row)) != problem.source_row:
            found.rejected.append(rejection(record, f"duplicate of row {first_row}"))
            found.duplicates.append(problem)
            continue
        found.problems.append(problem)
        if has_answers and not (problem.reference or problem.solution or problem.rubric):
            notices.add("there is no answer or solution, so only a judge can mark it.", problem.source_row)
        if table.is_spreadsheet and not set_name:
            table.refuse_unclear_answer(record)
            if looks_like_date(problem.reference or ""):
                notices.add(DATE_NOTICE, problem.source_row, problem.reference)
    unasked.settle_marks()
    found.problems[:] = choices.applied(found.problems, unasked.lost[0].source_row if unasked.lost else None)
    # A named set is asked as others have published it, with a warning.
    found.unfit.update({} if set_name else pictures.unfit)
    notices.warn()
    return replace(found.require_some(table.name), refusal=unasked.refusal())


def open_table(raw: RawFile, spec: DatasetSpec) -> FileTable:
    expected = expected_headers(BANK_COLUMNS, spec.columns)
    rows = partial(
        read_rows, raw.path, expected=expected, encoding=spec.encoding, sheet=spec.sheet, shown_as=raw.origin
    )
    table = FileTable(rows, BANK_COLUMNS, spec.columns, raw.origin, BANK_RULES, vital=("question", "reference"))
    complete_bank(table)
    return table


def _with_following(table: FileTable) -> Iterator[tuple[Record, Record | None]]:
    """Each row with the next row of data, past any comments and dividing lines."""
    waiting: list[Record] = []
    for record in table:
        if not table.flaw(record):
            yield from ((earlier, record) for earlier in waiting)
            waiting = []
        waiting.append(record)
    yield from ((earlier, None) for earlier in waiting)
