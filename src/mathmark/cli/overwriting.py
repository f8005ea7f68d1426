"""No command writes over what it reads: the files that it is given, those of its runs, or the home's own."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from functools import wraps
from pathlib import Path
from typing import Any

import click

from mathmark.errors import InputError
from mathmark.hashing import file_digest
from mathmark.home import Home

# The parameters that name a file to write. Any other may name one to read.
OUTPUTS = ("out", "pairs", "save_baseline", "script")
# A run's folder also holds its report, and whatever else the user has put there.
_RUN_RECORDS = ("run.json", "spending.json", "summary.jsonl")


def keeping_its_inputs(command: click.Command) -> click.Command:
    """Have the command, and any under it, check its outputs before it starts."""
    for each in getattr(command, "commands", {}).values():
        keeping_its_inputs(each)
    if (callback := command.callback) and any(each.name in OUTPUTS for each in command.params):

        @wraps(callback)
        def checked(**given: Any) -> Any:
            for name in OUTPUTS:
                if given.get(name):
                    refuse_to_overwrite(Path(given[name]), {key: given[key] for key in given if key != name})
            return callback(**given)

        command.callback = checked
    return command


def refuse_to_overwrite(out: Path, given: Mapping[str, Any]) -> None:
    """`given` holds the command's other parameters."""
    target, home = _real(out), Home.at()
    if home.owns(target) and (not target.is_relative_to(home.runs) or target.name in _RUN_RECORDS):
        cause = "belongs to mathmark's own data"
    elif any(target == _real(given[key]) for key in OUTPUTS if given.get(key)):
        cause = "is also this command's other output"
    elif not target.is_file():
        return
    elif any(os.access(path, os.F_OK) and target.samefile(path) for value in given.values() for path in _named(value)):
        cause = "is an input of this command"
    elif "wanted" in given and _is_source_of(home, given["wanted"], target):
        cause = "is a file that the run was made from"
    else:
        return
    raise InputError(f"{out} {cause}, so nothing was written. Choose another name.")


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(Path(path).expanduser()))


def _named(value: Any) -> Iterator[str]:
    """The files that a parameter could name: itself, the FILE of FILE:FUNCTION, or what SQL has in quotes."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _named(item)
    elif isinstance(value, str | Path):
        text = str(value)
        yield from map(os.path.expanduser, [text, text.rpartition(":")[0]])
        for _, quoted in re.findall(r"""(['"])(.+?)\1""", text):
            # Unlike Path's, these take an absolute pattern, and any text at all.
            yield from glob.iglob(os.path.expanduser(quoted), recursive=True)  # noqa: PTH111, PTH207


def _is_source_of(home: Home, wanted: str | tuple[str, ...] | None, file: Path) -> bool:
    from mathmark.warehouse.runs import find_run

    # Most outputs are no source of any run, which the sizes show without reading anything.
    size = file.stat().st_size
    if not any(copy.stat().st_size == size for copy in home.raw.rglob(f"*{file.suffix.lower()}")):
        return False
    names = [wanted] if isinstance(wanted, str) else wanted or [None]
    sources = [source for name in names for source in find_run(home, name).inputs.values()]
    return file_digest(file) in {source["sha256"] for source in sources}
