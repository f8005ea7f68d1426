"""Commands that make or finish a run."""

from pathlib import Path
from typing import Any

import click

from mathmark.cli import options as shared
from mathmark.cli.output import json_option, print_json
from mathmark.cli.transcribing import transcribe_for_run
from mathmark.home import Home


@shared.settings_command()
@click.argument("experiment", metavar="[EXPERIMENT.toml]", required=False, type=shared.FILE)
@click.option(
    "--template", cls=shared.Flag, heading="Prompt", type=shared.FILE, help="Your own prompt, with {problem} in it."
)
@click.option(
    "--transcriber",
    cls=shared.Flag,
    heading="Files",
    metavar="PROVIDER/NAME",
    help="For a PDF: write it out as Markdown for you to check, and stop.",
)
@shared.dry_run_option
@shared.trust_option
@json_option
def run(experiment: Path | None, dry_run: bool, as_json: bool, **options: Any) -> None:
    """Put problems to models, and grade the replies.

    Repeating a command continues its unfinished run. After a finished one, it makes a new run from the
    cache. Flags are laid over the experiment file, and apply to every model.

    \b
    Examples:
      mathmark run --model openai/gpt-6-luna --dataset math500 --limit 50
      mathmark run --model ollama/qwen3 --dataset exam.xlsx --judge gemini/gemini-4-hydrogen
      mathmark run examples/comparison.toml --dry-run
    """
    if options["transcriber"]:
        return transcribe_for_run(options, dry_run, as_json)
    from mathmark.cli.summaries import finish_series
    from mathmark.experiment.options import experiment_from
    from mathmark.experiment.series import each_checkpoint
    from mathmark.flows.launch import start_each

    settings = experiment_from(experiment, options | {"trust": dry_run or options["trust"]})
    if dry_run:
        from mathmark.cli.estimates import print_effects, print_estimate
        from mathmark.experiment.preflight import check_settings
        from mathmark.stages.dry_run import estimate_run

        check_settings(settings, run_code=False)
        print_effects(settings, as_note=as_json)
        rows = [row for each in each_checkpoint(settings) for row in estimate_run(Home.at(), each)]
        print_json(rows) if as_json else print_estimate(rows, settings)
    else:
        finish_series(list(start_each(Home.at(), settings)), as_json)


@shared.settings_command(shared.MAY_CHANGE)
@shared.run_argument
@shared.trust_option
@json_option
def resume(wanted: str | None, as_json: bool, **options: Any) -> None:
    """Finish a run that stopped, paying for no reply twice.

    RUN is by default the newest unfinished one. Its limits and budget can be changed.

    \b
    Example:
      mathmark resume --budget 20
    """
    from mathmark.cli.summaries import finish
    from mathmark.flows import launch

    finish(launch.resume(Home.at(), wanted, options), as_json)


@shared.settings_command(
    "Run",
    "Files",
    "Checkpoint",
    "Endpoint",
    "Limits",
    "Marking",
    "accept_reading",
    "root",
    "solutions",
    kind="Import",
    name="import",
)
@click.argument("file")
@json_option
def import_(as_json: bool, **options: Any) -> None:
    """Turn replies made elsewhere into a run.

    FILE is a table (CSV, TSV, xlsx, JSONL, JSON, Parquet), an lm-eval sample log or an Inspect log. Its own
    verdicts are kept as the scorer `imported`. Endpoint and limit options are for judges and grader models.

    \b
    Example:
      mathmark import replies.csv --model my-model --dataset math500
    """
    from mathmark.cli.summaries import finish
    from mathmark.experiment.options import import_settings
    from mathmark.flows.launch import start

    finish(start(Home.at(), import_settings(options)), as_json)


@shared.settings_command("Run", "Problems", "Files", "Sampling", "Endpoint", "Limits", kind="Probe")
@json_option
def probe(as_json: bool, **options: Any) -> None:
    """Test whether a model has memorised a data set.

    The model gets the first part of each problem and is asked for the rest. New problems are the control.

    \b
    Example:
      mathmark probe --model openai/gpt-6-luna --dataset math500 --limit 100
    """
    from mathmark.cli.summaries import finish
    from mathmark.experiment.files import checked
    from mathmark.experiment.options import with_options
    from mathmark.experiment.settings import Probe
    from mathmark.flows.launch import start

    finish(start(Home.at(), checked(Probe, with_options({}, options, Probe))), as_json)
