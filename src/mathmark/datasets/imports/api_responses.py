"""Rows that hold a provider's whole response, as batch jobs write them: OpenAI's, Anthropic's and Gemini's."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from mathmark.datasets.specs import FileSpec
from mathmark.files.cells import read_text
from mathmark.files.nesting import unpacked
from mathmark.files.rows import Row, name_key

_ENVELOPES = ("response", "body", "result", "message")
# The keys under which the APIs keep a reply's text and its reasoning, or further parts that do.
_KINDS = {
    "text": ("message", "content", "parts", "text"),
    "reasoning": ("reasoning_content", "reasoning", "thinking", "summary"),
    "refusal": ("refusal",),
}
_SAID = re.compile(r"(?:message|text|reasoning|thinking|refusal)$")
_BATCH_IDS = ("custom_id", "key")
_ERROR_CHARACTERS = 500
# Each API's own count, with those that it leaves out of that count.
_INPUT_TOKENS = (
    ("prompt_tokens",),
    ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    ("promptTokenCount", "toolUsePromptTokenCount"),
)
_OUTPUT_TOKENS = (("completion_tokens",), ("output_tokens",), ("candidatesTokenCount", "thoughtsTokenCount"))


def recognises(top: Sequence[Row]) -> bool:
    return any(map(_find_body, top)) or all("custom_id" in row.cells and _is_failure(row) for row in top)


def convert(rows: Iterator[Row], top: Sequence[Row], spec: FileSpec) -> Iterator[Row]:
    header, body = next(filter(None, map(_find_body, top)), ("response", {}))
    reply = header if spec.columns.get("response") == header else "response"
    # A failed request does not say which model it was for.
    model = _model(body)
    for row in rows:
        cells = {name: cell for name, cell in row.cells.items() if name not in (header, "error", "request")}
        if batch_id := next((name for name in _BATCH_IDS if name in cells), None):
            # The line's own id means nothing outside the provider.
            cells["id"] = cells[batch_id]
        own = _body(unpacked(row.cells.get(header)))
        replies = _replies(own) if own else []
        model = _model(own or {}) or model
        cells.setdefault("model", model)
        if not own or not replies:
            yield Row(row.number, cells | {reply: "", "error": _error(row, header)})
            continue
        usage = own.get("usage") or own.get("usageMetadata") or own.get("usage_metadata") or {}
        cells["input_tokens"] = token_total(usage, _INPUT_TOKENS)
        if len(replies) == 1:
            cells["output_tokens"] = token_total(usage, _OUTPUT_TOKENS)
        columns = replies[0] if len(replies) == 1 else map(list, zip(*replies, strict=True))
        yield Row(row.number, cells | dict(zip((reply, "reasoning", "finish_reason"), columns, strict=True)))


def token_total(usage: dict[str, Any], groups: Sequence[Sequence[str]]) -> str:
    """The sum of the first group of counts that `usage` has. An SDK's dump spells their names with underscores."""
    counts = {name_key(name): count for name, count in usage.items() if count is not None}
    for group in groups:
        if found := [int(float(counts[key])) for key in map(name_key, group) if key in counts]:
            return str(sum(found))
    return ""


def _is_failure(row: Row) -> bool:
    return isinstance(row.cells.get("error") or row.cells.get("response"), dict)


def _find_body(row: Row) -> tuple[str, dict[str, Any]] | None:
    return next(((name, body) for name, cell in row.cells.items() if (body := _body(unpacked(cell)))), None)


def _body(cell: Any) -> dict[str, Any] | None:
    if not isinstance(cell, dict):
        return None
    if (
        _lists(cell.get("choices"), "message", "finish_reason")
        or _lists(cell.get("candidates"), "content")
        or cell.keys() & {"promptFeedback", "usageMetadata"}
        or cell.keys() >= {"stop_reason", "content"}
        or cell.get("object") == "response"
    ):
        return cell
    return next(filter(None, (_body(cell.get(name)) for name in _ENVELOPES)), None)


def _lists(items: Any, *keys: str) -> bool:
    return isinstance(items, list) and any(isinstance(item, dict) and item.keys() & keys for item in items)


def _replies(body: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Each reply's text, reasoning and finish reason."""
    if (body.get("promptFeedback") or {}).get("blockReason"):
        return [("", "", "refusal")]
    if body.get("object") == "response":
        reason = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
        replies = [] if reason == "failed" else [{"content": body.get("output"), "finish_reason": reason}]
    else:
        replies = body.get("choices") or body.get("candidates") or ([body] if "stop_reason" in body else [])
    found = []
    for reply in replies:
        text, reasoning, refusal = ("".join(t for own, t in _texts(reply, "text") if own == kind) for kind in _KINDS)
        reason = "refusal" if refusal else _first(reply, "finish_reason", "finishReason", "stop_reason")
        found.append((text or refusal, reasoning, reason))
    return found


def _texts(part: Any, kind: str) -> Iterator[tuple[str, str]]:
    """Each text in a part, with its kind. Commentary on the way to the answer is left out, and so are tools."""
    if isinstance(part, str):
        yield kind, part
    elif isinstance(part, list):
        yield from chain.from_iterable(_texts(each, kind) for each in part)
    elif isinstance(part, dict) and part.get("phase") != "commentary" and _SAID.search(part.get("type") or "text"):
        kind = "reasoning" if part.get("thought") or part.get("type") == "reasoning" else kind
        for inner, keys in _KINDS.items():
            yield from _texts(next(filter(None, map(part.get, keys)), None), kind if inner == "text" else inner)


def _first(values: dict[str, Any], *keys: str) -> str:
    return next((read_text(values[key]) for key in keys if values.get(key) is not None), "")


def _model(body: dict[str, Any]) -> str:
    return _first(body, "model", "modelVersion")


def _error(row: Row, header: str) -> str:
    error: Any = row.cells.get("error") or row.cells.get(header) or "the file holds no reply"
    while isinstance(error, dict) and (inner := next(filter(None, map(error.get, ("body", "error", "message"))), None)):
        error = inner
    return read_text(error)[:_ERROR_CHARACTERS]
