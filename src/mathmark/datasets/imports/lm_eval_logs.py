"""The samples_*.jsonl files that lm-evaluation-harness writes with --log_samples."""

import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from mathmark.datasets.building import PROBLEM_COLUMNS, message_text
from mathmark.errors import InputError
from mathmark.files.cells import read_text
from mathmark.files.columns import match_columns
from mathmark.files.reading import Row
from mathmark.files.structured import as_cell

logger = logging.getLogger(__name__)


def flatten_if_log(rows: Iterator[Row], file_name: str) -> Iterator[Row]:
    first = next(rows, None)
    if first is None:
        return rows
    rows = chain([first], rows)
    is_log = isinstance(first.cells.get("doc"), dict) and {"doc_id", "resps"} <= first.cells.keys()
    return _flatten(rows, read_text(first.cells.get("filter")), file_name) if is_log else rows


def _flatten(rows: Iterator[Row], kept_filter: str, file_name: str) -> Iterator[Row]:
    """lm-eval writes every reply once for each of its answer filters; the first filter's rows are read."""
    other_filters = set()
    for row in rows:
        answer_filter = read_text(row.cells.get("filter"))
        if answer_filter != kept_filter:
            other_filters.add(answer_filter)
            continue
        try:
            yield Row(row.number, _cells(row.cells))
        except (LookupError, TypeError, ValueError, AttributeError):
            raise InputError(
                f"{file_name}, line {row.number} is not an lm-eval sample with generated text. "
                "Only generate_until tasks have replies to grade; multiple-choice tasks log likelihoods."
            ) from None
    if other_filters:
        logger.warning(
            "%s holds each reply once for each filter. Its own verdicts were taken from %r, not from %s.",
            file_name,
            kept_filter,
            ", ".join(map(repr, sorted(other_filters))),
        )


def _cells(sample: dict[str, Any]) -> dict[str, Any]:
    (replies,) = sample["resps"]
    if not all(isinstance(reply, str) for reply in replies):
        raise TypeError
    doc = sample["doc"]
    cells = {field: as_cell(doc[key]) for field, key in match_columns(doc, PROBLEM_COLUMNS, {}, "").items()}
    # The target is what lm-eval compared with, which for some tasks is a whole solution.
    cells.setdefault("reference", sample.get("target", ""))
    if "question" not in cells:
        cells["question"] = _prompt(sample["arguments"])
    # With repeats, the metric is for the filter's one choice, so it is no verdict on each reply.
    metrics = [name for name in sample.get("metrics", ["exact_match"]) if name in sample]
    verdict = sample[metrics[0]] if metrics and len(replies) == 1 else ""
    return {**cells, "row": sample["doc_id"], "response": replies, "correct": verdict}


def _prompt(arguments: Any) -> str:
    prompt = arguments["gen_args_0"]["arg_0"] if isinstance(arguments, dict) else arguments[0][0]
    if isinstance(prompt, list) and isinstance(prompt[0], str):
        # A chat is logged as a list that holds its JSON.
        with suppress(json.JSONDecodeError):
            prompt = json.loads(prompt[0])
    return message_text(prompt, "user")
