"""`mathmark view`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from mathmark.cli import options as shared
from mathmark.cli.output import note
from mathmark.cli.reader import READER_FLAGS, reader_from
from mathmark.errors import InputError
from mathmark.home import Home


@shared.settings_command("solutions", "root", "encoding", *READER_FLAGS)
@click.argument("wanted", metavar="[RUN|PAPER]", required=False)
@click.option("--port", type=click.IntRange(0, 65535), help="0 picks a free one. Default: 7624 if it is free.")
@click.option("--browser/--no-browser", "browse", default=True, help="Whether to open the address in a browser.")
@shared.pass_mark_option
def view(wanted: str | None, port: int | None, browse: bool, pass_mark: float | None, **options: Any) -> None:
    """Watch runs, review replies, or correct how a paper is read, in a local web app.

    It opens at RUN or PAPER, or else at the list of runs. The first line of output is its address, which holds a
    token. The options under the headings below are for a paper.

    \b
    Examples:
      mathmark view latest --port 8000 --no-browser
      mathmark view examples/exam.tex
    """
    from mathmark.experiment.options import dataset_and_selection, given_only
    from mathmark.papers.formats import is_paper
    from mathmark.viewer.server import host, serve
    from mathmark.warehouse.runs import find_run

    def announce(address: str) -> None:
        click.echo(address)
        note("Whoever has this address can read and change what it shows. Ctrl+C stops the viewer.")

    if wanted and (path := Path(wanted).expanduser()).is_file() and is_paper(path):
        from mathmark.viewer.correcting import Correcting

        with TemporaryDirectory() as scratch:
            paper = Correcting(dataset_and_selection(wanted, options)[0], reader_from(options), Path(scratch))
            host(paper.app, port, announce, browse=browse)
        if not paper.is_saved:
            note("Warning: the last corrections were not saved.")
    elif given := given_only(options):
        raise InputError(f"--{next(iter(given)).replace('_', '-')} is for a paper. Give the path of one, or drop it.")
    else:
        home = Home.at()
        serve(home, wanted and find_run(home, wanted).run_id, port, announce, browse=browse, pass_mark=pass_mark)
