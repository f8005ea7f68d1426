"""The weights on disk that a started server loads, and what tells them from others."""

import glob
import os
import re
import shlex
from functools import lru_cache
from pathlib import Path

from mathmark.hashing import digest, file_digest
from mathmark.models.spec import ModelSpec

_WEIGHTS = (".safetensors", ".gguf", ".bin", ".pt", ".pth")
# As in optimizer.pt and rank_0_optim_states.pt, but not model-optimized.safetensors.
_OPTIMISER = re.compile(r"(?:^|_)optim(?:izer)?(?:_|\.(?:pt|bin)$|$)")


def weight_files(spec: ModelSpec) -> tuple[Path, ...]:
    """Those of its checkpoint, and of any weights that its command names by their path."""
    words = shlex.split(os.path.expandvars(spec.start_server or ""))
    named = [os.path.expanduser(word.rpartition("=")[2]) for word in words]  # noqa: PTH111  (Path's own can raise)
    paths = [*spec.checkpoint, *filter(_holds_weights, named)]
    return tuple(file for path in paths for file in _files_in(Path(path)))


def stamp_of(files: tuple[Path, ...]) -> str:
    """Quick, and different after any write: unlike a file's other times, its time of change cannot be set."""
    return digest([(str(file), (stat := file.stat()).st_size, stat.st_ctime_ns) for file in files], 32)


def contents_digest(files: tuple[Path, ...]) -> str:
    return _contents_digest(files, stamp_of(files))


@lru_cache
def _contents_digest(files: tuple[Path, ...], _stamp: str) -> str:
    return digest(list(map(file_digest, files)), 32)


def _holds_weights(path: str) -> bool:
    is_folder = os.path.isdir(path)  # noqa: PTH112  (Path's own raises for a word that is too long for a name)
    files = Path(path).iterdir() if is_folder else [Path(path)]
    return any(file.suffix in _WEIGHTS and os.access(file, os.R_OK) for file in files)


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        # llama.cpp is given the first of several files that make one model.
        stem, _, count = path.name.rpartition("-00001-of-")
        return sorted(path.parent.glob(f"{glob.escape(stem)}-?????-of-{glob.escape(count)}")) if stem else [path]
    # The optimiser's state is larger than the weights, and answers nothing.
    return sorted(
        file
        for file in path.rglob("*")
        if file.is_file()
        and file.suffix != ".log"
        and not any(part.startswith(".") or _OPTIMISER.search(part) for part in file.relative_to(path).parts)
    )
