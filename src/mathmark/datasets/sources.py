"""Bring a data set into the raw folder, under its checksum."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from mathmark.datasets import memory
from mathmark.datasets.benchmarks import hub
from mathmark.datasets.benchmarks.named import NAMED_SETS, set_called
from mathmark.datasets.bundles import open_bundle
from mathmark.datasets.exams.loading import Reader, problems_of, read_paper, save_reading
from mathmark.datasets.gathering import with_what_it_needs
from mathmark.datasets.labels import subject_name
from mathmark.datasets.problems import load_problems
from mathmark.datasets.records import ProblemSet, RawFile
from mathmark.datasets.specs import FRESH, DatasetSpec, Selection
from mathmark.errors import InputError, MathmarkError
from mathmark.files.atomic import published
from mathmark.files.reading import require_file
from mathmark.files.rows import SourceFile
from mathmark.hashing import digest, file_digest
from mathmark.papers.formats import is_paper
from mathmark.papers.structure import roles_of

DEFAULT_FRESH_COUNT = 200
_TABLE_NAME_LENGTH = 16


def fetch(spec: DatasetSpec, raw_dir: Path, selection: Selection, *, alone: bool = False) -> RawFile:
    """Unless it is wanted `alone`, a file is kept with its includes, pictures and solutions."""
    name, address = _built_in(spec), hub.address_of(spec)
    if not (address or spec.split == "test" or (spec.split == "train" and has_train_split(spec))):
        with_train = [known for known, named in NAMED_SETS.items() if named.train_file]
        raise InputError(
            f"{spec.source} has no {spec.split} split. These have a train split: {', '.join([*with_train, FRESH])}; "
            "hf:OWNER/NAME takes any."
        )
    with _scratch_in(raw_dir, spec.source) as scratch:
        if name == FRESH:
            return _generate(spec.split, selection, scratch)
        if name or address:
            return _download(name or spec.source, address, spec.split, scratch)
        in_memory = spec.source.startswith(memory.PREFIX)
        raw = _kept_table(spec.source, raw_dir) if in_memory else _copy(spec.source, scratch)
        return raw if alone else with_what_it_needs(raw, Path(spec.source).expanduser().parent, spec)


def keep_table(table: Any, raw_dir: Path) -> str:
    """The source by which `fetch` finds a table that is in memory."""
    with _scratch_in(raw_dir, "the table") as scratch:
        return memory.PREFIX + _keep(memory.write_table(table, scratch), "").sha256[:_TABLE_NAME_LENGTH]


@contextmanager
def _scratch_in(raw_dir: Path, what: str) -> Iterator[Path]:
    try:
        raw_dir.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=raw_dir, prefix=".") as folder:
            yield Path(folder)
    except OSError as error:
        raise MathmarkError(f"Cannot keep {what} in {raw_dir}: {error.strerror}.") from None


def _kept_table(source: str, raw_dir: Path) -> RawFile:
    start = source.removeprefix(memory.PREFIX)
    for path in raw_dir.glob(f"{start}*") if start.isalnum() else ():
        if path.suffix in (".jsonl", ".parquet"):
            return RawFile(path, path.stem, source)
    raise InputError(f"{source} was given from Python, and this home has no copy of it. Give the table again.")


def load_unkept(spec: DatasetSpec, selection: Selection, reader: Reader = roles_of) -> ProblemSet:
    """For a command that makes no run, and so keeps no copy of the files."""
    with tempfile.TemporaryDirectory() as folder:
        return load_problems(fetch(spec, Path(folder), selection), spec, reader)


def save_paper(spec: DatasetSpec, out: Path, reader: Reader = roles_of) -> ProblemSet:
    """Write out how a paper is read."""
    with tempfile.TemporaryDirectory() as folder:
        bundle = open_bundle(fetch(spec, Path(folder), Selection()), spec.solutions)
        if not is_paper(bundle.source.path):
            raise InputError(f"--out writes the reading of an exam paper, and {spec.source} is a table.")
        reading = read_paper(bundle, spec, reader)
        save_reading(reading, bundle, out)
        return problems_of(reading, bundle, spec)


def dataset_name(spec: DatasetSpec) -> str:
    if not spec.name and (address := hub.address_of(spec)):
        split = address.split if address.split != "test" else None
        return "-".join(filter(None, [address.repository.partition("/")[2], address.config, split]))
    if spec.source.startswith(memory.PREFIX):
        return spec.name or memory.DEFAULT_NAME
    return spec.name or _built_in(spec) or Path(spec.source).stem


def has_train_split(spec: DatasetSpec) -> bool:
    name = _built_in(spec)
    return name == FRESH or (name is not None and NAMED_SETS[name].train_file is not None)


def few_shot_source(spec: DatasetSpec) -> DatasetSpec | None:
    """The train split from which a set's few-shot examples are drawn."""
    name = _built_in(spec)
    if name is not None and not has_train_split(spec):
        name = NAMED_SETS[name].examples_from
    return DatasetSpec(source=name, split="train", strip_diagrams=spec.strip_diagrams) if name else None


