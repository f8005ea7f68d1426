"""Where the warehouse's files lie, and which format they are in."""

from pathlib import Path

from mathmark.errors import MathmarkError
from mathmark.files.atomic import published
from mathmark.home import Home

FORMAT_VERSION = 1
# Holds one empty file a table, which gives the views their columns before any run exists.
SCHEMA_RUN = "0"


def run_folder(home: Home, table: str, run_id: str) -> Path:
    return home.warehouse / table / f"run_id={run_id}"


def run_files(home: Home, table: str, run_id: str, prefix: str = "") -> list[Path]:
    return sorted(run_folder(home, table, run_id).glob(f"{prefix}*.parquet"))


def table_and_run(path: Path) -> tuple[str, str]:
    return path.parent.parent.name, path.parent.name.removeprefix("run_id=")


def check_format(home: Home) -> None:
    """Mark a new warehouse with its format, and refuse one that a later release wrote."""
    marker = home.warehouse / "FORMAT"
    if not marker.exists():
        with published(marker) as temporary:
            temporary.write_text(f"{FORMAT_VERSION}\n")
    elif (found := marker.read_text().strip()) != str(FORMAT_VERSION):
        raise MathmarkError(
            f"{marker} says that the warehouse has format {found!r}, and this mathmark reads format "
            f"{FORMAT_VERSION}. Upgrade mathmark, or set MATHMARK_HOME to another folder."
        )
