"""Open any file of replies as one table, and decide which column is which."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mathmark.datasets.building import PROBLEM_COLUMNS, settle_columns
from mathmark.datasets.imports import inspect_logs, lm_eval_logs
from mathmark.datasets.specs import FileSpec
from mathmark.errors import InputError
from mathmark.files.cells import read_text
from mathmark.files.columns import Table, expected_headers
from mathmark.files.reading import Row, read_rows
from mathmark.files.rows import Source, listed

logger = logging.getLogger(__name__)

_REPLY_COLUMNS: dict[str, tuple[str, ...]] = {
    "response": (
        *("responses", "raw response", "model response", "model responses", "full response", "reply"),
        *("ai response", "llm response", "model output", "llm output", "raw output", "output", "outputs"),
        *("completion", "completions", "generation", "generations", "generated text", "generated solution"),
        *("model answer", "ai answer", "llm answer", "student answer", "prediction", "predictions"),
        *("predicted answer", "pred", "messages"),
    ),
    "model": ("model name", "model id", "llm"),
    "sample": ("sample number", "sample index", "sample idx", "epoch", "repeat", "trial"),
    "reasoning": ("reasoning content", "thinking"),
    "finish_reason": ("finish reasons", "stop reason"),
    "error": ("call error", "exception"),
    "correct": ("is correct", "correctness", "match", "verdict", "exact match", "passed", "acc"),
    "reward": ("rewards", "reward score", "rm score", "orm score", "pred score", "score", "scores"),
    "step_scores": ("step rewards", "prm scores", "process rewards"),
    "input_tokens": ("prompt tokens",),
    "output_tokens": ("completion tokens",),
}
COLUMNS = _REPLY_COLUMNS | PROBLEM_COLUMNS


def open_replies(spec: FileSpec, path: Path) -> Table:
    table = Table(_row_reader(spec, path), COLUMNS, spec.columns, spec.source)
    settle_columns(table)
    columns = table.columns
    # Beside a "correct answer", a plain "answer" is the model's.
    if "response" not in columns and "reference" in columns and (answer := table.spare_header("answer")):
        columns["response"] = answer
    table.require("response")
    if "question" not in columns and "question" not in table.chosen and _holds_chats(table):
        columns["question"] = columns["response"]
    # A "score" is a reward, unless it says true or false.
    score = table.spare_header("score", "scores") or columns.get("reward")
    if score and "correct" not in columns and not table.chosen & {"correct", "reward"}:
        scores = {read_text(record.row.cells.get(score)).strip("[]").lower() for record in table.top()} - {""}
        if scores and all(text.startswith(("true", "false")) for text in scores):
            columns["correct"] = score
            if columns.get("reward") == score:
                del columns["reward"]
    return table


def is_chat(cell: Any) -> bool:
    return isinstance(cell, list) and any(isinstance(item, dict) and item.get("role") == "user" for item in cell)


def _holds_chats(table: Table) -> bool:
    return any(is_chat(record.fields.get("response")) for record in table.top())


def require_references(table: Table) -> None:
    """Without references a judge can still mark the replies, if it has their questions."""
    if table.columns.keys() & {"reference", "solution"}:
        return
    message = (
        f"{table.name} has no reference answers. Name the problems that it answers with --dataset NAME|PATH, "
        f"or pick one of its columns ({listed(table.headers)}) with --column reference=HEADER."
    )
    if "question" not in table.columns:
        raise InputError(message)
    logger.warning("%s", message)


def _row_reader(spec: FileSpec, path: Path) -> Callable[[], Iterator[Row]]:
    source = Source(path, spec.source, encoding=spec.encoding)
    if inspect_logs.is_log(source):
        return partial(inspect_logs.read_log, source)
    expected = expected_headers(COLUMNS, spec.columns)

    def rows() -> Iterator[Row]:
        table = read_rows(path, expected=expected, encoding=spec.encoding, sheet=spec.sheet, shown_as=spec.source)
        return lm_eval_logs.flatten_if_log(table, spec.source)

    return rows
