"""The samples_*.jsonl files that lm-evaluation-harness writes with --log_samples."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from mathmark.datasets.columns.names import IMPORT_COLUMNS, PROBLEM_COLUMNS
from mathmark.datasets.specs import FileSpec
from mathmark.files.cells import read_text
from mathmark.files.chats import message_text, turns
from mathmark.files.columns import expected_headers
from mathmark.files.notices import logger
from mathmark.files.resolver import by_name
from mathmark.files.rows import Row, listed, name_key
from mathmark.files.structured import as_cell
from mathmark.maths.boxes import boxed_contents

_KNOWN_NAMES = frozenset(map(name_key, expected_headers(IMPORT_COLUMNS, {})))
_fields = by_name(PROBLEM_COLUMNS)
_MATH_KEYS = frozenset({"problem", "solution", "level"})


def recognises(top: Sequence[Row]) -> bool:
    return isinstance(top[0].cells.get("doc"), dict) and {"doc_id", "resps"} <= top[0].cells.keys()


def convert(rows: Iterator[Row], top: Sequence[Row], spec: FileSpec) -> Iterator[Row]:
    """lm-eval writes every reply once for each of its answer filters; the first filter's rows are read."""
    kept = read_text(top[0].cells.get("filter"))
    filters = set()
    for row in rows:
        filters.add(own := read_text(row.cells.get("filter")))
        if own == kept:
            yield Row(row.number, _cells(row.cells))
    if others := sorted(filters - {kept}):
        message = "%s holds each reply once for each filter. Its own verdicts were taken from %r, not from %s."
        logger.warning(message, spec.source, kept, listed(others))


def _cells(sample: dict[str, Any]) -> dict[str, Any]:
    (replies,) = sample["resps"]
    if not all(isinstance(reply, str) for reply in replies):
        raise TypeError
    doc = sample["doc"]
    cells = {field: as_cell(doc[key]) for field, key in _fields(tuple(doc)).items()}
    if whole := _answer_before_normalising(doc, read_text(cells.get("reference"))):
        cells["reference"] = whole
    # The target is what lm-eval compared with, which for some tasks is a whole solution.
    cells.setdefault("reference", sample.get("target", ""))
    if "question" not in cells:
        cells["question"] = _prompt(sample["arguments"])
    # With repeats, the metric is for the filter's one choice, so it is no verdict on each reply.
    metrics = [name for name in sample.get("metrics", ["exact_match"]) if name in sample]
    verdict = sample[metrics[0]] if metrics and len(replies) == 1 else ""
    others = {name: as_cell(value) for name, value in doc.items() if name_key(name) not in _KNOWN_NAMES}
    return {**others, **cells, "row": sample["doc_id"], "response": replies, "correct": verdict}


def _answer_before_normalising(doc: dict[str, Any], answer: str) -> str | None:
    """The minerva_math tasks cut words and units out of the solution's box, so that \\infty becomes \\iny."""
    boxes = boxed_contents(read_text(doc.get("solution")))
    if not boxes:
        return None
    remaining = iter(boxes[-1])
    is_cut_from_box = not answer.isdecimal() and all(symbol in remaining for symbol in re.findall(r"\w", answer))
    return boxes[-1] if is_cut_from_box or doc.keys() >= _MATH_KEYS else None


def _prompt(arguments: Any) -> Any:
    prompt = arguments["gen_args_0"]["arg_0"] if isinstance(arguments, dict) else arguments[0][0]
    if isinstance(prompt, list) and isinstance(prompt[0], str):
        # A chat is logged as a list that holds its JSON.
        with suppress(json.JSONDecodeError):
            prompt = json.loads(prompt[0])
    return prompt if turns(prompt) else message_text(prompt, "user")
