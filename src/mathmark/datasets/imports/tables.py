"""Open any file of replies as one table, whichever tool wrote it."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from mathmark.datasets.building import field_text, given_answers
from mathmark.datasets.columns.contents import SampledColumn, ends_on, is_prose, most
from mathmark.datasets.columns.names import ANSWERS, EXTRACTS, IMPORT_COLUMNS
from mathmark.datasets.columns.resolver import resolve_replies
from mathmark.datasets.imports import (
    api_responses,
    inspect_logs,
    lighteval_details,
    lm_eval_logs,
    model_columns,
    simple_evals,
    verl_rollouts,
)
from mathmark.datasets.specs import FileSpec
from mathmark.errors import InputError
from mathmark.files.columns import FileTable, expected_headers
from mathmark.files.reading import read_rows
from mathmark.files.rows import Row, SourceFile, listed, name_key

logger = logging.getLogger(__name__)

_ROWS_INSPECTED = 200
_MIN_ROWS_TO_DOUBT = 20
# By what each of its rows must be, a module with `recognises(top)`, and `convert(rows, top, spec)`, which gives rows
# with ordinary columns. The first that recognises a file reads it.
_LAYOUTS = {
    "an lm-eval sample with generated text. Only generate_until tasks have replies to grade": lm_eval_logs,
    "a lighteval sample with generated text. Only generative tasks have replies to grade": lighteval_details,
    "a whole result of simple-evals": simple_evals,
    "a provider's response": api_responses,
    "a rollout of verl": verl_rollouts,
    "a set of models' replies": model_columns,
}


def open_replies(spec: FileSpec, path: Path, *, has_dataset: bool) -> FileTable:
    table = FileTable(_row_reader(spec, path), IMPORT_COLUMNS, spec.columns, spec.source)
    resolve_replies(table, has_dataset=has_dataset)
    for field in ("reference", "solution"):
        if table.columns.get(field) == (reply := table.columns["response"]):
            raise InputError(f"{table.name}: {reply!r} cannot be both the reply and the {field} that it is graded by.")
    if "response" not in table.chosen and name_key(table.columns["response"]) == "output":
        _refuse_second_reply(table)
    if not has_dataset and table.chosen.isdisjoint({"reference", "solution"}):
        _doubt_copied_answers(table)
    return table


def _refuse_second_reply(table: FileTable) -> None:
    """Beside a whole prediction, an "output" can be the true solution, as in files for fine-tuning."""
    output = SampledColumn(table, table.columns["response"], {})
    for other in (SampledColumn(table, path, {}) for path in table.unused()):
        if other.is_called(*EXTRACTS, "predict") and most(other.texts, is_prose) and other.differs_from(output):
            raise InputError(
                f"{table.name} has several columns that may hold the response: {listed([output.path, other.path])}. "
                "Choose with --column response=HEADER, and name a true solution with --column solution=HEADER."
            )


def _doubt_copied_answers(table: FileTable) -> None:
    """Under a name such as "solution" or "final answer", the references may be the model's own."""
    reply, source = table.columns["response"], table.columns.get("reference") or table.columns.get("solution") or ""
    if name_key(source) not in map(name_key, (*ANSWERS, "solution", "solutions")):
        return
    rows = [(row, text) for row in table.top() if (text := field_text(row, "response"))]
    if "reference" not in table.columns and reply == table.columns.get("extract"):
        if rows and all(ends_on(row.text("solution"), text) for row, text in rows):
            raise InputError(
                f"{table.name}: every answer under {reply!r} is the one that {source!r} ends on, so the replies would "
                f"be graded against themselves. If {source!r} is the model's, add --column response={source} and "
                f"--dataset; if it is the true solution, add --column solution={source}."
            )
    elif len(rows) >= _MIN_ROWS_TO_DOUBT and all(ends_on(text, given_answers(row)[0] or "\0") for row, text in rows):
        logger.warning(
            "%s: every reply ends on the answer under %r. If that was copied from the replies, they are being "
            "graded against themselves: name the true answers with --dataset or --column reference=HEADER.",
            table.name,
            source,
        )


def require_references(table: FileTable) -> None:
    """Without references a judge can still mark the replies, if it has their questions."""
    if table.columns.keys() & {"reference", "solution"}:
        return
    message = (
        f"{table.name} has no reference answers. Name the problems that it answers with --dataset NAME|PATH, "
        f"or pick one of its columns ({listed([*table.headers, *table.paths])}) with --column reference=HEADER."
    )
    if "question" not in table.columns:
        raise InputError(message)
    logger.warning("%s", message)


def _row_reader(spec: FileSpec, path: Path) -> Callable[[], Iterator[Row]]:
    source = SourceFile(path, spec.source, encoding=spec.encoding)
    if inspect_logs.is_log(source):
        return partial(inspect_logs.read_log, source)
    expected = expected_headers(IMPORT_COLUMNS, spec.columns)

    def rows() -> Iterator[Row]:
        table = read_rows(path, expected=expected, encoding=spec.encoding, sheet=spec.sheet, shown_as=spec.source)
        return _in_ordinary_columns(table, spec)

    return rows


def _in_ordinary_columns(rows: Iterator[Row], spec: FileSpec) -> Iterator[Row]:
    top = list(islice(rows, _ROWS_INSPECTED))
    what = next((what for what, layout in _LAYOUTS.items() if top and layout.recognises(top)), None)
    reply = spec.columns.get("response", "")
    # A user who gives the path to the reply means the file as it is.
    if what is None or ("." in reply and reply not in top[0].cells):
        yield from chain(top, rows)
        return
    current = top[0]

    def watched() -> Iterator[Row]:
        nonlocal current
        for row in chain(top, rows):
            current = row
            yield row

    try:
        yield from _LAYOUTS[what].convert(watched(), top, spec)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError(f"{spec.source}, row {current.number} is not {what}.") from None
