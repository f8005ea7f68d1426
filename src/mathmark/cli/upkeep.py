"""Commands that name, remove and share runs."""

from collections import Counter
from pathlib import Path

import click

from mathmark.cli.options import FILE
from mathmark.cli.output import note, print_rows
from mathmark.errors import InputError
from mathmark.home import Home

_runs_argument = click.argument("wanted", metavar="RUN...", nargs=-1, required=True)


@click.command()
@click.argument("wanted", metavar="RUN")
@click.argument("tags", metavar="TAG...", nargs=-1, required=True)
@click.option("--remove", is_flag=True, help="Take these tags off instead.")
def tag(wanted: str, tags: tuple[str, ...], remove: bool) -> None:
    """Tag a run, for `mathmark runs --tag` and SQL.

    \b
    Example:
      mathmark tag latest paper baseline
    """
    from mathmark.warehouse.runs import find_run
    from mathmark.warehouse.upkeep import retag

    home = Home.at()
    run = retag(home, find_run(home, wanted).run_id, tags, remove=remove)
    note(f"Tags of run {run.run_id}: {', '.join(run.tags or ()) or 'none'}.")


@click.command()
@click.argument("wanted", metavar="RUN")
@click.argument("name")
def rename(wanted: str, name: str) -> None:
    """Give a run another name. Its id stays.

    \b
    Example:
      mathmark rename latest step-4000
    """
    from mathmark.warehouse import upkeep
    from mathmark.warehouse.runs import find_run

    home = Home.at()
    run = upkeep.rename(home, find_run(home, wanted).run_id, name)
    note(f"Run {run.run_id} is now called {run.name}.")


@click.command()
@_runs_argument
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def delete(wanted: tuple[str, ...], yes: bool) -> None:
    """Delete runs with their reports and reviews. It first says what cannot be had again.

    \b
    Example:
      mathmark delete 3f2a
    """
    from mathmark.analysis.entries import find_runs
    from mathmark.warehouse import removal
    from mathmark.warehouse.migrations import open_for_writing
    from mathmark.warehouse.upkeep import irreplaceable

    home = Home.at()
    runs = find_runs(home, wanted)
    print_rows([{"run_id": run.run_id, "name": run.name, "kind": run.kind, "status": run.status} for run in runs])
    if lost := sum((irreplaceable(home, run) for run in runs), Counter[str]()):
        note(f"These cannot be had again: {', '.join(f'{what} {count:,}' for what, count in lost.items())}.")
    else:
        note("Every reply is still in the cache or in the imported file, and no review or correction would be lost.")
    try:
        agreed = yes or click.confirm("Delete for good?", err=True)
    except click.Abort:
        agreed = False
    if not agreed:
        raise InputError("Nothing was deleted. Answer y, or give --yes.")
    open_for_writing(home)
    removal.delete(home, [run.run_id for run in runs])
    note(f"Runs deleted: {len(runs)}. The cache is as it was.")


@click.command()
@_runs_argument
@click.option("--out", type=FILE, required=True, metavar="FILE.zip", help="The file to write.")
def pack(wanted: tuple[str, ...], out: Path) -> None:
    """Put runs in one file, with their problems, replies, verdicts and reviews.

    \b
    Example:
      mathmark pack latest --out runs.zip
    """
    from mathmark.analysis.entries import find_runs
    from mathmark.warehouse import packs

    home = Home.at()
    runs = find_runs(home, wanted)
    packs.pack(home, runs, out.expanduser())
    note(f"Wrote {out}, with {', '.join(run.run_id for run in runs)}. It holds their references too.")


@click.command()
@click.argument("file", type=FILE)
def unpack(file: Path) -> None:
    """Check the runs in a packed file, and add them to this home.

    \b
    Example:
      mathmark unpack runs.zip
    """
    from mathmark.stages.summary import write_outputs
    from mathmark.warehouse import packs

    home = Home.at()
    added, known = packs.unpack(home, file.expanduser(), write_outputs)
    for run in known:
        note(f"Run {run.run_id} is here already, and stays as it is. To take the packed one, delete it first.")
    for run in added:
        note(f"Added run {run.run_id}. Report: {home.runs / run.run_id / 'report.html'}")
    if added:
        note("Nothing that the sender chose is run or called unless you give --trust to resume, regrade or judge.")
