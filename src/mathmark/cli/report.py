"""`mathmark report` and `mathmark export`."""

from pathlib import Path

import click

from mathmark.cli.options import pass_mark_option, runs_argument
from mathmark.cli.output import SafeOutput, json_option, print_json, print_rows
from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.report.formats import FIGURE_FORMATS, SUFFIXES

_FILE_OR_FOLDER = click.Path(path_type=Path)
_tag_option = click.option(
    "--model-tag", "tags", multiple=True, metavar="TAG", help="Also every run of a model with this tag. Repeats."
)


@click.command()
@runs_argument
@_tag_option
@click.option(
    "--out",
    type=_FILE_OR_FOLDER,
    help="Default: report.html, in the run's folder; here for several runs or a read-only home.",
)
@pass_mark_option
def report(wanted: tuple[str, ...], tags: tuple[str, ...], out: Path | None, pass_mark: float | None) -> None:
    """Write one HTML file, which works offline, about each RUN (default: the newest run).

    \b
    Example:
      mathmark report last-week latest --out report.html
    """
    from mathmark.report.html import write_report
    from mathmark.report.outline import opened
    from mathmark.warehouse.layout import is_writable

    home = Home.at()
    run_ids = _run_ids(wanted, tags)
    folder = home.runs / run_ids[0] if len(run_ids) == 1 and is_writable(home) else Path()
    out = (out or folder).expanduser()
    if out == folder or out.is_dir():
        out /= "report.html"
    elif out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"End the name {out} in .html. For tables and figures, see `mathmark export --help`.")
    with opened(home, run_ids, pass_mark) as source:
        click.echo(write_report(source, out))


@click.command()
@runs_argument
@_tag_option
@click.option(
    "--name",
    "names",
    multiple=True,
    help="A table or figure, or the start of several names, such as heatmap; repeatable.",
)
@click.option(
    "--format",
    "formats",
    multiple=True,
    type=click.Choice(list(SUFFIXES), case_sensitive=False),
    help="Repeatable. Default: the suffix of --out; csv and svg for a folder; markdown without --out.",
)
@click.option("--out", type=_FILE_OR_FOLDER, help="A folder, or a file for one item. Without it, tables are printed.")
@click.option("--title/--no-title", "titled", default=True, help="Whether a figure carries its title.")
@click.option("--list", "listing", is_flag=True, help="List the tables and figures that there are.")
@pass_mark_option
@json_option
def export(
    wanted: tuple[str, ...],
    tags: tuple[str, ...],
    names: tuple[str, ...],
    formats: tuple[str, ...],
    out: Path | None,
    titled: bool,
    listing: bool,
    pass_mark: float | None,
    as_json: bool,
) -> None:
    """Write the report's tables as CSV, Markdown or LaTeX, and its figures as SVG, PNG or PDF.

    A folder gets every table and figure unless some are named. Otherwise the default is the leaderboard.

    \b
    Examples:
      mathmark export --out leaderboard.tex
      mathmark export --name heatmap --format pdf --out figures
      mathmark export --out paper --format latex --format png
    """
    from mathmark.report.content import Table
    from mathmark.report.export import report_items, select, table_text, write_item

    if as_json and not listing:
        raise InputError("--json goes with --list. For a table's figures use --format csv.")
    out = out and out.expanduser()
    file_format = _file_format(out, formats)
    if out is None and (drawn := set(formats) & set(FIGURE_FORMATS)):
        raise InputError(f"A figure is written to a file: add --out FOLDER or --out FILE.{min(drawn)}.")
    # A breakdown by labels that rules guessed is written only when it is named.
    items = report_items(Home.at(), _run_ids(wanted, tags), pass_mark, bool(names or file_format))
    if listing:
        rows = [
            {"name": item.name, "kind": "table" if isinstance(item, Table) else "figure", "title": item.title}
            for item in items
        ]
        return print_json(rows) if as_json else print_rows(rows)
    if out is None:
        chosen = select(items, names or ["leaderboard"], formats or ["markdown"])
        texts = [table_text(item, form) for item, form in chosen if isinstance(item, Table)]
        SafeOutput().write("\n".join(texts))
        return None
    if file_format:
        # `--out heatmap.png` says what it wants.
        stem_is_name = any(f"{item.name}-".startswith(f"{out.stem}-") for item in items)
        chosen = select(items, names or [out.stem if stem_is_name else "leaderboard"], [file_format])
        if len(chosen) > 1:
            raise InputError(
                f"{out} can hold one of {', '.join(item.name for item, _ in chosen)}. "
                "Choose with --name, or give --out a folder."
            )
    else:
        chosen = select(items, names, formats or ["csv", "svg"])
    for item, form in chosen:
        path = out if file_format else out / f"{item.name}{SUFFIXES[form]}"
        write_item(item, form, path, titled=titled)
        click.echo(path)


def _run_ids(wanted: tuple[str, ...], tags: tuple[str, ...]) -> tuple[str, ...]:
    from mathmark.analysis.entries import find_runs, runs_tagged

    tagged = [run.run_id for run in runs_tagged(Home.at(), tags)] if tags else []
    return tuple(run.run_id for run in find_runs(Home.at(), [*wanted, *tagged]))


def _file_format(out: Path | None, formats: tuple[str, ...]) -> str | None:
    """The format that the name of `out` asks for, or None if it is a folder."""
    if out is None or out.is_dir() or not out.suffix:
        return None
    form = next((form for form, suffix in SUFFIXES.items() if suffix == out.suffix.lower()), None)
    if form is None:
        raise InputError(f"End the name {out} in one of {', '.join(SUFFIXES.values())}, or name a folder.")
    if set(formats) - {form}:
        raise InputError(f"The name {out} asks for {form}, and --format for {', '.join(formats)}. Drop one of them.")
    return form
