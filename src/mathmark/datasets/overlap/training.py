"""Stream a training file's rows past a test, and write those that pass exactly as they were."""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import IO, Any

from mathmark.errors import InputError
from mathmark.files.atomic import published
from mathmark.files.delimited import header_and_separator
from mathmark.files.reading import require_file
from mathmark.files.rows import MAX_DOCUMENT_BYTES, MAX_LINE_CHARACTERS, Source, name_key
from mathmark.files.structured import opens_as_json

# Given a row's number and its content, says whether it stays.
Keeps = Callable[[int, Any], bool]

_QUESTION_NAMES = frozenset({"question", "problem", "prompt", "instruction", "input", "text"})
# Long, and no place for a problem. A chat's turn is named by its speaker.
_WORKING = re.compile(
    r"(?:\w*(?:solution|response|answer|output|completion|reasoning|generation|rationale|thinking)s?"
    r"|assistant|gpt|model)"
)
_PARQUET_ROWS = 512


def sift(train: Path, out: Path | None, keeps: Keeps) -> None:
    """`out` appears whole or not at all."""
    source = Source(train, str(train), _QUESTION_NAMES)
    require_file(source)
    if out and _ending(out) != _ending(train):
        raise InputError(f"Rows are written unchanged, so end the name of {out} in {_ending(train)}, as {train} does.")
    with ExitStack() as stack:
        target = stack.enter_context(published(out)) if out else None
        _format_of(source)(source, target, keeps)


def question_text(content: Any, searched: set[str]) -> str:
    """All of a row's text but its solutions and the assistant's turns. `searched` gathers the fields' names."""
    return "\n".join(_texts(content, "", searched)) or "\n".join(_texts(content, "", searched, everything=True))


def _texts(value: Any, name: str, searched: set[str], everything: bool = False) -> Iterator[str]:
    if isinstance(value, str):
        searched.add(name)
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, name, searched, everything)
    elif isinstance(value, dict):
        speaker = value.get("role") or value.get("from")
        if everything or not (isinstance(speaker, str) and _is_working(speaker)):
            for key, item in value.items():
                if everything or not _is_working(key):
                    yield from _texts(item, name or key, searched, everything)


@lru_cache(maxsize=4096)
def _is_working(name: str) -> bool:
    key = name_key(name)
    return bool(_WORKING.fullmatch(key)) and not any(word in key for word in _QUESTION_NAMES)


def _ending(path: Path) -> str:
    return "".join(path.suffixes[-2 if path.suffix.lower() == ".gz" else -1 :]).lower()


def _format_of(source: Source) -> Callable[[Source, Path | None, Keeps], None]:
    ending = _ending(source.path)
    if ending == ".parquet":
        return _sift_parquet
    if ending in (".csv", ".tsv"):
        return _sift_delimited
    if ending == ".json":
        with source.text() as stream:
            return _sift_array if stream.read(1000).lstrip().startswith("[") else _sift_lines
    if ending in (".jsonl", ".ndjson", ".jsonl.gz", ".json.gz") or opens_as_json(source):
        return _sift_lines
    raise InputError(f"{source.name}: save the training file as .jsonl, .jsonl.gz, .json, .parquet, .csv or .tsv.")


def _sift_lines(source: Source, out: Path | None, keeps: Keeps) -> None:
    opened: Callable[[Path, str], IO[bytes]] = gzip.open if source.path.suffix.lower() == ".gz" else open  # type: ignore[assignment]
    number = 0
    with ExitStack() as stack:
        lines = stack.enter_context(opened(source.path, "rb"))
        clean = stack.enter_context(opened(out, "wb")) if out else None
        try:
            for number, line in enumerate(iter(lambda: lines.readline(MAX_LINE_CHARACTERS), b""), 1):
                if (line.isspace() or keeps(number, _parsed(line, source, number))) and clean:
                    clean.write(line)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise source.error(number + 1, f"the file cannot be unpacked ({error}). Fetch it again.") from None


def _parsed(content: bytes, source: Source, number: int) -> Any:
    try:
        return json.loads(content, strict=False)
    except (ValueError, RecursionError) as error:
        raise source.error(number, f"it is not UTF-8 JSON ({error}). Mend or remove it.") from None


def _sift_array(source: Source, out: Path | None, keeps: Keeps) -> None:
    source.refuse_past(MAX_DOCUMENT_BYTES, source.path.stat().st_size, "Save it as JSONL, which is streamed.")
    rows = _parsed(source.path.read_bytes(), source, 1)
    kept = [row for number, row in enumerate(rows, 1) if keeps(number, row)]
    if out:
        out.write_text(json.dumps(kept, ensure_ascii=False, indent=1), encoding="utf-8", errors="backslashreplace")


def _sift_parquet(source: Source, out: Path | None, keeps: Keeps) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with ExitStack() as stack:
            file = stack.enter_context(pq.ParquetFile(source.path, buffer_size=1 << 20, pre_buffer=False))
            clean = stack.enter_context(pq.ParquetWriter(out, file.schema_arrow, compression="zstd")) if out else None
            numbers = count(1)
            for batch in file.iter_batches(_PARQUET_ROWS, use_threads=False):
                kept = batch.filter([keeps(next(numbers), row) for row in batch.to_pylist()])
                if clean:
                    clean.write_batch(kept)
    except pa.ArrowException as error:
        raise InputError(f"{source.name} is not readable Parquet ({error}). Fetch or write it again.") from None


def _sift_delimited(source: Source, out: Path | None, keeps: Keeps) -> None:
    header_index, separator = header_and_separator(source)
    taken: list[str] = []
    with ExitStack() as stack:
        # Bytes that are not UTF-8, and a byte-order mark, pass through.
        as_is: dict[str, Any] = {"encoding": "utf-8", "errors": "surrogateescape", "newline": ""}
        lines = stack.enter_context(source.path.open(**as_is))
        clean = stack.enter_context(out.open("w", **as_is)) if out else None

        def noting() -> Iterator[str]:
            for line in source.lines(lines):
                taken.append(line)
                yield line.removeprefix("\ufeff")

        number, names = 0, list[str]()
        try:
            for number, cells in enumerate(csv.reader(noting(), delimiter=separator, strict=True), 1):
                names = cells if number == header_index + 1 else names
                row = [{names[at] if at < len(names) else f"column {at + 1}": cell} for at, cell in enumerate(cells)]
                if (number <= header_index + 1 or not any(cells) or keeps(number, row)) and clean:
                    clean.writelines(taken)
                taken.clear()
        except csv.Error as error:
            raise source.error(number + 1, f"{error}. Check its quotation marks.") from None