def _built_in(spec: DatasetSpec) -> str | None:
    return FRESH if spec.is_fresh else set_called(spec.source)


def _copy(source: str, scratch: Path) -> RawFile:
    path = Path(source).expanduser()
    if "://" in source or not (path.suffix or path.exists()):
        raise InputError(
            f"There is no data set called {source!r}. Give the path of a file on this machine, hf:OWNER/NAME, "
            f"or one of: {', '.join([*NAMED_SETS, FRESH])}."
        )
    require_file(SourceFile(path, source))
    return _keep(shutil.copyfile(path, scratch / f"copy{path.suffix}"), source)


def _generate(split: str, selection: Selection, scratch: Path) -> RawFile:
    from mathmark.datasets import fresh

    seed = selection.seed if split == "test" else int(digest([split, selection.seed], 12), 16)
    subjects = [subject_name(subject) for subject in selection.subjects]
    rows = fresh.generate(selection.limit or DEFAULT_FRESH_COUNT, seed, subjects, selection.levels)
    (file := scratch / "fresh.jsonl").write_bytes("".join(json.dumps(row) + "\n" for row in rows).encode())
    return _keep(file, f"{FRESH} (version {fresh.FRESH_VERSION}, seed {selection.seed}, {split})")


def _download(name: str, address: hub.Address | None, split: str, scratch: Path) -> RawFile:
    """A named set, unless there is an `address`. What was fetched before at its commit needs no network."""
    try:
        if address is None:
            named = NAMED_SETS[name]
            files = tuple(filter(None, [named.train_file if split == "train" else named.test_file]))
            address = hub.Address(named.repository, named.config, named.split, named.revision, files, named.on_github)
            sha256 = named.test_sha256 if split == "test" else None
            return _download_once(address, f"{name}-{split}-{named.revision or 'first'}", scratch, sha256)
        # A branch is looked up each time, since it moves.
        if not hub.COMMIT.fullmatch(address.revision or ""):
            address = replace(hub.pinned(address, scratch), split=address.split)
        key = digest([address.repository, address.revision, address.config, address.split], 32)
        return _download_once(address, f"hub-{key}", scratch)
    except hub.HubError as error:
        # A data set that the user named, and that the hub does not know, is a mistake in the input.
        kind = InputError if error.status in (401, 403, 404) and name not in NAMED_SETS else MathmarkError
        suffix = Path(address.files[0]).suffix if address and address.files else ".parquet"
        mirror = "" if address and address.on_github else "set HF_ENDPOINT to a mirror, "
        raise kind(
            f"Could not download {name} from {error}. Try again, {mirror}or get that file another way and point at "
            f"your copy: --dataset path/to/{name if name in NAMED_SETS else 'copy'}{suffix}"
        ) from None


def _download_once(address: hub.Address, key: str, scratch: Path, sha256: str | None = None) -> RawFile:
    """A record under `key` holds the first download's checksum, and below it the commit and the files."""
    record = scratch.parent / f"{key}.sha256"
    first_sha256, *first = record.read_text().splitlines() if record.exists() else [""]
    address = replace(address, revision=first[0], files=tuple(first[1:])) if first else hub.pinned(address, scratch)
    expected = sha256 or first_sha256
    for kept in record.parent.glob(f"{expected}.*") if expected else ():
        if file_digest(kept) == expected:
            return RawFile(kept, kept.stem, hub.origin(address))
    raw = _keep(hub.download(address, scratch, expected), hub.origin(address))
    with published(record) as temporary:
        temporary.write_text("\n".join([raw.sha256, str(address.revision), *address.files, ""]))
    return raw


def _keep(file: Path, origin: str) -> RawFile:
    """Move it up from its scratch folder."""
    sha256 = file_digest(file)
    return RawFile(file.replace(file.parent.parent / f"{sha256}{file.suffix.lower()}"), sha256, origin)
