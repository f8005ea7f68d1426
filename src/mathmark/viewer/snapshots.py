"""Runs as their files stand now. What is worked out from a snapshot can be kept until one of those files changes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from mathmark.errors import InputError
from mathmark.hashing import digest
from mathmark.home import Home
from mathmark.warehouse.layout import run_files, table_files
from mathmark.warehouse.locks import is_held
from mathmark.warehouse.runs import Run, list_runs


@dataclass(frozen=True)
class Snapshot:
    home: Home
    run_ids: tuple[str, ...]
    stamp: str

    @classmethod
    def of(cls, home: Home, run_ids: Sequence[str], tables: Sequence[str] = ("*",)) -> "Snapshot":
        known = known_runs(home)
        if not run_ids or set(run_ids) - set(known):
            raise InputError(f"There is no such run in {home.root}. Choose one from the list of runs.")
        paths = (
            path
            for table in tables
            for run_id in run_ids
            for path in home.warehouse.glob(f"{table}/run_id={run_id}/*.parquet")
        )
        return cls(home, tuple(dict.fromkeys(run_ids)), _stamp(paths))

    def only(self, *tables: str) -> "Snapshot":
        """For what rests on these tables alone, and so outlasts a review."""
        return Snapshot.of(self.home, self.run_ids, tables)

    def files(self, table: str) -> list[Path]:
        return [path for run_id in self.run_ids for path in run_files(self.home, table, run_id)]

    def has(self, table: str) -> bool:
        return bool(self.files(table))

    @property
    def runs(self) -> list[Run]:
        known = known_runs(self.home)
        return [known[run_id] for run_id in self.run_ids]


def known_runs(home: Home) -> dict[str, Run]:
    """By id, newest first."""
    return _runs(home, _stamp(table_files(home, "runs")))


def is_running(home: Home, run: Run) -> bool:
    return run.status == "incomplete" and is_held(home, run.run_id)


@lru_cache(maxsize=1)
def _runs(home: Home, stamp: str) -> dict[str, Run]:
    return {run.run_id: run for run in list_runs(home)}


def _file_stamp(path: Path) -> tuple[int, int] | None:
    """None if a running stage removed the file after it was listed."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size


def _stamp(paths: Iterable[Path]) -> str:
    return digest(sorted((str(path), _file_stamp(path)) for path in paths), 16)
