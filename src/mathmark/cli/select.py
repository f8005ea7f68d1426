"""`mathmark select`."""

from pathlib import Path

import click

from mathmark.cli.options import FILE, run_argument
from mathmark.cli.output import note
from mathmark.errors import InputError
from mathmark.home import Home


@click.command()
@run_argument
@click.option("--min-rate", default=0.0, metavar="SHARE", help="The lowest pass rate to keep, from 0 to 1.")
@click.option("--max-rate", default=1.0, metavar="SHARE", help="The highest pass rate to keep.")
@click.option("--traces", is_flag=True, help="Write those problems' right replies, as chats in a .jsonl file.")
@click.option("--shortest", is_flag=True, help="Of the traces, only each problem's shortest.")
@click.option("--no-findings", is_flag=True, help="Of the traces, only those in which no step was found false.")
@click.option("--dataset", metavar="NAME", help="Which, if the run has several.")
@click.option("--model", "models", multiple=True, metavar="NAME", help="Whose replies count. Repeat it to pool models.")
@click.option("--strategy", metavar="NAME", help="Which, if the run has several.")
@click.option("--out", type=FILE, required=True, help="For rows, its name ends as the source's does.")
def select(
    wanted: str | None,
    min_rate: float,
    max_rate: float,
    traces: bool,
    shortest: bool,
    no_findings: bool,
    dataset: str | None,
    models: tuple[str, ...],
    strategy: str | None,
    out: Path,
) -> None:
    """Write the problems whose pass rate lies in a range, or their right replies.

    Problems are written as their source's own rows, unchanged. Both ends of the range are in it.

    \b
    Examples:
      mathmark select latest --min-rate 0.1 --max-rate 0.9 --out next-round.parquet
      mathmark select latest --traces --shortest --no-findings --out traces.jsonl
    """
    from mathmark.stages.training_data import Wanted, write_problems, write_traces
    from mathmark.warehouse.runs import find_run

    if not 0 <= min_rate <= max_rate <= 1:
        raise InputError("The rates are shares from 0 to 1, the lower first, as in --min-rate 0.1 --max-rate 0.9.")
    if (shortest or no_findings) and not traces:
        raise InputError("--shortest and --no-findings choose among replies, so they need --traces.")
    home, out = Home.at(), out.expanduser()
    run, asked = find_run(home, wanted), Wanted(min_rate, max_rate, dataset, models, strategy)
    if traces:
        note(write_traces(home, run, asked, out, shortest=shortest, no_findings=no_findings))
    else:
        note(write_problems(home, run, asked, out))
