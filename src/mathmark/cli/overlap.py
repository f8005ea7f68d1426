"""The command that looks for benchmark problems in training data."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mathmark.cli.options import FILE
from mathmark.cli.output import clipped, json_option, note, print_json, print_rows, printable

if TYPE_CHECKING:
    from mathmark.datasets.overlap.search import Pair

MAX_PAIRS_SHOWN = 200


@click.command()
@click.argument("train", type=FILE)
@click.argument("more_datasets", metavar="", nargs=-1)
@click.option("--dataset", "datasets", multiple=True, required=True, metavar="NAME|PATH...", help="The benchmarks.")
@click.option("--out", type=FILE, metavar="CLEAN", help="Write the rows that hold no benchmark problem, unchanged.")
@click.option("--keep-variants", is_flag=True, help="Leave in CLEAN the rows that have a problem with other numbers.")
@click.option("--pairs", type=FILE, help="Write the pairs to a .csv, .xlsx or .jsonl file.")
@json_option
def overlap(
    train: Path,
    more_datasets: tuple[str, ...],
    datasets: tuple[str, ...],
    out: Path | None,
    keep_variants: bool,
    pairs: Path | None,
    as_json: bool,
) -> None:
    """Find benchmark problems in a training file.

    TRAIN is JSONL (or .jsonl.gz), Parquet, CSV, TSV or JSON. All of a row's text is searched, apart from its
    solutions and the assistant's turns.

    \b
    Example:
      mathmark overlap train.jsonl --dataset math500 --dataset aime25 --out clean.jsonl
    """
    from rich.console import Console

    from mathmark.datasets.overlap.search import MAX_PAIRS_KEPT, Pair, Search, load_benchmarks
    from mathmark.files.writing import require_format, write_rows

    if pairs:
        require_format(pairs)
    search = Search(load_benchmarks([*datasets, *more_datasets]), keep_variants=keep_variants)
    with Console(stderr=True).status("Searching") as status:
        search.through(train.expanduser(), out and out.expanduser(), lambda row: status.update(f"Row {row:,}"))
    if pairs:
        write_rows(pairs, Pair._fields, search.pairs)
    if as_json:
        print_json([pair._asdict() for pair in search.pairs])
    else:
        _print_pairs(search.pairs[:MAX_PAIRS_SHOWN])
        print_rows(search.totals(), title="Problems found in the training file")
    if search.count > (listed := MAX_PAIRS_KEPT if as_json or pairs else MAX_PAIRS_SHOWN):
        remedy = "" if pairs else " --pairs FILE has more."
        note(f"The first {listed:,} of {search.count:,} pairs are listed.{remedy}")
    note(f"\nSearched {search.rows:,} rows, in: {', '.join(sorted(filter(None, search.fields))[:20]) or 'their text'}.")
    if search.without_text:
        note(f"Warning: {search.without_text:,} rows hold no text, and could not be checked. Are they tokenised?")
    if out:
        note(f"Wrote {search.rows - search.removed:,} rows to {out}, leaving out {search.removed:,}.")


def _print_pairs(pairs: Sequence["Pair"]) -> None:
    for pair in pairs:
        heading = f"Row {pair.row:,}: {pair.kind}, {pair.dataset} row {pair.source_row}"
        click.echo(printable(f"{heading} (wording {pair.similarity:.0%} alike)"))
        click.echo(printable(f"  benchmark: {clipped(pair.question, 300)}"))
        click.echo(printable(f"  training:  {clipped(pair.training_text, 300)}"))
