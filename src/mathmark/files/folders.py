"""The files that a source may refer to."""

import glob
import os
import stat
from itertools import islice, takewhile
from pathlib import Path

MAX_MEMBER_BYTES = 50_000_000
LEVELS_ABOVE = 4
ANYWHERE = "**/"
_DEFINITIONS = (".tex", ".sty", ".cls", ".def", ".qmd", ".md")


class Folder:
    """Those in the source's own folder and below, or anywhere below `root` if the user names one."""

    def __init__(self, own: Path, root: Path | None = None) -> None:
        self._own = own.resolve()
        self._roots = [self._own, *([root.resolve()] if root else [])]
        self.found: dict[str, Path] = {}

    def find(self, name: str) -> Path | None:
        """ANYWHERE in front of a name finds it in any folder below, if only one has it."""
        if not name.startswith(ANYWHERE):
            return self._first(name, name, self._roots, self._roots)
        matches = list(islice(self._own.rglob(glob.escape(Path(name).name)), 2))
        return self._first(name, str(matches[0]), [self._own], self._roots) if len(matches) == 1 else None

    def find_above(self, name: str) -> Path | None:
        """A file of definitions that a course keeps above its papers, short of any folder that all users share."""
        above = list(takewhile(_is_private, self._own.parents[:LEVELS_ABOVE]))
        is_wanted = name.endswith(_DEFINITIONS) and not Path(name).is_absolute()
        return self._first(f"above:{name}", name, [self._own, *above], above) if is_wanted else None

    def _first(self, key: str, name: str, starts: list[Path], limits: list[Path]) -> Path | None:
        for start in starts:
            try:
                path = (start / name.replace("\\", "/")).resolve()
                is_allowed = any(map(path.is_relative_to, limits))
                if is_allowed and path.is_file() and path.stat().st_size <= MAX_MEMBER_BYTES:
                    return self.found.setdefault(key, path)
            except (OSError, ValueError, RuntimeError):
                pass
        return None

    def why_not(self, name: str) -> str:
        if "://" in name:
            return "addresses are never fetched"
        if Path(name).is_absolute() or os.path.normpath(name).startswith(".."):
            return "it lies outside the file's own folder, and --root names none that holds it"
        return "it is not in the file's folder"


def _is_private(folder: Path) -> bool:
    return folder != folder.parent and not folder.stat().st_mode & stat.S_ISVTX
