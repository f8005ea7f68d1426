"""Download a data set from the Hugging Face hub or from GitHub, at one commit, as one file."""

import gzip
import json
import os
import re
import time
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mathmark.datasets.benchmarks.hub_files import choose_files, data_files, data_suffix
from mathmark.datasets.specs import HUB_PREFIX, DatasetSpec
from mathmark.errors import InputError, MathmarkError
from mathmark.files.notices import logger
from mathmark.files.reading import read_rows
from mathmark.files.rows import MAX_FILE_BYTES
from mathmark.hashing import file_digest

COMMIT = re.compile(r"[0-9a-f]{40}")
_ADDRESS = re.compile(r"(?://datasets/)?(\w[\w.-]*/\w[\w.-]*)(?::([^:@]*))?(?::([^:@]+))?(?:@(\S+))?")
# Where the hub keeps its own Parquet copy of a data set that is otherwise a script.
_CONVERTED = "refs/convert/parquet"
_GITHUB = "https://raw.githubusercontent.com"
_TIMEOUT_S = 30
# The hub counts requests in windows of five minutes.
_LONGEST_WAIT_S = 300
_WAITS = 5


class HubError(MathmarkError):
    def __init__(self, url: str, cause: str, status: int | None = None) -> None:
        super().__init__(f"{url}: {cause}")
        self.status = status


@dataclass(frozen=True, slots=True)
class Address:
    repository: str
    config: str | None = None
    split: str = "test"
    revision: str | None = None
    # Where they are known without asking.
    files: tuple[str, ...] = ()
    on_github: bool = False


def address_of(spec: DatasetSpec) -> Address | None:
    if not spec.source.startswith(HUB_PREFIX):
        return None
    found = _ADDRESS.fullmatch(spec.source.removeprefix(HUB_PREFIX).strip())
    if not found:
        raise InputError(f"Write {spec.source} as hf:OWNER/NAME, followed if need be by :CONFIG, :SPLIT and @REVISION.")
    repository, config, split, revision = found.groups()
    return Address(repository, config or None, split or spec.split, revision)


def pinned(address: Address, scratch: Path) -> Address:
    """The same data set, with its commit and its files."""
    if address.files and COMMIT.fullmatch(address.revision or ""):
        return address
    commit, files, card = _listing(address.repository, address.revision or "main", scratch)
    if address.files:
        return replace(address, revision=commit)
    if not data_files(files) and not address.revision:
        try:
            commit, files, card = *_listing(address.repository, _CONVERTED, scratch)[:2], None
        except HubError as error:
            if error.status != 404:
                raise
    if not data_files(files):
        raise InputError(
            f"{address.repository} holds no Parquet, JSON or CSV files at {commit[:12]}, and mathmark runs no "
            "loading script. Export the data set, and give the file's path."
        )
    split, chosen = choose_files(address.repository, files, card, address.config, address.split)
    if split != address.split:
        logger.info("%s has only the split %r, which is used.", address.repository, split)
    return replace(address, split=split, revision=commit, files=tuple(chosen))


def origin(address: Address) -> str:
    first, *others = address.files
    files = f"{first} and {len(others)} more" if others else first
    site = "github.com" if address.on_github else "hf://datasets"
    return f"{site}/{address.repository}@{address.revision}/{files}"


def download(address: Address, scratch: Path, expected_sha256: str | None) -> Path:
    repository, pieces = address.repository, []
    site = f"{_GITHUB}/{repository}" if address.on_github else f"{_endpoint()}/datasets/{repository}/resolve"
    for number, file in enumerate(address.files):
        pieces.append(piece := scratch / f"{number}{data_suffix(file)}")
        url = f"{site}/{address.revision}/{quote(file)}"
        _get(url, piece, with_token=not address.on_github)
        # A proxy's sign-in page must not be recorded as the data set.
        if (file.endswith(".gz") and not _unpack(piece)) or not _is_table(piece):
            raise HubError(url, "what arrived is not a table of problems")
    whole = pieces[0] if len(pieces) == 1 else _joined(pieces, address)
    if expected_sha256 and (actual := file_digest(whole)) != expected_sha256:
        raise HubError(url, f"its SHA-256 is {actual}, not {expected_sha256}")
    return whole


