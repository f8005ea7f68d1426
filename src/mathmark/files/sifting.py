"""Stream a file's rows past a test, and write those that pass exactly as they were."""

import csv
import gzip
import json
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import IO, Any

from mathmark.errors import InputError
from mathmark.files.atomic import output_file
from mathmark.files.delimited import header_and_dialect
from mathmark.files.reading import require_file
from mathmark.files.rows import MAX_DOCUMENT_BYTES, MAX_LINE_CHARACTERS, SourceFile
from mathmark.files.structured import opens_as_json

# Given a row's number, as `read_rows` counts them, and its content, says whether it stays.
Keeps = Callable[[int, Any], bool]

_PARQUET_ROWS = 512


def sift(source: SourceFile, out: Path | None, keeps: Keeps, check: Callable[[Path], None] | None = None) -> None:
    """`out` appears whole or not at all. `check` is shown the written file first, and may refuse it."""
    require_file(source)
    write, ending = _format_of(source), _ending(source.path)
    if out and _ending(out) != ending:
        raise InputError(f"The rows of {source.name} are written unchanged, so end the name of {out} in {ending}.")
    with ExitStack() as stack:
        target = stack.enter_context(output_file(out)) if out else None
        write(source, target, keeps)
        if target and check:
            check(target)


def _ending(path: Path) -> str:
    return "".join(path.suffixes[-2 if path.suffix.lower() == ".gz" else -1 :]).lower()


def _format_of(source: SourceFile) -> Callable[[SourceFile, Path | None, Keeps], None]:
    ending = _ending(source.path)
    if ending == ".parquet":
        return _sift_parquet
    if ending in (".csv", ".tsv"):
        return _sift_delimited
    if ending in (".jsonl.gz", ".json.gz"):
        return _sift_lines
    if ending in (".json", ".jsonl", ".ndjson") or opens_as_json(source):
        with source.text() as stream:
            return _sift_array if stream.read(1000).lstrip().startswith("[") else _sift_lines
    raise InputError(f"{source.name}: save the file as .jsonl, .jsonl.gz, .json, .parquet, .csv or .tsv.")


def _sift_lines(source: SourceFile, out: Path | None, keeps: Keeps) -> None:
    opened: Callable[[Path, str], IO[bytes]] = gzip.open if source.path.suffix.lower() == ".gz" else open  # type: ignore[assignment]
    number = 0
    with ExitStack() as stack:
        lines = stack.enter_context(opened(source.path, "rb"))
        clean = stack.enter_context(opened(out, "wb")) if out else None
        try:
            for number, line in enumerate(iter(lambda: lines.readline(MAX_LINE_CHARACTERS), b""), 1):
                is_blank = line.removeprefix(BOM_UTF8).isspace()
                if (is_blank or keeps(number, _parsed(line, source, number))) and clean:
                    clean.write(line)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise source.error(number + 1, f"the file cannot be unpacked ({error}). Fetch it again.") from None


def _parsed(content: bytes, source: SourceFile, number: int) -> Any:
    try:
        return json.loads(content, strict=False)
    except (ValueError, RecursionError) as error:
        remedy = "Each line must be a whole row, or the file one array of rows."
        raise source.error(number, f"it is not UTF-8 JSON ({error}). {remedy}") from None


def _sift_array(source: SourceFile, out: Path | None, keeps: Keeps) -> None:
    source.refuse_past(MAX_DOCUMENT_BYTES, source.path.stat().st_size, "Save it as JSONL, which is streamed.")
    rows = _parsed(source.path.read_bytes(), source, 1)
    kept = [row for number, row in enumerate(rows, 1) if keeps(number, row)]
    if out:
        out.write_text(json.dumps(kept, ensure_ascii=False, indent=1), encoding="utf-8", errors="backslashreplace")


def _sift_parquet(source: SourceFile, out: Path | None, keeps: Keeps) -> None:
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


def _sift_delimited(source: SourceFile, out: Path | None, keeps: Keeps) -> None:
    header_index, dialect = header_and_dialect(source)
    taken: list[str] = []
    with ExitStack() as stack:
        # Bytes that cannot be decoded, and a byte-order mark, pass through.
        as_is: dict[str, Any] = {"encoding": source.encoding, "errors": "surrogateescape", "newline": ""}
        lines = stack.enter_context(source.path.open(**as_is))
        clean = stack.enter_context(out.open("w", **as_is)) if out else None

        def noting() -> Iterator[str]:
            for line in source.lines(lines):
                taken.append(line)
                yield line.removeprefix("\ufeff")

        number, names = 0, list[str]()
        try:
            for number, cells in enumerate(csv.reader(noting(), strict=True, **dialect), 1):
                names = cells if number == header_index + 1 else names
                row = [{names[at] if at < len(names) else f"column {at + 1}": cell} for at, cell in enumerate(cells)]
                if (number <= header_index + 1 or not any(cells) or keeps(number, row)) and clean:
                    clean.writelines(taken)
                taken.clear()
        except csv.Error as error:
            raise source.error(number + 1, f"{error}. Check its quotation marks.") from None
