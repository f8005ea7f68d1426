"""`mathmark table`."""

from pathlib import Path

import click

from mathmark.cli.options import FILE, marks_option, runs_argument
from mathmark.cli.output import SafeOutput, json_option, note, print_json, print_table
from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.report.formats import TABLE_FORMATS


@click.command()
@runs_argument
@click.option("--dataset", "datasets", multiple=True, metavar="NAME", help="Only this benchmark. Repeats.")
@click.option(
    "--model-tag",
    "tags",
    multiple=True,
    metavar="TAG",
    help="Only models with this tag; with no RUN, from every run. Repeats.",
)
@click.option("--metric", default="accuracy", metavar="NAME", help="accuracy, pass@K, maj@K, tokens or cut-off.")
@click.option("--each-run", is_flag=True, help="A row for each seed, repeat and trial of a step, in place of one.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", *TABLE_FORMATS], case_sensitive=False),
    help="Default: by the ending of --out, or else text.",
)
@click.option("--out", type=FILE, help="Write a .csv, .md or .tex file.")
@click.option("--intervals/--no-intervals", default=True, help="Each benchmark's interval; the average keeps its own.")
@marks_option
@json_option
def table(
    wanted: tuple[str, ...],
    datasets: tuple[str, ...],
    tags: tuple[str, ...],
    metric: str,
    each_run: bool,
    form: str | None,
    out: Path | None,
    intervals: bool,
    marks: bool,
    as_json: bool,
) -> None:
    """Models as rows, benchmarks as columns, and their average.

    A model's results in several runs join into one row, unless they are of different checkpoints. Models
    that share their tags and a step are seeds, and their row is their mean.

    \b
    Examples:
      mathmark table
      mathmark table aime m500 --out results.tex
      mathmark table --model-tag grpo --metric pass@8 --format csv
    """
    from mathmark.analysis.metrics import metric_called
    from mathmark.analysis.suites import table_of_runs
    from mathmark.report.export import redacted, table_text, write_item
    from mathmark.report.sections.suites import results_table
    from mathmark.warehouse.redaction import Redaction
    from mathmark.warehouse.runs import list_runs

    if out:
        form = form or next((name for name, suffix in TABLE_FORMATS.items() if suffix == out.suffix.lower()), "text")
        if form == "text" or as_json:
            raise InputError("--out writes CSV, Markdown or LaTeX. End its name in .csv, .md or .tex.")
    results = table_of_runs(Home.at(), wanted, datasets, tags, metric_called(metric), each_run=each_run, marks=marks)
    content = results_table(results, intervals=intervals, bold=form in ("markdown", "latex"))
    if form not in (None, "text"):
        content = redacted(content, Redaction(list_runs(Home.at())))
    if as_json:
        print_json(content.records)
    elif form in (None, "text"):
        title, headings, rows = content.printed("" if results.metric.name == "accuracy" else None)
        print_table(headings, rows, title=title)
        note("\n".join(["", *results.warnings, f"Brackets hold 95% intervals. {content.method}".rstrip()]))
        return
    elif form and out:
        write_item(content, form, out)
        note(f"Wrote {out}")
    elif form:
        SafeOutput().write(table_text(content, form))
    for warning in results.warnings:
        note(f"Warning: {warning}")
