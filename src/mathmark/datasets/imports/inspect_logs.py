"""Inspect's logs: .eval archives and .json documents."""

import re
import sys
from collections.abc import Iterator
from typing import Any

from mathmark.datasets.columns.names import PROBLEM_COLUMNS
from mathmark.datasets.imports.api_responses import token_total
from mathmark.errors import InputError
from mathmark.files.cells import read_text
from mathmark.files.chats import message_text, turns
from mathmark.files.reading import require_file
from mathmark.files.resolver import by_name
from mathmark.files.rows import MAX_DOCUMENT_BYTES, Row, SourceFile
from mathmark.files.structured import as_row, parse_json, read_document

_LOG_OPENING = re.compile(r'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
_VERDICTS = {"C": "true", "I": "false", "N": "false", "P": ""}
_INPUT_TOKENS = ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write")
_ATTACHMENT = "attachment://"
_ERROR_CHARACTERS = 500
_fields = by_name(PROBLEM_COLUMNS)


def is_log(source: SourceFile) -> bool:
    require_file(source)
    suffix = source.path.suffix.lower()
    if suffix != ".json":
        return suffix == ".eval"
    with source.text() as stream:
        return _LOG_OPENING.match(stream.read(1000)) is not None


def read_log(source: SourceFile) -> Iterator[Row]:
    samples = _archived_samples if source.path.suffix.lower() == ".eval" else _listed_samples
    try:
        for number, (model, sample) in enumerate(samples(source), 1):
            yield as_row({"model": model, **_cells(sample)}, number, source)
    except InputError:
        raise
    except Exception as error:
        # A damaged archive or a sample of another shape raises errors of any kind.
        raise InputError(
            f"{source.name} is not a whole Inspect log ({type(error).__name__}: {error}). "
            "Check that `inspect log dump` reads it."
        ) from None


def _listed_samples(source: SourceFile) -> Iterator[tuple[str, Any]]:
    log = read_document(source, "Convert it: inspect log convert.")
    return ((log["eval"]["model"], sample) for sample in log.get("samples") or [])


def _archived_samples(source: SourceFile) -> Iterator[tuple[str, Any]]:
    # Inspect compresses with Zstandard, which zipfile reads from Python 3.14.
    if sys.version_info >= (3, 14):
        import zipfile
    else:
        from backports.zstd import zipfile

    with zipfile.ZipFile(source.path) as archive:

        def member(name: str) -> Any:
            source.refuse_past(MAX_DOCUMENT_BYTES, archive.getinfo(name).file_size, f"{name} is too large.")
            return parse_json(archive.read(name).decode(), source)

        # A sample that was run again is stored again under its name, and the later one counts.
        names = dict.fromkeys(archive.namelist())
        model = member("header.json" if "header.json" in names else "_journal/start.json")["eval"]["model"]
        for name in sorted((name for name in names if name.startswith("samples/")), key=_sample_order):
            yield model, member(name)


def _sample_order(name: str) -> tuple[int, str]:
    """By epoch and then by id, as in a .json log."""
    sample_id, _, epoch = name.removeprefix("samples/").removesuffix(".json").rpartition("_epoch_")
    return int(epoch), sample_id.zfill(20)


def _cells(sample: dict[str, Any]) -> dict[str, Any]:
    def text(content: Any, role: str = "assistant") -> str:
        written = message_text(content, role)
        if written.startswith(_ATTACHMENT):
            return str(sample["attachments"][written.removeprefix(_ATTACHMENT)])
        return written

    output = sample.get("output") or {}
    choice: dict[str, Any] = next(iter(output.get("choices") or []), {})
    content = choice.get("message", {}).get("content", "")
    parts = content if isinstance(content, list) else []
    thoughts = [part["reasoning"] for part in parts if "reasoning" in part and not part.get("redacted")]
    usage = output.get("usage") or {}
    score = next((read_text(score.get("value")) for score in (sample.get("scores") or {}).values()), "")
    # Inspect counts a sample that it stopped at a token, message or time limit, and so must we.
    is_stopped = bool(sample.get("limit")) and (not choice or choice.get("stop_reason") == "tool_calls")
    # A scorer's failure leaves a reply that can still be graded.
    error = (
        "" if choice or is_stopped or score else (sample.get("error") or {}).get("message") or "the log holds no reply"
    )
    metadata = sample.get("metadata") or {}
    details = _fields(tuple(metadata))
    chat = [{"role": role, "content": text(said, role)} for role, said in turns(sample["input"])]
    target = sample.get("target", "")
    return {
        **{field: metadata[details[field]] for field in ("subject", "level", "problem_type") if field in details},
        "id": sample["id"],
        "question": chat or text(sample["input"], "user"),
        "choices": sample.get("choices"),
        # Several targets are spellings of one answer.
        "reference": next(iter(target), "") if isinstance(target, list) else target,
        "solution": metadata.get("solution"),
        "metadata": {name: value for name, value in metadata.items() if name not in details.values()},
        "sample": str(int(sample["epoch"]) - 1),
        "response": text(content),
        "reasoning": "\n".join(map(text, thoughts)),
        "finish_reason": "length" if is_stopped else choice.get("stop_reason"),
        "error": error[-_ERROR_CHARACTERS:],
        "correct": _VERDICTS.get(score, score),
        "input_tokens": token_total(usage, [_INPUT_TOKENS]),
        "output_tokens": usage.get("output_tokens"),
    }
