"""Keep warehouse.duckdb, the file of views, in step with the folder and with this mathmark."""

import atexit
import logging
import shutil
import tempfile
import threading
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from mathmark.files.atomic import published
from mathmark.files.locks import locked
from mathmark.hashing import digest, file_digest
from mathmark.home import Home
from mathmark.warehouse.layout import SCHEMA_RUN, is_writable, require_writable, table_files
from mathmark.warehouse.migrations import pending_migrations, upgrade
from mathmark.warehouse.removal import finish_removals
from mathmark.warehouse.views import build_views, definitions_digest

logger = logging.getLogger(__name__)

_BUILDING = threading.Lock()


def public_catalog(home: Home) -> Path:
    return home.warehouse / "warehouse.duckdb"


def current_catalog(home: Home, *, rebuild: bool = False) -> Path:
    """Renew the views if the folder moved or their definitions changed, and return our own copy.

    A SQL client locks the file that it opens, so mathmark reads a private twin of warehouse.duckdb.
    """
    if rebuild:
        require_writable(home)
    upgraded = upgrade(home)
    if not upgraded or not is_writable(home):
        with _BUILDING:
            tables = frozenset(path.parent.parent.name for path in table_files(home, "*"))
            return _temporary_catalog(home, upgraded, tables)
    finish_removals(home)
    # Views hold absolute paths, and machines that share a home may each know it under another.
    current = f".views-{digest(definitions_digest(), 8)}-"
    twin = home.warehouse / f"{current}{digest(str(home.root), 8)}.duckdb"

    def is_ready() -> bool:
        return not rebuild and twin.exists() and public_catalog(home).exists()

    if is_ready():
        return twin
    with locked(home.locks / "catalog.lock"):
        if is_ready():
            return twin
        with published(twin) as temporary:
            build_views(home, temporary)
            _keep_if_changed(public_catalog(home))
            with published(public_catalog(home)) as copy:
                shutil.copyfile(temporary, copy)
        # With whatever a build that was killed left behind.
        leftovers = [*home.warehouse.glob(".*.duckdb*"), *home.warehouse.glob(f"*/run_id={SCHEMA_RUN}/.*.tmp")]
        for outdated in set(leftovers) - set(home.warehouse.glob(f"{current}*.duckdb")):
            outdated.unlink()
    return twin


def _keep_if_changed(public: Path) -> None:
    """A SQL client may have saved tables or views in the file, or in its log, which must not meet the next file."""
    log, twins = public.with_suffix(".duckdb.wal"), public.parent.glob(".views-*.duckdb")
    if log.exists() or (public.exists() and file_digest(public) not in map(file_digest, twins)):
        kept = public.with_stem(f"kept-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}")
        for path in filter(Path.exists, (log, public)):
            path.rename(kept.with_suffix("".join(path.suffixes)))
        logger.warning("%s is made anew. It had been changed, so the old one is kept as %s.", public, kept.name)


@cache
def _temporary_catalog(home: Home, upgraded: bool, tables: frozenset[str]) -> Path:
    """Views for a home that cannot be written to, for as long as the same `tables` have files there."""
    scratch = Home(Path(tempfile.mkdtemp(prefix="mathmark-")))
    atexit.register(shutil.rmtree, scratch.root, ignore_errors=True)
    if tables and pending_migrations(home):
        # Migrations replace files and never write into one, so they can work on links to the originals.
        for path in [*table_files(home, "*"), *home.warehouse.glob("FORMAT"), *home.warehouse.glob("*.json")]:
            link = scratch.warehouse / path.relative_to(home.warehouse)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
        return current_catalog(scratch)
    views = scratch.root / "views.duckdb"
    build_views(home, views, scratch=scratch, upgraded=upgraded)
    return views
