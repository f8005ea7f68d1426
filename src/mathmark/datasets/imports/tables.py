"""Open any file of replies as one table, whichever tool wrote it."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from mathmark.datasets.building import field_text, given_answers
from mathmark.datasets.columns.fields import complete_replies
from mathmark.datasets.columns.names import ANSWERS, EXTRACTS, IMPORT_COLUMNS
from mathmark.datasets.columns.rules import REPLY_RULES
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
from mathmark.datasets.text import ends_on, is_prose
from mathmark.errors import InputError
from mathmark.files.columns import FileTable, expected_headers
from mathmark.files.reading import read_rows
from mathmark.files.resolver import most
from mathmark.files.rows import Row, SourceFile, listed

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
    vital = ("response",) if has_dataset else ("response", "reference")
    table = FileTable(partial(_rows, spec, path), IMPORT_COLUMNS, spec.columns, spec.source, REPLY_RULES, vital)
    complete_replies(table, has_dataset=has_dataset)
    reply = table.column(table.columns["response"])
    for field in ("reference", "solution"):
        if table.columns.get(field) == reply.path:
            raise InputError(f"{table.name}: {reply.path!r} cannot be both the reply and the {field} that grades it.")
    # Beside a whole prediction, an "output" can be the true solution, as in files for fine-tuning.
    for other in table.unused() if "response" not in table.chosen and reply.is_called("output") else ():
        if other.is_called(*EXTRACTS, "predict") and most(other.texts, is_prose) and other.differs_from(reply):
            raise InputError(
                f"{table.name} has several columns that may hold the response: {listed([reply.path, other.path])}. "
                "Choose with --column response=HEADER, and name a true solution with --column solution=HEADER."
            )
    if not has_dataset and table.chosen.isdisjoint({"reference", "solution"}):
        _doubt_copied_answers(table)
    return table


def _doubt_copied_answers(table: FileTable) -> None:
    """Under a name such as "solution" or "final answer", the references may be the model's own."""
    reply, source = table.columns["response"], table.columns.get("reference") or table.columns.get("solution") or ""
    if source not in table.headers or not table.column(source).is_called(*ANSWERS, "solution", "solutions"):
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
        table.warn(
            f"every reply ends on the answer under {source!r}. If that was copied from the replies, they are being "
            "graded against themselves: name the true answers with --dataset or --column reference=HEADER."
        )


def _rows(spec: FileSpec, path: Path) -> Iterator[Row]:
    if inspect_logs.is_log(source := SourceFile(path, spec.source, encoding=spec.encoding)):
        yield from inspect_logs.read_log(source)
        return
    expected = expected_headers(IMPORT_COLUMNS, spec.columns)
    rest = read_rows(path, expected=expected, encoding=spec.encoding, sheet=spec.sheet, shown_as=spec.source)
    top = list(islice(rest, _ROWS_INSPECTED))
    what = next((what for what, layout in _LAYOUTS.items() if top and layout.recognises(top)), None)
    reply = spec.columns.get("response", "")
    # A user who gives the path to the reply means the file as it is.
    if what is None or ("." in reply and reply not in top[0].cells):
        yield from chain(top, rest)
        return
    current = top[0]
    try:
        yield from _LAYOUTS[what].convert((current := row for row in chain(top, rest)), top, spec)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError(f"{spec.source}, row {current.number} is not {what}.") from None
