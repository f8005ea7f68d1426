"""Commands that work on a file alone, with no run and no warehouse."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mathmark.cli import options as shared
from mathmark.cli.output import clipped, json_option, note, print_json, print_rows, printable
from mathmark.cli.reader import READER_FLAGS, reader_from

if TYPE_CHECKING:
    from mathmark.datasets.records import Problem

_SHOWN = 20


@shared.settings_command("dataset", "tolerance", "Files", kind="Import")
@click.argument("file")
@click.option("--scorer", default="mathmark", metavar="NAME", help="Any scorer that calls no model.")
@click.option("--out", type=shared.FILE, help="Write every verdict to this table.")
@json_option
def grade(out: Path | None, as_json: bool, **options: Any) -> None:
    """Grade a file of replies, storing nothing.

    FILE needs a column of responses and one of references; a question column helps. With --json, every
    verdict is printed.

    \b
    Example:
      mathmark grade replies.csv --out verdicts.csv
    """
    from mathmark.analysis.formats import estimate
    from mathmark.experiment.options import import_settings
    from mathmark.files.writing import write_rows
    from mathmark.stages.file_grading import accuracy, grade_file, unsure_note

    rows, rejected = grade_file(import_settings(options))
    for row in rejected[:_SHOWN]:
        note(f"Row {row.source_row} was set aside: {row.reason}")
    if len(rejected) > _SHOWN:
        note(f"So were {len(rejected) - _SHOWN:,} more.")
    if out:
        write_rows(out, list(rows[0]), (list(row.values()) for row in rows))
    if as_json:
        return print_json(rows)
    missed = [row for row in rows if not row["correct"]]
    print_rows(
        [
            {"reply": row["reply"]} | {key: clipped(row[key], 40) for key in ("reference", "extracted", "outcome")}
            for row in missed[:_SHOWN]
        ],
        title=f"The first {_SHOWN} replies that are not right" if len(missed) > _SHOWN else "Not right",
    )
    outcomes = ", ".join(f"{count:,} {name}" for name, count in Counter(row["outcome"] for row in rows).most_common())
    click.echo(f"\nAccuracy, with its 95% interval: {estimate(*accuracy(rows))}; {outcomes}.")
    if unsure := unsure_note(rows):
        click.echo(f"{unsure} With --out or --json, `sure` shows which.")
    if len(models := dict.fromkeys(row["model"] for row in rows)) > 1:
        for model in models:
            figures = accuracy([row for row in rows if row["model"] == model])
            click.echo(printable(f"  {model or '(no model)'}: {estimate(*figures)}"))
    if own := [row["file_verdict"] == row["correct"] for row in rows if row["file_verdict"] is not None]:
        click.echo(f"The file's own verdicts agree on {sum(own):,} of {len(own):,}.")


@shared.settings_command("Problems", "Files", *READER_FLAGS)
@click.argument("dataset", metavar="NAME|PATH")
@click.option("--show", is_flag=True, help="Print each whole prompt, with its reference and marks.")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write a paper's reading, to correct and run."
)
@json_option
def problems(dataset: str, show: bool, out: Path | None, as_json: bool, **options: Any) -> None:
    """Show how a data set, a question bank or an exam paper is read.

    \b
    Example:
      mathmark problems examples/university_bank.csv --show
    """
    from mathmark.datasets.problems import marks_in_words
    from mathmark.datasets.selection import select
    from mathmark.datasets.sources import load_unkept, save_paper
    from mathmark.experiment.options import dataset_and_selection

    spec, selection = dataset_and_selection(dataset, options)
    reader = reader_from(options)
    loaded = save_paper(spec, out, reader) if out else load_unkept(spec, selection, reader)
    chosen = select(loaded.problems, selection)
    if as_json:
        listing = [asdict(each) | {"other_columns": json.loads(each.other_columns or "{}")} for each in chosen]
        rejected, doubts = ([asdict(each) for each in rows] for rows in (loaded.rejected, loaded.doubts))
        return print_json(
            {"problems": listing, "rejected": rejected, "marks": loaded.total_marks or None, "doubts": doubts}
        )
    (_print_prompts if show else _print_overview)(chosen)
    print_rows([{"row": row.source_row, "reason": row.reason} for row in loaded.rejected], title="Set aside")
    note(f"\n{len(chosen):,} of {len(loaded.problems):,} problems selected; {len(loaded.rejected):,} rows set aside.")
    if total := marks_in_words(loaded):
        click.echo(total)
    if unfit := sum(each.problem_id in loaded.unfit for each in chosen):
        note(f"A run will refuse this until the warnings about {unfit:,} of these problems are dealt with.")
    for doubt in loaded.doubts:
        click.echo(printable(f"Doubt at {doubt}"))
    if out:
        note(f"Wrote {out}. Correct it where it is wrong, and give it to --dataset.")
    elif loaded.doubts and not spec.accept_reading:
        note("A run stops at doubts. Correct the reading in `mathmark view` or by --out, or add --accept-reading.")


def _print_prompts(chosen: Sequence["Problem"]) -> None:
    """As the default strategy asks them."""
    from mathmark.prompts.render import Prompter
    from mathmark.prompts.strategies import Strategy

    prompter = Prompter(Strategy.model_validate({"name": "cot"}))
    for each in chosen:
        label = f"{each.source_id} (row {each.source_row})" if each.source_id else f"Row {each.source_row}"
        facts = {
            "Reference": each.reference or "none",
            "Marks": f"{each.marks:g}" if each.marks is not None else "not given" if each.bonus_marks is None else "",
            "Bonus marks": None if each.bonus_marks is None else f"{each.bonus_marks:g}, outside the total",
            "Pictures": ", ".join(
                f"{number}: {name[:12]}{Path(name).suffix}" for number, name in enumerate(each.images or (), 1)
            ),
            "Marked by": each.marked_by,
            "Tolerance": each.tolerance,
            "Rubric": each.rubric,
        }
        click.secho(printable(f"=== {label} ==="), bold=True)
        click.echo(printable(prompter.messages(replace(each, images=None))[-1].content) + "\n")
        click.echo(printable("".join(f"{name}: {fact}\n" for name, fact in facts.items() if fact)))


def _print_overview(chosen: Sequence["Problem"]) -> None:
    print_rows(
        [
            {
                "row": each.source_row,
                "id": clipped(each.source_id, 30),
                "question": clipped(each.question, 50),
            }
            | {"reference": clipped(each.reference, 20), "marked by": each.marked_by}
            | {"subject": each.subject, "level": each.level, "type": each.problem_type, "tier": each.tier}
            for each in chosen
        ]
    )
