"""Commands that make or finish a run."""

from pathlib import Path
from typing import Any

import click

from mathmark.cli import options as shared
from mathmark.cli.output import json_option, print_json
from mathmark.cli.transcribing import transcribe_for_run
from mathmark.home import Home


def _warm_up() -> None:
    from mathmark.flows.session import warm_up

    warm_up()


@click.command()
@click.argument("experiment", metavar="[EXPERIMENT.toml]", required=False, type=shared.FILE)
@shared.subject_options
@shared.checkpoint_options
@click.option(
    "--strategy",
    multiple=True,
    metavar="S",
    help="cot (default), answer-only, zero-shot, few-shot, scot, tools, python or python-fenced. Repeats.",
)
@click.option("--samples", type=int, metavar="N", help="Independent replies to each problem (1).")
@shared.selection_options
@click.option("--template", type=shared.FILE, help="A file with your own prompt, in which {problem} is filled in.")
@click.option("--system", metavar="TEXT", help="A system prompt.")
@click.option("--shots", type=int, metavar="N", help="Examples in a few-shot prompt (4).")
@click.option("--examples", metavar="NAME|PATH", help="Where the examples come from (the train split).")
@click.option("--example-seed", type=int, metavar="N", help="Chooses the examples (0).")
@click.option("--parts-together", is_flag=True, default=None, help="Ask a question's parts in one conversation.")
@click.option("--max-turns", type=int, metavar="N", help="Turns in a conversation with tools (8).")
@click.option(
    "--sandbox",
    metavar="NAME",
    help="Where a model's Python runs: bubblewrap (default), docker:IMAGE, podman:IMAGE or command:COMMAND.",
)
@click.option("--code-seconds", type=float, metavar="S", help="CPU time for each piece of a model's Python (10).")
@click.option("--self-correct", type=int, metavar="N", help="Ask again up to N times after a wrong reply.")
@shared.sampling_options
@click.option("--model-seed", type=int, metavar="N", help="Seeds the replies: sample n is sent N + n.")
@shared.endpoint_options
@shared.limit_options
@shared.scorer_option
@shared.grader_option
@shared.judge_option
@click.option("--labeller", metavar="PROVIDER/NAME", help="A model that fills in missing subjects, types and tiers.")
@click.option(
    "--transcriber", metavar="PROVIDER/NAME", help="For a PDF: write it out as Markdown for you to check, and stop."
)
@shared.judge_account_options
@shared.tolerance_option
@shared.file_options
@shared.scheduler_option
@shared.name_option
@shared.new_replies_option
@shared.dry_run_option
@shared.trust_option
@json_option
def run(experiment: Path | None, template: Path | None, dry_run: bool, as_json: bool, **options: Any) -> None:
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
    if not dry_run:
        _warm_up()
    from mathmark.cli.summaries import finish
    from mathmark.experiment.files import read_text
    from mathmark.experiment.options import experiment_from
    from mathmark.flows.launch import start

    options |= {"template": template and read_text(template), "trust": dry_run or options["trust"]}
    settings = experiment_from(experiment, options)
    if dry_run:
        from mathmark.cli.estimates import print_effects, print_estimate
        from mathmark.experiment.preflight import check_settings
        from mathmark.stages.dry_run import estimate_run

        check_settings(settings, run_code=False)
        print_effects(settings, as_note=as_json)
        rows = estimate_run(Home.at(), settings)
        print_json(rows) if as_json else print_estimate(rows, settings)
    else:
        finish(start(Home.at(), settings), as_json)


@click.command()
@shared.run_argument
@shared.limit_options
@shared.judge_price_option
@shared.trust_option
@shared.scheduler_option
@json_option
def resume(wanted: str | None, as_json: bool, **options: Any) -> None:
    """Finish a run that stopped, paying for no reply twice.

    RUN is by default the newest unfinished one. Its limits and budget can be changed.

    \b
    Example:
      mathmark resume --budget 20
    """
    _warm_up()
    from mathmark.cli.summaries import finish
    from mathmark.flows import launch

    finish(launch.resume(wanted, **options), as_json)


@click.command(name="import")
@click.argument("file")
@click.option("--model", metavar="NAME", help="The model that replied, unless the file says.")
@click.option("--dataset", metavar="NAME|PATH", help="The problems, if the file lacks their text or references.")
@shared.checkpoint_options
@shared.join_option
@click.option("--strategy", metavar="NAME", help="What to call the way that they were asked (imported).")
@shared.file_options
@shared.tolerance_option
@shared.scorer_option
@shared.grader_option
@shared.judge_option
@shared.endpoint_options
@shared.limit_options
@shared.scheduler_option
@shared.name_option
@json_option
def import_(as_json: bool, **options: Any) -> None:
    """Turn replies made elsewhere into a run.

    FILE is a table (CSV, TSV, xlsx, JSONL, JSON, Parquet), an lm-eval sample log or an Inspect log. Its own
    verdicts are kept as the scorer `imported`. Endpoint and limit options are for judges and grader models.

    \b
    Example:
      mathmark import replies.csv --model my-model --dataset math500
    """
    _warm_up()
    from mathmark.cli.summaries import finish
    from mathmark.experiment.options import import_settings
    from mathmark.flows.launch import start

    finish(start(Home.at(), import_settings(options)), as_json)


@click.command()
@shared.subject_options
@click.option("--given-share", type=float, metavar="X", help="The share of each problem's words to show (0.6).")
@shared.selection_options
@shared.sampling_options
@shared.endpoint_options
@shared.limit_options
@shared.file_options
@shared.name_option
@json_option
def probe(as_json: bool, **options: Any) -> None:
    """Test whether a model has memorised a data set.

    The model gets the first part of each problem and is asked for the rest. New problems are the control.

    \b
    Example:
      mathmark probe --model openai/gpt-6-luna --dataset math500 --limit 100
    """
    _warm_up()
    from mathmark.cli.summaries import finish
    from mathmark.experiment.files import checked
    from mathmark.experiment.options import with_options
    from mathmark.experiment.settings import Probe
    from mathmark.flows.launch import start

    finish(start(Home.at(), checked(Probe, with_options({}, options))), as_json)
