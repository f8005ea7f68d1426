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
    try:
        raw_dir.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=raw_dir, prefix=".") as folder:
            incoming = Path(folder) / "incoming"
            if address:
                return _fetch_from_hub(spec.source, address, Path(folder), raw_dir)
            if name is None:
                in_memory = spec.source.startswith(memory.PREFIX)
                raw = _kept_table(spec.source, raw_dir) if in_memory else _copy(spec.source, incoming, raw_dir)
                return raw if alone else with_what_it_needs(raw, Path(spec.source).expanduser().parent, spec)
            if name == FRESH:
                return _generate(spec.split, selection, incoming, raw_dir)
            return _fetch_named(name, spec.split, Path(folder), raw_dir)
    except OSError as error:
        raise MathmarkError(f"Cannot keep {spec.source} in {raw_dir}: {error.strerror}.") from None


def keep_table(table: Any, raw_dir: Path) -> str:
    """The source by which `fetch` finds a table that is in memory."""
    try:
        raw_dir.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=raw_dir, prefix=".") as folder:
            file = memory.write_table(table, Path(folder))
            return memory.PREFIX + _keep(file, file.suffix, "", raw_dir).sha256[:_TABLE_NAME_LENGTH]
    except OSError as error:
        raise MathmarkError(f"Cannot keep the table in {raw_dir}: {error.strerror}.") from None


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


def _copy(source: str, incoming: Path, raw_dir: Path) -> RawFile:
    path = Path(source).expanduser()
    if "://" in source or not (path.suffix or path.exists()):
        raise InputError(
            f"There is no data set called {source!r}. Give the path of a file on this machine, hf:OWNER/NAME, "
            f"or one of: {', '.join([*NAMED_SETS, FRESH])}."
        )
    require_file(SourceFile(path, source))
    shutil.copyfile(path, incoming)
    return _keep(incoming, path.suffix, source, raw_dir)


def _generate(split: str, selection: Selection, incoming: Path, raw_dir: Path) -> RawFile:
    from mathmark.datasets import fresh

    seed = selection.seed if split == "test" else int(digest([split, selection.seed], 12), 16)
    subjects = [subject_name(subject) for subject in selection.subjects]
    rows = fresh.generate(selection.limit or DEFAULT_FRESH_COUNT, seed, subjects, selection.levels)
    incoming.write_bytes("".join(json.dumps(row) + "\n" for row in rows).encode())
    origin = f"{FRESH} (version {fresh.FRESH_VERSION}, seed {selection.seed}, {split})"
    return _keep(incoming, ".jsonl", origin, raw_dir)


def _fetch_named(name: str, split: str, scratch: Path, raw_dir: Path) -> RawFile:
    named = NAMED_SETS[name]
    file = named.train_file if split == "train" else named.test_file
    files = (file,) if file else ()
    address = hub.Address(named.repository, named.config, named.split, named.revision, files, named.on_github)
    record = raw_dir / f"{name}-{split}-{named.revision or 'first'}.sha256"
    return _fetch_once(name, address, record, scratch, named.test_sha256 if split == "test" else None)


def _fetch_from_hub(source: str, address: hub.Address, scratch: Path, raw_dir: Path) -> RawFile:
    """A branch is looked up each time, since it moves. A commit that was fetched before needs no network."""
    if not hub.COMMIT.fullmatch(address.revision or ""):
        with _explained(source, address):
            found = hub.pinned(address, scratch)
        address = replace(found, split=address.split)
    key = digest([address.repository, address.revision, address.config, address.split], 32)
    return _fetch_once(source, address, raw_dir / f"hub-{key}.sha256", scratch)


def _fetch_once(name: str, address: hub.Address, record: Path, scratch: Path, sha256: str | None = None) -> RawFile:
    """`record` holds the first download's checksum, and below it the commit and the files."""
    first_sha256, *first = record.read_text().splitlines() if record.exists() else [""]
    if first:
        address = replace(address, revision=first[0], files=tuple(first[1:]))
    expected = sha256 or first_sha256
    with _explained(name, address):
        address = hub.pinned(address, scratch)
        for kept in record.parent.glob(f"{expected}.*") if expected else ():
            if file_digest(kept) == expected:
                return RawFile(kept, kept.stem, hub.origin(address))
        whole = hub.download(address, scratch, expected)
    raw = _keep(whole, whole.suffix, hub.origin(address), record.parent)
    with published(record) as temporary:
        temporary.write_text("\n".join([raw.sha256, str(address.revision), *address.files, ""]))
    return raw


@contextmanager
def _explained(name: str, address: hub.Address) -> Iterator[None]:
    try:
        yield
    except hub.HubError as error:
        # A data set that the user named, and that the hub does not know, is a mistake in the input.
        kind = InputError if error.status in (401, 403, 404) and name not in NAMED_SETS else MathmarkError
        copy = (
            f"{name if name in NAMED_SETS else 'copy'}{Path(address.files[0]).suffix if address.files else '.parquet'}"
        )
        mirror = "" if address.on_github else "set HF_ENDPOINT to a mirror, "
        raise kind(
            f"Could not download {name} from {error}. Try again, {mirror}"
            f"or get that file another way and point at your copy: --dataset path/to/{copy}"
        ) from None


def _keep(incoming: Path, suffix: str, origin: str, raw_dir: Path) -> RawFile:
    sha256 = file_digest(incoming)
    return RawFile(incoming.replace(raw_dir / f"{sha256}{suffix.lower()}"), sha256, origin)
