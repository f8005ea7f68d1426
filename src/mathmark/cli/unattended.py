"""Commands for scheduled and triggered runs."""

from pathlib import Path

import click

from mathmark.cli.output import note
from mathmark.errors import InputError
from mathmark.home import Home


@click.command()
@click.argument("file", metavar="[prefect.yaml]", default="prefect.yaml", type=click.Path(path_type=Path))
@click.option("--port", type=click.IntRange(1, 65535), default=4200, show_default=True, help="On 127.0.0.1.")
def serve(file: Path, port: int) -> None:
    """Start a local Prefect server, and run the scheduled and triggered deployments.

    \b
    Example:
      mathmark serve prefect.yaml
    """
    from mathmark.flows import serving

    if not file.is_file():
        raise InputError(f"There is no {file} here. Copy prefect.yaml and examples/ from mathmark's repository.")
    try:
        serving.serve(Home.at(), file, port)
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
    from mathmark.flows.serving import ARRIVAL_EVENT, announce_arrival
    from mathmark.models.providers import check_model
    from mathmark.models.spec import ModelSpec

    if not (model or dataset) or (base_url and not model):
        raise InputError("Say what has arrived, with --model or --dataset. --base-url goes with --model.")
    if model:
        check_model(ModelSpec(name=model, base_url=base_url or None))
    announce_arrival({"model": model, "dataset": dataset or "", "base_url": base_url})
    note(f"Sent the event {ARRIVAL_EVENT}.")