def _endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _listing(repository: str, revision: str, scratch: Path) -> tuple[str, list[str], Any]:
    """A revision's commit, files and card."""
    url = f"{_endpoint()}/api/datasets/{repository}/revision/{quote(revision, safe='')}"
    _get(url, listing := scratch / "listing")
    try:
        info = json.loads(listing.read_bytes())
        if COMMIT.fullmatch(info["sha"]):
            return info["sha"], [file["rfilename"] for file in info["siblings"]], info.get("cardData")
    except (ValueError, LookupError, TypeError):
        pass
    raise HubError(url, "what arrived is not the listing of a data set")


def _get(url: str, target: Path, with_token: bool = True, waits: int = 0) -> None:
    """httpx leaves the token out when a redirect leads to another origin."""
    import httpx2
    from huggingface_hub import get_token

    token = get_token() if with_token else None
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        with httpx2.stream("GET", url, headers=headers, follow_redirects=True, timeout=_TIMEOUT_S) as response:
            if response.is_success:
                with target.open("wb") as stream:
                    for chunk in response.iter_bytes():
                        stream.write(chunk)
                        if stream.tell() > MAX_FILE_BYTES:
                            raise HubError(url, f"it is over the limit of {MAX_FILE_BYTES:,} bytes")
                return
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = type(error).__name__ if token else str(error).rstrip(".") or type(error).__name__
        raise HubError(url, cause) from None
    status = response.status_code
    if status == 401 and token:
        # An expired token must not keep a public data set out of reach.
        return _get(url, target, False, waits)
    if status == 429 and waits < _WAITS and (seconds := _advised_wait(response.headers, 2**waits)) <= _LONGEST_WAIT_S:
        logger.info("%s is limiting requests, so the download waits %d s.", response.url.host, seconds)
        time.sleep(seconds)
        return _get(url, target, with_token, waits + 1)
    hint = " (check the name; a private or gated set needs HF_TOKEN)" if status in (401, 403) else ""
    raise HubError(url, f"the server answered {status} {response.reason_phrase}{hint}", status)


def _advised_wait(headers: Mapping[str, str], otherwise: int) -> int:
    from huggingface_hub.utils import parse_ratelimit_headers

    if (seconds := headers.get("Retry-After", "")).isdecimal():
        return int(seconds)
    limit = parse_ratelimit_headers(headers)
    return limit.reset_in_seconds + 1 if limit else otherwise


def _unpack(piece: Path) -> bool:
    packed = piece.replace(piece.with_suffix(".gz"))
    try:
        with gzip.open(packed) as source, piece.open("wb") as target:
            while target.tell() <= MAX_FILE_BYTES and (chunk := source.read(2**20)):
                target.write(chunk)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False
    return True


def _is_table(path: Path) -> bool:
    try:
        with path.open("rb") as stream:
            is_page = stream.read(100).lstrip().lower().startswith((b"<!doctype", b"<html"))
        # Any other fault of a spreadsheet is better told when it is read, with its row.
        return not is_page and (path.suffix in (".csv", ".tsv") or sum(1 for _ in read_rows(path)) > 0)
    except InputError:
        return False


def _joined(pieces: Sequence[Path], address: Address) -> Path:
    if pieces[0].suffix != ".parquet":
        with (whole := pieces[0].with_name("whole.jsonl")).open("w", encoding="utf-8") as stream:
            for piece, file in zip(pieces, address.files, strict=True):
                stream.writelines(json.dumps(row.cells) + "\n" for row in read_rows(piece, shown_as=file))
        return whole
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        schema = pa.unify_schemas(list(map(pq.read_schema, pieces)), promote_options="permissive")
        with pq.ParquetWriter(whole := pieces[0].with_name("whole.parquet"), schema) as writer:
            for piece in pieces:
                writer.write_table(pq.read_table(piece, schema=schema))
    except pa.ArrowException:
        raise InputError(
            f"The files of {origin(address)} have unlike columns. Download one, and give its path."
        ) from None
    return whole
