"""Rows that hold a provider's whole response, as batch jobs write them: OpenAI's, Anthropic's and Gemini's."""

from collections.abc import Iterator, Sequence
from typing import Any

from mathmark.datasets.specs import FileSpec
from mathmark.files.cells import read_text
from mathmark.files.nesting import unpacked
from mathmark.files.rows import Row, name_key

_ENVELOPES = ("response", "body", "result", "message")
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
    choice = next(iter(choices), None) if isinstance(choices := cell.get("choices"), list) else None
    is_completion = isinstance(choice, dict) and ("message" in choice or "finish_reason" in choice)
    is_other = cell.get("object") == "response" or cell.keys() & {"promptFeedback", "usageMetadata"}
    if is_completion or is_other or ("stop_reason" in cell and "content" in cell) or _has_candidates(cell):
        return cell
    return next(filter(None, (_body(cell.get(name)) for name in _ENVELOPES)), None)


def _has_candidates(cell: dict[str, Any]) -> bool:
    candidates = cell.get("candidates")
    return isinstance(candidates, list) and any(isinstance(each, dict) and "content" in each for each in candidates)


def _replies(body: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Each reply's text, reasoning and finish reason."""
    if "choices" in body:
        return [_completion(choice) for choice in body["choices"]]
    if body.get("object") == "response":
        items = body.get("output") or []
        messages = [item for item in items if item.get("type") == "message"]
        # Commentary is what the model says on the way to its answer.
        final = [message for message in messages if message.get("phase") != "commentary"]
        parts = [part for message in final for part in message["content"]]
        summaries = [part for item in items for part in item.get("summary") or []]
        reason = (body.get("incomplete_details") or {}).get("reason") or body.get("status", "")
        refusal = _joined(parts, "refusal")
        reply = (_joined(parts) or refusal, _joined(summaries), "refusal" if refusal else reason)
        return [] if reason == "failed" else [reply]
    if "stop_reason" in body:
        parts = [{"text": content}] if isinstance(content := body["content"], str) else content
        return [(_joined(parts), _joined(parts, "thinking"), read_text(body["stop_reason"]))]
    if (body.get("promptFeedback") or {}).get("blockReason"):
        return [("", "", "refusal")]
    return [_candidate(candidate) for candidate in body.get("candidates") or []]


def _completion(choice: dict[str, Any]) -> tuple[str, str, str]:
    message = choice.get("message") or {"content": choice.get("text")}
    content = _joined(text) if isinstance(text := message.get("content"), list) else read_text(text)
    refusal = read_text(message.get("refusal"))
    reason = "refusal" if refusal else read_text(choice.get("finish_reason"))
    return content or refusal, _first(message, "reasoning_content", "reasoning"), reason


def _candidate(candidate: dict[str, Any]) -> tuple[str, str, str]:
    parts = (candidate.get("content") or {}).get("parts") or []
    said, thought = ([part for part in parts if bool(part.get("thought")) == kind] for kind in (False, True))
    return _joined(said), _joined(thought), _first(candidate, "finishReason", "finish_reason")


def _joined(parts: list[dict[str, Any]], key: str = "text") -> str:
    return "".join(read_text(part.get(key)) for part in parts)


def _first(values: dict[str, Any], *keys: str) -> str:
    return next((read_text(values[key]) for key in keys if values.get(key) is not None), "")


def _model(body: dict[str, Any]) -> str:
    return _first(body, "model", "modelVersion")


def _error(row: Row, header: str) -> str:
    error: Any = row.cells.get("error") or row.cells.get(header) or "the file holds no reply"
    while isinstance(error, dict) and (inner := next(filter(None, map(error.get, ("body", "error", "message"))), None)):
        error = inner
    return read_text(error)[:_ERROR_CHARACTERS]
