"""Commands for scheduled and triggered runs."""

from pathlib import Path
from typing import Any

import click

from mathmark.cli.options import FILE
from mathmark.cli.output import note
from mathmark.errors import InputError
from mathmark.home import Home


@click.command()
@click.argument("file", metavar="[EXPERIMENT.toml|prefect.yaml]", default="prefect.yaml", type=FILE)
@click.option("--cron", metavar="SCHEDULE", help='When the experiment runs ("0 2 * * *", which is 02:00 each day).')
@click.option("--timezone", metavar="NAME", help="That of the schedule, such as Europe/Paris (UTC).")
@click.option(
    "--baseline",
    type=FILE,
    metavar="FILE.json",
    help="Fail a run that is significantly below this file from `compare --save-baseline`.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1, max_open=True),
    metavar="SHARE",
    help="Fail a run only if it fell by more than this (0.02 is two points), from the baseline or the last pass.",
)
@click.option(
    "--floor",
    "floors",
    multiple=True,
    metavar="[NAME=]SHARE",
    help="Fail a run that is below this on any benchmark, or on NAME, which may be `average`. Repeats.",
)
@click.option("--now", is_flag=True, help="Also run at once whatever has a schedule.")
@click.option("--port", type=click.IntRange(1, 65535), default=4200, show_default=True, help="On 127.0.0.1.")
def serve(file: Path, now: bool, port: int, **nightly: Any) -> None:
    """Run an experiment on a schedule, with a local Prefect server.

    Each run gets new replies, and is compared with the last one that passed or with a baseline. Given a
    prefect.yaml, it serves that file's deployments as they are written.

    \b
    Examples:
      mathmark serve nightly.toml --cron "30 3 * * *" --baseline baseline.json --threshold 0.02
      mathmark serve prefect.yaml
    """
    from mathmark.flows.hosting import serving
    from mathmark.flows.hosting.nightly import Nightly

    is_experiment = file.suffix.lower() not in (".yaml", ".yml")
    if not is_experiment and not file.is_file():
        raise InputError(f"There is no {file} here. Name an experiment file to schedule: mathmark serve nightly.toml")
    if not is_experiment and Nightly(file, **nightly) != Nightly(file):
        raise InputError(f"{file} has its own schedule and gate. Edit it, or name an experiment file in its place.")
    try:
        serving.serve(Home.at(), Nightly(file, **nightly) if is_experiment else file, port, now=now)
    except KeyboardInterrupt:
        note("Stopped.")


@click.command()
@click.option("--model", default="", metavar="PROVIDER/NAME", help="A new model to test.")
@click.option("--base-url", default="", metavar="URL", help="Its endpoint.")
@click.option("--dataset", type=click.Path(exists=True, dir_okay=False, resolve_path=True), help="A new problem file.")
def notify(model: str, base_url: str, dataset: str | None) -> None:
    """Tell the Prefect server of a new model or problem file, which starts a run.

    \b
    Example:
      mathmark notify --model openai/gpt-6-luna
    """
    from mathmark.flows.hosting.serving import ARRIVAL_EVENT, announce_arrival
    from mathmark.models.providers import check_model
    from mathmark.models.spec import ModelSpec

    if not (model or dataset) or (base_url and not model):
        raise InputError("Say what has arrived, with --model or --dataset. --base-url goes with --model.")
    if model:
        check_model(ModelSpec(name=model, base_url=base_url or None))
    announce_arrival({"model": model, "dataset": dataset or "", "base_url": base_url})
    note(f"Sent the event {ARRIVAL_EVENT}.")
