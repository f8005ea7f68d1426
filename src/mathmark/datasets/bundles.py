"""A source with the files that it refers to: includes, pictures and solutions.

A source that stands alone is kept as it is. Any other is kept as a list of its files' checksums, whose own checksum is
the data set's, so that a change to any of them makes another data set and a resume needs none of the originals.
"""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mathmark.datasets.records import RawFile
from mathmark.errors import InputError
from mathmark.files.atomic import published
from mathmark.files.folders import Folder
from mathmark.hashing import digest, file_digest

BUNDLE_SUFFIX = ".bundle"


def store_in(raw_dir: Path) -> Path:
    """Where the files that sources refer to are kept, each once, under its checksum."""
    return raw_dir / "attached"


class _KeptFolder(Folder):
    def __init__(self, store: Path, members: dict[str, str]) -> None:
        self._store, self._members = store, members

    def find(self, name: str) -> Path | None:
        return _checked(self._store, self._members[name], name) if name in self._members else None

    def find_above(self, name: str) -> Path | None:
        return self.find(f"above:{name}")


@dataclass(frozen=True, slots=True)
class Bundle:
    source: RawFile
    folder: Folder
    store: Path
    solutions: "Bundle | None" = None


def open_bundle(raw: RawFile, solutions: str | None = None) -> Bundle:
    """A kept bundle, or else a file with whatever lies around it."""
    store = store_in(raw.path.parent)
    if raw.path.suffix != BUNDLE_SUFFIX:
        return bundle_around(raw, raw.path.parent, store, solutions)

    def opened(listing: dict[str, Any], origin: str) -> Bundle:
        apart = listing.get("solutions")
        source = RawFile(_checked(store, listing["file"], origin), raw.sha256, origin)
        return Bundle(
            source, _KeptFolder(store, listing["beside"]), store, apart and opened(apart, solutions or "the solutions")
        )

    return opened(json.loads(raw.path.read_bytes()), raw.origin)


def bundle_around(
    source: RawFile, folder: Path, store: Path, solutions: str | None = None, root: str | None = None
) -> Bundle:
    apart, top = None, Path(root).expanduser() if root else None
    if top and not top.is_dir():
        raise InputError(f"--root {root}: there is no such folder. Check the path.")
    if solutions:
        path = Path(solutions).expanduser()
        if not path.is_file():
            raise InputError(f"--solutions {solutions}: there is no such file. Check the path.")
        apart = Bundle(RawFile(path, "", solutions), Folder(path.parent, top), store)
    return Bundle(source, Folder(folder, top), store, apart)


def keep_bundle(bundle: Bundle, raw_dir: Path) -> RawFile | None:
    """Keep the source and each file that was found for it, unless there are none."""

    def listing(each: Bundle) -> dict[str, Any]:
        beside = {name: _keep(path, bundle.store) for name, path in each.folder.found.items()}
        apart = {"solutions": listing(each.solutions)} if each.solutions else {}
        return {"file": _keep(each.source.path, bundle.store), "beside": beside, **apart}

    if not (bundle.folder.found or bundle.solutions):
        return None
    listed = listing(bundle)
    path = raw_dir / f"{digest(listed)}{BUNDLE_SUFFIX}"
    with published(path) as temporary:
        # In the form that `digest` hashes, so that the name is the file's checksum.
        temporary.write_text(json.dumps(listed, sort_keys=True, separators=(",", ":")))
    return RawFile(path, path.stem, bundle.source.origin)


def _keep(path: Path, store: Path) -> str:
    suffix = path.suffix.lower()
    kept = store / f"{file_digest(path)}{'.jpg' if suffix == '.jpeg' else suffix}"
    if not kept.exists() or file_digest(kept) != kept.stem:
        with published(kept) as temporary:
            shutil.copyfile(path, temporary)
    return kept.name


def _checked(store: Path, member: str, name: str) -> Path:
    path = store / member
    if not path.is_file() or file_digest(path) != path.stem:
        raise InputError(f"{path}, this run's copy of {name}, is gone or changed. Repeat the run's first command.")
    return path
