"""Change a run's name or tags."""

from collections.abc import Sequence
from dataclasses import replace

from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.warehouse.removal import at_rest
from mathmark.warehouse.runs import Run, find_run, list_runs, save_run

MAX_NAME_CHARACTERS = 200


def rename(home: Home, run_id: str, name: str) -> Run:
    name = _checked(name, "name")
    if name == "latest" or name in {run.run_id for run in list_runs(home)}:
        raise InputError(f"{name!r} already stands for a run. Choose another name.")
    with at_rest(home, run_id):
        save_run(home, run := replace(find_run(home, run_id), name=name))
    return run


def retag(home: Home, run_id: str, tags: Sequence[str], *, remove: bool = False) -> Run:
    given = {_checked(tag, "tag") for tag in tags}
    with at_rest(home, run_id):
        run = find_run(home, run_id)
        before = set(run.tags or ())
        save_run(home, run := replace(run, tags=sorted(before - given if remove else before | given)))
    return run


def _checked(text: str, what: str) -> str:
    if not (text := text.strip()) or len(text) > MAX_NAME_CHARACTERS or not text.isprintable():
        raise InputError(f"A {what} is one line of 1 to {MAX_NAME_CHARACTERS} characters.")
    return text
