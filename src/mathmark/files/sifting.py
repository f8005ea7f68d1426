"""Stream a file's rows past a test, and write those that pass exactly as they were."""

import gzip
import json
import os
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count, zip_longest
from pathlib import Path
from typing import IO, Any

from mathmark.errors import InputError
from mathmark.files.atomic import output_file
from mathmark.files.delimited import Delimited
from mathmark.files.reading import JSON_SUFFIXES, require_file
from mathmark.files.rows import MAX_DOCUMENT_BYTES, MAX_LINE_CHARACTERS, SourceFile
from mathmark.files.structured import batches, opens_as_json

# Given a row's number, as `read_rows` counts them, and its content, says whether it stays.
Keeps = Callable[[int, Any], bool]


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
    if ending in JSON_SUFFIXES or opens_as_json(source):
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
    import pyarrow.parquet as pq

    numbers, clean = count(1), None
    with ExitStack() as stack:
        for batch in batches(source):
            kept = batch.filter([keeps(next(numbers), row) for row in batch.to_pylist()])
            if out:
                clean = clean or stack.enter_context(pq.ParquetWriter(out, batch.schema, compression="zstd"))
                clean.write_batch(kept)
    if out and not clean:
        pq.write_table(pq.read_table(source.path), out)


def _sift_delimited(source: SourceFile, out: Path | None, keeps: Keeps) -> None:
    table = Delimited(source)
    with source.path.open("rb") as stream:
        encoding = "utf-8-sig" if stream.read(3) == BOM_UTF8 else source.encoding
    with (out or Path(os.devnull)).open("w", encoding=encoding, newline="") as clean:
        for number, cells, lines in table.records():
            row = [{name: cell} for name, cell in zip_longest(table.names, cells, fillvalue="") if cell]
            if not row or keeps(number, row):
                clean.writelines(lines)
