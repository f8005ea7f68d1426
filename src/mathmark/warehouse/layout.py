"""Where the warehouse's files lie, and which format they are in."""

import os
from pathlib import Path

from mathmark.errors import MathmarkError
from mathmark.home import Home

FORMAT_VERSION = 3
# Holds one empty file a table, which gives the views their columns before any run exists.
SCHEMA_RUN = "0"


def run_folder(home: Home, table: str, run_id: str) -> Path:
    return home.warehouse / table / f"run_id={run_id}"


def run_files(home: Home, table: str, run_id: str, prefix: str = "") -> list[Path]:
    return sorted(run_folder(home, table, run_id).glob(f"{prefix}*.parquet"))


def table_files(home: Home, table: str) -> list[Path]:
    """The files of every run."""
    paths = home.warehouse.glob(f"{table}/*/*.parquet")
    return sorted(path for path in paths if table_and_run(path)[1] != SCHEMA_RUN)


def table_and_run(path: Path) -> tuple[str, str]:
    return path.parent.parent.name, path.parent.name.removeprefix("run_id=")


def format_marker(home: Home) -> Path:
    return home.warehouse / "FORMAT"


def stored_format(home: Home) -> int | None:
    """None for a new warehouse. One that a later release wrote is refused."""
    marker = format_marker(home)
    if not marker.exists():
        return None
    found = marker.read_text(errors="replace").strip()
    if found not in map(str, range(1, FORMAT_VERSION + 1)):
        raise MathmarkError(
            f"{marker} says that the warehouse has format {found[:20]!r}, and this mathmark reads formats up to "
            f"{FORMAT_VERSION}. Upgrade mathmark, or set MATHMARK_HOME to another folder."
        )
    return int(found)


def is_writable(home: Home) -> bool:
    folders = (home.warehouse, *home.warehouse.parents)
    return os.access(next(folder for folder in folders if folder.exists()), os.W_OK)


def require_writable(home: Home) -> None:
    """Comes before any write to the home."""
    if not is_writable(home):
        raise MathmarkError(
            f"{home.root} is read-only, and this command has to write there. "
            "Copy it to a folder that you can write to, and set MATHMARK_HOME to the copy."
        )
    home.set_up()
