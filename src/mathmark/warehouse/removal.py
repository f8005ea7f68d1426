"""Remove runs so that no stop leaves half of one: the intent is recorded first, and the next command finishes it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mathmark.errors import MathmarkError
from mathmark.home import Home
from mathmark.warehouse.layout import is_writable
from mathmark.warehouse.locks import exclusive, is_held

_MARK = ".to-remove-"


@contextmanager
def at_rest(home: Home, run_id: str) -> Iterator[None]:
    if is_held(home, run_id):
        raise MathmarkError(f"Another process is working on run {run_id}. Let it finish, or stop it, and try again.")
    with exclusive(home, run_id):
        yield


def delete(home: Home, run_ids: Sequence[str]) -> None:
    """All of them or, if one is in use, none. The cache is never touched."""
    with ExitStack() as stack:
        for run_id in dict.fromkeys(run_ids):
            stack.enter_context(at_rest(home, run_id))
        for run_id in run_ids:
            _mark(home, run_id).touch()
        for run_id in run_ids:
            remove_files(home, run_id)


@contextmanager
def removed_if_stopped(home: Home, run_id: str) -> Iterator[None]:
    """Around the adding of a run's files. If the block does not end well, the next command removes them."""
    with exclusive(home, run_id):
        remove_files(home, run_id)
        _mark(home, run_id).touch()
        yield
        _mark(home, run_id).unlink(missing_ok=True)


def finish_removals(home: Home) -> None:
    for mark in home.warehouse.glob(f"{_MARK}*") if is_writable(home) else ():
        run_id = mark.name.removeprefix(_MARK)
        with suppress(MathmarkError), at_rest(home, run_id):
            if mark.exists():
                remove_files(home, run_id)


def remove_files(home: Home, run_id: str) -> None:
    """The caller holds the run's lock. The record goes first, so that no reader is shown a run that lacks files."""
    tables = sorted(home.warehouse.glob(f"*/run_id={run_id}"), key=lambda path: path.parent.name != "runs")
    for folder in [*tables, home.runs / run_id, home.stages / run_id]:
        if folder.exists():
            shutil.rmtree(folder)
    _mark(home, run_id).unlink(missing_ok=True)


def _mark(home: Home, run_id: str) -> Path:
    return home.warehouse / f"{_MARK}{run_id}"
