"""Turn a PDF into a Markdown exam."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mathmark.cli import options as shared
from mathmark.cli.output import json_option, note, print_json
from mathmark.errors import InputError
from mathmark.home import Home

if TYPE_CHECKING:
    from mathmark.experiment.settings import OneModel


@shared.settings_command("new_replies", "reuse_replies", "Sampling", "Endpoint", "Limits", kind="OneModel")
@click.argument("pdf", metavar="FILE.pdf", type=click.Path(path_type=Path))
@click.option("--transcriber", required=True, metavar="PROVIDER/NAME", help="A model that reads pictures.")
@click.option("--out", type=shared.FILE, help="The file to write (FILE.md).")
@shared.dry_run_option
@json_option
def transcribe(pdf: Path, transcriber: str, out: Path | None, dry_run: bool, as_json: bool, **options: Any) -> None:
    """Have a model write a PDF or a scan out as a Markdown exam.

    Check the result against the PDF, and then give it to --dataset or --solutions.

    \b
    Example:
      mathmark transcribe exam.pdf --transcriber gemini/gemini-4-hydrogen --budget 1
    """
    from mathmark.experiment.options import one_model

    _transcribe([pdf], one_model(transcriber, options), out, dry_run, as_json)


def transcribe_for_run(options: dict[str, Any], dry_run: bool, as_json: bool) -> None:
    """`run --transcriber` stops at the transcript, since a model's misreading would be marked as the solver's."""
    from mathmark.experiment.options import one_helper

    pdfs = [
        Path(name) for name in (*options["dataset"], options.get("solutions") or "") if name.lower().endswith(".pdf")
    ]
    if not pdfs:
        raise InputError("--transcriber is for a PDF, and none was given to --dataset or --solutions. Leave it out.")
    _transcribe(pdfs, one_helper(options["transcriber"], options), None, dry_run, as_json)
    note("No problem was asked yet. Repeat the command with the Markdown in place of the PDF, and no --transcriber.")


def _transcribe(pdfs: list[Path], settings: "OneModel", out: Path | None, dry_run: bool, as_json: bool) -> None:
    from mathmark.cli.estimates import print_estimate
    from mathmark.stages import transcribe as stage

    if dry_run:
        rows = [row for pdf in pdfs for row in stage.estimate_transcription(Home.at(), pdf.expanduser(), settings)]
        return print_json(rows) if as_json else print_estimate(rows)
    written = []
    for pdf in pdfs:
        done = stage.transcribe(Home.at(), pdf.expanduser(), settings, out)
        if settings.budget is not None:
            settings = settings.model_copy(update={"budget": max(settings.budget - (done.spent_usd or 0), 0)})
        written.append(asdict(done) | {"path": str(done.path)})
        cost = "at an unknown price" if done.spent_usd is None else f"for ${done.spent_usd:.4f}"
        (note if as_json else click.echo)(
            f"Wrote {done.path}: {done.pages} page(s), {done.cached} from the cache, {cost}."
        )
        if done.pages_with_figures:
            pages = ", ".join(map(str, done.pages_with_figures))
            note(f"Each figure is a picture of its whole page ({pages}). Crop any that shows a solution.")
        if done.pages_unsure:
            note(f"Warning: fill in each {stage.UNSURE}, on page(s) {', '.join(map(str, done.pages_unsure))}.")
        note(
            f"Check it against the PDF, and see how it is read: mathmark problems {shlex.quote(str(done.path))} --show"
        )
    if as_json:
        print_json(written)
