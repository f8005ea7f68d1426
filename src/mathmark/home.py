"""Where mathmark keeps its state, and who may see it."""

import logging
import os
import re
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mathmark.errors import InputError

logger = logging.getLogger(__name__)

_CHECKSUM = "[0-9a-f]" * 16 + "*"
# What mathmark makes in a home, as patterns that both Git and `glob` read. The folder may hold the user's files too,
# also in a `raw`, `runs` or `weights` of their own.
_OWN = (
    *("warehouse", "cache.sqlite*", "stages", "locks", "damaged", "prefect", f"weights/{_CHECKSUM}"),
    *("raw/attached", "raw/*.sha256", f"raw/{_CHECKSUM}", f"runs/{'[0-9]' * 8}-{'[0-9]' * 6}-*"),
)
_IGNORE_ALL = "# mathmark's data: papers, answers and replies\n*\n"
_IGNORE_OWN = "# mathmark's data, beside your own files\n"


@dataclass(unsafe_hash=True)
class Home:
    root: Path

    def __post_init__(self) -> None:
        self.raw = self.root / "raw"
        self.warehouse = self.root / "warehouse"
        self.cache = self.root / "cache.sqlite"
        self.stages = self.root / "stages"
        self.locks = self.root / "locks"
        self.damaged = self.root / "damaged"
        # A folder for each run, with its report, summary and record.
        self.runs = self.root / "runs"

    @classmethod
    def at(cls, path: str | Path | None = None) -> "Home":
        """The given folder, else `MATHMARK_HOME`, else ./data."""
        given = str(path or os.environ.get("MATHMARK_HOME") or "data")
        # A Path has already made one slash of the two.
        if re.match(r"\s*[a-z][a-z\d+.-]+:/", given, re.IGNORECASE):
            raise InputError(
                f"{given} is an address, and mathmark keeps its data in a folder. Set MATHMARK_HOME to one on a "
                "local or shared disk. `mathmark pack` puts runs in a file that you can upload."
            )
        root = Path(given).expanduser().resolve()
        if root.is_file():
            raise InputError(f"{root} is a file. Set MATHMARK_HOME to a folder for mathmark's data.")
        return cls(root)

    def set_up(self) -> None:
        """Before anything is written, keep the home from other users and from Git.

        This is done once, so a home that its owner opens to a group stays open.
        """
        ignored = self._gitignore_text()
        if _IGNORE_ALL in ignored or _IGNORE_OWN in ignored:
            return
        is_new = not (self.cache.exists() or (self.warehouse / "FORMAT").exists())
        with suppress(FileExistsError):
            self.root.mkdir(mode=0o700, parents=True)
        if ignored or self._holds_other_files():
            lines = "\n" + _IGNORE_OWN + "".join(f"/{pattern}\n" for pattern in _OWN)
        else:
            lines = _IGNORE_ALL
            self._make_private(self.root)
        # In a team's home, the folder may be another member's.
        with suppress(PermissionError), (self.root / ".gitignore").open("a", encoding="utf-8") as file:
            file.write(lines)
        for folder in (self.warehouse, self.stages, self.locks, self.runs) if lines != _IGNORE_ALL else ():
            folder.mkdir(exist_ok=True)
        self.hide_own_files()
        if is_new:
            logger.info("Made a new home for mathmark's data in %s. MATHMARK_HOME chooses another.", self.root)

    def hide_own_files(self) -> None:
        """A folder that the user had already keeps its permissions, so there each of our entries is made private."""
        if _IGNORE_OWN in self._gitignore_text():
            for pattern in _OWN:
                for path in self.root.glob(pattern):
                    self._make_private(path)

    def owns(self, path: Path) -> bool:
        """Whether the path is, or lies in, something that mathmark makes here."""
        if not path.is_relative_to(self.root):
            return False
        inside = path.relative_to(self.root).parts
        return any(Path("/", *inside[: pattern.count("/") + 1]).match(f"/{pattern}") for pattern in _OWN)

    def _holds_other_files(self) -> bool:
        shared = {self.root / pattern.partition("/")[0] for pattern in _OWN if "/" in pattern}
        # Those that are hidden are our temporary files, or keep an empty folder in Git.
        inner = [path for folder in shared for path in folder.glob("[!.]*")]
        outer = set(self.root.iterdir()) - shared - {self.root / ".gitignore", self.root / ".gitkeep"}
        return not all(map(self.owns, [*outer, *inner]))

    def _make_private(self, path: Path) -> None:
        """A folder that its group can write to was made for a team, who keep their access."""
        closed = stat.S_IRWXO if self.root.stat().st_mode & stat.S_IWGRP else stat.S_IRWXO | stat.S_IRWXG
        with suppress(PermissionError, FileNotFoundError):
            path.chmod(stat.S_IMODE(path.stat().st_mode) & ~closed)

    def _gitignore_text(self) -> str:
        try:
            return (self.root / ".gitignore").read_text(encoding="utf-8", errors="replace")
        except (FileNotFoundError, PermissionError):
            return ""

    def ledger(self, run_id: str) -> Path:
        return self.runs / run_id / "spending.json"
